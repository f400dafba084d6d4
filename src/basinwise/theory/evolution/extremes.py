"""The extreme-value limit of the winning value, and the covariance it implies: Eqs. 15-19."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from basinwise.theory.checks import positive, whole
from basinwise.theory.evolution.contour import Contour
from basinwise.theory.evolution.covariance import NEGLECTED_TAIL, NODES
from basinwise.theory.evolution.law import Law, log_law, quadratic_quantile
from basinwise.theory.evolution.spectrum import Spectrum


def gevd_cdf(value: ArrayLike, location: float, scale: float, shape: float) -> Any:
    """Eq. 15: the generalised extreme value law of minima, with κ₁, κ₂ and κ₃ in that order."""
    positive("scale", scale)
    return stats.genextreme.sf(-np.asarray(value), shape, loc=-location, scale=scale)


def tail_index(H: ArrayLike, law: Law = "exact", epsilon: float = 1e-100) -> float:
    """The slides' ratio of quantiles at `epsilon`, which tends to κ₃ as that tends to zero.

    The limit is 2/n for the exact law (Proposition 4), but 1/η for the gamma approximation.
    """
    first, second, third = quadratic_quantile(H, epsilon * np.array([1, 2, 4]), law)
    return math.log2((third - second) / (second - first))


def weibull_limit(H: ArrayLike, lam: int, scale: Law = "exact") -> Any:
    """Eq. 16, as a SciPy distribution of the winning value itself, with `cdf`, `pdf` and the rest.

    The normalisation is b* = 0 and a* = F⁻¹(1/λ), where `scale` names the law F.
    """
    whole("lam", lam, low=2)
    return stats.weibull_min(len(Spectrum.of(H).curved) / 2, scale=quadratic_quantile(H, 1 / lam, scale))


class LimitCovariance(NamedTuple):
    covariance: np.ndarray
    mass: float
    """The integral of the approximate density, which would be 1 for a true one."""


def limit_covariance(
    H: ArrayLike, lam: int, *, scale: Law = "exact", denominator: Law = "gamma"
) -> LimitCovariance:
    """Eqs. 17-18, with the Jacobian 1/a* that the slides leave out.

    `scale` names the law that gives a*, and `denominator` the one that stands for PDF_ψ. The weight depends
    on x only through J, so the n-fold integral is one over J of the exact conditional variances.
    """
    spectrum, limit = Spectrum.of(H, definite=True), weibull_limit(H, lam, scale)
    values = np.geomspace(limit.ppf(NEGLECTED_TAIL), limit.isf(NEGLECTED_TAIL**2), 2 * NODES)
    exact = Contour(spectrum.eigenvalues, values)
    density = np.exp(limit.logpdf(values) + exact.log_pdf - log_law(H, values, denominator).pdf)
    mixture = density * values * np.log(values[1] / values[0])
    variances = mixture @ exact.given_equal().squares(spectrum.eigenvalues)
    return LimitCovariance(spectrum.matrix(variances), float(mixture.sum()))


def isotropic_limit_variance(n: int, lam: int) -> float:
    """Eq. 19: the diagonal of C for H = h₀I. It is Γ(1 + 2/n) a* / (n h₀), in which h₀ cancels."""
    n, lam = whole("n", n), whole("lam", lam, low=2)
    return math.gamma(1 + 2 / n) * float(stats.chi2.ppf(1 / lam, n)) / n
