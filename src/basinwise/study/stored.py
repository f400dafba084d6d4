"""A record kept in step with its file, which other processes may write to as well."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

import numpy as np

from basinwise.errors import StudyError
from basinwise.space import Array, Space
from basinwise.space.description import carry, describe, rebuild
from basinwise.study.outcome import Failure, Outcome
from basinwise.study.record import Record
from basinwise.study.settings import Settings
from basinwise.study.store import Row, Store, StudyPath, located
from basinwise.trials import Origin, Trial


class StoredRecord(Record):
    path: Path

    def __init__(self, path: StudyPath, given: tuple[Space, Settings] | None = None) -> None:
        """Given a space and settings, create the study or resume it with them; otherwise only read it."""
        self.path = located(path)
        self._store = Store(self.path, create=given is not None)
        self._stored_spaces: dict[int, Space] = {}
        self._depth = 0
        try:
            with self._store.transaction(write=given is not None):
                self._open(given)
        except BaseException:
            self.close()
            raise

    def _open(self, given: tuple[Space, Settings] | None) -> None:
        stored = self._store.settings()
        self._space_id = stored.pop("space", None)
        budget = stored.get("budget")
        if given:
            space, settings = given
            mended = settings.objective and stored.get("objective") not in (None, {}, settings.objective)
            if mended and not self._store.has_values():  # its failures say nothing about the new command
                self._store.set_aside()
                stored = {}
            settings.follow(Settings(**stored) if stored else None)
            known, self._space_id = self._space_id, self._store.save_space(describe(space))
            if (known, stored) != (self._space_id, asdict(settings)):
                self._store.save_settings(asdict(settings) | {"space": self._space_id})
        elif stored:
            description = self._store.space(self._space_id)
            space, settings = rebuild(description), Settings(**stored)
            self.lost_constraints = description["functions"]
        else:
            raise StudyError(f"the study {self.path} holds nothing yet")
        super().__init__(space, settings)
        self._catch_up()
        # Opening the study without a budget, as to add a point, must not lose the one that its run had.
        self.earlier_budget: int | None = budget or next(
            (t.budget for t in reversed(self.trials) if t.budget), None
        )

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self._lock:
            self._depth += 1
            try:
                if self._depth > 1:
                    yield
                else:
                    yield from self._transaction()
            finally:
                self._depth -= 1

    def _transaction(self) -> Iterator[None]:
        ticks = None
        try:
            with self._store.transaction():
                self._catch_up()
                ticks = len(self.events)
                yield
        except BaseException:
            if ticks is not None and ticks != len(self.events):
                self._read_again()  # memory is ahead of the file
            raise
        self._store.flush()

    def update(self, **settings: Any) -> None:
        if changed := {
            name: value for name, value in settings.items() if value != getattr(self.settings, name)
        }:
            with self.writing():
                self._store.save_settings(changed)
                super().update(**changed)

    def begin(self, numbers: Sequence[Array], origin: Origin, fresh: bool = False) -> list[Trial]:
        trials = super().begin(numbers, origin, fresh)
        self._store.insert(
            Row(t.id, self._space_id, t.numbers.tobytes(), t.origin, t.asked, t.budget, t.fresh)
            for t in trials
        )
        return trials

    def finish(self, trial: Trial, outcome: Outcome | Failure, seconds: float | None) -> None:
        super().finish(trial, outcome, seconds)
        self._store.finish(
            trial.id,
            finished=trial.finished,
            value=trial.value,
            error=trial.error and trial.error.encode(errors="backslashreplace").decode(),
            seconds=seconds,
            constraints=json.dumps(trial.constraints) if trial.constraints else None,
        )

    def set_failures_aside(self) -> None:
        """Take a broken objective's trials out of the study, and leave them in the file."""
        with self.writing():
            if self.finished - self.failures <= 1:  # another process may have told values
                self._store.set_aside()
        self._read_again()

    def close(self) -> None:
        self._store.close()

    def _read_again(self) -> None:
        lock = self._lock
        super().__init__(self.space, self.settings)
        self._lock = lock
        with self._store.transaction(write=False):
            self._take_in()

    def _catch_up(self) -> None:
        if self._store.changed_elsewhere():
            self._take_in()

    def _take_in(self) -> None:
        """Note, in their order, the events that the file has and memory lacks."""
        asked: dict[int, list[Trial]] = defaultdict(list)
        finished: dict[int, Row] = {}
        for row in self._store.rows(min(self.pending, default=len(self.trials))):
            if row.id >= len(self.trials):
                asked[row.asked].append(self._trial(row))
            if row.finished is not None and row.finished >= len(self.events):
                finished[row.finished] = row
        for tick in sorted([*asked, *finished]):
            if tick in asked:
                self._note_asked(asked[tick])
                continue
            row = finished[tick]
            constraints = tuple(json.loads(row.constraints)) if row.constraints else ()
            outcome = Failure(row.error or "") if row.value is None else Outcome(row.value, constraints)
            self._note_finished(self.trials[row.id], outcome, row.seconds)

    def _trial(self, row: Row) -> Trial:
        """The trial in the present space if it lies there, and otherwise in the space that it was made in."""
        edited = row.space != self._space_id
        made_in = self._stored_space(row.space) if edited else self.space
        numbers = np.frombuffer(row.numbers, made_in.dtype)
        carried = carry(numbers, made_in, self.space) if edited else numbers
        if carried is not None and self.space.allows(carried):
            space, numbers = self.space, carried.astype(self.space.dtype, copy=False)
        else:
            space = self._stored_space(row.space)
        return Trial(row.id, space, numbers, cast(Origin, row.origin), row.budget, bool(row.fresh), row.asked)

    def _stored_space(self, number: int) -> Space:
        if number not in self._stored_spaces:
            self._stored_spaces[number] = rebuild(self._store.space(number))
        return self._stored_spaces[number]
