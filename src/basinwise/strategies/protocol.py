"""What a strategy is given, and what it must provide.

A search moves in steps. A step is a generator that does `value = yield point` as often as it likes:

    def step(self):
        child = mutate(self.parent)
        value = yield child
        if value <= self.value:
            self.parent, self.value = child, value

With one worker, each step ends before the next begins. With more, another step begins whenever all
running ones wait for a value, so the search's own state may have moved on when a `yield` returns.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

import numpy as np

from basinwise.space import Array, Space
from basinwise.trials import History, key_of

# The point is snapped to the space, and must not be changed until the value arrives. The value is to be
# minimised, and infinite for a failure. A point that is known, or that breaks a constraint (infinite
# too), is answered at once and costs no evaluation.
Step = Generator[Array, float, None]
# An endless supply of steps, drawn from one search after another.
Plan = Iterator[Step]


@dataclass(eq=False)
class Task:
    """A search must depend on nothing else: a study resumes by playing its trials to it again."""

    space: Space
    history: History  # every finished trial, whoever proposed it
    rng: np.random.Generator
    budget: int  # for the whole study, or a guess if it has none; it may change between steps
    noisy: bool = False  # if so, a known point is evaluated again
    in_flight: dict[object, Array] = field(default_factory=dict)
    retired: bool = False
    workers: int = 1  # how many points are being evaluated at once, as of the latest ask

    @property
    def remaining(self) -> int:
        return self.budget - self.history.size - len(self.in_flight)

    def pending(self) -> Array:
        """The points that have been proposed and have no value yet."""
        return np.array(list(self.in_flight.values())).reshape(len(self.in_flight), self.space.size)

    def known(self, snapped: Array) -> bool:
        return self.history.row_of(key_of(snapped)) is not None

    def allows(self, point: Array) -> bool:
        return not self.space.constraints or self.space.allows(self.space.numbers(point))

    def best(self) -> tuple[Array, float] | None:
        """A copy of the best point so far, and its value."""
        history = self.history
        return (history.points[history.best].astype(float), history.best_value) if history.best >= 0 else None

    def retire(self) -> None:
        """Ask to be started anew from the history. A resumed study replays only from there."""
        self.retired = True


class Search(Protocol):
    def step(self) -> Step: ...


@dataclass
class Planned:
    """A search that takes its steps from a plan."""

    plan: Plan

    def step(self) -> Step:
        return next(self.plan)


@runtime_checkable
class Strategy(Protocol):
    """Settings only, so that one object can serve many studies."""

    def start(self, task: Task) -> Search:
        """A search that goes on from the task's history, whatever that holds."""


class Finite(Search, Protocol):
    """A search that can run its course."""

    @property
    def done(self) -> bool: ...


def until_done(search: Finite) -> Plan:
    while not search.done:
        yield search.step()


def while_improving(task: Task, step: Callable[[], Step], patience: int) -> Plan:
    """Steps, until so many in a row have not bettered the best point."""
    best, stalled = task.history.best_value, 0
    while stalled < patience:
        yield step()
        stalled = 0 if task.history.best_value < best else stalled + 1
        best = task.history.best_value


def single(point: Array) -> Step:
    """A step that only has a point evaluated."""
    yield point
