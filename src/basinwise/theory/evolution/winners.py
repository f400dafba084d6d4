"""The laws of the winning value and of the winners themselves: Eqs. 11-14."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from basinwise.errors import InputError
from basinwise.theory.checks import whole
from basinwise.theory.evolution.law import Law, LogLaw, log_law
from basinwise.theory.evolution.spectrum import symmetric


def winning_value_cdf(H: ArrayLike, value: ArrayLike, lam: int, *, rank: int = 1, law: Law = "exact") -> Any:
    """Eq. 13: the probability that the best of `lam` values, or the `rank`-th best, is at most `value`."""
    rank = whole("rank", rank, high=whole("lam", lam))
    return special.betainc(rank, float(lam - rank + 1), np.exp(log_law(H, value, law).cdf))


def winning_value_pdf(H: ArrayLike, value: ArrayLike, lam: int, *, rank: int = 1, law: Law = "exact") -> Any:
    """Eq. 14: the density of the best of `lam` values, or of the `rank`-th best."""
    logs = log_law(H, value, law)
    return np.exp(logs.pdf + _log_selection(logs, lam, rank))


def winner_pdf(H: ArrayLike, x: ArrayLike, lam: int, *, rank: int = 1) -> Any:
    """Eq. 11: the density of the winning point, or of the `rank`-th best. `x` is a point, or one a row."""
    log_mutation, logs = _at_points(H, x)
    return np.exp(log_mutation + _log_selection(logs, lam, rank))


def winner_pair_pdf(
    H: ArrayLike, better: ArrayLike, worse: ArrayLike, lam: int, *, ranks: tuple[int, int] = (1, 2)
) -> Any:
    """Eq. 12: the joint density of the points of two ranks. It is zero unless `better` is the better."""
    second = whole("the second rank", ranks[1], low=2, high=whole("lam", lam, low=2))
    first = whole("the first rank", ranks[0], high=second - 1)
    (log_better, at_better), (log_worse, at_worse) = _at_points(H, better), _at_points(H, worse)
    between = np.exp(at_worse.cdf) - np.exp(at_better.cdf)
    log_density = (
        log_better
        + log_worse
        + _log_selection(at_worse, lam - second + 1, 1)  # the rest are worse than both
        - special.betaln(second, float(lam - second + 1))
        - np.log(float(lam - second + 1))
        - special.betaln(first, second - first)
        + _log_power(at_better.cdf, first - 1)
        + special.xlogy(second - first - 1, np.maximum(between, 0))
    )
    return np.exp(log_density) * (between >= 0)


def _log_selection(logs: LogLaw, lam: int, rank: int) -> np.ndarray:
    """log of PDF_ω / PDF_ψ: the beta density of the rank's quantile, at F(value)."""
    rank = whole("rank", rank, high=whole("lam", lam))
    worse = float(lam - rank)
    return _log_power(logs.cdf, rank - 1) + _log_power(logs.sf, worse) - special.betaln(rank, worse + 1)


def _log_power(log_base: np.ndarray, exponent: float) -> np.ndarray:
    return exponent * log_base if exponent else np.zeros_like(log_base)  # 0⁰ = 1


def _at_points(H: ArrayLike, x: ArrayLike) -> tuple[np.ndarray, LogLaw]:
    """The log density of the mutation, and the law of J, at each point."""
    matrix, points = symmetric(H), np.asarray(x, dtype=float)
    if points.shape[-1:] != (len(matrix),):
        raise InputError(f"points must have {len(matrix)} coordinates, like H, not the shape {points.shape}")
    log_mutation = -((points**2).sum(axis=-1) + len(matrix) * np.log(2 * np.pi)) / 2
    return log_mutation, log_law(matrix, (points @ matrix * points).sum(axis=-1))
