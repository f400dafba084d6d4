"""A monotone map of the values that keeps terrible ones from drowning the differences among the good."""

from __future__ import annotations

import numpy as np
from scipy.special import boxcox, inv_boxcox

from basinwise.space import Array

FARTHEST = 1e12  # values further above the best than this many medians count alike
NUDGE = 1e-4


class Warp:
    """Box and Cox's power of the gap to the best value: 1 changes only the units, 0 is the logarithm.

    The best value lands at `offset`, and the median 1 further.
    """

    def __init__(self, values: Array, power: float, offset: float) -> None:
        self.power, self._offset, self._least = power, offset, values.min()
        gaps = np.sort(values[values > self._least] - self._least)
        self._unit = gaps[(len(gaps) - 1) // 2] if len(gaps) else 1.0

    def __call__(self, values: Array) -> Array:
        return boxcox(self._gaps(values), self.power)

    def inverse(self, warped: Array) -> Array:
        if self.power == 1:
            return self._least + self._unit * (warped + 1 - self._offset)
        gaps = np.nan_to_num(inv_boxcox(warped, self.power), nan=0 if self.power > 0 else FARTHEST)
        return self._least + self._unit * (np.minimum(gaps, FARTHEST) - self._offset)

    def derivatives(self, values: Array) -> tuple[Array, float]:
        """By the power: of the warped values, and of the log of the map's Jacobian."""
        gaps = self._gaps(values)
        return (boxcox(gaps, self.power + NUDGE) - boxcox(gaps, self.power)) / NUDGE, np.log(gaps).sum()

    def _gaps(self, values: Array) -> Array:
        return np.minimum(values - self._least, FARTHEST * self._unit) / self._unit + self._offset
