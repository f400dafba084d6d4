"""A point on the cube that moves by flips, and remembers what each flip did."""

from __future__ import annotations

import math

import numpy as np

from basinwise.space import Array
from basinwise.strategies.protocol import Plan, Step, Task


def point_of(bits: Array) -> Array:
    return 0.25 + 0.5 * bits


def flipped(bits: Array, where: Array | int) -> Array:
    bits = bits.copy()
    bits[where] ^= True
    return bits


class Walk:
    def __init__(self, task: Task) -> None:
        self.task, size = task, task.space.size
        self.bits, self.value = np.zeros(size, bool), math.inf
        self.moves = 0
        self.change = np.zeros(size)
        self.measured = np.full(size, -1)
        self.drift = 0.0
        self.ages = 1e-9

    def begin(self) -> Plan:
        while (best := self.task.best()) is None:
            yield self._draw()
        self.bits, self.value = best[0] > 0.5, best[1]

    def _draw(self) -> Step:
        yield self.task.space.sample(self.task.rng, 1)[0]

    def sweep(self, order: Array) -> Plan:
        return (self.flip(bit) for bit in order)

    def flip(self, bit: int, slack: float = 0.0) -> Step:
        base, before = self.bits, self.value
        child = flipped(base, bit)
        value = yield point_of(child)
        change = value - before
        if self.measured[bit] >= 0 and math.isfinite(change + self.change[bit]):
            self.drift += (change - self.change[bit]) ** 2
            self.ages += self.moves - self.measured[bit]
        self.change[bit], self.measured[bit] = change, self.moves
        if value <= self.value + slack:
            self.bits, self.value, self.moves = child, value, self.moves + 1
            self.change[bit], self.measured[bit] = -change, self.moves
