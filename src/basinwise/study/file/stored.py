"""A record kept in step with its file, which other processes may write to as well."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from basinwise.errors import StudyError
from basinwise.space import Array, Space
from basinwise.space.description import carry, describe, rebuild
from basinwise.study.file import locks
from basinwise.study.file.entries import StoredArray, decoded, encoded
from basinwise.study.file.store import Row, Store, StudyPath, located
from basinwise.study.record import Change, Record
from basinwise.study.settings import Settings
from basinwise.study.standing import Event
from basinwise.trials import Measurement, Trial
from basinwise.trials.trial import seed_of

# What a study that is open takes from another process. For the rest it is opened again.
SHARED = ("notes", "units", "fingerprint", "outdated", "ending", "message")


def settings_in(stored: dict[str, Any]) -> Settings:
    return Settings(**{name: value for name, value in stored.items() if name not in ("space", "excluded")})


class StoredRecord(Record):
    """It reads the study as it was stored, or in a space that is given. Only `writing` changes the file."""

    path: Path

    def __init__(self, path: StudyPath, space: Space | None = None, new: Settings | None = None) -> None:
        """With `new` settings, a study that is not there is begun; `save` then makes it."""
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
        self._stored, self._known = stored, 0
        self._spaces: dict[int, Space] = {}  # by their ids in the file
        self._space_id = stored.get("space")
        self._excluded = set() if self._given else set(stored.get("excluded", ()))
        if not stored:
            if not (self._given and self._new):
                raise StudyError(f"the study {self.path} holds nothing yet")
            return self._given, self._new
        description = self._store.space(stored["space"])
        if self._given and json.loads(json.dumps(describe(self._given))) != description:
            self._space_id = None
        self.stored_functions = description["functions"]
        self.lost_constraints = 0 if self._given else self.stored_functions
        return self._given or rebuild(description), settings_in(stored)

    @property
    def is_new(self) -> bool:
        return not self._stored

    @property
    def has_edited_space(self) -> bool:
        return self._space_id is None

    def save(self) -> None:
        """Store the settings and the space. Readers lack rules that are functions, so they get a list."""
        self._space_id = self._store.save_space(describe(self.space))
        functions = not all(isinstance(rule, str) for rule in self.space.constraints)
        excluded = [trial.id for trial in self.log if trial.space is not self.space] if functions else []
        self._save(asdict(self.settings) | {"space": self._space_id, "excluded": excluded})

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
        self._store.append([self._row(change, trial, trials[0]) for trial in trials])

    def _row(self, change: Change, trial: Trial, first: Trial) -> Row:
        data: dict[str, Any] = {}
        if change == "asked":
            space = (
                self._space_id if trial.space is self.space else self._store.save_space(describe(trial.space))
            )
            data = {"space": space, "with": first.id}
            data |= {name: getattr(trial, name) for name in ("origin", "seed", "budget", "fresh")}
        elif change == "started":
            data = {"hand": trial.hand, "worker": trial.worker, "time": trial.started}
        elif change == "reported":
            data = {"curve": trial.curve[-1:]}
        elif change in ("measured", "amended"):
            data = encoded(trial.measured)
        numbers = trial.numbers.tobytes() if change == "asked" else None
        return change, trial.id, json.dumps(data, separators=(",", ":")), numbers

    def _take_in(self, rows: list[Row]) -> None:
        events, known, corrected = list[Event](), len(self.log), False
        try:
            for change, number, text, numbers in rows:
                data, tick = json.loads(text), len(self.events) + len(events)
                if change == "asked":
                    events += [[]] if data["with"] == number else []
                    self.log.append(self._trial(number, numbers, data, len(self.events) + len(events) - 1))
                    events[-1].append(self.log[number])  # type: ignore[union-attr]
                    continue
                trial = self.log[number]
                if change == "started":
                    trial.hand, trial.worker, trial.started = data["hand"], data["worker"], data["time"]
                    trial.measured = Measurement()
                elif change == "reported":
                    trial.measured = Measurement(curve=[*trial.curve, *map(tuple, data["curve"])])
                elif change == "measured":
                    trial.measured, trial.finished = decoded(data, self._array), tick
                    events.append(trial)
                else:
                    corrected, trial.state = True, "forgotten" if change == "forgotten" else "pending"
                    if change == "amended":
                        trial.earlier, trial.measured = (
                            (*trial.earlier, trial.measured),
                            decoded(data, self._array),
                        )
        except (LookupError, TypeError, ValueError) as error:
            raise self._store.damaged() from error
        self._known += len(rows)
        for trial in self.log[0 if corrected else known :]:
            if trial.state != "forgotten":
                self._place(trial)
        if corrected:
            self.review()
        else:
            self.take(events)

    def _trial(self, number: int, numbers: Any, data: dict[str, Any], tick: int) -> Trial:
        """In the space that it was made in."""
        space = self.space if data["space"] == self._space_id else self._stored_space(data["space"])
        seed = data["seed"] if "seed" in data else seed_of(self.settings.seed or 0, number)
        own = np.frombuffer(numbers, space.dtype, space.layout.size)
        return Trial(number, space, own, data["origin"], seed, data["budget"], data["fresh"], tick)

    def _place(self, trial: Trial) -> None:
        """Move it into the present space if it lies there, and otherwise out of it."""
        inside = trial.space is self.space
        numbers = trial.numbers if inside else carry(trial.numbers, trial.space, self.space)
        if numbers is not None and trial.id not in self._excluded and self.space.allows(numbers):
            trial.space, trial.numbers = self.space, numbers.astype(self.space.dtype, copy=False)
        elif inside:
            trial.space = self._stored_space(self._stored["space"])

    def _stored_space(self, number: int) -> Space:
        if number not in self._spaces:
            self._spaces[number] = rebuild(self._store.space(number))
        return self._spaces[number]
