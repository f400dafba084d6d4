"""A Gaussian process over any kind of variable, which learns how much each one matters.

Its settings (the kernel's parameters, the frame, the noise and the warp) persist from fit to
fit. Each fit moves them by Newton steps on their posterior, with the average information for the Hessian
(Gilmour, Thompson and Cullis, "Average Information REML"), so one step an evaluation keeps up with a search.
"""

from __future__ import annotations

import copy

import numpy as np
from scipy.linalg import lapack

from basinwise.models.frame import Frame
from basinwise.models.kernel import Derivatives, Kernel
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
POWER, NOISE, SLACK, KERNEL, FRAME = 0, 1, 2, slice(3, 9), slice(9, None)
MOST_SLACK = 0.15  # as a share of the gap; unchecked, it would explain every poor value away
OFFSET = 0.1  # of the warp: the smaller, the more it can stretch the differences among the best values
SUPPLE_OFFSET, SUPPLE_SLACK = 0.5, 0.02  # a supple frame explains much of what they would hide
JITTER = 1e-12  # relative to the prior variance


class Process:
    """`noisy` expects noise rather than merely allowing for it. Without `warped`, the warp is linear.

    With `supple`, the frame's axes may bend and lean, and `expansion` does not apply.
    """

    def __init__(self, space: Space, noisy: bool = False, warped: bool = True, supple: bool = False) -> None:
        self._frame = Frame(space, supple)
        self._supple = supple
        self._offset, self._most_slack = (SUPPLE_OFFSET, SUPPLE_SLACK) if supple else (OFFSET, MOST_SLACK)
        priors = np.vstack([PRIORS, self._frame.priors])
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
        return self._frame.scales

    @property
    def noise(self) -> float:
        """The deviation of one evaluation, in warped units."""
        return float(np.sqrt(self._amplitude * self._nugget))

    def fit(self, points: Array, values: Array, steps: int = 1, counts: Array | None = None) -> None:
        """Learn from finite values, each the mean of `counts` evaluations.

        The last step on the settings takes effect at the next fit. A first fit needs some ten to settle.
        """
        self._frame.place(points, int(values.argmin()))
        self._shares = np.ones(len(values)) if counts is None else 1 / counts
        for _ in range(max(1, steps)):
            self._condition(values)
            if steps and self._residuals.any():
                self._settings = self._improved(values)
        self._errors = self._nugget * self._shares
        if self._supple:  # its slack is too small to be worth a second factorisation
            self._errors += self._slack
        else:  # left in the deviation, the slack would invite visits to known poor points
            self._whitener = _whitener(self._prior, self._errors)

    def mean(self, points: Array) -> Array:
        """The expected value, warped: `warp.inverse` gives the objective's units."""
        return self._level + self._covariance(self._frame(points), self._rows) @ self._weights

    def predict(self, points: Array) -> tuple[Array, Array]:
        """The mean, and the deviation of the noiseless value."""
        rows = self._frame(points)
        covariance = self._covariance(rows, self._rows)
        explained = covariance @ self._whitener.T
        variance = self._kernel.variance(rows) + self._constant - np.einsum("ij,ij->i", explained, explained)
        variance = np.maximum(variance, JITTER * self._constant)
        return self._level + covariance @ self._weights, np.sqrt(self._amplitude * variance)

    def joint(self, points: Array) -> tuple[Array, Array]:
        """The mean, and the covariance of the noiseless values."""
        rows = self._frame(points)
        explained = self._covariance(rows, self._rows) @ self._whitener.T
        return self.mean(points), self._amplitude * (self._covariance(rows, rows) - explained @ explained.T)

    def expansion(self, point: Array, coordinates: Array) -> tuple[Array, Array]:
        """The mean's gradient and Hessian along some coordinates, none of them a choice."""
        along, row = np.searchsorted(self._frame.features.plain, coordinates), self._frame(point[None])[0]
        gradient, hessian = self._kernel.expansion(row, self._rows, self._weights, along)
        stretch = self._frame.stretch[along]
        return gradient * stretch, hessian * np.outer(stretch, stretch)

    def expecting(self, points: Array) -> Process:
        """A copy that is as sure at these points as if they had turned out as predicted."""
        other, zeros = copy.copy(self), np.zeros(len(points))
        other._rows = np.vstack([self._rows, self._frame(points)])
        other._weights = np.concatenate([self._weights, zeros])
        errors = np.concatenate([self._errors, zeros + self._nugget])
        other._whitener = _whitener(self._covariance(other._rows, other._rows), errors)
        return other

    def distances(self, points: Array, centre: Array) -> Array:
        """Squared, with each variable counting as much as it matters."""
        offsets = self._frame(points) - self._frame(centre[None])
        return np.einsum("ij,ij->i", offsets, offsets)

    def _covariance(self, left: Array, right: Array) -> Array:
        return self._kernel(left, right) + self._constant

    def _condition(self, values: Array) -> None:
        self.warp = Warp(values, self._settings[POWER], self._offset)
        warped = self.warp(values)
        gaps = (warped - warped.min()) ** 2
        self._nugget = np.exp(self._settings[NOISE])
        self._typical_gap = gaps.mean() or 1.0
        self._slack = np.exp(self._settings[SLACK]) * gaps / self._typical_gap
        self._kernel = Kernel(self._settings[KERNEL])
        self._rows = self._frame.arranged(self._settings[FRAME])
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
        derivatives = Derivatives(self._kernel, self._rows)
        by_power, jacobian = self.warp.derivatives(values)
        by_power -= by_power.mean()
        errors = np.array([self._nugget * self._shares, self._slack])
        # The log-likelihood changes by sum(factors·K′).
        factors = (np.outer(weights / self._amplitude, weights) - whitener.T @ whitener) / 2
        slopes = np.concatenate(
            [
                [jacobian - weights @ by_power / self._amplitude],
                errors @ factors.diagonal(),
                [np.vdot(factors, each) for each in derivatives.by_parameter],
                self._frame.slopes(derivatives.pull(factors)),
            ]
        )
        slopes -= (self._settings - self._usual) / self._leeway**2
        moved, columns, moves = self._frame.moves(self._rows, slopes[FRAME])
        products = np.vstack(
            [
                -2 * by_power,
                errors * weights,
                *(each @ weights for each in derivatives.by_parameter),
                derivatives.products(weights, columns, moves).T,
            ]
        )
        # The features of one choice are neighbours, and share its scale.
        numbers = np.concatenate([np.arange(FRAME.start), FRAME.start + moved])
        firsts = np.flatnonzero(np.diff(numbers, prepend=-1))
        shifts = np.add.reduceat(products, firsts) @ whitener.T / np.sqrt(2 * self._amplitude)
        shifts -= np.outer(shifts @ residuals, residuals / (residuals @ residuals))
        return self._stepped(numbers[firsts], slopes, shifts)

    def _stepped(self, which: Array, slopes: Array, shifts: Array) -> Array:
        """Some of the settings take a step. Their information is shifts·shiftsᵀ."""
        settings, slopes, stride = self._settings.copy(), slopes[which], self._stride[which]
        # The information overlooks terms that the data do not need, which would swing without the 1.
        # Extra stiffness where the slope is steep keeps a step near its stride, without bending the rest.
        stiffness = 1 + self._leeway[which] ** -2 + np.abs(slopes) / (2 * stride)
        settings[which] += np.clip(_solved(stiffness, shifts, slopes), -stride, stride)
        most = self._most.copy()
        most[SLACK] = min(most[SLACK], np.log(self._most_slack**2 * self._typical_gap / self._amplitude))
        return np.clip(settings, self._least, most)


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
