"""Finds blocks of bits that act together and apart from the rest, and tries every setting of each."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Generator

import numpy as np

from basinwise.space import Array
from basinwise.strategies.protocol import Step, Task
from basinwise.strategies.searches.bits.cube import (
    Spare,
    best_bits,
    flipped,
    point_of,
    rounding,
    visit,
    waiting,
)

LARGEST = 6  # bits in a block
CLEAN_TESTS = 4  # in a row, before a block counts as complete


class Linkage:
    def __init__(self, task: Task) -> None:
        self._task, self._base, self._value = task, best_bits(task), task.history.best_value
        self._free = np.ones(task.space.size, bool)  # in no block yet
        self._settings: deque[tuple[list[int], Array]] = deque()
        self._bits, self._gains = self._base.copy(), np.zeros(task.space.size)
        self._growing = 0
        self._tangled = False  # a block outgrew the limit, so the bits do not fall into blocks

    def run(self, spare: Spare) -> Generator[Step, None, bool]:
        """Returns whether the bits proved tangled."""
        task, seeds = self._task, iter(self._task.rng.permutation(self._task.space.size).tolist())
        while not self._tangled:
            if self._settings:
                yield self._try(*self._settings.popleft())
            elif (seed := next((bit for bit in seeds if self._free[bit]), None)) is not None:
                yield self._grow([seed])
            else:
                yield from waiting(task, lambda: bool(self._settings) or not self._growing, spare)
                if not self._settings:
                    break
        yield visit(self._bits)
        return self._tangled

    def _grow(self, block: list[int]) -> Step:
        rng, clean = self._task.rng, 0
        self._growing += 1
        while clean < CLEAN_TESTS and not self._tangled and self._free[block[0]]:
            others = np.setdiff1d(np.flatnonzero(self._free), block)
            # The first test flips everything, since a link may show only when all its bits change.
            inside = [bit for bit in block if not clean or rng.random() < 0.5] or block[-1:]
            outside = rng.permutation(others[rng.random(len(others)) < (0.5 if clean else 1)])
            partner = yield from self._partner(inside, outside)
            clean += 1
            if partner is not None:
                block, clean = [*block, partner], 0
                self._tangled |= len(block) > LARGEST
        if not self._tangled and self._free[block[0]]:
            self._free[block] = False
            patterns = np.arange(1, 2 ** len(block))[:, None] >> np.arange(len(block)) & 1
            self._settings.extend((block, np.compress(pattern, block)) for pattern in patterns)
        self._growing -= 1

    def _partner(self, inside: list[int], outside: Array) -> Generator[Array, float, int | None]:
        """A bit of `outside` that alters what flipping `inside` does, found by bisection."""
        alone = yield point_of(flipped(self._base, inside))

        def linked(count: int) -> Generator[Array, float, bool]:
            moved = flipped(self._base, outside[:count])
            values = self._value, alone, (yield point_of(moved)), (yield point_of(flipped(moved, inside)))
            self._tangled |= math.inf in values
            return abs(values[0] - values[1] - values[2] + values[3]) > rounding(*values)

        low, high = 0, len(outside)
        if not (yield from linked(high)):
            return None
        while high - low > 1 and not self._tangled:
            middle = (low + high) // 2
            low, high = (low, middle) if (yield from linked(middle)) else (middle, high)
        return int(outside[low])

    def _try(self, block: list[int], flips: Array) -> Step:
        bits = flipped(self._base, flips)
        gain = self._value - (yield point_of(bits))
        if gain > self._gains[block[0]]:
            self._bits[block], self._gains[block] = bits[block], gain
            yield point_of(self._bits)
