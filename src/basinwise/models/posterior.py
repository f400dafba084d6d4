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
        self._level = values.mean() if np.ptp(values) else values[0]
        self._adopt(self.whitener @ (values - self._level))

    def extended(self, rows: Array, errors: Array | float, values: Array | None = None) -> Posterior:
        """A copy that has seen further rows. Without `values`, they turn out as predicted."""
        other, known = copy.copy(self), len(self.rows)
        explained = self._covariance(rows, self.rows) @ self.whitener.T
        corner = self._whitener(self._covariance(rows, rows) - explained @ explained.T, errors)
        other.rows, other.whitener = np.vstack([self.rows, rows]), np.zeros((known + len(rows),) * 2)
        other.whitener[:known, :known] = self.whitener
        other.whitener[known:] = np.hstack([-corner @ explained @ self.whitener, corner])
        misses = np.zeros(len(rows)) if values is None else values - self._level - explained @ self.residuals
        other._adopt(np.append(self.residuals, corner @ misses))
        if values is None:  # predictions say nothing of the amplitude
            other.amplitude = self.amplitude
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

    def _adopt(self, residuals: Array) -> None:
        self.residuals, self.weights = residuals, residuals @ self.whitener
        self.amplitude = residuals @ residuals / max(1, len(residuals) - 1) or 1.0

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
