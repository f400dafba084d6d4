"""Group testing: flip a group of bits, and split first the groups with the largest effect.

One evaluation gives the effects of both halves (Bettonvil and Kleijnen's sequential bifurcation). So k bits
that matter among n are found in about k·log2(n/k) evaluations, and an additive function is solved in n.
"""

from __future__ import annotations

import heapq
import itertools
import math
from collections.abc import Generator

import numpy as np

from basinwise.space import Array
from basinwise.strategies.protocol import Step, Task
from basinwise.strategies.searches.bits.cube import Spare, point_of, rounding, values_at, visit, waiting
from basinwise.strategies.searches.bits.walk import Walk

CHECKS = (3, 12)  # after so many splits a sum is evaluated, since coarse values can seem to add up by chance


class Bisection:
    def __init__(self, task: Task, additive: bool) -> None:
        self._task, self._additive, self._walk = task, additive, Walk(task, additive)
        self._groups: list[tuple[float, int, Array, float]] = []  # a heap, with what flipping each would add
        self._tickets, self._running = itertools.count(), 0
        self._first_value = self._walk.at.value
        self.idle = np.zeros(task.space.size, bool)  # in a group that had no effect

    def run(self, groups: list[Array], spare: Spare) -> Generator[Step, None, bool]:
        """Returns False early if the bits were said to add up, and prove not to."""
        for group in groups:
            if len(group):
                yield self._test(group)
        checks = list(CHECKS) if self._additive else []
        for splits in itertools.count():
            if self._task.remaining <= 1:  # the last evaluation is for the sum of the moves
                break
            at = self._walk.at
            if checks and splits >= checks[0] and not self._task.known(point_of(at.bits)):
                del checks[0]
                (value,) = yield from values_at(self._task, [at.bits], spare)
                if abs(value - at.value) > rounding(self._first_value, at.value):
                    return False
            yield from waiting(self._task, lambda: bool(self._groups) or not self._running, spare)
            if not self._groups:
                break
            _, _, group, rise = heapq.heappop(self._groups)
            yield self._test(group[: len(group) // 2], group[len(group) // 2 :], rise)
        yield visit(self._walk.at.bits)
        return True

    def _test(self, half: Array, other: Array | None = None, together: float = 0.0) -> Step:
        self._running += 1
        rise = yield from self._walk.attempt(half)
        self._note(half, rise)
        if other is not None:
            if math.isinf(together) or math.isinf(rise):
                rest = yield from self._walk.attempt(other)
            elif (rest := together - rise) < -self._rounding():
                yield from self._walk.assume(other, rest)
            self._note(other, rest)
        self._running -= 1

    def _note(self, group: Array, rise: float) -> None:
        effect = abs(rise) if abs(rise) > self._rounding() else 0.0
        self.idle[group] = not effect
        # Effects can cancel, so an additive search splits even the idle groups in the end.
        if len(group) > 1 and (effect or self._additive):
            heapq.heappush(
                self._groups, (-effect * math.sqrt(len(group)), next(self._tickets), group, effect)
            )

    def _rounding(self) -> float:
        # An additive search skips nothing, so it can heed effects however small.
        return 0.0 if self._additive else rounding(self._first_value, self._task.history.best_value)
