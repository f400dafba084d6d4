"""The values as the models on bits see them."""

import numpy as np

from basinwise.space import Array

OUTLIER = 2  # gaps beyond so many medians count by their logarithm
FARTHEST = 1e200  # units, which keeps a quotient finite


class Gaps:
    """Gaps to the best value, of about unit size, with outliers tamed. A failure counts as the worst."""

    def __init__(self, values: Array) -> None:
        self._best = values.min()
        gaps = values[(values > self._best) & (values < np.inf)] - self._best
        self._unit = OUTLIER * np.median(gaps) if len(gaps) else abs(self._best) or 1.0
        self._worst = gaps.max(initial=self._unit)

    def __call__(self, values: Array | float) -> Array:
        gaps, most = np.where(values < np.inf, values - self._best, self._worst), FARTHEST * self._unit
        return np.arcsinh(gaps.clip(-most, most) / self._unit)
