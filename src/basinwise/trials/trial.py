"""One evaluation: its point, who ran it, what it measured, and how that looks under the study's goal."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from basinwise.space import Array, Space
from basinwise.trials.measurement import Curve, Measurement

State = Literal["pending", "done", "failed", "stopped", "forgotten"]
# Who chose the point: the search, anew or to run a stopped one whole; the user, to be evaluated or with its
# value; or the study itself, to measure noise and compare rivals, to measure the winner, to see if the
# objective still works, or to see if an edit has changed its values.
Origin = Literal["planned", "promoted", "given", "added", "repeated", "confirming", "retried", "rechecking"]
NOTHING = Measurement()
SEED_MASK = 2**31 - 1  # what any library takes as a seed


@dataclass(slots=True, eq=False, repr=False)
class Trial:
    """One evaluation.

    Attributes:
        id: Its number in the study, from 0 and never reused.
        seed: 31 bits, its own, for the objective to seed its randomness with.
        worker: The number, from 0, of the worker that ran it.
        state: "pending", "done", "failed", or "stopped" early as hopeless.
        value: The first goal's metric, in its own sign. None unless the trial is done.
        values: The same for every goal.
        constraints: Margins, each met if at most 0: those of an `Outcome`, and then those of the limits.
        error: Why it failed.
        earlier: What it held before each `amend`.
    """

    id: int
    space: Space
    numbers: Array
    origin: Origin = "planned"
    seed: int = 0

    # What it takes to play the study again: the budget at the time, whether the search was started anew for
    # this trial, and the ticks of the study's clock at which it was asked and finished.
    budget: int | None = None
    fresh: bool = False
    asked: int = 0
    finished: int | None = None

    hand: str | None = None  # the run that evaluates it
    worker: int | None = None
    started: float | None = None  # by time.time
    measured: Measurement = NOTHING
    earlier: tuple[Measurement, ...] = ()

    state: State = "pending"
    value: float | None = None
    values: tuple[float, ...] = ()
    constraints: tuple[float, ...] = ()
    error: str | None = None
    goal_curve: Curve | None = None  # where the measured one is of another metric

    @property
    def x(self) -> Any:
        """The point, as the objective gets it."""
        return self.space.decode(self.numbers)

    @property
    def metrics(self) -> Mapping[str, Any]:
        """All that it measured, goal or not: numbers, notes in text, and arrays."""
        return self.measured.metrics

    @property
    def curve(self) -> Curve:
        """Each step that it reported, from 1, with the first goal's value."""
        return self.measured.curve if self.goal_curve is None else self.goal_curve

    @property
    def cost(self) -> float:
        """The share of a whole run that it took."""
        return self.measured.cost

    @property
    def seconds(self) -> float | None:
        return self.measured.seconds

    @property
    def feasible(self) -> bool:
        return not self.constraints or max(self.constraints) <= 0

    @property
    def violation(self) -> float:
        """By how much the worst of its constraints and limits is broken."""
        return max((0.0, *self.constraints))

    def loss(self, sign: int) -> float:
        """The value to minimise. Failures and broken constraints rank worst."""
        return math.inf if self.value is None or not self.feasible else sign * self.value

    def __repr__(self) -> str:
        shown = {"done": "values" if len(self.values) > 1 else "value", "failed": "error"}.get(self.state)
        outcome = f", {shown}={getattr(self, shown)!r}" if shown else ""
        return f"Trial(id={self.id}, x={self.x!r}, state={self.state!r}{outcome})"


def seed_of(parent: int, number: int) -> int:
    """Different for each number: every step maps 31 bits one to one. The factors are MurmurHash3's."""
    seed = (parent * 0x9E3779B97F4A7C15 >> 33) + number + 1 & SEED_MASK
    seed = (seed ^ seed >> 16) * 0x85EBCA6B & SEED_MASK
    seed = (seed ^ seed >> 13) * 0xC2B2AE35 & SEED_MASK
    return seed ^ seed >> 16
