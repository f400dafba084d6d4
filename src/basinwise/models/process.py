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
        (-3.0, 2.0, 1.0, -30.0, 5.0),  # the slack: noise that grows with the gap to the best value
        (0.0, 3.0, 1.5, -20.0, 5.0),  # the kernel's rough term,
        (-1.0, 2.0, 1.5, -12.0, 8.0),  # linear term,
        (-1.0, 3.0, 1.5, -12.0, 8.0),  # squares,
        (-2.0, 3.0, 1.5, -20.0, 8.0),  # products,
        (0.3, 0.8, 0.4, -2.0, 4.0),  # sharpness
        (-1.0, 2.5, 1.5, -6.0, 10.0),  # and odds of being smooth
    ]
)
NOISY_PRIOR = (-2.0, 2.0, 1.0, -12.0, 6.0)
SCALE_PRIOR = (0.0, 0.7, 0.4, -5.0, 4.0)
POWER, NOISE, SLACK, KERNEL, SCALES = 0, 1, 2, slice(3, 9), slice(9, None)
MOST_SLACK = 0.15  # as a share of the gap; unchecked, it would explain every poor value away
JITTER = 1e-12  # relative to the prior variance


class Process:
    """`noisy` expects noise rather than merely allowing for it. Without `warped`, the warp is linear."""

    def __init__(self, space: Space, noisy: bool = False, warped: bool = True) -> None:
        self._features = Features(space)
        priors = np.vstack([PRIORS, np.tile(SCALE_PRIOR, (space.size, 1))])
        if noisy:
            # Slack would trust a lucky value more than an unlucky one.
            priors[NOISE], priors[SLACK] = NOISY_PRIOR, _fixed(-50)
        if not warped:
            priors[POWER] = _fixed(1)
        self._usual, self._leeway, self._stride, self._least, self._most = priors.T
        self._settings = self._usual.copy()
        self._residuals = np.empty(0)

    @property
    def scales(self) -> Array:
        """How quickly the value changes along each coordinate, beside the others."""
        return np.exp(self._settings[SCALES])

    @property
    def noise(self) -> float:
        """The deviation of one evaluation, in warped units."""
        return float(np.sqrt(self._amplitude * self._nugget))

    def fit(self, points: Array, values: Array, steps: int = 1, counts: Array | None = None) -> None:
        """Learn from finite values, each the mean of `counts` evaluations.

        The last step on the settings takes effect at the next fit. A first fit needs some ten to settle.
        """
        features = self._features(points)
        self._centre = features[np.argmin(values)]
        offsets = features - self._centre
        self._radius = np.sqrt((offsets**2).sum() / len(offsets)) or 1.0
        self._shares = np.ones(len(values)) if counts is None else 1 / counts
        for _ in range(max(1, steps)):
            self._condition(offsets, values)
            if steps and self._residuals.any():
                self._settings = self._improved(values)
        # The slack serves the mean alone. Left in the deviation, it would invite visits to known poor points.
        self._errors = self._nugget * self._shares
        self._whitener = _whitener(self._prior, self._errors)

    def mean(self, points: Array) -> Array:
        """The expected value, warped: `warp.inverse` gives the objective's units."""
        return self._level + self._covariance(self._scaled(points), self._rows) @ self._weights

    def predict(self, points: Array) -> tuple[Array, Array]:
        """The mean, and the deviation of the noiseless value."""
        rows = self._scaled(points)
        covariance = self._covariance(rows, self._rows)
        explained = covariance @ self._whitener.T
        variance = self._kernel.variance(rows) + self._constant - np.einsum("ij,ij->i", explained, explained)
        variance = np.maximum(variance, JITTER * self._constant)
        return self._level + covariance @ self._weights, np.sqrt(self._amplitude * variance)

    def joint(self, points: Array) -> tuple[Array, Array]:
        """The mean, and the covariance of the noiseless values."""
        rows = self._scaled(points)
        explained = self._covariance(rows, self._rows) @ self._whitener.T
        return self.mean(points), self._amplitude * (self._covariance(rows, rows) - explained @ explained.T)

    def expansion(self, point: Array, coordinates: Array) -> tuple[Array, Array]:
        """The mean's gradient and Hessian along some coordinates, none of them a choice."""
        along, row = np.searchsorted(self._features.plain, coordinates), self._scaled(point[None])[0]
        gradient, hessian = self._kernel.expansion(row, self._rows, self._weights, along)
        stretch = self._stretch[along]
        return gradient * stretch, hessian * np.outer(stretch, stretch)

    def expecting(self, points: Array) -> Process:
        """A copy that is as sure at these points as if they had turned out as predicted."""
        other, zeros = copy.copy(self), np.zeros(len(points))
        other._rows = np.vstack([self._rows, self._scaled(points)])
        other._weights = np.concatenate([self._weights, zeros])
        errors = np.concatenate([self._errors, zeros + self._nugget])
        other._whitener = _whitener(self._covariance(other._rows, other._rows), errors)
        return other

    def distances(self, points: Array, centre: Array) -> Array:
        """Squared, with each variable counting as much as it matters."""
        offsets = self._features(points) - self._features(centre[None])
        return offsets**2 @ self.scales[self._features.owners] ** 2

    def _scaled(self, points: Array) -> Array:
        return (self._features(points) - self._centre) * self._stretch

    def _covariance(self, left: Array, right: Array) -> Array:
        return self._kernel(left, right) + self._constant

    def _condition(self, offsets: Array, values: Array) -> None:
        self.warp = Warp(values, self._settings[POWER])
        warped = self.warp(values)
        gaps = (warped - warped.min()) ** 2
        self._nugget = np.exp(self._settings[NOISE])
        self._typical_gap = gaps.mean() or 1.0
        self._slack = np.exp(self._settings[SLACK]) * gaps / self._typical_gap
        self._kernel = Kernel(self._settings[KERNEL])
        self._stretch = self.scales[self._features.owners] / self._radius
        self._rows = offsets * self._stretch
        self._constant = self._kernel.variance(self._rows).mean()  # leaves the overall level free
        self._prior = self._covariance(self._rows, self._rows)
        self._whitener = _whitener(self._prior.copy(), self._nugget * self._shares + self._slack)
        self._level = warped.mean() if gaps.any() else warped[0]
        self._residuals = self._whitener @ (warped - self._level)
        self._weights = self._residuals @ self._whitener
        self._amplitude = self._residuals @ self._residuals / max(1, len(values) - 1) or 1.0

    def _improved(self, values: Array) -> Array:
        """The settings after one Newton step, with the overall amplitude profiled out."""
        weights, whitener, residuals = self._weights, self._whitener, self._residuals
        inverse = whitener.T @ whitener
        products, traces = self._kernel.derivatives(self._rows, weights, inverse)
        by_power, jacobian = self.warp.derivatives(values)
        errors = np.array([self._nugget * self._shares, self._slack])
        products = np.column_stack([-2 * (by_power - by_power.mean()), *(errors * weights), products])
        traces = np.concatenate([[-2 * jacobian], errors @ inverse.diagonal(), traces])
        # The features of one choice share its scale.
        setting = np.concatenate([np.arange(SCALES.start), SCALES.start + self._features.owners])
        slopes = np.bincount(setting, weights @ products / self._amplitude - traces) / 2
        slopes -= (self._settings - self._usual) / self._leeway**2
        shifts = np.zeros((len(slopes), len(values)))
        np.add.at(shifts, setting, (whitener @ products).T / np.sqrt(2 * self._amplitude))
        shifts -= np.outer(shifts @ residuals, residuals / (residuals @ residuals))
        # The information overlooks terms that the data do not need, which would swing without the 1.
        # Extra stiffness where the slope is steep keeps a step near its stride, without bending the rest.
        stiffness = 1 + self._leeway**-2 + np.abs(slopes) / (2 * self._stride)
        step = np.clip(_solved(stiffness, shifts, slopes), -self._stride, self._stride)
        most = self._most.copy()
        most[SLACK] = min(most[SLACK], np.log(MOST_SLACK**2 * self._typical_gap / self._amplitude))
        return np.clip(self._settings + step, self._least, most)


def _fixed(value: float) -> tuple[float, ...]:
    return value, 1e-6, 1e-6, value, value


def _whitener(covariance: Array, errors: Array) -> Array:
    """The inverse of the Cholesky factor, with `errors` added to the diagonal."""
    diagonal = np.einsum("ii->i", covariance)
    diagonal += errors
    for jitter in JITTER * 100.0 ** np.arange(7):
        diagonal *= 1 + jitter
        factor, failed = lapack.dpotrf(covariance.T, lower=True)
        if not failed:
            return lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
    raise FloatingPointError("the covariance of the points is not a number")


def _solved(diagonal: Array, factor: Array, target: Array) -> Array:
    """x with (diag + factor·factorᵀ)·x = target, at a cost linear in the factor's longer side."""
    if len(factor) <= factor.shape[1]:
        return np.linalg.solve(np.diag(diagonal) + factor @ factor.T, target)
    shrunk = factor / diagonal[:, None]
    core = np.eye(factor.shape[1]) + factor.T @ shrunk
    return target / diagonal - shrunk @ np.linalg.solve(core, target @ shrunk)
