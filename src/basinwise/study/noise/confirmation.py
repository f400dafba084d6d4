"""The end of a noisy study: a race among the best points, then a round of fresh measurements of the winner.

The winner is chosen before those measurements are made, so their mean owes nothing to luck. Where the user
gave a start, it takes turns with the winner in that round, and there is no race.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from basinwise.space import Array
from basinwise.study.noise.comparison import Comparison, compared, is_baselines_turn
from basinwise.study.noise.detection import most_measurements
from basinwise.study.noise.interval import Mean, mean_of, modelled
from basinwise.study.noise.paired import FEWEST_PAIRS
from basinwise.study.noise.ranking import Candidate, Evidence, alike, table_of
from basinwise.trials import Trial

if TYPE_CHECKING:
    from basinwise.study.record import Record

LEAST_COMPARED = 20  # evaluations: a shorter study cannot spare the runs of its start
SPARE_PAIRS = 5  # however slight the noise seems, as a spike or two may yet come
REFUTING = 3  # standard errors by which another point must be better to unseat a winner


class Conclusion(NamedTuple):
    """`repeats` is 0 where the winner's loss is a model's estimate. `front` has the winner among others."""

    winner: Candidate
    loss: Mean
    repeats: int
    front: list[Candidate]


class Confirmation:
    def __init__(self, record: Record) -> None:
        self._record = record
        self._evidence: dict[tuple[int, int], Evidence] = {}

    def evidence(self, tick: int | None = None) -> Evidence:
        """From the trials that had finished before this tick; by default, from all."""
        record = self._record
        if (key := (record.version, len(record.events) if tick is None else tick)) not in self._evidence:
            finished = [event for event in record.events[:tick] if isinstance(event, Trial)]
            self._evidence = {key: Evidence(finished, record.space, record.goal)}
        return self._evidence[key]

    @property
    def round(self) -> list[Trial]:
        """The measurements so far, unless the search has gone on since."""
        return [] if self._record.searched_since else self._record.confirming

    @property
    def under_way(self) -> bool:
        """Whether a round has begun that has measurements still to ask for."""
        return bool(self.round) and len(self.round) < self.length(self.round[0].asked)

    def length(self, tick: int | None = None) -> int:
        """Of a round that begins at this tick."""
        evidence = self.evidence(tick)
        return self._with_baseline(evidence.measurements(), evidence.spent)

    def longest(self, evaluations: float) -> int:
        """That a round can be, in a study of this length."""
        return self._with_baseline(most_measurements(evaluations), evaluations)

    def next_measured(self) -> Array | None:
        """The numbers of the baseline, the winner, or the next in line if measurements have refuted that."""
        evidence = self.evidence(self.round[0].asked if self.round else None)
        if not (standing := self._standing(evidence, self.round)):
            return None
        baseline = self._baseline(evidence.spent)
        if baseline and is_baselines_turn(self._record.settings.seed or 0, len(self.round)):
            return baseline.numbers
        return standing[0].trial.numbers

    def next_raced(self, slot: int, slots: int) -> Array | None:
        """A rival that repeats could tell from the leader, in a race that began `slot` trials ago."""
        record = self._record
        ranked = self.evidence(record.trials[-slot].asked if slot else None).ranked
        rivals = [
            each
            for each in ranked
            if (record.front or each.mean - ranked[0].mean < math.hypot(each.error, ranked[0].error))
            and (each.errors > each.noises / 2).any()
        ][: slots // 2]
        if all(each is ranked[0] for each in rivals) or slot >= min(slots, 3 * len(rivals)):
            return None
        return rivals[slot % len(rivals)].trial.numbers

    def confirmed(self) -> Conclusion | None:
        """What the latest round has shown."""
        if not (trials := [trial for trial in self._record.confirming if trial.space is self._record.space]):
            return None
        evidence = self.evidence(trials[0].asked)
        standing = self._standing(evidence, trials)
        if not standing or not len(table := self._measured(standing[0], trials)):
            return None
        values = table[table[:, 0] < math.inf, 0]
        return Conclusion(standing[0], _fresh_mean(standing[0], values, evidence), len(values), standing)

    def conclusion(self) -> Conclusion | None:
        """The confirmed winner, unless later trials have shown a better point."""
        record, confirmed = self._record, self.confirmed()
        since = record.events[record.confirming[0].asked :] if confirmed else []
        if confirmed and all(event.origin == "confirming" for event in since if isinstance(event, Trial)):
            return confirmed
        evidence = self.evidence()
        if not (ranked := evidence.ranked):
            return None
        best = ranked[0]
        for each in ranked:
            close = record.front or each.mean - best.mean <= math.hypot(each.error, best.error)
            if confirmed and close and alike(each.trial, confirmed.winner.trial):
                return confirmed._replace(winner=each, front=ranked)
        return Conclusion(best, modelled(best.mean, best.error, best.noise, evidence.one_signed), 0, ranked)

    def comparison(self, winner: Candidate) -> Comparison | None:
        """Of the winner with the user's start, if the latest round ran both."""
        record = self._record
        runs = [trial for trial in record.confirming if trial.state != "pending"]
        if not ((start := self._baseline(math.inf)) and any(alike(start, trial) for trial in runs)):
            return None
        units = record.settings.units
        found = compared(winner.trial, start, runs, record.goal, "the start", units, winner.excess)
        return found if found.pairs or alike(winner.trial, start) else None

    def _baseline(self, evaluations: float) -> Trial | None:
        """The user's start, if there was just one, it worked, and the study is long enough."""
        record = self._record
        if (
            record.front
            or len(record.starts) != 1
            or max(evaluations, record.settings.budget or 0) < LEAST_COMPARED
        ):
            return None
        (start,) = record.starts
        return start if start.space is record.space and start.state == "done" else None

    def _with_baseline(self, measurements: int, evaluations: float) -> int:
        if not (measurements and self._baseline(evaluations)):
            return measurements
        return 2 * max(measurements, min(most_measurements(evaluations), SPARE_PAIRS), FEWEST_PAIRS)

    def _standing(self, evidence: Evidence, trials: Sequence[Trial]) -> list[Candidate]:
        """The ranking, from the first that its measurements have not refuted."""
        ranked = evidence.ranked
        for place, candidate in enumerate(ranked):
            if not len(table := self._measured(candidate, trials)):
                return ranked[place:]
            usable = table[table[:, 0] < math.inf]
            if 2 * len(usable) < len(table) or _breaks_a_limit(
                candidate, usable, len(self._record.goal.names)
            ):
                continue
            if self._record.front or candidate is ranked[-1]:
                return ranked[place:]
            found, rival = _fresh_mean(candidate, usable[:, 0], evidence), ranked[place + 1]
            if found.value - rival.mean <= REFUTING * math.hypot(found.error, rival.error) + candidate.noise:
                return ranked[place:]
        return []

    def _measured(self, candidate: Candidate, trials: Sequence[Trial]) -> Array:
        own = [t for t in trials if t.state in ("done", "failed") and alike(t, candidate.trial)]
        return table_of(own, self._record.goal)


def _fresh_mean(candidate: Candidate, values: Array, evidence: Evidence) -> Mean:
    return mean_of(values, candidate.noise, candidate.tail, evidence.one_signed)


def _breaks_a_limit(candidate: Candidate, table: Array, goals: int) -> bool:
    """Whether fresh margins, weighed with what was believed of them, leave one in doubt."""
    columns = zip(table.mean(axis=0), candidate.means, candidate.errors, candidate.noises, strict=False)
    for fresh, believed, error, noise in list(columns)[goals:]:
        luck = noise / math.sqrt(len(table))
        if fresh > 2 * luck:
            return True
        if fresh > believed and 0 < luck < math.inf:
            weight = (error / math.hypot(error, luck)) ** 2
            if believed + weight * (fresh - believed) + luck * np.sqrt(weight) > 0:
                return True
    return False
