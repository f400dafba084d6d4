"""A monotone map of the values that keeps terrible ones from drowning the differences among the good."""

from __future__ import annotations

import numpy as np
from scipy.special import boxcox, inv_boxcox

from basinwise.space import Array

FARTHEST = 1e12  # values further from the best than this many medians count alike
NUDGE = 1e-4


def failures_as_worst(values: Array) -> Array:
    """For a model that has no other way to learn of failures."""
    finite = values[values < np.inf]
    return np.minimum(values, finite.max() if len(finite) else 0.0)


class Warp:
    """Box and Cox's power of the gap to the best value: 1 changes only the units, 0 is the logarithm.

    The best value's gap is `offset`, and the median's 1 more. Below the best, the map goes straight on.
    """

    def __init__(self, values: Array, power: float, offset: float) -> None:
        self.power, self._offset, self._least = power, offset, values.min()
        gaps = np.sort(values[values > self._least] - self._least)
        self._unit = gaps[(len(gaps) - 1) // 2] if len(gaps) else 1.0
        self._lowest, self._slope = boxcox(offset, power), offset ** (power - 1)

    def __call__(self, values: Array) -> Array:
        gaps = self._gaps(values)
        return boxcox(np.maximum(gaps, 0) + self._offset, self.power) + self._slope * np.minimum(gaps, 0)

    def inverse(self, warped: Array) -> Array:
        above = np.nan_to_num(inv_boxcox(np.maximum(warped, self._lowest), self.power), nan=FARTHEST)
        below = np.minimum(warped - self._lowest, 0) / self._slope
        return self._least + self._unit * (np.minimum(above, FARTHEST) - self._offset + below)

    def derivatives(self, values: Array) -> tuple[Array, float]:
        """By the power: of the data's warped values, and of the log of the map's Jacobian."""
        gaps = self._gaps(values) + self._offset
        return (boxcox(gaps, self.power + NUDGE) - boxcox(gaps, self.power)) / NUDGE, np.log(gaps).sum()

    def _gaps(self, values: Array) -> Array:
        reach = FARTHEST * self._unit
        return np.minimum(np.maximum(values - self._least, -reach), reach) / self._unit
