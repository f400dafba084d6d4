"""Generalised least squares: values are a free slope, plus departures from it of a known covariance."""

import numpy as np
from scipy.linalg import lapack

from basinwise.space import Array

JITTER = 1e-11  # of each variance, which keeps the covariance positive definite
RIDGE = 1e-14  # likewise for the slope's precision


class Regression:
    """`to_slope` and `to_misfit` take the values at the rows to their slope, and their whitened misfits."""

    def __init__(self, rows: Array, covariance: Array) -> None:
        scales = covariance.diagonal() ** -0.5  # far points have far larger variances
        correlation = covariance * scales * scales[:, None]
        correlation.flat[:: len(rows) + 1] += JITTER
        factor = lapack.dpotrf(correlation, lower=True)[0]
        self._whitener = lapack.dtrtri(factor, lower=True)[0] * scales
        self._linear = self._whitener @ rows
        precision = self._linear.T @ self._linear
        precision.flat[:: len(precision) + 1] += RIDGE * precision.trace()
        self._slope_covariance = np.linalg.inv(precision)
        self._volume = np.linalg.slogdet(precision)[1] / 2 - np.log(np.abs(self._whitener.diagonal())).sum()
        self.to_slope = self._slope_covariance @ self._linear.T @ self._whitener
        self.to_misfit = self._whitener - self._linear @ self.to_slope
        self.free = len(rows) - len(precision)  # the misfits' degrees of freedom

    def cost(self, values: Array) -> Array:
        """Minus the logarithm of each column's restricted likelihood, at the likeliest amplitude."""
        squares = np.sum((self.to_misfit @ values) ** 2, axis=0)
        return self._volume + self.free / 2 * np.log(squares / self.free + 1e-300)

    def explained(self, rows: Array, covariance: Array) -> Array:
        """What the data take off the prior covariance at other rows, less the doubt about the slope."""
        whitened = covariance @ self._whitener.T
        left = rows - whitened @ self._linear
        return whitened @ whitened.T - left @ self._slope_covariance @ left.T
