"""Changes one variable at a time, each in its turn, at a cost that hardly depends on how many there are."""

import math

import numpy as np

from basinwise.strategies.moves import mutated
from basinwise.strategies.protocol import Step, Task

FIRST_SPREAD = 0.2
REDRAW = 0.25  # the share of moves that are wide, however short the successful ones have become


class Sweep:
    """Keeps every change that is not for the worse, and goes on from any better point in the history."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self._centre, self._value = task.space.snap(task.space.sample(task.rng, 1)[0]), math.inf
        self._spreads = np.full(task.space.size, FIRST_SPREAD)
        self._axes: list[int] = []

    def step(self) -> Step:
        task, space, rng = self.task, self.task.space, self.task.rng
        if task.history.best_value < self._value and (best := task.best()):
            self._centre, self._value = best
        self._axes = self._axes or list(rng.permutation(space.size))
        axis, parent, before = self._axes.pop(), self._centre, self._value
        wide = rng.random() < REDRAW
        spread = 2 * FIRST_SPREAD if wide else self._spreads[axis]
        child = mutated(space, rng, parent, np.arange(space.size) == axis, spread)
        value = yield child
        if not wide:
            self._spreads[axis] *= 2 if value < before else 0.7
        if value < before and not space.bits[axis]:
            self._axes.append(axis)
        if value < before and self._centre is not parent:
            # Another worker has moved the centre meanwhile, and the two gains may add up.
            child = np.where(child != parent, child, self._centre)
            value = yield child
        if value <= self._value:
            self._centre, self._value = child, value
