"""The winners' covariance (Eq. 10), exactly at finite λ and μ, and the sample sizes that follow from it."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special

from basinwise.errors import InputError
from basinwise.theory.checks import positive, probability, whole
from basinwise.theory.evolution.contour import Contour, Expectation, quantiles
from basinwise.theory.evolution.spectrum import Spectrum

NODES = 128  # of the trapezoid rule in log v, which converges geometrically
NEGLECTED_TAIL = 1e-14
MAX_POPULATION = 1e100
POISSON_LIMIT = 1e15  # beyond this many losers a winner, the beta law is a gamma law to rounding


class RankedValue(NamedTuple):
    """The law of the k-th best of λ values, as a grid with the probability of each node."""

    values: np.ndarray
    mixture: np.ndarray
    law: Contour


def ranked_value(eigenvalues: np.ndarray, lam: int, rank: int) -> RankedValue:
    worse = float(lam - rank)
    if worse > POISSON_LIMIT * rank:
        ends = np.array(
            [special.gammaincinv(rank, NEGLECTED_TAIL), special.gammainccinv(rank, NEGLECTED_TAIL)]
        )
        tails, upper = ends / worse, np.array([False, False])
    else:
        below = (
            special.betaincinv(rank, worse + 1, NEGLECTED_TAIL),
            special.betainccinv(rank, worse + 1, NEGLECTED_TAIL),
        )
        above = (
            special.betainccinv(worse + 1, rank, NEGLECTED_TAIL),
            special.betaincinv(worse + 1, rank, NEGLECTED_TAIL),
        )
        tails, upper = np.minimum(below, above), np.greater(below, above)
    lowest, highest = quantiles(eigenvalues, tails, upper)
    values = np.geomspace(lowest, highest, NODES)
    law = Contour(eigenvalues, values)
    log_density = (rank - 1) * law.log_cdf + worse * law.log_sf + law.log_pdf + np.log(values)
    return RankedValue(values, special.softmax(log_density), law)


def winner_covariance(H: ArrayLike, lam: int, mu: int = 1) -> np.ndarray:
    """The covariance of the best `mu` of `lam` points drawn from N(0, I) on J(x) = xᵀHx.

    This is the limit of the slides' C_stat over endless generations, good to about nine digits.
    """
    spectrum = Spectrum.of(H)
    return spectrum.matrix(_variances(spectrum, lam, mu))


def rank_covariance(H: ArrayLike, lam: int, rank: int) -> np.ndarray:
    """The covariance of the `rank`-th best point alone. Weighted sums of these cover weighted selection."""
    spectrum, lam = Spectrum.of(H), whole("lam", lam, high=MAX_POPULATION)
    _, mixture, law = ranked_value(spectrum.curved, lam, whole("rank", rank, high=lam))
    return spectrum.matrix(mixture @ law.given_equal().squares(spectrum.eigenvalues))


def population_needed(H: ArrayLike, accuracy: float, mu: int = 1) -> int:
    """The least λ at which the exact covariance has cond(HC) - 1 ≤ `accuracy` (Proposition 3).

    It grows like accuracy^(-n/2). Above 1e7 or so, only its leading digits are meaningful.
    """
    positive("accuracy", accuracy)
    spectrum, mu = Spectrum.of(H, definite=True), whole("mu", mu)

    def distance(lam: int) -> float:
        products = spectrum.eigenvalues * _variances(spectrum, lam, mu)
        return float(products.max() / products.min() - 1)

    too_few, enough = mu - 1, mu
    while (reached := distance(enough)) > accuracy:
        if enough >= MAX_POPULATION:
            raise InputError(f"even {MAX_POPULATION:g} points a generation reach only {reached:.3g}")
        too_few, enough = enough, min(max(2 * enough, enough**2 // mu), int(MAX_POPULATION))
    while enough - too_few > max(1, enough * 1e-9):
        middle = max(too_few + 1, math.isqrt(too_few * enough))
        too_few, enough = (middle, enough) if distance(middle) > accuracy else (too_few, middle)
    return enough


def generations_needed(H: ArrayLike, lam: int, epsilon: float, delta: float, mu: int = 1) -> int:
    """The generations after which every entry of C_stat is within ε of C, with probability 1 - δ.

    Each entry's variance is exact. The count then rests on the central limit theorem and a union bound,
    so it suits an ε well below the entries of C.
    """
    positive("epsilon", epsilon)
    probability("delta", delta)
    spectrum = Spectrum.of(H)
    variances = _entry_variances(spectrum, lam, mu)[np.triu_indices(len(spectrum.axes))]
    spreads = np.sqrt(variances / variances.max())

    def excess_risk(deviations: float) -> float:
        return float(2 * special.ndtr(-deviations / spreads).sum() - delta)

    deviations = optimize.brentq(excess_risk, 0, 1 - special.ndtri(delta / (2 * len(spreads))))
    return math.ceil(variances.max() * (deviations / epsilon) ** 2)


def _winners(spectrum: Spectrum, lam: int, mu: int) -> tuple[np.ndarray, Expectation]:
    """Given the value of the best loser, the winners are independent draws from below it."""
    lam = whole("lam", lam, high=MAX_POPULATION)
    if whole("mu", mu, high=lam) == lam:  # no loser, so no condition
        return np.ones(1), Expectation(np.zeros((1, 1)), np.array([[1j]]))
    _, mixture, law = ranked_value(spectrum.curved, lam, int(mu) + 1)
    return mixture, law.given_below()


def _variances(spectrum: Spectrum, lam: int, mu: int) -> np.ndarray:
    mixture, expectation = _winners(spectrum, lam, mu)
    return mixture @ expectation.squares(spectrum.eigenvalues)


def _entry_variances(spectrum: Spectrum, lam: int, mu: int) -> np.ndarray:
    """The variance of each entry of one generation's mean of yyᵀ, by the law of total variance."""
    mixture, expectation = _winners(spectrum, lam, mu)
    squares = expectation.squares(spectrum.eigenvalues)
    products = expectation.square_products(spectrum.eigenvalues, mixture)
    mean, axes = mixture @ squares, spectrum.axes
    coupling = 2 * products / mu + (1 - 1 / mu) * (squares.T * mixture) @ squares - np.outer(mean, mean)
    crossed = [((row * axes) @ coupling * (row * axes)).sum(axis=1) for row in axes]
    return axes**2 @ products @ (axes**2).T / mu + crossed
