"""Definition 2, measured: the (ε, δ)-query complexity is a quantile of the time to come within ε."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy import stats

from basinwise.errors import InputError
from basinwise.strategies.protocol import Strategy
from basinwise.theory.checks import Seed, not_negative, probability, whole
from basinwise.theory.classification.runs import Problem, optimality_gaps


@dataclass(frozen=True, repr=False)
class QueryComplexity:
    """`queries` lies from `low` to `high` with the stated confidence, whatever the law of the runs.

    Runs that never arrived count as slower than the budget, and are never left out. An estimate or upper end
    that depends on them is infinite, meaning only "more than the budget".
    """

    queries: float
    low: float
    high: float
    confidence: float
    budget: int
    arrivals: np.ndarray
    """The call at which each run came within ε; infinite if it did not."""

    @classmethod
    def of(cls, arrivals: np.ndarray, delta: float, budget: int, confidence: float = 0.95) -> QueryComplexity:
        # The number of runs below the quantile is binomial, so two order statistics enclose it.
        runs, ordered = len(arrivals), np.concatenate([[1], np.sort(arrivals), [math.inf]])
        fewest, most = stats.binom.interval(confidence, runs, 1 - delta)
        estimate = ordered[math.ceil(round(runs * (1 - delta), 9))]
        low, high = min(ordered[int(fewest)], budget + 1), ordered[int(most) + 1]
        return cls(float(estimate), float(low), float(high), confidence, budget, arrivals)

    def __repr__(self) -> str:
        queries = f"{self.queries:,.0f}" if self.queries < math.inf else f"over {self.budget:,}"
        interval = f"{self.low:,.0f} " + (f"to {self.high:,.0f}" if self.high < math.inf else "or more")
        arrived = f"{np.isfinite(self.arrivals).sum()} of {len(self.arrivals)} runs arrived"
        return f"{queries} queries ({self.confidence:.0%} interval {interval}; {arrived})"


def query_complexity(
    strategy: str | Strategy,
    problem: Problem,
    epsilon: float = 0.0,
    delta: float = 0.1,
    *,
    budget: int,
    runs: int = 50,
    confidence: float = 0.95,
    repeats: bool = False,
    seed: Seed = None,
) -> QueryComplexity:
    """The calls that bring `strategy` within `epsilon` of the minimum with probability 1 - `delta`.

    Each run stops at `budget`. An upper end needs about 3.7 / `delta` runs. `repeats` counts a point each
    time that it is proposed, as the paper does.
    """
    not_negative("epsilon", epsilon)
    probability("delta", delta)
    probability("confidence", confidence)
    if not (hasattr(problem, "space") and hasattr(problem, "minimum")):
        raise InputError(
            f"the problem must have a `space` and a `minimum`, as in basinwise.problems: {problem!r}"
        )
    arrivals = [
        arrival(
            optimality_gaps(strategy, problem, budget, epsilon=epsilon, repeats=repeats, seed=rng), epsilon
        )
        for rng in np.random.default_rng(seed).spawn(whole("runs", runs))
    ]
    return QueryComplexity.of(np.array(arrivals), delta, int(budget), confidence)


def arrival(gaps: np.ndarray, epsilon: float) -> float:
    within = np.flatnonzero(gaps <= epsilon)
    return float(within[0] + 1) if len(within) else math.inf
