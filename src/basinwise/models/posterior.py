"""Gaussian process regression, for any kernel.

It is algorithm 2.1 of Rasmussen and Williams, "Gaussian Processes for Machine Learning", 2006, except that it
keeps the inverse of the Cholesky factor, and takes the kernel's overall amplitude to be the likeliest one.
"""

from __future__ import annotations

import copy
from typing import Protocol

import numpy as np
from scipy.linalg import lapack

from basinwise.space import Array

JITTERS = 1e-12 * 100.0 ** np.arange(7)  # shares of the prior variance, tried until a factorisation succeeds


class Covariance(Protocol):
    """A kernel, between rows of features."""

    def __call__(self, left: Array, right: Array) -> Array: ...

    def variance(self, rows: Array) -> Array: ...


class Posterior:
    """The belief after seeing `values` at `rows`. `errors` are their variances, in the kernel's units."""

    def __init__(self, kernel: Covariance, rows: Array, values: Array, errors: Array | float) -> None:
        self.kernel, self.rows = kernel, rows
        self._constant = kernel.variance(rows).mean()  # leaves the overall level free
        self.whitener = self._whitener(self._covariance(rows, rows), errors)
        self.condition(values)

    def condition(self, values: Array) -> None:
        """Take these as the values at the rows."""
        self._level = values.mean() if np.ptp(values) else values[0]
        self.residuals = self.whitener @ (values - self._level)
        self.weights = self.residuals @ self.whitener
        self.amplitude = self.residuals @ self.residuals / max(1, len(values) - 1) or 1.0

    def expecting(self, rows: Array, errors: Array | float) -> Posterior:
        """A copy with further rows, which have turned out as predicted until `condition` says otherwise."""
        other, zeros, known = copy.copy(self), np.zeros(len(rows)), len(self.rows)
        explained = self._covariance(rows, self.rows) @ self.whitener.T
        corner = self._whitener(self._covariance(rows, rows) - explained @ explained.T, errors)
        other.whitener = np.pad(self.whitener, (0, len(rows)))
        other.whitener[known:] = np.hstack([-corner @ explained @ self.whitener, corner])
        other.rows = np.vstack([self.rows, rows])
        other.residuals, other.weights = np.append(self.residuals, zeros), np.append(self.weights, zeros)
        return other

    def mean(self, rows: Array) -> Array:
        return self._level + self._covariance(rows, self.rows) @ self.weights

    def predict(self, rows: Array) -> tuple[Array, Array]:
        """The mean, and the deviation of the noiseless value."""
        covariance = self._covariance(rows, self.rows)
        explained = covariance @ self.whitener.T
        variance = self.kernel.variance(rows) + self._constant - np.vecdot(explained, explained)
        variance = np.maximum(variance, JITTERS[0] * self._constant)
        return self._level + covariance @ self.weights, np.sqrt(self.amplitude * variance)

    def joint(self, rows: Array) -> tuple[Array, Array]:
        """The mean, and the covariance of the noiseless values."""
        explained = self._covariance(rows, self.rows) @ self.whitener.T
        return self.mean(rows), self.amplitude * (self._covariance(rows, rows) - explained @ explained.T)

    def surprises(self) -> Array:
        """How far each value lies from what the others predict of it, in deviations: leave-one-out."""
        return self.weights / np.sqrt(self.amplitude * (self.whitener**2).sum(axis=0))

    def evidence(self) -> float:
        """The log-likelihood of the values, but for a term that depends only on how many they are."""
        return np.log(self.whitener.diagonal()).sum() - len(self.rows) / 2 * np.log(self.amplitude)

    def pull(self) -> Array:
        """The derivative of `evidence` by each entry of the rows' covariance."""
        return (np.outer(self.weights / self.amplitude, self.weights) - self.whitener.T @ self.whitener) / 2

    def _covariance(self, left: Array, right: Array) -> Array:
        return self.kernel(left, right) + self._constant

    def _whitener(self, covariance: Array, errors: Array | float) -> Array:
        """The inverse of the Cholesky factor, with `errors` added to the diagonal."""
        diagonal = np.einsum("ii->i", covariance)
        diagonal += errors
        for jitter in JITTERS:
            diagonal += jitter * np.maximum(diagonal, self._constant)
            factor, failed = lapack.dpotrf(covariance.T, lower=True)
            if not failed:
                return lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
        raise FloatingPointError("the covariance of the points is not a number")
