"""Runs a search that is written as one script, which asks for its values a batch at a time."""

from collections.abc import Callable, Generator
from typing import Any, NamedTuple, TypeVar

import numpy as np

from basinwise.space import Array
from basinwise.strategies.moves import reflected
from basinwise.strategies.protocol import Plan, Step, Task
from basinwise.trials import LARGEST_VALUE

Returned = TypeVar("Returned")


class Batch(NamedTuple):
    """Points are made on demand, since n points of n coordinates may not fit in memory."""

    size: int
    point: Callable[[int], Array]


# It yields a batch, and is sent their values.
Script = Generator[Batch, Array, Returned]


def value_at(point: Array) -> Script[float]:
    return float((yield Batch(1, lambda _: point))[0])


def steps_of(task: Task, script: Script[Returned]) -> Generator[Step, None, Returned]:
    """Part of a plan: `result = yield from steps_of(task, script)`."""
    values: Any = None
    while True:
        try:
            batch = script.send(values)
        except StopIteration as end:
            return end.value
        values = np.full(batch.size, np.nan)
        yield from _evaluated(task, batch, values)


def _evaluated(task: Task, batch: Batch, values: Array) -> Plan:
    def step(number: int) -> Step:
        value = yield batch.point(number)
        values[number] = value if abs(value) < LARGEST_VALUE else np.inf  # a penalty tells no slope

    yield from map(step, range(batch.size))
    while np.isnan(values).any():
        yield meanwhile(task)


def meanwhile(task: Task) -> Step:
    """Work for a worker that would otherwise wait for the rest of a batch."""
    space, rng, best = task.space, task.rng, task.best()
    point = best[0] if best else space.sample(rng, 1)[0]
    point[rng.integers(space.size)] += 0.1 * rng.standard_normal()
    yield reflected(space, point)
