"""The spaces that a stored study has had, and which of them each trial lies in."""

import json
from typing import Any

from basinwise.space import Space
from basinwise.space.description import carry, describe, rebuild
from basinwise.study.file.store import Store
from basinwise.trials import Trial


class Spaces:
    """The present one is that which is `given`, or else the stored one."""

    def __init__(self, store: Store, settings: dict[str, Any], given: Space | None) -> None:
        self._store, self._rebuilt = store, dict[int, Space]()
        self._stored_id = self._present_id = settings.get("space")
        self._excluded = set() if given else set(settings.get("excluded", ()))
        description = store.space(settings["space"]) if settings else {}
        self.present = given or rebuild(description)
        self.stored_functions: int = description.get("functions", 0)
        if given and json.loads(json.dumps(describe(given))) != description:
            self._present_id = None

    @property
    def is_edited(self) -> bool:
        return self._present_id is None

    def save(self, log: list[Trial]) -> dict[str, Any]:
        """Returns the settings that name it. Readers lack rules that are functions, so they get a list."""
        self._stored_id = self._present_id = self._store.save_space(describe(self.present))
        functions = not all(isinstance(rule, str) for rule in self.present.constraints)
        excluded = [trial.id for trial in log if trial.space is not self.present] if functions else []
        return {"space": self._present_id, "excluded": excluded}

    def id_of(self, space: Space) -> int | None:
        return self._present_id if space is self.present else self._store.save_space(describe(space))

    def with_id(self, number: int) -> Space:
        return self.present if number == self._present_id else self._as_stored(number)

    def place(self, trial: Trial) -> None:
        """Move it into the present space if it lies there, and otherwise out of it."""
        present, inside = self.present, trial.space is self.present
        numbers = trial.numbers if inside else carry(trial.numbers, trial.space, present)
        if numbers is not None and trial.id not in self._excluded and present.allows(numbers):
            trial.space, trial.numbers = present, numbers.astype(present.dtype, copy=False)
        elif inside:
            trial.space = self._as_stored(self._stored_id)

    def _as_stored(self, number: Any) -> Space:
        if number not in self._rebuilt:
            self._rebuilt[number] = rebuild(self._store.space(number))
        return self._rebuilt[number]
