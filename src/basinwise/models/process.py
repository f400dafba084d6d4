"""A Gaussian process over any kind of variable, which learns how much each one matters.

Its hyperparameters (of the kernel, the frame, the noise and the warp) persist from fit to fit. Each fit moves
them by Newton steps on their posterior, with the average information for the Hessian (Gilmour, Thompson and
Cullis, "Average Information REML", 1995), so one step an evaluation keeps up with a search.
"""

from __future__ import annotations

import copy

import numpy as np

from basinwise.models.frame import Frame
from basinwise.models.guidance import Guidance, Guides
from basinwise.models.kernel import Derivatives, Kernel
from basinwise.models.posterior import Posterior
from basinwise.models.priors import EXACT, Priors
from basinwise.models.warp import Warp
from basinwise.space import Array, Space

POWER, NOISE, SLACK, KERNEL, FRAME = 0, 1, 2, slice(3, 9), slice(9, None)  # among the hyperparameters


class GaussianProcess:
    """Of warped values. Each of the `guides` maps points to what an earlier study predicts of them."""

    def __init__(self, space: Space, priors: Priors = EXACT, guides: Guides = ()) -> None:
        self._frame, self._priors, self._guidance = (
            Frame(space, priors, len(guides)),
            priors,
            Guidance(guides),
        )
        terms = [priors.matern, priors.linear, priors.squares, priors.products]
        own = [priors.power, priors.noise, priors.slack, *terms, priors.sharpness, priors.smoothness]
        self._usual, self._leeway, self._stride, self._least, self._most = np.vstack(
            [own, *self._frame.priors]
        ).T
        self._hyperparameters, self._amplitude = self._usual.copy(), 1.0

    @property
    def scales(self) -> Array:
        """How quickly the value changes along each coordinate, beside the others."""
        return self._frame.scales

    @property
    def noise(self) -> float:
        """The deviation of one evaluation, in warped units."""
        return float(np.sqrt(self._amplitude * self._nugget))

    def fit(
        self,
        points: Array,
        values: Array,
        steps: int = 1,
        counts: Array | float = 1,
        errors: Array | float = 0,
    ) -> None:
        """Learn from finite values, each the mean of `counts` evaluations, and off by a deviation `errors`.

        The last step on the hyperparameters takes effect at the next fit. They need some ten to settle.
        """
        self._frame.place(self._guidance.extended(points), int(values.argmin()))
        self._shares = np.ones(len(values)) / counts
        for _ in range(max(1, steps)):
            self._condition(values, errors)
            if steps and self._posterior.residuals.any():
                self._hyperparameters = self._improved(values)

    def mean(self, points: Array) -> Array:
        """The expected value, warped: `warp.inverse` gives the objective's units."""
        rows = self._framed(points)
        return self._prior_mean(rows) + self._posterior.mean(rows)

    def predict(self, points: Array) -> tuple[Array, Array]:
        """The mean, and the deviation of the noiseless value."""
        rows = self._framed(points)
        mean, deviation = self._posterior.predict(rows)
        return self._prior_mean(rows) + mean, deviation

    def joint(self, points: Array) -> tuple[Array, Array]:
        """The mean, and the covariance of the noiseless values."""
        rows = self._framed(points)
        mean, covariance = self._posterior.joint(rows)
        return self._prior_mean(rows) + mean, covariance

    def expansion(self, point: Array, coordinates: Array) -> tuple[Array, Array]:
        """The mean's gradient and Hessian along some coordinates, none of them a choice or bent."""
        along, row = np.searchsorted(self._frame.plain, coordinates), self._framed(point[None])[0]
        gradient, hessian = self._kernel.expansion(row, self._posterior.rows, self._posterior.weights, along)
        stretch = self._frame.stretch[along]
        return gradient * stretch, hessian * np.outer(stretch, stretch)

    def expecting(self, points: Array, values: Array | None = None) -> GaussianProcess:
        """A copy that takes these points to turn out so, or else as predicted. It needs no new fit."""
        other, rows = copy.copy(self), self._framed(points)
        warped = None if values is None else self.warp(values) - self._prior_mean(rows)
        other._posterior = self._posterior.extended(rows, self._nugget, warped)
        return other

    def distances(self, points: Array, centre: Array) -> Array:
        """Squared, with each variable counting as much as it matters."""
        offsets = self._framed(points) - self._framed(centre[None])
        return np.einsum("ij,ij->i", offsets, offsets)

    def surprises(self) -> Array:
        """How far each value lies from what the others predict of it, in deviations: leave-one-out."""
        return self._posterior.surprises()

    def _framed(self, points: Array) -> Array:
        return self._frame(self._guidance.extended(points))

    def _prior_mean(self, rows: Array) -> Array | float:
        return self._frame.extras(rows) @ self._guidance.slopes if self._guidance.count else 0.0

    def _condition(self, values: Array, errors: Array | float) -> None:
        self.warp = Warp(values, self._hyperparameters[POWER], self._priors.offset)
        warped = self.warp(values)
        gaps = (warped - warped.min()) ** 2
        self._nugget = np.exp(self._hyperparameters[NOISE])
        self._typical_gap = gaps.mean() or 1.0
        self._slack = np.exp(self._hyperparameters[SLACK]) * gaps / self._typical_gap
        self._kernel = Kernel(self._hyperparameters[KERNEL])
        rows = self._frame.arranged(self._hyperparameters[FRAME])
        variances = self._nugget * self._shares + self._slack
        if np.any(errors):
            variances += (self.warp(values + errors) - warped) ** 2 / self._amplitude
        if self._guidance.count:
            warped = warped - self._guidance.fitted(self._frame.extras(rows), warped)
        self._posterior = Posterior(self._kernel, rows, warped, variances)
        self._amplitude = self._posterior.amplitude

    def _improved(self, values: Array) -> Array:
        """The hyperparameters after one Newton step, with the overall amplitude profiled out."""
        posterior = self._posterior
        weights, whitener, residuals = posterior.weights, posterior.whitener, posterior.residuals
        derivatives = Derivatives(self._kernel, posterior.rows)
        by_power, jacobian = self.warp.derivatives(values)
        by_power -= by_power.mean()
        errors = np.array([self._nugget * self._shares, self._slack])
        # The log-likelihood changes by sum(factors·K′).
        factors = posterior.pull()
        by_frame, numbers, columns, moves = self._frame.derivatives(derivatives.pull(factors))
        slopes = np.concatenate(
            [
                [jacobian - weights @ by_power / self._amplitude],
                errors @ factors.diagonal(),
                [np.vdot(factors, each) for each in derivatives.by_parameter],
                by_frame,
            ]
        )
        slopes -= (self._hyperparameters - self._usual) / self._leeway**2
        products = np.zeros((len(slopes), len(values)))  # K′·weights
        products[: FRAME.start] = np.vstack(
            [-2 * by_power, errors * weights, *(each @ weights for each in derivatives.by_parameter)]
        )
        firsts = np.flatnonzero(np.diff(numbers, prepend=-1))
        by_column = derivatives.products(weights, columns, moves).T
        products[FRAME.start + numbers[firsts]] = np.add.reduceat(by_column, firsts)
        shifts = products @ whitener.T / np.sqrt(2 * self._amplitude)
        shifts -= np.outer(shifts @ residuals, residuals / (residuals @ residuals))
        return self._stepped(slopes, shifts)

    def _stepped(self, slopes: Array, shifts: Array) -> Array:
        """The information is shifts·shiftsᵀ."""
        # It overlooks terms that the data do not need, which would swing without the 1.
        # Extra stiffness where the slope is steep keeps a step near its stride, without bending the rest.
        stiffness = 1 + self._leeway**-2 + np.abs(slopes) / (2 * self._stride)
        step = np.clip(_solved(stiffness, shifts, slopes), -self._stride, self._stride)
        most, slack = self._most.copy(), self._priors.most_slack**2 * self._typical_gap / self._amplitude
        most[SLACK] = min(most[SLACK], np.log(slack))
        return np.clip(self._hyperparameters + step, self._least, most)


def _solved(diagonal: Array, factor: Array, target: Array) -> Array:
    """x with (diag + factor·factorᵀ)·x = target, at a cost linear in the factor's longer side."""
    if len(factor) <= factor.shape[1]:
        return np.linalg.solve(np.diag(diagonal) + factor @ factor.T, target)
    shrunk = factor / diagonal[:, None]
    core = np.eye(factor.shape[1]) + factor.T @ shrunk
    return target / diagonal - shrunk @ np.linalg.solve(core, target @ shrunk)
