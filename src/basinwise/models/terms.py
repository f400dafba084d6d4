"""The families of a polynomial's terms, and the covariances that a variance for each family gives.

A family has a degree and a band. Band 0 holds the powers of single variables. Bands 1 and 2 hold the products
of two variables that are so far apart in the order of their declaration, as the stages of a process or the
samples of a curve interact. The band ALL holds every product, in the coordinates of the region's metric.
"""

from __future__ import annotations

import math
from functools import cache

import numpy as np

from basinwise.space import Array

ALL = math.inf
REST = 6  # the degree that stands for whatever else the model misses, whose variance grows as this power
DEGREES = np.array([2, 3, 4])
# Prior variances of each degree, at the distance of the near points. They were tuned on CUTEst's problems.
PRIORS = {0: (2.5, 0.4, 0.025), 1: (0.7, 0.07, 0.007), 2: (0.25, 0.025, 0.0025), ALL: (1, 0.08, 0.012)}
REST_PRIOR = 1e-5
ROUND = 4  # of a curvature that is the same in every direction, which the metric makes likely
LEAST_SHARE = 0.1  # of the single variables' weight near the centre, that products are taken to have
FAMILIES = np.array([*((band, degree) for band in PRIORS for degree in DEGREES), (0, REST)])
SPARSE, DENSE = slice(9), slice(9, 12)  # the families whose terms are listed, and those that a kernel sums


class Terms:
    """At the data's `rows`, which come nearest first. `rows @ axes` are their parts along the variables."""

    def __init__(self, rows: Array, axes: Array) -> None:
        self.rows, self.size, self.squares = rows, len(axes), np.vecdot(rows, rows)
        self._axes, (self._left, self._right, self._family) = axes, _monomials(self.size)
        self._listed, self._products = self._at(rows), _powers(rows @ rows.T)
        near = slice(2 * self.size)
        shares = (self._listed[near] ** 2 / _powers(self.squares[near])[self._family % 3].T).mean(axis=0)
        weights = np.bincount(self._family, shares, SPARSE.stop).reshape(-1, len(DEGREES))
        self.priors = np.append(list(PRIORS.values()), REST_PRIOR)
        self.priors[SPARSE] /= np.maximum(weights, LEAST_SHARE * weights[0]).ravel()

    def covariance(self, variances: Array) -> Array:
        """Of the data."""
        weights = variances[self._family]
        listed = self._listed[:, weights > 0] * np.sqrt(weights[weights > 0])
        covariance = listed @ listed.T
        if variances[DENSE].any():
            covariance += self._dense(variances, self._products, self.squares, self.squares)
        covariance.flat[:: len(covariance) + 1] += self.rest(variances, self.rows)
        return covariance

    def covariances(self, variances: Array, rows: Array) -> tuple[Array, Array]:
        """Of other rows with each other, and with the data. Both leave out the rest."""
        listed, squares = self._at(rows), np.vecdot(rows, rows)
        weighted = listed * variances[self._family]
        return (
            weighted @ listed.T + self._dense(variances, _powers(rows @ rows.T), squares, squares),
            weighted @ self._listed.T
            + self._dense(variances, _powers(rows @ self.rows.T), squares, self.squares),
        )

    @staticmethod
    def rest(variances: Array, rows: Array) -> Array:
        return variances[-1] * np.vecdot(rows, rows) ** (REST // 2)

    def weights(self, combinations: Array) -> Array:
        """For each family of unit variance, the summed variance of these combinations of the data."""
        listed, both = combinations @ self._listed, combinations.T @ combinations
        sparse = np.bincount(self._family, np.einsum("ij,ij->j", listed, listed), SPARSE.stop)
        dense = self._products.reshape(len(DEGREES), -1) @ both.ravel()
        return np.concatenate([sparse, dense, [both.diagonal() @ self.squares ** (REST // 2)]])

    def hessian(self, variances: Array, duals: Array) -> Array:
        """At the centre, of the polynomial that is the covariances with the data times their `duals`."""
        bends, halves = self._family % 3 == 0, np.zeros((self.size, self.size))
        halves[self._left[bends] % self.size, self._right[bends] % self.size] = (
            variances[self._family] * (duals @ self._listed)
        )[bends]
        hessian = self._axes @ (halves + halves.T) @ self._axes.T
        if products := variances[DENSE][0]:
            hessian += 2 * products * (self.rows.T * duals) @ self.rows
            hessian.flat[:: self.size + 1] += 2 * ROUND * duals @ self.squares
        return hessian

    def _at(self, rows: Array) -> Array:
        parts = rows @ self._axes
        powers = np.concatenate([np.ones_like(parts), parts, *_powers(parts)], axis=1)
        return powers[:, self._left] * powers[:, self._right]

    @staticmethod
    def _dense(variances: Array, products: Array, squares: Array, others: Array) -> Array:
        summed = (variances[DENSE] @ products.reshape(len(DEGREES), -1)).reshape(products.shape[1:])
        return summed + np.outer(ROUND * variances[DENSE].any() * squares, others)


@cache
def _monomials(size: int) -> Array:
    """Each listed term's two factors, as power · size + variable, and its family."""
    return np.transpose(
        [
            (power * size + first, (degree - power) * size + first + band, family)
            for family, (band, degree) in enumerate(FAMILIES[SPARSE].astype(int))
            for power in (range(1, degree) if band else [degree])
            for first in range(size - band)
        ]
    )


def _powers(array: Array) -> Array:
    square = array * array
    return np.array([square, square * array, square * square])
