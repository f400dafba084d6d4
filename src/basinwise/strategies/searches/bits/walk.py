"""A point that moves by flips. Moves that succeed side by side are merged, so that none is wasted."""

from __future__ import annotations

import math
from collections.abc import Generator
from dataclasses import dataclass

from basinwise.space import Array
from basinwise.strategies.protocol import Task
from basinwise.strategies.searches.bits.cube import best_bits, flipped, point_of


@dataclass(eq=False)
class Spot:
    bits: Array
    value: float
    sure: bool = True  # if not, the value is a sum of changes, and its evaluation is under way


class Walk:
    """Starts at the best point. With `additive`, a sum of changes is trusted without an evaluation."""

    def __init__(self, task: Task, additive: bool = False) -> None:
        self._additive = additive
        self.at = self._last_sure = Spot(best_bits(task), task.history.best_value)

    def attempt(self, where: Array | list[int], slack: float = 0.0) -> Generator[Array, float, float]:
        """Flip some bits, keep them unless the value rises by more than `slack`, and return the rise."""
        base = self.at
        child = flipped(base.bits, where)
        value = yield point_of(child)
        before = base.value if base.sure else (yield point_of(base.bits))
        rise = value - before if math.isfinite(before) else math.inf
        if rise <= slack and self.at is base:
            self.at = self._last_sure = Spot(child, value)
        elif rise <= slack and (self.at.bits[where] == base.bits[where]).all():
            yield from self.assume(where, rise, slack)
        return rise

    def assume(
        self, where: Array | list[int], rise: float, slack: float = 0.0
    ) -> Generator[Array, float, None]:
        """Make a move whose effect was seen elsewhere. Other steps build on it while it is checked."""
        before = self.at.value
        self.at = spot = Spot(flipped(self.at.bits, where), before + rise, self._additive)
        if spot.sure:
            return
        spot.value, spot.sure = (yield point_of(spot.bits)), True
        if spot.value <= before + slack:
            self._last_sure = spot
        elif self.at is spot or not self.at.sure:
            self.at = self._last_sure
