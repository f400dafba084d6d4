"""A weight for each column, learnt from fewer rows than columns, with everything else counted as noise."""

from __future__ import annotations

import numpy as np

from basinwise.space import Array

NOISES = np.array([0.001, 0.01, 0.04, 0.15, 0.5, 2])  # the variances to choose from, beside the signal's 1


class Ridge:
    """Bayesian ridge regression on columns of about unit size. The noise is the likeliest one."""

    def __init__(self, rows: Array, values: Array) -> None:
        count, size = rows.shape
        self._rows, self._values = (rows - rows.mean(axis=0)) / size**0.5, values - values.mean()
        signals, axes = np.linalg.eigh((self._rows @ self._rows.T).astype(float))
        variances = np.maximum(signals, 0) + NOISES[:, None]
        amplitudes = np.mean((self._values @ axes) ** 2 / variances, axis=1) + 1e-12
        # The first axis is the constant, which centring took out.
        likeliest = np.argmin((count - 1) * np.log(amplitudes) + np.log(variances[:, 1:]).sum(axis=1))
        self._noise, self._deviation = NOISES[likeliest] ** 0.5, amplitudes[likeliest] ** 0.5
        self._precision = axes / variances[likeliest] @ axes.T

    def draws(self, spreads: Array, rng: np.random.Generator) -> Array:
        """Weights from the posterior, each row's deviation from the mean scaled by its spread.

        By Matheron's rule: a draw from the prior, corrected by what it misses of the values.
        """
        (count, size), scales = self._rows.shape, self._deviation * spreads[:, None]
        weights = scales * rng.standard_normal((len(spreads), size))
        misses = self._values - weights @ self._rows.T
        misses -= scales * self._noise * rng.standard_normal((len(spreads), count))
        return weights + misses @ self._precision @ self._rows
