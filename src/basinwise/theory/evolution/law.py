"""The law of one sampled value J(z): Eqs. 4-9."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from basinwise.errors import InputError
from basinwise.theory.evolution.contour import Contour, quantiles
from basinwise.theory.evolution.spectrum import Spectrum

Law = Literal["exact", "gamma", "chi2"]
"""Eq. 6, corrected; its approximation by Eqs. 7-9; or Eqs. 4-5, which take H to be the identity."""

SMALLEST = 1e-300  # tails and relative values below this count as zero
VALUES_AT_ONCE = 4096


class GammaParameters(NamedTuple):
    rate: float
    """Υ"""
    shape: float
    """η"""


def gamma_parameters(H: ArrayLike) -> GammaParameters:
    """Eq. 9: the gamma law with the mean and variance of J."""
    eigenvalues = Spectrum.of(H).curved
    rate = float(eigenvalues.sum() / (2 * eigenvalues @ eigenvalues))
    return GammaParameters(rate, rate * float(eigenvalues.sum()))


def quadratic_cdf(H: ArrayLike, value: ArrayLike, law: Law = "exact") -> Any:
    """P(zᵀHz ≤ value) for z ~ N(0, I): Eq. 6, 7 or 4, by `law`. `value` may be an array."""
    return np.exp(log_law(H, value, law).cdf)


def quadratic_pdf(H: ArrayLike, value: ArrayLike, law: Law = "exact") -> Any:
    """The density of zᵀHz: the derivative of Eq. 6, or Eq. 8 or 5, by `law`."""
    return np.exp(log_law(H, value, law).pdf)


def quadratic_quantile(H: ArrayLike, probability: ArrayLike, law: Law = "exact") -> Any:
    """The inverse of `quadratic_cdf`."""
    below = np.asarray(probability, dtype=float)
    if not ((below > 0) & (below < 1)).all():
        raise InputError(f"probability must lie strictly between 0 and 1, not {probability!r}")
    if law != "exact":
        return _closed_form(H, law).ppf(below)
    tails = np.minimum(below, 1 - below).ravel()
    return quantiles(Spectrum.of(H).curved, tails, below.ravel() > 0.5).reshape(below.shape)[()]


class LogLaw(NamedTuple):
    pdf: np.ndarray
    cdf: np.ndarray
    sf: np.ndarray


def log_law(H: ArrayLike, value: ArrayLike, law: Law = "exact") -> LogLaw:
    """The logarithms of the density and of both tails, each in the shape of `value`."""
    values = np.asarray(value, dtype=float)
    if law != "exact":
        closed = _closed_form(H, law)
        return LogLaw(closed.logpdf(values), closed.logcdf(values), closed.logsf(values))
    eigenvalues = Spectrum.of(H).curved
    steepest = eigenvalues[-1]
    relative = values.ravel() / steepest
    too_low = relative <= SMALLEST
    too_high = relative >= 2 * special.gammainccinv(len(eigenvalues) / 2, SMALLEST)
    logs = np.full((3, values.size), np.nan)
    logs[:, too_low] = [[-np.inf], [-np.inf], [0]]
    logs[:, too_high] = [[-np.inf], [0], [-np.inf]]
    inside = np.flatnonzero(~(too_low | too_high | np.isnan(relative)))
    for first in range(0, len(inside), VALUES_AT_ONCE):
        chosen = inside[first : first + VALUES_AT_ONCE]
        contour = Contour(eigenvalues / steepest, relative[chosen])
        logs[:, chosen] = contour.log_pdf - np.log(steepest), contour.log_cdf, contour.log_sf
    return LogLaw(*logs.reshape(3, *values.shape))


def _closed_form(H: ArrayLike, law: Law) -> Any:
    if law == "chi2":
        return stats.chi2(len(Spectrum.of(H).curved))
    if law == "gamma":
        rate, shape = gamma_parameters(H)
        return stats.gamma(shape, scale=1 / rate)
    raise InputError(f"law must be 'exact', 'gamma' or 'chi2', not {law!r}")
