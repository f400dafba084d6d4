"""A record kept in step with its file, which other processes may write to as well."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from basinwise.errors import StudyError
from basinwise.space import Array, Space
from basinwise.study.file import entries, locks
from basinwise.study.file.entries import StoredArray
from basinwise.study.file.spaces import Spaces
from basinwise.study.file.store import Row, Store, StudyPath, located
from basinwise.study.record import Change, Record
from basinwise.study.settings import Settings
from basinwise.study.standing import Event
from basinwise.trials import Trial

# What a study that is open takes from another process. For the rest it is opened again.
SHARED = ("notes", "units", "fingerprint", "outdated", "ending", "message")
CORRECTIONS = ("amended", "forgotten", "restored")  # changes after which the whole log is judged again


def settings_in(stored: dict[str, Any]) -> Settings:
    return Settings(**{name: value for name, value in stored.items() if name not in ("space", "excluded")})


class StoredRecord(Record):
    """It reads the study as it was stored, or in a space that is given. Only `writing` changes the file."""

    path: Path

    def __init__(self, path: StudyPath, space: Space | None = None, new: Settings | None = None) -> None:
        """With a space and `new` settings, a study that is not there is begun; `save` then makes it."""
        self.path, self._given, self._new = located(path), space, new
        self._held = ExitStack()
        self._store = self._held.enter_context(closing(Store(self.path, create=new is not None)))
        self._depth, self._in_hand, self._closed = 0, False, False
        try:
            self._store.check_whole()
            self._store.changed_elsewhere()
            super().__init__(*self._opening(self._store.settings()))
            self._take_in(self._store.rows(0))
        except BaseException:
            self.close()
            raise

    def _opening(self, stored: dict[str, Any]) -> tuple[Space, Settings]:
        if not (settings := settings_in(stored) if stored else self._new):
            raise StudyError(f"the study {self.path} holds nothing yet")
        self._stored, self._known = stored, 0
        self.spaces = Spaces(self._store, stored, self._given)
        self.lost_constraints = 0 if self._given else self.spaces.stored_functions
        return self.spaces.present, settings

    @property
    def is_new(self) -> bool:
        return not self._stored

    def save(self) -> None:
        self._save(asdict(self.settings) | self.spaces.save(self.log))

    def _save(self, settings: dict[str, Any]) -> None:
        changed = {name: value for name, value in settings.items() if self._stored.get(name, ...) != value}
        self._store.save_settings(changed)
        self._stored = self._stored | json.loads(json.dumps(changed))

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
        before = None
        try:
            with self._store.writing():
                self.refresh()
                before = self._known, self._stored
                yield
        except BaseException:
            self._stored = before[1] if before else self._stored
            if before and before[0] != self._known:  # memory is ahead of the file
                with suppress(StudyError):
                    rows = self._store.rows(0)
                    self.log, self._known = [], 0
                    self.review()
                    self._take_in(rows)
            raise

    def refresh(self) -> bool:
        with self._lock:
            if not self._store.changed_elsewhere():
                return False
            before, stored = self._stored, self._store.settings()
            changed = {name for name in stored if stored[name] != before.get(name)}
            if not before or (not self._given and not self._depth and changed - {*SHARED, "budget"}):
                (self.space, self.settings), self.log = self._opening(stored), []
                self.review()
            else:
                # Opening the study without a budget, as to add a point, does not lift that of a run.
                taken = changed & {*SHARED, *["budget"] * bool(stored["budget"])}
                self._stored = stored
                Record.update(self, **{name: stored[name] for name in taken})
            self._take_in(self._store.rows(self._known))
            return True

    def update(self, **settings: Any) -> None:
        if any(value != getattr(self.settings, name) for name, value in settings.items()):
            with self.writing():
                self._save(settings)
                super().update(**settings)

    def start(self, job: list[Trial], busy: set[Any]) -> None:
        if not self._in_hand:
            self._held.enter_context(locks.in_hand(self.path, self.hand))
            self._in_hand = True
        super().start(job, busy)

    def is_alive(self, hand: str) -> bool:
        return hand == self.hand or locks.is_alive(self.path, hand)

    def close(self) -> None:
        self._closed = True
        self._held.close()

    def _shelve(self, array: Array) -> StoredArray:
        return StoredArray(self._array, self._store.save_array(array))

    def _array(self, number: int) -> Array:
        """A result outlives the record. Until then, only its own connection sees what it has just written."""
        with self._lock, closing(Store(self.path)) if self._closed else nullcontext(self._store) as store:
            return store.array(number)

    def _write(self, change: Change, trials: Sequence[Trial]) -> None:
        self._known += len(trials)
        self._store.append([entries.entry(change, trial, trials[0], self.spaces) for trial in trials])

    def _take_in(self, rows: list[Row]) -> None:
        known, corrected = len(self.log), any(change in CORRECTIONS for change, *_ in rows)
        try:
            events = self._replayed(rows)
        except (LookupError, TypeError, ValueError) as error:
            raise self._store.damaged() from error
        self._known += len(rows)
        for trial in self.log[0 if corrected else known :]:
            if trial.state != "forgotten":
                self.spaces.place(trial)
        if corrected:
            self.review()
        else:
            self.take(events)

    def _replayed(self, rows: list[Row]) -> list[Event]:
        events: list[Any] = []
        for change, number, text, numbers in rows:
            data, tick = json.loads(text), len(self.events) + len(events)
            if change == "asked":
                trial = entries.asked_trial(number, numbers, data, self.spaces, self.settings.seed or 0)
                events += [[]] if data["with"] == number else []
                trial.asked = len(self.events) + len(events) - 1
                events[-1].append(trial)
                self.log.append(trial)
                continue
            entries.apply(change, trial := self.log[number], data, self._array)
            if change == "measured":
                trial.finished = tick
                events.append(trial)
        return events
