"""The covariance of the Gaussian process: a quadratic trend, and a Matérn term for what the trend misses."""

from __future__ import annotations

import math

import numpy as np

from basinwise.space import Array


class Kernel:
    """Between the coordinates of a `Frame`, with the trend centred on the origin.

    The rough term is (1 + r + c·r²)·exp(−r): Matérn's 3/2, which suits kinks, at c = 0, and his 5/2 at 1/3.
    """

    def __init__(self, logs: Array) -> None:
        self.rough, self.linear, self.squares, self.products, self.sharpness, odds = np.exp(logs)
        self.smooth = odds / (1 + odds) / 3

    def __call__(self, left: Array, right: Array) -> Array:
        # In place, since this is where a search spends its time.
        inner = left @ right.T
        distance = self.distance(left, right, inner)
        covariance = self.smooth * distance
        covariance += 1
        covariance *= distance
        covariance += 1
        covariance *= np.exp(np.subtract(math.log(self.rough), distance, out=distance), out=distance)
        trend = np.multiply(inner, self.products, out=distance)
        trend += self.linear
        trend *= inner
        covariance += trend
        covariance += (self.squares * left**2) @ (right**2).T
        return covariance

    def variance(self, rows: Array) -> Array:
        squared = rows**2
        inner = np.vecdot(rows, rows)
        trend = inner * (self.linear + self.products * inner) + self.squares * np.vecdot(squared, squared)
        return self.rough + trend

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

    def distance(self, left: Array, right: Array, inner: Array) -> Array:
        squared = -2 * inner
        squared += np.vecdot(left, left)[:, None]
        squared += np.vecdot(right, right)
        distance = np.sqrt(np.abs(squared, out=squared), out=squared)
        distance *= self.sharpness
        return distance


class Derivatives:
    """Of the kernel's matrix K between some rows: by its parameters, and by the rows themselves."""

    def __init__(self, kernel: Kernel, rows: Array) -> None:
        self._rows, self._squared, self._squares = rows, rows**2, kernel.squares
        inner, smooth = rows @ rows.T, kernel.smooth
        distance = kernel.distance(rows, rows, inner)
        decay, squared = np.exp(math.log(kernel.rough) - distance), distance**2
        slope = (2 * smooth - 1 - smooth * distance) * decay  # dk/dr, divided by r
        self.by_parameter = [
            (1 + distance + smooth * squared) * decay,
            kernel.linear * inner,
            kernel.squares * self._squared @ self._squared.T,
            kernel.products * inner**2,
            slope * squared,
            smooth * (1 - 3 * smooth) * squared * decay,
        ]
        # If a column z moves by u, then between two rows a and b,
        # K′ = slope·(za·ua + zb·ub) + cross·(za·ub + ua·zb) + 2·squares·za·zb·(ua·zb + za·ub).
        self._slope = slope * kernel.sharpness**2
        self._cross = kernel.linear + 2 * kernel.products * inner - self._slope

    def pull(self, factors: Array) -> Array:
        """The derivative of sum(factors·K) by each entry of the rows. The factors must be symmetric."""
        own = np.einsum("ij,ij->i", factors, self._slope)[:, None] + 2 * self._squares * (
            factors @ self._squared
        )
        return 2 * (own * self._rows + (factors * self._cross) @ self._rows)

    def products(self, weights: Array, columns: Array, moves: Array) -> Array:
        """K′·weights for each of the `moves`, which shifts one of the rows' `columns`."""
        column, squares = weights[:, None], 2 * self._squares
        rows = self._rows[:, columns]
        both = rows * moves
        products = both * (self._slope @ column + squares * (weights @ self._squared))[:, columns]
        products += self._slope @ (both * column) + rows * (rows * (squares * (weights @ both)))
        products += rows * (self._cross @ (moves * column))
        return products + moves * (self._cross @ (self._rows * column))[:, columns]
