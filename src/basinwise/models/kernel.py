"""The covariance of the Gaussian process: a quadratic trend, and a Matérn term for what the trend misses."""

from __future__ import annotations

import math

import numpy as np

from basinwise.space import Array, Space

LONGEST_CODE = 24  # a choice with more options gets codes that are only nearly equidistant
CHOICE_GAP = 0.35  # between two options, as a share of an ordered variable's range


class Features:
    """Points as vectors in which distance has a meaning: each option of a choice is a corner of a simplex."""

    def __init__(self, space: Space) -> None:
        self.plain, self._choices = np.flatnonzero(~space.choices), np.flatnonzero(space.choices)
        self._levels = space.levels[self._choices]
        codes = [_codes(levels) for levels in self._levels]
        widths = np.array([each.shape[1] for each in codes], dtype=int)
        self.owners = np.concatenate([self.plain, np.repeat(self._choices, widths)])
        # One flat table holds every choice's codes, a column after a column.
        self._table = np.concatenate([[], *(each.T.ravel() for each in codes)])
        self._options = np.repeat(self._levels, widths)
        self._starts = np.cumsum(self._options) - self._options

    def __call__(self, points: Array) -> Array:
        features = points[:, self.owners].astype(float, copy=False)
        coded = features[:, len(self.plain) :]
        coded[:] = self._table[
            self._starts + np.minimum(coded * self._options, self._options - 1).astype(int)
        ]
        return features


def _codes(options: int) -> Array:
    if options <= LONGEST_CODE:
        return np.eye(options) * CHOICE_GAP / np.sqrt(2)
    signs = np.random.default_rng(options).choice([-1.0, 1.0], (options, LONGEST_CODE))
    return signs * CHOICE_GAP / np.sqrt(2 * LONGEST_CODE)


class Kernel:
    """Between scaled features, with the trend centred on the origin.

    The rough term is (1 + r + c·r²)·exp(−r): Matérn's 3/2, which suits kinks, at c = 0, and his 5/2 at 1/3.
    """

    def __init__(self, logs: Array) -> None:
        self.rough, self.linear, self.squares, self.products, self.sharpness, odds = np.exp(logs)
        self.smooth = odds / (1 + odds) / 3

    def __call__(self, left: Array, right: Array) -> Array:
        inner = left @ right.T
        distance = self._distance(left, right, inner)
        covariance = (1 + distance * (1 + self.smooth * distance)) * np.exp(math.log(self.rough) - distance)
        covariance += inner * (self.linear + self.products * inner)
        covariance += (self.squares * left**2) @ (right**2).T
        return covariance

    def variance(self, rows: Array) -> Array:
        squared = rows**2
        inner = squared.sum(axis=1)
        trend = inner * (self.linear + self.products * inner) + self.squares * (squared**2).sum(axis=1)
        return self.rough + trend

    def derivatives(self, rows: Array, weights: Array, inverse: Array) -> tuple[Array, Array]:
        """K′·weights and trace(inverse·K′), by each parameter, then by the log of each feature's scale."""
        inner, squared = rows @ rows.T, rows**2
        distance = self._distance(rows, rows, inner)
        decay = self.rough * np.exp(-distance)
        slope = (2 * self.smooth - 1 - self.smooth * distance) * decay  # dk/dr, divided by r
        by_parameter = [
            (1 + distance * (1 + self.smooth * distance)) * decay,
            self.linear * inner,
            self.squares * squared @ squared.T,
            self.products * inner**2,
            slope * distance**2,
            self.smooth * (1 - 3 * self.smooth) * distance**2 * decay,
        ]
        # By the scale of feature z, K′ = slope·(z − z′)² + trend·z·z′ + 4·squares·z²·z′².
        slope *= self.sharpness**2
        cross = 2 * self.linear + 4 * self.products * inner - 2 * slope
        column = weights[:, None]
        products = squared * (slope @ column + 4 * self.squares * (weights @ squared))
        products += slope @ (squared * column) + rows * (cross @ (rows * column))
        traces = 2 * (inverse * slope).sum(axis=0) @ squared
        traces += (rows * ((inverse * cross) @ rows) + 4 * self.squares * squared * (inverse @ squared)).sum(
            0
        )
        return (
            np.column_stack([*(each @ weights for each in by_parameter), products]),
            np.concatenate([[np.vdot(each, inverse) for each in by_parameter], traces]),
        )

    def expansion(self, row: Array, rows: Array, weights: Array, along: Array) -> tuple[Array, Array]:
        """The gradient and Hessian at `row` of the weighted sum of covariances, along some features."""
        offsets = row - rows
        distance = self.sharpness * np.sqrt((offsets**2).sum(axis=1))
        decay = weights * self.rough * self.sharpness**2 * np.exp(-distance)
        slope = (2 * self.smooth - 1 - self.smooth * distance) * decay
        bend = (self.smooth + (1 - 3 * self.smooth) / (distance + 1e-12)) * self.sharpness**2 * decay
        trend = weights * (self.linear + 2 * self.products * (rows @ row))
        row, rows, offsets = row[along], rows[:, along], offsets[:, along]
        squares = 2 * self.squares * (weights @ rows**2)
        hessian = 2 * self.products * (rows.T * weights) @ rows + (offsets.T * bend) @ offsets
        return trend @ rows + slope @ offsets + squares * row, hessian + np.diag(squares + slope.sum())

    def _distance(self, left: Array, right: Array, inner: Array) -> Array:
        squared = (left**2).sum(axis=1)[:, None] - 2 * inner
        squared += (right**2).sum(axis=1)
        return self.sharpness * np.sqrt(np.abs(squared, out=squared), out=squared)
