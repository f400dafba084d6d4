"""A Gaussian process over any kind of variable, which learns how much each one matters.

Its settings (the kernel's parameters, a scale for each variable, the noise and the warp) persist from fit to
fit. Each fit moves them by Newton steps on their posterior, with the average information for the Hessian
(Gilmour, Thompson and Cullis, "Average Information REML"), so one step an evaluation keeps up with a search.
"""

from __future__ import annotations

import copy

import numpy as np
from scipy.linalg import lapack

from basinwise.models.kernel import Features, Kernel
from basinwise.models.warp import Warp
from basinwise.space import Array, Space

# Each setting's prior mean and deviation, its longest step and its bounds. All but the power are logarithms.
PRIORS = np.array(
    [
        (0.5, 0.5, 0.25, -1.0, 1.5),  # the warp's power
        (-10.0, 4.0, 2.0, -25.0, 5.0),  # the noise
        (0.0, 3.0, 1.5, -20.0, 5.0),  # the kernel's rough term,
        (-1.0, 2.0, 1.5, -12.0, 8.0),  # linear term,
        (-1.0, 3.0, 1.5, -12.0, 8.0),  # squares,
        (-2.0, 3.0, 1.5, -20.0, 8.0),  # products
        (0.3, 0.8, 0.4, -2.0, 4.0),  # and sharpness
    ]
)
NOISY_PRIOR = (-2.0, 2.0, 1.0, -12.0, 6.0)
SCALE_PRIOR = (0.0, 0.7, 0.4, -5.0, 4.0)
POWER, NOISE, KERNEL, SCALES = 0, 1, slice(2, 7), slice(7, None)
JITTER = 1e-12  # relative to the prior variance
DAMPING = 1.0


class Process:
    """`noisy` expects noise rather than merely allowing for it. Without `warped`, the warp is linear."""

    def __init__(self, space: Space, noisy: bool = False, warped: bool = True) -> None:
        self._features = Features(space)
        priors = np.vstack([PRIORS, np.tile(SCALE_PRIOR, (space.size, 1))])
        if noisy:
            priors[NOISE] = NOISY_PRIOR
        if not warped:
            priors[POWER] = (1, 1e-6, 0, 1, 1)
        self._usual, self._leeway, self._stride, self._least, self._most = priors.T
        self._settings = self._usual.copy()

    @property
    def scales(self) -> Array:
        """How quickly the value changes along each coordinate, beside the others."""
        return np.exp(self._settings[SCALES])

    @property
    def noise(self) -> float:
        """The deviation of one evaluation, in warped units."""
        return float(np.sqrt(self._amplitude * np.exp(self._settings[NOISE])))

    def fit(self, points: Array, values: Array, steps: int = 1) -> None:
        """Learn from finite values. A first fit to much data needs some ten steps to settle."""
        features = self._features(points)
        self._centre = features[np.argmin(values)]
        offsets = features - self._centre
        self._radius = np.sqrt((offsets**2).sum() / len(offsets)) or 1.0
        self._condition(offsets, values)
        for _ in range(steps if np.ptp(values) > 0 else 0):
            self._settings = self._improved(values)
            self._condition(offsets, values)

    def predict(self, points: Array) -> tuple[Array, Array]:
        """The mean and deviation of the noiseless value, warped: `warp.inverse` gives the objective's units."""
        rows = self._scaled(points)
        covariance = self._kernel(rows, self._rows) + self._constant
        explained = covariance @ self._whitener.T
        variance = self._kernel.variance(rows) + self._constant - np.einsum("ij,ij->i", explained, explained)
        variance = np.maximum(variance, JITTER * self._constant)
        return self._level + covariance @ self._weights, np.sqrt(self._amplitude * variance)

    def expecting(self, points: Array) -> Process:
        """A copy that is as sure at these points as if they had turned out as predicted."""
        other = copy.copy(self)
        other._rows = np.vstack([self._rows, self._scaled(points)])
        other._weights = np.concatenate([self._weights, np.zeros(len(points))])
        other._whitener = self._whitened(self._kernel(other._rows, other._rows))
        return other

    def distances(self, points: Array, centre: Array) -> Array:
        """Squared, with each variable counting as much as it matters."""
        offsets = self._features(points) - self._features(centre[None])
        return offsets**2 @ self.scales[self._features.owners] ** 2

    def _scaled(self, points: Array) -> Array:
        return (self._features(points) - self._centre) * self._stretch

    def _condition(self, offsets: Array, values: Array) -> None:
        self.warp = Warp(values, self._settings[POWER])
        self._kernel = Kernel(self._settings[KERNEL])
        self._stretch = self.scales[self._features.owners] / self._radius
        self._rows = offsets * self._stretch
        covariance = self._kernel(self._rows, self._rows)
        self._constant = covariance.trace() / len(values)  # leaves the overall level free
        self._whitener = self._whitened(covariance)
        warped = self.warp(values)
        self._level = warped.mean()
        self._residuals = self._whitener @ (warped - self._level)
        self._weights = self._residuals @ self._whitener
        self._amplitude = self._residuals @ self._residuals / max(1, len(values) - 1) or 1.0

    def _whitened(self, covariance: Array) -> Array:
        """The inverse of the Cholesky factor."""
        covariance += self._constant
        diagonal = np.einsum("ii->i", covariance)
        diagonal += np.exp(self._settings[NOISE])
        for jitter in JITTER * 100.0 ** np.arange(7):
            diagonal *= 1 + jitter
            factor, failed = lapack.dpotrf(covariance.T, lower=True)
            if not failed:
                return lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
        raise FloatingPointError("the covariance of the points is not a number")

    def _improved(self, values: Array) -> Array:
        """The settings after one Newton step, with the overall amplitude profiled out."""
        weights, whitener, noise = self._weights, self._whitener, np.exp(self._settings[NOISE])
        inverse = whitener.T @ whitener
        products, traces = self._kernel.derivatives(self._rows, weights, inverse)
        by_power, jacobian = self.warp.derivatives(values)
        products = np.column_stack([-2 * (by_power - by_power.mean()), noise * weights, products])
        traces = np.concatenate([[-2 * jacobian, noise * inverse.trace()], traces])
        # The features of one choice share its scale.
        setting = np.concatenate([np.arange(SCALES.start), SCALES.start + self._features.owners])
        slopes = np.bincount(setting, weights @ products / self._amplitude - traces) / 2
        slopes -= (self._settings - self._usual) / self._leeway**2
        shifts = np.zeros((len(slopes), len(values)))
        np.add.at(shifts, setting, (whitener @ products).T / np.sqrt(2 * self._amplitude))
        shifts -= np.outer(shifts @ self._residuals, self._residuals / (self._residuals @ self._residuals))
        # Extra stiffness where the slope is steep keeps a step within its stride, without bending the rest.
        stiffness = self._leeway**-2 + DAMPING * np.abs(slopes) / np.maximum(self._stride, 1e-9) / 2
        step = np.clip(_solved(stiffness, shifts, slopes), -self._stride, self._stride)
        return np.clip(self._settings + step, self._least, self._most)


def _solved(diagonal: Array, factor: Array, target: Array) -> Array:
    """x with (diag + factor·factorᵀ)·x = target, at a cost linear in the factor's longer side."""
    if len(factor) <= factor.shape[1]:
        return np.linalg.solve(np.diag(diagonal) + factor @ factor.T, target)
    shrunk = factor / diagonal[:, None]
    core = np.eye(factor.shape[1]) + factor.T @ shrunk
    return target / diagonal - shrunk @ np.linalg.solve(core, target @ shrunk)
