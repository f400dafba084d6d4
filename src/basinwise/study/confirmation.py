"""The end of a noisy study: a race among the best points, then fresh measurements of the winner.

The winner is chosen before those measurements are made, so their mean owes nothing to luck. Everything here
follows from the record alone, and so a resumed study makes the same choices.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from basinwise.models.repeats import Repeats
from basinwise.space import Array
from basinwise.study.belief import CAUTION, CONTENDING, Estimate, believed
from basinwise.study.record import Record
from basinwise.trials import History, Trial

CONFIDENCE = 0.95
FINE_ENOUGH = 0.005  # a standard error, as a share of the gain over an ordinary point
BORROWED = 2  # the degrees of freedom that a few measurements take from what was known of the noise
REFUTING = 3  # standard errors by which another point must be better to unseat a confirmed winner
# A model is surer of its best point than it should be. Set for 95% coverage by `benchmarks.noise`:
MODEL_REACH, MODEL_MISFIT = 2.5, 0.3  # in its errors, and a further error in deviations of the noise


class Verdict(NamedTuple):
    """The point believed best. `repeats` is 0 where its value is a model's estimate."""

    trial: Trial
    mean: float
    error: float
    reach: float  # of the interval, on each side
    repeats: int


def most_measurements(trials: int) -> int:
    return min(40, max(2, round(0.7 * math.sqrt(trials))))


def measurements(history: History, trials: int) -> int:
    """How many the winner of a study of this length gets: few where the noise is slight."""
    repeats, most = Repeats(history), most_measurements(trials)
    fine = FINE_ENOUGH * repeats.signal
    if not repeats.freedom or repeats.noise >= fine * math.sqrt(most):
        return most if repeats.most_noise else 2
    return min(most, max(2 if repeats.noise < fine / 10 else 3, math.ceil((repeats.noise / fine) ** 2)))


def measured(estimate: Estimate, trials: Sequence[Trial], sign: int) -> Verdict | None:
    """What those of the trials that are at the estimate's point show, if any is finished."""
    own = [t for t in trials if t.state != "pending" and np.array_equal(t.numbers, estimate.trial.numbers)]
    if not own:
        return None
    values = np.array([loss for trial in own if (loss := trial.loss(sign)) < math.inf])
    if 2 * len(values) < len(own) or not len(values):
        return Verdict(estimate.trial, math.inf, 0.0, 0.0, len(own))
    mean = values[0] + (values - values[0]).mean()
    freedom = len(values) - 1 + BORROWED
    error = math.hypot(*(values - mean), math.sqrt(BORROWED) * estimate.noise) / math.sqrt(
        freedom * len(values)
    )
    return Verdict(estimate.trial, float(mean), error, _reach(error, freedom), len(values))


def _reach(error: float, freedom: int) -> float:
    from scipy.special import stdtrit  # slow to load, and only noisy studies need it

    return float(error * stdtrit(freedom, (1 + CONFIDENCE) / 2))


class Confirmation:
    def __init__(self, record: Record) -> None:
        self._record = record
        self._beliefs: dict[int, list[Estimate]] = {}
        self._lengths: dict[int, int] = {}

    def belief(self, tick: int) -> list[Estimate]:
        """From the trials that had finished before this tick."""
        if tick not in self._beliefs:
            record = self._record
            self._beliefs = {tick: believed(self._before(tick), record.space, record.sign)}
        return self._beliefs[tick]

    @property
    def under_way(self) -> bool:
        """Whether a round has begun that has measurements still to ask for."""
        record = self._record
        if not record.confirming or record.searched_since:
            return False
        first = record.confirming[0]
        return len(record.confirming) < self.length(first.asked, first.id)

    def length(self, tick: int, asked: int) -> int:
        """Of a round that begins at this tick."""
        if tick not in self._lengths:
            record = self._record
            history = History.of(self._before(tick), record.space, record.sign)
            self._lengths = {tick: measurements(history, asked) if history.best >= 0 else 0}
        return self._lengths[tick]

    def next_measured(self) -> Array | None:
        """The numbers of the winner, or of the next in line if its measurements have refuted it."""
        record = self._record
        so_far = [] if record.searched_since else record.confirming
        standing = self._standing(self.belief(so_far[0].asked if so_far else len(record.events)), so_far)
        return standing and standing.trial.numbers

    def next_raced(self, first: int, slots: int) -> Array | None:
        """A rival that repeats could tell from the leader, in a race begun at trial `first`."""
        trials = self._record.trials
        ranked = self.belief(trials[first].asked if first < len(trials) else len(self._record.events))
        rivals = [
            each
            for each in ranked
            if each.mean - ranked[0].mean < math.hypot(each.error, ranked[0].error)
            and each.error > each.noise / 2
        ][: slots // 2]
        slot = len(trials) - first
        if not rivals or rivals == ranked[:1] or slot >= min(slots, 3 * len(rivals)):
            return None
        return rivals[slot % len(rivals)].trial.numbers

    def confirmed(self) -> Verdict | None:
        """The winner of the latest round."""
        record = self._record
        trials = [trial for trial in record.confirming if trial.space is record.space]
        standing = trials and self._standing(self.belief(trials[0].asked), trials)
        return measured(standing, trials, record.sign) if standing else None

    def verdict(self) -> Verdict | None:
        """The confirmed winner, unless later trials have shown a better point."""
        record, confirmed = self._record, self.confirmed()
        if confirmed and all(t.origin == "confirming" for t in self._since(record.confirming[0].asked)):
            return confirmed
        if not (ranked := self.belief(len(record.events))):
            return None
        best = ranked[0]
        if confirmed:
            same = [each for each in ranked if np.array_equal(each.trial.numbers, confirmed.trial.numbers)]
            if same and same[0].mean - best.mean <= math.hypot(same[0].error, best.error):
                return confirmed
        error = math.hypot(best.error, MODEL_MISFIT * best.noise)
        return Verdict(best.trial, best.mean + CAUTION * best.error, error, MODEL_REACH * error, 0)

    def _standing(self, ranked: list[Estimate], trials: list[Trial]) -> Estimate | None:
        for estimate, rival in zip(ranked, [*ranked[1:], None], strict=False):
            found = measured(estimate, trials, self._record.sign)
            if found is None or rival is None:
                return estimate if found is None or found.mean < math.inf else None
            doubt = REFUTING * math.hypot(found.error, rival.error) + estimate.noise
            if found.mean - rival.mean <= doubt:
                return estimate
        return None

    def _before(self, tick: int) -> list[Trial]:
        return [event for event in self._record.events[:tick] if isinstance(event, Trial)]

    def _since(self, tick: int) -> list[Trial]:
        return [event for event in self._record.events[tick:] if isinstance(event, Trial)]


def settled(history: History) -> bool:
    """Whether one point is better than all the others beyond doubt."""
    repeats = Repeats(history)
    gaps = repeats.means[np.isfinite(repeats.means)] - repeats.means[repeats.best]
    return int((gaps < CONTENDING * repeats.most_noise).sum()) <= 1
