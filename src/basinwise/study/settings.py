"""What a study remembers besides its space and trials."""

from __future__ import annotations

import json
import secrets
from dataclasses import dataclass, field
from typing import Any

from basinwise.errors import InputError, StudyError, unknown, whole_number

SIGNS = {"minimize": 1, "maximize": -1}
MOST_TRIALS = 10_000_000


@dataclass
class Settings:
    """A direction or seed of None is taken from the stored study."""

    direction: str | None = None
    seed: int | None = None
    strategy: str = "auto"
    noisy: bool | None = None
    budget: int | None = None
    start: list[list[float]] = field(default_factory=list)
    objective: dict[str, Any] = field(default_factory=dict)  # what is measured; it must match on resume
    notes: dict[str, Any] = field(default_factory=dict)  # the caller's own; they may change
    message: str = ""  # why the last run stopped; empty while one goes on

    def __post_init__(self) -> None:
        if self.direction not in (None, *SIGNS):
            raise InputError(unknown("direction", self.direction, SIGNS))
        if self.noisy not in (None, True, False):
            raise InputError(f"noisy must be True, False or None, not {self.noisy!r}")
        self.noisy = None if self.noisy is None else bool(self.noisy)
        self.seed = None if self.seed is None else whole_number("seed", self.seed, least=0)
        self.budget = None if self.budget is None else checked_budget(self.budget)
        try:  # as they will come back from the file
            self.objective, self.notes = json.loads(json.dumps([self.objective, self.notes]))
        except TypeError as error:
            raise InputError(f"objective and notes must be plain JSON data: {error}") from None

    @property
    def sign(self) -> int:
        return SIGNS[self.direction or "minimize"]

    def follow(self, stored: Settings | None) -> None:
        """Fill in what was left open, and refuse to mix trials that measure different things."""
        if stored:
            if self.direction not in (None, stored.direction):
                raise StudyError(f"the study was made to {stored.direction}, not to {self.direction}")
            for name in stored.objective | self.objective if stored.objective and self.objective else ():
                if (was := stored.objective.get(name)) != (now := self.objective.get(name)):
                    raise StudyError(f"the study's {name} is {was!r}, not {now!r}; use another study file")
            self.direction, self.message = stored.direction, stored.message
            self.seed = stored.seed if self.seed is None else self.seed
            self.noisy = stored.noisy if self.noisy is None else self.noisy
            self.objective, self.notes = self.objective or stored.objective, stored.notes | self.notes
        self.direction = self.direction or "minimize"
        self.seed = secrets.randbits(63) if self.seed is None else self.seed


def checked_budget(budget: object) -> int:
    if (whole := whole_number("budget", budget)) > MOST_TRIALS:
        raise InputError(f"the budget is {whole:,}; the limit is {MOST_TRIALS:,} trials")
    return whole
