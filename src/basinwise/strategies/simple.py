"""The two baselines: uniform sampling, and an elitist (1+1) scheme."""

import math
from dataclasses import dataclass
from typing import ClassVar

from basinwise.strategies.moves import mutated, some_coordinates
from basinwise.strategies.protocol import Search, Step, Task


@dataclass(frozen=True)
class Random:
    """Uniform points, on each variable's own scale."""

    uses_algebra: ClassVar[bool] = False

    def start(self, task: Task) -> Search:
        return _RandomSearch(task)


@dataclass
class _RandomSearch:
    task: Task

    def step(self) -> Step:
        yield self.task.space.sample(self.task.rng, 1)[0]


@dataclass(frozen=True)
class OnePlusOne:
    """Mutate the best point, and keep the child unless it is worse.

    On bits this is the (1+1)-EA. On floats it is the (1+1)-ES with the one-fifth success rule.
    """

    uses_algebra: ClassVar[bool] = False

    def start(self, task: Task) -> Search:
        return _OnePlusOneSearch(task)


class _OnePlusOneSearch:
    FIRST_SPREAD, LEAST_SPREAD = 0.2, 1e-12

    def __init__(self, task: Task) -> None:
        self.task, self.spread = task, self.FIRST_SPREAD
        self.parent, self.value = task.best() or (
            task.space.snap(task.space.sample(task.rng, 1)[0]),
            math.inf,
        )

    def step(self) -> Step:
        space, rng = self.task.space, self.task.rng
        if self.value == math.inf:
            child, floats_only = space.snap(space.sample(rng, 1)[0]), False
        else:
            floats_only = rng.random() < space.floats.mean()
            where = space.floats if floats_only else some_coordinates(rng, 1, space.size)[0]
            child = mutated(space, rng, self.parent, where, self.spread if floats_only else self.FIRST_SPREAD)
        value = yield child
        if floats_only:
            self.spread *= math.exp(((value <= self.value) - 0.2) / math.sqrt(space.size + 1))
            if not self.LEAST_SPREAD < self.spread < 0.5:
                self.spread = self.FIRST_SPREAD
        if value <= self.value:
            self.parent, self.value = child, value
