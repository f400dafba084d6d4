"""What a study remembers besides its space and trials."""

from __future__ import annotations

import json
import secrets
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from basinwise.errors import InputError, StudyError, unknown, whole_number
from basinwise.trials.goal import SIGNS, Goal, checked_goal, checked_limits

MOST_TRIALS = 10_000_000
MEANS = ("arithmetic", "geometric")
# How the last run ended; empty while one goes on, or if it was killed.
Ending = Literal["", "finished", "failing", "interrupted"]


@dataclass
class Settings:
    """What is left as None is taken from the stored study."""

    direction: str | None = None  # of bare names in the goal
    seed: int | None = None
    strategy: str = "auto"
    noisy: bool | None = None
    budget: int | None = None
    start: list[list[float]] = field(default_factory=list)
    objective: dict[str, Any] = field(default_factory=dict)  # what is measured; it must match on resume
    notes: dict[str, Any] = field(default_factory=dict)  # the caller's own; they may change
    goal: Any = None  # a list of bare names, or a dict of directions
    require: Any = None
    steps: int | None = None
    instances: list[Any] | None = None  # their labels
    mean: str | None = None  # over the instances
    related: list[dict[str, Any]] | None = None  # what was read of earlier studies

    # The study's own, which every resume inherits:
    units: dict[str, str] = field(default_factory=dict)
    fingerprint: dict[str, str] = field(default_factory=dict)  # of the objective's parts
    outdated: list[str] = field(default_factory=list)  # metrics outside the goal that an edit has changed
    ending: Ending = ""
    message: str = ""  # the ending, in words

    def __post_init__(self) -> None:
        if self.direction not in (None, *SIGNS):
            raise InputError(unknown("direction", self.direction, SIGNS))
        if self.mean not in (None, *MEANS):
            raise InputError(unknown("mean", self.mean, MEANS))
        if self.noisy not in (None, True, False):
            raise InputError(f"noisy must be True, False or None, not {self.noisy!r}")
        self.noisy = None if self.noisy is None else bool(self.noisy)
        self.seed = None if self.seed is None else whole_number("seed", self.seed, least=0)
        self.steps = None if self.steps is None else whole_number("steps", self.steps)
        self.budget = None if self.budget is None else checked_budget(self.budget)
        self.goal, self.require = checked_goal(self.goal), checked_limits(self.require)
        if isinstance(self.goal, dict):
            self.direction = next(iter(self.goal.values()))
        try:  # as they will come back from the file
            self.objective, self.notes = json.loads(json.dumps([self.objective, self.notes]))
        except TypeError as error:
            raise InputError(f"objective and notes must be plain JSON data: {error}") from None

    @property
    def sign(self) -> int:
        """Of the first goal."""
        return SIGNS[self.direction or "minimize"]

    def aim(self) -> Goal:
        return Goal(self.goal, self.direction or "minimize", self.require)

    def first(self) -> Settings:
        """Those of a new study."""
        seed = secrets.randbits(63) if self.seed is None else self.seed
        return replace(self, direction=self.direction or "minimize", seed=seed)

    def following(self, stored: Settings) -> Settings:
        """Those of a resumed study, still with the stored goal."""
        given = {
            name: getattr(self, name) for name in ("seed", "noisy", "steps", "instances", "mean", "related")
        }
        return replace(
            stored,
            strategy=self.strategy,
            budget=self.budget,
            start=self.start,
            objective=self.objective or stored.objective,
            notes=stored.notes | self.notes,
            **{name: value for name, value in given.items() if value is not None},
        )

    def differs_from(self, stored: Settings) -> str | None:
        """How the trials of the two would measure different things."""
        ours, theirs = self._measures(), stored._measures()
        for name in theirs | ours:
            given = name in self.objective | stored.objective and self.objective and stored.objective
            if (given or name in ours.keys() & theirs.keys()) and theirs.get(name) != ours.get(name):
                return f"the study's {name} is {theirs.get(name)!r}, not {ours.get(name)!r}"
        if self.instances and not stored.instances:
            return "the study was made without instances"
        if self.mean == "geometric" != stored.mean:
            return "the study's mean is arithmetic"
        return None

    def _measures(self) -> dict[str, Any]:
        own = {"list of instances": self.instances, "mean": self.mean, "number of steps": self.steps}
        return self.objective | {name: value for name, value in own.items() if value is not None}

    def aimed(self, present: Goal, wanted: Settings) -> Settings:
        """With the goal and limits that are wanted, in place of the present ones where they are given."""
        aimed = replace(self, require=self.require if wanted.require is None else wanted.require)
        explicit = isinstance(self.goal, dict)
        if wanted.goal is None:
            # With directions of its own, a goal may have been given to minimize, whatever they are.
            allowed = ("minimize", *self.goal.values()) if explicit else (self.direction,)
            if wanted.direction not in (None, *allowed):
                raise StudyError(f"the study was made to {self.direction}, not to {wanted.direction}")
            return aimed
        if isinstance(wanted.goal, dict):
            return replace(aimed, goal=wanted.goal)
        usual = wanted.direction or ("minimize" if explicit else self.direction)
        directions = {name: present.directions.get(name, usual) for name in wanted.goal}
        for name, direction in directions.items():
            if wanted.direction not in (None, direction):
                raise StudyError(
                    f"the study was made to {direction} {name}, not to {wanted.direction} it; "
                    f"if you mean to turn it round, give the goal as {{{name!r}: {wanted.direction!r}}}"
                )
        bare = set(directions.values()) == {usual}
        return replace(aimed, goal=wanted.goal if bare else directions, direction=usual)


def checked_budget(budget: object) -> int:
    if (whole := whole_number("budget", budget)) > MOST_TRIALS:
        raise InputError(f"the budget is {whole:,}; the limit is {MOST_TRIALS:,} trials")
    return whole
