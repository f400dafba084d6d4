"""The shifted power of the values that a local model fits best, which undoes a root or a logarithm of them.

Box and Cox, "An Analysis of Transformations", 1964: the form with two parameters.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from basinwise.models.regression import Regression
from basinwise.space import Array

# In units of the typical rise. The first rate gives an exponential, and one more gives a power of the value.
RATES = (1e-6, 0.3, 10)
# A tilt is the logarithm of the transform's slope at the typical rise. It is found on ever finer grids, until
# that gains under a tenth of a nat. The first must reach as far as a logarithm's tilt, which is that rise.
FIRST_TILTS = np.array([0, -9, -6, -4, -2.5, -1.5, -0.7, 0.7, 1.5, 2.5, 4, 6, 8, 11, 14])[:, None]
FINER, ZOOMS, ZOOM, SETTLED = np.linspace(-1, 1, 7)[:, None], 6, 4, 0.1
# The evidence that a transform needs, in nats for each degree of freedom. A model of a rough function fits
# any transform a little better.
EVIDENCE = 0.27
STEEPEST = 40  # the logarithm of a slope at which the worst value would drown the rest
HIGHEST = 100  # a logarithm, beyond which values count alike


class Power(NamedTuple):
    """A rise r counts as ((1 + rate·r)^exponent − 1) / (exponent·rate), which is r while r is small."""

    exponent: float = 1.0
    rate: float = 0.0

    def __call__(self, rises: Array | float) -> Array:
        if not self.rate:
            return np.asarray(rises)
        return np.expm1(np.minimum(self.exponent * self._logs(rises), HIGHEST)) / (self.exponent * self.rate)

    def log_slope(self, rises: Array) -> float:
        """The mean logarithm of its slope, which puts likelihoods under different powers on one scale."""
        return float((self.exponent - 1) * self._logs(rises).mean()) if self.rate else 0.0

    def _logs(self, rises: Array | float) -> Array:
        return np.log1p(np.clip(rises, -0.999 / self.rate, 1e30 / self.rate) * self.rate)


def likeliest_power(value: float, rises: Array, regression: Regression) -> Power:
    """Of the rises above `value`, under a model of them."""
    typical, free = float(np.sort(rises)[len(rises) // 2]), regression.free
    if 3 * free <= len(rises) or rises.min() < 0 or not 1e-250 < typical < 1e250:
        return Power()
    rates = np.array([*RATES, np.clip(typical / max(abs(value), 1e-9 * typical), RATES[0], None)])
    logs = np.log1p(np.minimum(rises, 1e30 * typical)[:, None, None] / typical * rates)
    tried, plain, least = FIRST_TILTS + 0 * rates, np.nan, np.inf
    for zoom in range(ZOOMS):
        exponents = 1 + 1e-9 + tried / np.log1p(rates)
        values = np.expm1(np.minimum(exponents * logs, HIGHEST)) / (exponents * rates)
        costs = regression.cost(values.reshape(len(rises), -1)).reshape(tried.shape)
        costs -= free * (exponents - 1) * logs.mean(axis=0)
        plain = plain if zoom else costs[0, 0]
        costs += 1 + free * EVIDENCE + np.abs(tried) / 2
        costs[(exponents < 0) | (tried == 0) | ((exponents - 1) * logs.max(axis=0) > STEEPEST)] = np.inf
        if (zoom > 1 and not SETTLED < least - costs.min() > 0) or (zoom and costs.min() > plain + free / 2):
            break
        least, tried = costs.min(), tried[costs.argmin(axis=0), np.arange(len(rates))] + FINER / ZOOM**zoom
    best = np.unravel_index(costs.argmin(), costs.shape)
    return Power(exponents[best], rates[best[1]] / typical) if costs[best] < plain else Power()
