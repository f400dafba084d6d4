"""A study's log in memory, and what follows from it under the goal: the truth from which all is rebuilt."""

from __future__ import annotations

import secrets
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, Literal

import numpy as np

from basinwise.errors import StudyError, unknown
from basinwise.phrases import counted, say
from basinwise.space import Array, Space
from basinwise.study.settings import Settings
from basinwise.study.standing import Event, Standing
from basinwise.study.units import in_units
from basinwise.trials import Measurement, Origin, Trial, measurement_of
from basinwise.trials.shelf import LARGEST_HELD, Reader, Shelf, Shelved, held
from basinwise.trials.trial import seed_of

# What can happen to a trial. A file keeps an entry for each.
Change = Literal["asked", "started", "reported", "measured", "amended", "forgotten", "restored"]
AS_RELATED = "use another study file, and let this one guide it as related (related=, --related)"


def outdated(metrics: list[str]) -> str:
    names = ", ".join(map(repr, metrics))
    return f"an edit of the objective seems to have changed {names}, and earlier trials keep their old values"


class Record(Standing):
    """A trial that an edited space leaves out keeps its old space. It counts, but cannot win."""

    path: Path | None = None
    lost_constraints = 0  # functions that the study was made with, and that its file could not hold
    # Opening a study without a budget, as to add a point, must not lose the one that its run had.
    earlier_budget: int | None = None

    def __init__(self, space: Space, settings: Settings, log: Iterable[Trial] = ()) -> None:
        super().__init__(space, settings)
        self.log = list(log)  # by id, the forgotten too
        self.hand = secrets.token_hex(4)  # marks the trials that this process runs
        self.misfit: str | None = None  # why a result has shown that the run cannot go on as it is
        self._lock = threading.RLock()
        self._shelf: Shelf | None = None
        self.review()

    def review(self) -> None:
        """Judge the whole log again. A forgotten trial leaves empty events, so that ticks stay."""
        last = max((max(trial.asked, trial.finished or 0) for trial in self.log), default=-1)
        events: list[Any] = [[] for _ in range(last + 1)]
        for trial in self.log:
            if trial.state != "forgotten":
                events[trial.asked].append(trial)
                if trial.finished is not None:
                    events[trial.finished] = trial
        self.reset()
        self.take(events)

    def aim(self, wanted: Settings, resuming: bool = True) -> None:
        """See the trials under another goal or limits, in memory. Those that lack a metric then fail."""
        settings = self.settings.aimed(self.goal, wanted)
        if (settings.goal, settings.require) == (self.settings.goal, self.settings.require):
            return
        goal = settings.aim() if settings.goal else replace(settings, goal=self.goal.names).aim()
        tried = [t for t in self.trials if (t.state == "done" if self.has_succeeded else t.measured.numbers)]
        lacking = [(trial, names[0]) for trial in tried if (names := goal.lacking(trial))]
        revived = any(
            self.goal.lacking(t) and not goal.lacking(t) for t in self.trials if t.state == "failed"
        )
        # A search would learn from so many false failures. With no success yet, the objective may be mended.
        too_many = (
            self.has_succeeded and 2 * len(lacking) >= len(tried) if resuming else len(lacking) == len(tried)
        )
        if lacking and too_many and not (revived and self.settings.goal is None):
            (trial, name), known = lacking[0], {name: None for each in tried for name in each.metrics}
            why = f"nor did {len(lacking) - 1:,} more" if name in known else unknown("metric", name, known)
            raise StudyError(
                f"trial {trial.id} did not measure {name!r}: {why}" + f"\nFor that, {AS_RELATED}" * resuming
            )
        if lacking and resuming and self.has_succeeded:
            say(f"{counted(len(lacking), 'trial')} did not measure {lacking[0][1]!r}, and so count as failed")
        limited = [name for limit in goal.limits for name in limit.names_among(settings.outdated)]
        if mixed := [name for name in settings.outdated if name in (*goal.names, *limited)]:
            say(outdated(mixed))
        self.settings, self.misfit = settings, None
        self.review()

    def writing(self) -> AbstractContextManager[Any]:
        """Changes go inside this, and are kept all or none. It may be nested."""
        return self._lock

    def refresh(self) -> bool:
        """Take in what other processes have written, and say whether there was anything."""
        return False

    def update(self, **settings: Any) -> None:
        vars(self.settings).update(settings)

    def begin(
        self, numbers: Sequence[Array], origin: Origin, fresh: bool = False, space: Space | None = None
    ) -> list[Trial]:
        space, settings, tick = space or self.space, self.settings, len(self.events)
        trials = []
        for number, row in enumerate(numbers, len(self.log)):
            row, seed = row.astype(space.dtype, copy=False), seed_of(settings.seed or 0, number)
            trials.append(Trial(number, space, row, origin, seed, settings.budget, fresh, tick))
        self.log += trials
        self._happened("asked", trials, trials)
        return trials

    def start(self, job: list[Trial], busy: set[Any]) -> None:
        """Give trials that this process is about to evaluate the lowest number of a worker that is free."""
        busy = busy | {trial.worker for trial in self.pending.values() if trial.hand}
        worker, now = next(n for n in count() if n not in busy) if busy else 0, time.time()
        for trial in job:
            trial.hand, trial.worker, trial.started = self.hand, worker, now
        self._write("started", job)

    def orphans(self) -> list[Trial]:
        """Pending trials whose runs have died since the last call. They are no longer theirs."""
        hands = {trial.hand for trial in self.pending.values() if trial.hand} - {self.hand}
        dead = {hand for hand in hands if not self.is_alive(hand)}
        orphans = [trial for trial in self.pending.values() if trial.hand in dead] if dead else []
        for trial in orphans:
            trial.hand = None
        return orphans

    def release(self) -> None:
        """This process no longer runs the trials that it started."""
        for trial in self.pending.values():
            trial.hand = None if trial.hand == self.hand else trial.hand

    def is_alive(self, hand: str) -> bool:
        return hand == self.hand

    def report(self, trial: Trial, curve: Sequence[tuple[int, float]]) -> None:
        """Show a running trial's curve so far to readers."""
        if trial.state == "pending":
            trial.measured = Measurement(curve=list(curve))
            self._write("reported", [trial])

    def finish(self, trial: Trial, returned: Any, seconds: float | None = None) -> None:
        trial.measured, trial.finished = self._kept(returned, seconds), len(self.events)
        self._happened("measured", [trial], trial)
        if self.goal.open or not self.has_succeeded:
            self.misfit = self.misfit or self.goal.misfit(trial)
        elif self.settings.goal is None and 2 * self.failures >= self.finished:
            self.misfit = self.misfit or self.goal.rivalry(trial)
        if trial.origin == "rechecking":  # it may be another objective's, until it is restored
            self.forget([trial])

    def add(
        self, numbers: Array, returned: Any, seconds: float | None = None, space: Space | None = None
    ) -> Trial:
        """A trial that was not asked for; in another space, if it lies outside the study's."""
        (trial,) = self.begin([numbers], "added", space=space)
        self.finish(trial, returned, seconds)
        return trial

    def amend(self, trial: Trial, measured: Measurement) -> None:
        trial.earlier += (trial.measured,)
        trial.measured, trial.state = self._kept(measured), "done"
        self._corrected("amended", [trial])

    def forget(self, trials: Sequence[Trial]) -> None:
        for trial in trials:
            trial.state = "forgotten"
        self._corrected("forgotten", trials)

    def restore(self, trials: Sequence[Trial]) -> None:
        for trial in trials:
            trial.state = "pending"
        self._corrected("restored", trials)

    def close(self) -> None:
        """There is nothing to release."""

    def _happened(self, change: Change, trials: list[Trial], event: Event) -> None:
        self.take([event])
        self._write(change, trials)

    def _corrected(self, change: Change, trials: Sequence[Trial]) -> None:
        self.review()
        self._write(change, trials)

    def _write(self, change: Change, trials: Sequence[Trial]) -> None:
        """There is no file."""

    def _kept(self, returned: Any, seconds: float | None = None) -> Measurement:
        """In the study's units, and with large arrays put away."""
        measured = measurement_of(returned)
        if seconds is not None:
            measured.seconds = seconds
        if not measured.curve and all(type(value) is float for value in held(measured.metrics).values()):
            return measured
        units = dict(self.settings.units)
        measured, clash = in_units(measured, units, self.goal.names[0])
        self.misfit = self.misfit or clash
        self.update(units=units)
        large = {
            name: self._shelve(value)
            for name, value in measured.metrics.items()
            if isinstance(value, np.ndarray) and value.size > LARGEST_HELD
        }
        return replace(measured, metrics=Shelved({**measured.metrics, **large})) if large else measured

    def _shelve(self, array: Array) -> Reader:
        self._shelf = self._shelf or Shelf()
        return self._shelf.put(array)
