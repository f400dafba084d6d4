"""The order in which the budget is spent: verdicts first, precision after."""

from __future__ import annotations

import math

from basinwise.landscape.analysis.effects import Survey
from basinwise.landscape.analysis.evidence import CENTRE
from basinwise.landscape.analysis.patch import Patch
from basinwise.landscape.analysis.simplest import Reverts
from basinwise.landscape.analysis.surrogate import Surrogate
from basinwise.landscape.probes.curvature import polish, probe_curvature
from basinwise.landscape.probes.effects import probe_ends, probe_lines
from basinwise.landscape.probes.interactions import probe_pairs
from basinwise.landscape.probes.prober import Prober
from basinwise.landscape.probes.ranks import probe_ranks
from basinwise.landscape.probes.simplest import Undoing

CENTRE_REPEATS = 5  # under noise, before anything is compared with the centre
NEWTON_STEPS = 2
PAIR_ROUNDS = 3


def default_budget(parameters: int, trials: int) -> int:
    """Enough for verdicts without noise; more after a long search, whose evaluations must be cheap."""
    return max(30 + 10 * parameters, min(trials // 2, 1000))


class Plan:
    """Each stage is given a share of what is left when it begins."""

    def __init__(self, prober: Prober, threshold: float | None, reverts: Reverts | None) -> None:
        self._prober, self._evidence = prober, prober.evidence
        self._threshold, self._reverts = threshold, reverts
        self._learn_noise()
        self._patch, self._surrogate = Patch(self._evidence), Surrogate(self._evidence)

    def spend(self) -> Patch:
        evidence, prober, floats = self._evidence, self._prober, len(self._patch.floats)
        by_ranks = evidence.ranked and floats > 0
        with prober.at_most(0 if evidence.ranked else NEWTON_STEPS):
            self._patch = polish(prober, self._patch)
        # The effects tell which changes to undo first, if the budget allows for both.
        effects_first = (
            prober.left >= 2 * sum(len(p.ends) for p in evidence.parameters) and not evidence.noisy
        )
        self._simplest(0 if effects_first else 0.5 if evidence.noisy else 1)
        kept_back = 0.75 * prober.left if by_ranks else min(floats, prober.left // 8, NEWTON_STEPS)
        with prober.at_most(prober.left - kept_back):
            probe_ends(prober, self._threshold, self._surrogate)
        self._lines(0.1 if by_ranks else 0.4 if evidence.noisy else 1, thorough=False)
        self._simplest(1 if effects_first else 0)
        if evidence.ranked:
            self._patch = probe_ranks(prober, self._patch)
            self._lines(1)
        elif evidence.noisy:  # then no stage ever finishes
            self._curvature(0.6 * floats / max(1, evidence.active.sum()))
            self._pairs(0.7)
            self._lines(1)
            self._curvature(1)
        else:
            self._finish()
        return self._patch.renewed()

    def _finish(self) -> None:
        self._curvature(1, rounds=1)
        if len(self._patch.floats):  # a Hessian may never settle, so the others come before its next round
            with self._prober.at_most(2 * len(self._evidence.parameters)):
                self._lines(0.5)
            self._pairs(0.4)
            self._curvature(1)
        for _ in range(PAIR_ROUNDS):  # what one round measures may overturn the model that guided it
            spent = self._prober.spent
            self._pairs(1)
            if self._prober.spent == spent:
                break
        self._lines(1)
        self._patch = polish(self._prober, self._patch.renewed())

    def _learn_noise(self) -> None:
        evidence, prober = self._evidence, self._prober
        while (
            evidence.parameters
            and math.isnan(evidence.noise)
            and evidence.table.failures[CENTRE] < CENTRE_REPEATS
        ):
            if not prober.repeat([{}]):
                break
        if evidence.noisy:
            fresh = evidence.table.counts[CENTRE] * evidence.fresh_rows[CENTRE]
            prober.repeat([{}] * (min(CENTRE_REPEATS, 1 + prober.left // 8) - fresh))

    def _survey(self) -> Survey:
        self._surrogate = self._surrogate.renewed()
        return Survey(self._evidence, self._threshold, self._surrogate)

    def _simplest(self, share: float) -> None:
        with self._prober.at_most(share * self._prober.left):
            if self._reverts and self._prober.left:
                Undoing(self._prober, self._reverts).run(self._survey())

    def _lines(self, share: float, thorough: bool = True) -> None:
        with self._prober.at_most(share * self._prober.left):
            if self._prober.left:
                self._surrogate = self._surrogate.renewed()
                probe_lines(self._prober, self._threshold, self._surrogate, thorough)

    def _pairs(self, share: float) -> None:
        with self._prober.at_most(share * self._prober.left):
            if self._prober.left:
                probe_pairs(self._prober, self._survey(), self._surrogate)

    def _curvature(self, share: float, rounds: float = math.inf) -> None:
        with self._prober.at_most(share * self._prober.left):
            self._patch = probe_curvature(self._prober, self._patch.renewed(), rounds)
