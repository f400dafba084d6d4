"""Lemma 1 and Theorems 1-5 as formulas.

The theorems give orders of growth, so the constant hidden in each O(·) is taken as 1. They assume, and do not
show, that a classifier has θ < 1 and a bounded γ: these numbers are the paper's, and no guarantee.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from basinwise.errors import InputError
from basinwise.theory.checks import not_negative, positive, probability, whole


def generalization_bound(m: int, vc_dimension: int, eta: float, empirical_error: float = 0.0) -> float:
    """Lemma 1: with probability 1 - η, a classifier trained on `m` samples errs at most this often."""
    vc_dimension = whole("vc_dimension", vc_dimension)
    m = whole("m", m, low=vc_dimension)  # Sauer's bound on the growth function needs this
    probability("eta", eta)
    if not 0 <= empirical_error <= 1:
        raise InputError(f"empirical_error must lie from 0 to 1, not {empirical_error!r}")
    capacity = vc_dimension * math.log2(2 * math.e * m / vc_dimension)
    if empirical_error == 0:
        return 2 / m * (capacity + math.log2(2 / eta))
    return empirical_error + math.sqrt(8 / m * (capacity + math.log2(4 / eta)))


def general_bound(
    target_share: float,
    level_shares: ArrayLike,
    errors: ArrayLike,
    *,
    theta: float,
    gamma: float,
    balance: float,
    delta: float,
) -> float:
    """Theorem 1, from |D_ε|, each round's |D_αt| and generalisation error R_Dt, θ, γ, λ and δ.

    It is infinite where the rate of success that it rests on is not positive, and so bounds nothing.
    """
    positive("target_share", target_share)
    positive("gamma", gamma)
    probability("balance", balance)
    probability("delta", delta)
    shares = np.asarray(level_shares, dtype=float)
    if not shares.size or not (shares > 0).all():
        raise InputError("level_shares must be positive: a threshold that no point meets bounds nothing")
    gains = (1 - np.asarray(errors) / (1 - balance) - theta) / shares
    success = target_share * (1 - balance + balance / gamma * float(gains.mean()))
    return math.log(1 / delta) / success if success > 0 else math.inf


def linear_bound(n: int, epsilon: float, delta: float, rho: float) -> float:
    """Theorem 3: (1 - ε/2ρ) n log n ln(1/δ), for weights whose absolute values sum to at most ρ."""
    positive("rho", rho)
    probability("delta", delta)
    not_negative("epsilon", epsilon)
    return max(0.0, 1 - epsilon / (2 * rho)) * whole("n", n) * math.log2(n) * math.log(1 / delta)


def onemax_bound(n: int, epsilon: float, delta: float) -> float:
    """Theorems 2, 4 and 5, which state one formula for OneMax, LeadingOnes and Trap.

    It is (1 - ε/n) n log n ln(1/δ). For Trap it says nothing of ε = 0, the true optimum.
    """
    return linear_bound(n, epsilon, delta, rho=whole("n", n) / 2)


leading_ones_bound = trap_bound = onemax_bound


def theorem_thresholds(n: int, highest: float = 0.0, lowest: float | None = None) -> tuple[float, ...]:
    """The proofs' thresholds: log n equal steps from `highest` down to `lowest`.

    The defaults give Theorem 2's α_t = -nt / log n; ρ and -ρ give Theorem 3's.
    """
    rounds = math.log2(whole("n", n, low=2))
    drop = highest - (-n if lowest is None else lowest)
    return tuple(highest - drop * t / rounds for t in range(1, int(rounds) + 1))
