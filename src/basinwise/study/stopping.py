"""The rules that end a run, each with its reason in plain words."""

import math
import numbers
import time
from dataclasses import dataclass, field

from basinwise.errors import InputError, whole_number
from basinwise.study.confirmation import Confirmation, most_measurements
from basinwise.study.record import Record

TIME_MARGIN = 1.2  # on the time that confirming a winner is expected to take


@dataclass
class Stopping:
    target: float | None = None
    patience: int | None = None
    max_time: float | None = None  # seconds, for this run alone
    began: float = field(default_factory=time.monotonic, init=False)
    _noisy: "_NoisyRules | None" = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        if self.patience is not None:
            self.patience = whole_number("patience", self.patience)
        if self.target is not None and not (
            isinstance(self.target, numbers.Real) and math.isfinite(self.target)
        ):
            raise InputError(f"target must be a finite number, not {self.target!r}")
        if self.max_time is not None and not (isinstance(self.max_time, numbers.Real) and self.max_time > 0):
            raise InputError(f"max_time must be a number of seconds above 0, not {self.max_time!r}")

    @property
    def given(self) -> bool:
        return (self.target, self.patience, self.max_time) != (None, None, None)

    def reason(self, record: Record) -> str | None:
        """Why no further trial should begin. Under noise a rule first has the study confirm its winner."""
        budget, elapsed = record.settings.budget, time.monotonic() - self.began
        spent = bool(budget and record.finished >= budget)
        if record.noise.noisy:
            self._noisy = self._noisy or _NoisyRules(self, record)
            reached, stale, late = self._noisy.met(elapsed) if self.given else (False, False, False)
        else:
            reached = self.target is not None and record.best_loss <= record.settings.sign * self.target
            stale, late = bool(self.patience and record.since_best >= self.patience), False
            # A value may have been luck, if it came before the first check for noise.
            record.closing = reached and not spent and record.noise.unchecked(budget)
            reached = reached and not record.closing
        if reached:
            return f"the target of {self.target:g} was reached"
        if budget and spent:
            return budget_spent(budget)
        if stale:
            return (
                f"nothing better was found in the last {self.patience:,} evaluations; raise patience to go on"
            )
        if self.max_time and (late or elapsed >= self.max_time):
            return f"the time limit of {self.max_time:g} s was reached"
        return None


class _NoisyRules:
    """Judges by estimates rather than by single values. Only the time limit depends on more than the record."""

    def __init__(self, stopping: Stopping, record: Record) -> None:
        self._stopping, self._record = stopping, record
        self._confirmation = Confirmation(record)
        self._begun = (record.finished, time.monotonic())
        self._stale = self._late = False
        self._judged = -1

    def met(self, elapsed: float) -> tuple[bool, bool, bool]:
        """Whether the target, the patience and the time limit, in turn, stop the run now."""
        record, confirmation = self._record, self._confirmation
        confirmed = bool(record.confirming) and not record.searched_since and not confirmation.under_way
        # A round of measurements is not progress, so the search is judged as it stood before that.
        if record.confirming and not record.searched_since:
            asked, tick = record.confirming[0].id, record.confirming[0].asked
        else:
            asked, tick = len(record.trials), len(record.events)
        if asked != self._judged:
            self._stale = self._stale or self._is_stale(asked, tick)
            self._judged = asked
        self._late = self._late or self._is_late(elapsed)
        record.closing = not confirmed and (self._stale or self._late or self._looks_reached())
        stop = confirmed or record.best is None
        return self._is_reached(), self._stale and stop, self._late and stop

    def _is_reached(self) -> bool:
        record, target = self._record, self._stopping.target
        if target is None or self._confirmation.under_way:
            return False
        if not record.confirming or any(trial.state == "pending" for trial in record.confirming):
            return False
        verdict = self._confirmation.confirmed()
        return bool(verdict and verdict.mean + verdict.error <= record.settings.sign * target)

    def _looks_reached(self) -> bool:
        record, target = self._record, self._stopping.target
        if target is None or record.best_loss > record.settings.sign * target:
            return False
        asked = len(record.trials)
        if record.confirming and asked < record.confirming[-1].id + 3 * len(record.confirming):
            return False  # the search gets three times what a round that fell short has cost
        if record.since_best and asked % _stride(asked):
            return False
        ranked = self._confirmation.belief(len(record.events))
        return bool(ranked) and ranked[0].mean + ranked[0].error <= record.settings.sign * target

    def _is_stale(self, asked: int, tick: int) -> bool:
        record, patience = self._record, self._stopping.patience
        if not patience or asked <= patience or asked % max(patience // 4, _stride(asked)):
            return False
        ranked = self._confirmation.belief(tick)
        if not ranked:
            return True
        old = {trial.numbers.tobytes() for trial in record.trials[: asked - patience]}
        earlier = (each for each in ranked if each.trial.numbers.tobytes() in old)
        return any(each.mean - ranked[0].mean <= min(each.error, ranked[0].error) for each in earlier)

    def _is_late(self, elapsed: float) -> bool:
        """Whether the time left is only enough to confirm the winner."""
        record, limit = self._record, self._stopping.max_time
        if not limit or not (finished := record.finished - self._begun[0]):
            return False
        affordable = (limit - elapsed) * finished / max(time.monotonic() - self._begun[1], 1e-9)
        return affordable <= TIME_MARGIN * most_measurements(len(record.trials)) + 1 + len(record.pending)


def _stride(asked: int) -> int:
    """Trials between two looks at the estimates, each of which costs a fit."""
    return max(2, 2 ** (asked.bit_length() - 5) if asked > 32 else 0)


def budget_spent(budget: int) -> str:
    return f"the budget of {budget:,} evaluation{'s' * (budget != 1)} is spent"
