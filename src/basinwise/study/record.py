"""A study's trials in memory: the truth from which all else is rebuilt."""

from __future__ import annotations

import math
import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from basinwise.space import Array, Space
from basinwise.study.noise import NoiseCheck
from basinwise.study.outcome import Failure, Outcome
from basinwise.study.settings import Settings
from basinwise.trials import Origin, Trial

# Trials that were asked together, or one that finished.
Event = list[Trial] | Trial


class Record:
    """A trial that an edited space leaves out keeps its old space. It counts, but is not learnt from."""

    path: Path | None = None
    lost_constraints = 0  # functions that the study was made with, and that its file could not hold

    def __init__(self, space: Space, settings: Settings) -> None:
        self.space, self.settings, self.sign = space, settings, settings.sign
        self.trials: list[Trial] = []
        self.events: list[Event] = []  # an event's tick is its index
        self.pending: dict[int, Trial] = {}
        self.best: Trial | None = None  # by its one value, noisy or not
        self.best_loss = math.inf
        self.finished = self.failures = 0
        self.since_best = 0
        self.noise = NoiseCheck(settings.noisy)
        self.confirming: list[Trial] = []  # the latest round of measurements of a winner
        self.searched_since = False  # whether the search has gone on after that round
        self.closing = False  # a rule would stop the run, once the winner is confirmed
        self._lock = threading.RLock()

    def writing(self) -> AbstractContextManager[Any]:
        """Changes go inside this, and are kept all or none. It may be nested."""
        return self._lock

    def update(self, **settings: Any) -> None:
        vars(self.settings).update(settings)

    def begin(self, numbers: Sequence[Array], origin: Origin, fresh: bool = False) -> list[Trial]:
        space, tick, budget = self.space, len(self.events), self.settings.budget
        trials: list[Trial] = []
        for row in numbers:
            number = len(self.trials) + len(trials)
            trials.append(
                Trial(number, space, row.astype(space.dtype, copy=False), origin, budget, fresh, tick)
            )
        self._note_asked(trials)
        return trials

    def finish(self, trial: Trial, outcome: Outcome | Failure, seconds: float | None) -> None:
        self._note_finished(trial, self.judged(outcome), seconds)

    def add(self, numbers: Array, outcome: Outcome | Failure, seconds: float | None) -> Trial:
        """A trial that was evaluated without being asked."""
        (trial,) = self.begin([numbers], "added")
        self.finish(trial, outcome, seconds)
        return trial

    def judged(self, outcome: Outcome | Failure) -> Outcome | Failure:
        """The outcome as it would be recorded."""
        if isinstance(outcome, Outcome) and outcome.value * self.sign == -math.inf:
            return Failure(f"the objective returned {outcome.value}, which nothing could beat")
        return outcome

    def close(self) -> None:
        """There is nothing to release."""

    def copy_from(self, trials: Sequence[Trial]) -> None:
        """Take on copies of another record's trials, as known points."""
        for trial in trials:
            known: Origin = "confirming" if trial.origin == "confirming" else "added"
            (copy,) = self.begin([trial.numbers], known if trial.state != "pending" else "given")
            copy.space, copy.numbers = trial.space, trial.numbers
            if trial.state != "pending":
                self.finish(copy, outcome_in(trial), trial.seconds)

    def _note_asked(self, trials: list[Trial]) -> None:
        self.events.append(trials)
        self.trials += trials
        for trial in trials:
            self.pending[trial.id] = trial
        if (origin := trials[0].origin) == "confirming":
            self.confirming = trials.copy() if self.searched_since else self.confirming + trials
            self.searched_since = False
        elif origin == "repeated":
            self.noise.last_repeat = trials[-1]
        elif origin != "given":
            self.searched_since = True

    def _note_finished(self, trial: Trial, outcome: Outcome | Failure, seconds: float | None) -> None:
        if isinstance(outcome, Failure):
            trial.state, trial.error = "failed", outcome.reason
            self.failures += 1
        else:
            trial.state, trial.value, trial.constraints = "done", outcome.value, outcome.constraints
        trial.seconds, trial.finished = seconds, len(self.events)
        self.events.append(trial)
        del self.pending[trial.id]
        self.finished += 1
        self.since_best += 1
        if trial.space is self.space:
            self.noise.observe(trial)
            if (loss := trial.loss(self.sign)) < self.best_loss:
                self.best, self.best_loss, self.since_best = trial, loss, 0


def outcome_in(trial: Trial) -> Outcome | Failure:
    return Failure(trial.error or "") if trial.value is None else Outcome(trial.value, trial.constraints)
