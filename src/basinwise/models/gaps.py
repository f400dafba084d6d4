"""The values as the models on bits see them."""

import numpy as np

from basinwise.space import Array

OUTLIER = 2  # gaps beyond so many medians count by their logarithm


class Gaps:
    """Gaps to the best value, of about unit size, with outliers tamed. A failure counts as the worst."""

    def __init__(self, values: Array) -> None:
        self._best = values.min()
        gaps = values[(values > self._best) & (values < np.inf)] - self._best
        self._unit = OUTLIER * np.median(gaps) if len(gaps) else abs(self._best) or 1.0
        self._worst = gaps.max(initial=self._unit)

    def __call__(self, values: Array | float) -> Array:
        return np.arcsinh(np.where(values < np.inf, values - self._best, self._worst) / self._unit)
