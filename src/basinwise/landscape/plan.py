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


def default_budget(parameters: int, trials: int) -> int:
    """Enough for verdicts without noise; more after a long search, whose evaluations must be cheap."""
    return max(30 + 10 * parameters, min(trials // 2, 1000))


def spend(prober: Prober, threshold: float | None, reverts: Reverts | None) -> Patch:
    evidence = prober.evidence
    while (
        math.isnan(evidence.noise)
        and evidence.table.failures[CENTRE] < CENTRE_REPEATS
        and prober.repeat([{}])
    ):
        pass
    if evidence.noisy:
        fresh = evidence.table.counts[CENTRE] * evidence.fresh_rows[CENTRE]
        prober.repeat([{}] * (min(CENTRE_REPEATS, 1 + prober.left // 8) - fresh))
    patch, surrogate = Patch(evidence), Surrogate(evidence)
    if not evidence.ranked:
        with prober.at_most(NEWTON_STEPS):
            patch = polish(prober, patch)

    # The effects tell which changes to undo first, if the budget allows for both.
    ends = sum(len(parameter.ends) for parameter in evidence.parameters)
    effects_first = prober.left >= 2 * ends and not evidence.noisy
    if reverts and not effects_first:
        with prober.at_most(prober.left * (0.5 if evidence.noisy else 1)):
            reverts.probe(prober, Survey(evidence, threshold, surrogate))
    floats = len(patch.floats)
    with prober.at_most(
        prober.left / 4
        if evidence.ranked and floats
        else prober.left - min(floats, prober.left // 8, NEWTON_STEPS)
    ):
        probe_ends(prober, threshold, surrogate)
    surrogate = Surrogate(evidence)
    with prober.at_most(prober.left * (0.1 if evidence.ranked and floats else 0.4 if evidence.noisy else 1)):
        probe_lines(prober, threshold, surrogate, thorough=False)
    if reverts and effects_first:
        reverts.probe(prober, Survey(evidence, threshold, surrogate))

    if evidence.ranked:
        probe_ranks(prober, patch)
    else:
        patch = _curvature_and_pairs(prober, threshold, patch)
    probe_lines(prober, threshold, Surrogate(evidence) if prober.left else surrogate, thorough=True)
    return patch if evidence.ranked or not evidence.noisy else probe_curvature(prober, patch.renewed())


def _curvature_and_pairs(prober: Prober, threshold: float | None, patch: Patch) -> Patch:
    evidence = prober.evidence

    def pairs(share: float) -> None:
        if prober.left:
            surrogate = Surrogate(evidence)
            with prober.at_most(math.ceil(prober.left * share)):
                probe_pairs(prober, Survey(evidence, threshold, surrogate), surrogate)

    if evidence.noisy:
        share = len(patch.floats) / max(1, evidence.active.sum())
        with prober.at_most(prober.left * 0.6 * share):
            patch = probe_curvature(prober, patch.renewed())
        pairs(0.7)
        return patch
    patch = probe_curvature(prober, patch.renewed(), rounds=1)
    if len(patch.floats):
        pairs(0.4)
        patch = probe_curvature(prober, patch.renewed())
    pairs(1)
    return polish(prober, patch.renewed())
