"""The order in which the budget is spent: verdicts first, precision after. What one stage leaves, the next gets."""

from __future__ import annotations

import math

from basinwise.landscape.curvature_probes import polish, probe_curvature, probe_ranks
from basinwise.landscape.effect_probes import probe_ends, probe_lines
from basinwise.landscape.effects import Survey
from basinwise.landscape.evidence import CENTRE
from basinwise.landscape.interaction_probes import probe_pairs
from basinwise.landscape.patch import Patch
from basinwise.landscape.prober import Prober
from basinwise.landscape.simplest import Reverts
from basinwise.landscape.surrogate import Surrogate

CENTRE_REPEATS = 5  # under noise, before anything is compared with the centre
NEWTON_STEPS = 2
PAIR_ROUNDS = 3


def default_budget(parameters: int, trials: int) -> int:
    """Enough for verdicts without noise; more after a long search, whose evaluations must be cheap."""
    return max(30 + 10 * parameters, min(trials // 2, 1000))


def spend(prober: Prober, threshold: float | None, reverts: Reverts | None) -> Patch:
    evidence = prober.evidence
    if not evidence.parameters:
        return Patch(evidence)
    _learn_noise(prober)
    patch, surrogate = Patch(evidence), Surrogate(evidence)
    by_ranks = evidence.ranked and len(patch.floats) > 0
    if not evidence.ranked:
        with prober.at_most(NEWTON_STEPS):
            patch = polish(prober, patch)

    # The effects tell which changes to undo first, if the budget allows for both.
    effects_first = prober.left >= 2 * sum(len(p.ends) for p in evidence.parameters) and not evidence.noisy
    if reverts and not effects_first:
        with prober.at_most(prober.left * (0.5 if evidence.noisy else 1)):
            reverts.probe(prober, Survey(evidence, threshold, surrogate))
    kept_back = 0.75 * prober.left if by_ranks else min(len(patch.floats), prober.left // 8, NEWTON_STEPS)
    with prober.at_most(prober.left - kept_back):
        probe_ends(prober, threshold, surrogate)
    surrogate = Surrogate(evidence)
    with prober.at_most(prober.left * (0.1 if by_ranks else 0.4 if evidence.noisy else 1)):
        probe_lines(prober, threshold, surrogate, thorough=False)
    if reverts and effects_first:
        reverts.probe(prober, Survey(evidence, threshold, surrogate))

    if evidence.ranked:
        patch = probe_ranks(prober, patch)
        _lines(prober, threshold, 1)
        return patch
    return (_finish_noisy if evidence.noisy else _finish_exact)(prober, threshold, patch)


def _learn_noise(prober: Prober) -> None:
    evidence = prober.evidence
    while math.isnan(evidence.noise) and evidence.table.failures[CENTRE] < CENTRE_REPEATS:
        if not prober.repeat([{}]):
            break
    if evidence.noisy:
        fresh = evidence.table.counts[CENTRE] * evidence.fresh_rows[CENTRE]
        prober.repeat([{}] * (min(CENTRE_REPEATS, 1 + prober.left // 8) - fresh))


def _finish_exact(prober: Prober, threshold: float | None, patch: Patch) -> Patch:
    """Each stage gets a share before any gets the rest, since a Hessian may never settle."""
    patch = probe_curvature(prober, patch.renewed(), rounds=1)
    if len(patch.floats):
        with prober.at_most(2 * len(prober.evidence.parameters)):
            _lines(prober, threshold, 0.5)
        _pairs(prober, threshold, 0.4)
        patch = probe_curvature(prober, patch.renewed())
    for _ in range(PAIR_ROUNDS):  # what one round measures may overturn the model that guided it
        if not _pairs(prober, threshold, 1):
            break
    _lines(prober, threshold, 1)
    return polish(prober, patch.renewed()) if prober.left else patch


def _finish_noisy(prober: Prober, threshold: float | None, patch: Patch) -> Patch:
    """Under noise no stage ever finishes, so each has a share."""
    with prober.at_most(0.6 * prober.left * len(patch.floats) / prober.evidence.active.sum()):
        patch = probe_curvature(prober, patch.renewed())
    _pairs(prober, threshold, 0.7)
    _lines(prober, threshold, 1)
    return probe_curvature(prober, patch.renewed())


def _lines(prober: Prober, threshold: float | None, share: float) -> None:
    if prober.left:
        with prober.at_most(prober.left * share):
            probe_lines(prober, threshold, Surrogate(prober.evidence), thorough=True)


def _pairs(prober: Prober, threshold: float | None, share: float) -> int:
    """Returns what it spent."""
    spent = prober.spent
    if prober.left:
        surrogate = Surrogate(prober.evidence)
        with prober.at_most(math.ceil(prober.left * share)):
            probe_pairs(prober, Survey(prober.evidence, threshold, surrogate), surrogate)
    return prober.spent - spent
