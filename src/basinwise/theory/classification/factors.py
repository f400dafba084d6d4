"""Definitions 3 and 4, measured on a real run: the error-target dependence θ and the shrinking rate γ."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from basinwise.errors import InputError
from basinwise.strategies.classifiers import Classifier, Examples, Learner, Region
from basinwise.strategies.protocol import Task
from basinwise.strategies.sac import SAC, as_classifier
from basinwise.theory.checks import Seed, whole
from basinwise.theory.classification.bounds import general_bound
from basinwise.theory.classification.runs import optimality_gaps
from basinwise.theory.problems import BitProblem

EXACT_BITS = 16  # up to so many, every point is listed
MOST_EXACT_BITS = 20
TARGET_LEVELS = 12  # the values of ε tried on a larger space


@dataclass(frozen=True, repr=False)
class ShrinkingFactors:
    """The arrays have an entry for each region that the run learnt. Shares are of the whole space."""

    dependences: np.ndarray
    """The largest gap, over ε, between the chance of an error within D_ε and anywhere."""
    log_level_shares: np.ndarray
    """ln |D_αt|"""
    log_region_shares: np.ndarray
    """ln |D_ht|"""
    errors: np.ndarray
    """R_Dt, the chance of an error under the sampling distribution."""
    balance: float
    exact: bool

    @property
    def theta(self) -> float:
        return float(self.dependences.max())

    @property
    def gamma(self) -> float:
        return math.exp((self.log_region_shares - self.log_level_shares).max())

    def bound(self, target_share: float, delta: float) -> float:
        """Theorem 1 for this run, given |D_ε|."""
        factors = {"theta": self.theta, "gamma": self.gamma, "balance": self.balance, "delta": delta}
        return general_bound(target_share, np.exp(self.log_level_shares), self.errors, **factors)

    def __repr__(self) -> str:
        how = "exact" if self.exact else "estimated"
        return f"θ = {self.theta:.4g}, γ = {self.gamma:.4g} ({how}; regions: {len(self.errors)})"


def shrinking_factors(
    strategy: SAC,
    problem: BitProblem,
    budget: int,
    *,
    exact: bool | None = None,
    draws: int = 500,
    seed: Seed = None,
) -> ShrinkingFactors:
    """θ and γ of one run, repeats counted, that ends at `budget` or at the optimum.

    Up to 16 bits every point is listed. Beyond that, or if not `exact`, each set is stood in for by `draws`
    uniform points of it, and ε by a dozen levels, so θ may be a little low.
    """
    if not isinstance(strategy, SAC) or not isinstance(problem, BitProblem):
        raise InputError(f"θ and γ are defined for SAC(...) on a BitProblem, not {strategy!r} on {problem!r}")
    exact = problem.n <= EXACT_BITS if exact is None else exact
    if exact and problem.n > MOST_EXACT_BITS:
        raise InputError(f"exact=True lists every point, so it takes at most {MOST_EXACT_BITS} bits")
    rng, draws = np.random.default_rng(seed), whole("draws", draws)
    recorder = _Recorder(as_classifier(strategy.classifier))
    optimality_gaps(replace(strategy, classifier=recorder), problem, budget, repeats=True, seed=rng)
    if not recorder.rounds:
        raise InputError("the run learnt no region: it ended too soon, or no point met a threshold")
    measure = _by_listing(problem) if exact else _by_sampling(problem, rng, draws)
    rows = []
    for threshold, region in recorder.rounds:
        log_level, log_region, precision, errors_in_targets = measure(threshold, region)
        error = math.exp(log_level) + math.exp(log_region) * (1 - 2 * precision)  # |D_α Δ D_h|
        balance = strategy.balance if log_region > -math.inf else 0  # an empty region is not sampled
        sampled_error = balance * (1 - precision) + (1 - balance) * error
        rows.append((np.abs(errors_in_targets - error).max(), log_level, log_region, sampled_error))
    dependences, log_levels, log_regions, errors = np.transpose(rows)
    return ShrinkingFactors(dependences, log_levels, log_regions, errors, strategy.balance, exact)


@dataclass
class _Recorder:
    classifier: Classifier
    rounds: list[tuple[float, Region]] = field(default_factory=list)

    def learner(self, task: Task) -> Learner:
        learn = self.classifier.learner(task)

        def recorded(examples: Examples) -> Iterator[Region]:
            previous = None
            for region in learn(examples):
                if region is not previous:
                    self.rounds.append((examples.threshold, previous := region))
                yield region

        return recorded


class _Sizes(NamedTuple):
    log_level: float
    log_region: float
    precision: float
    """The share of D_h that lies in D_α."""
    errors_in_targets: np.ndarray
    """The share of each D_ε that is misclassified."""


def _by_listing(problem: BitProblem) -> Callable[[float, Region], _Sizes]:
    bits = (np.arange(2**problem.n)[:, None] >> np.arange(problem.n) & 1).astype(bool)
    values = problem(bits)
    order = np.argsort(values)
    points, values = _points(bits[order]), values[order]
    target_sizes = np.searchsorted(values, np.unique(values), side="right")

    def measure(threshold: float, region: Region) -> _Sizes:
        level, inside = values <= threshold, region.contains(points)
        errors = np.cumsum(level != inside)[target_sizes - 1] / target_sizes
        if not inside.any():
            return _Sizes(math.log(level.mean()), -math.inf, 0, errors)
        return _Sizes(math.log(level.mean()), math.log(inside.mean()), level[inside].mean(), errors)

    return measure


def _by_sampling(
    problem: BitProblem, rng: np.random.Generator, draws: int
) -> Callable[[float, Region], _Sizes]:
    """The sets are far too small to hit by chance, but the problems' level sets are halfspaces."""
    log_point = -problem.n * math.log(2)
    known: dict[float, float] = {}

    def log_level(value: float) -> float:
        if value not in known:
            halfspace = problem.sublevel(value)
            stray = -math.inf if halfspace.contains(problem.optimum) else log_point
            known[value] = min(0.0, np.logaddexp(halfspace.log_share(rng), stray))
        return known[value]

    def target(value: float) -> np.ndarray:
        halfspace, bits = problem.sublevel(value), np.tile(problem.optimum, (draws, 1))
        if not halfspace.empty:
            optima = (
                0
                if halfspace.contains(problem.optimum)
                else round(draws * math.exp(log_point - log_level(value)))
            )
            bits[optima:] = np.reshape(list(islice(halfspace.draws(rng), draws - optima)), (-1, problem.n))
        return bits

    typical = np.median(problem(rng.random((draws, problem.n)) < 0.5))
    gaps = np.append(0, (typical - problem.minimum) * np.geomspace(1 / problem.n, 1, TARGET_LEVELS - 1))
    targets = np.concatenate([target(problem.minimum + gap) for gap in gaps])
    points, values = _points(targets), problem(targets)

    def measure(threshold: float, region: Region) -> _Sizes:
        errors = ((values <= threshold) != region.contains(points)).reshape(-1, draws).mean(axis=1)
        members: list[Any] = [point for _ in range(draws) if (point := region.sample()) is not None]
        precision = (problem(np.array(members) > 0.5) <= threshold).mean() if members else 0
        return _Sizes(log_level(threshold), region.log_share(), precision, errors)

    return measure


def _points(bits: np.ndarray) -> np.ndarray:
    return (bits.astype(np.float32) + 0.5) / 2
