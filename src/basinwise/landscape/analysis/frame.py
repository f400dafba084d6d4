"""The point that is explained, and other points as moves away from it."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from basinwise.landscape.analysis.excerpt import MOST_TRIALS
from basinwise.landscape.analysis.parameters import parameters_of
from basinwise.space import Array, Space
from basinwise.trials import Trial, key_of

# Where some coordinates go, in the unit cube. The others stay at the centre.
Moves = Mapping[int, float]


class Frame:
    """An inactive variable is as in the best of the `earlier` trials that has it, should its parent move."""

    def __init__(self, space: Space, centre: Trial, earlier: list[Trial], sign: int) -> None:
        numbers = centre.numbers.astype(float)
        if (missing := ~space.layout.active(numbers)).any():
            ranked = sorted(earlier, key=lambda trial: trial.loss(sign))
            stack = np.array([trial.numbers for trial in ranked[:MOST_TRIALS]])
            active = space.layout.active(stack)
            best = stack[active.argmax(axis=0), np.arange(len(numbers))]
            numbers = np.where(missing & active.any(axis=0), best, numbers)
        self.space, self.sign, self.centre = space, sign, space.points(numbers)
        self.active = space.active(space.points(centre.numbers))
        self._anchors: list[tuple[Array, Array]] = []
        self.anchor(numbers)
        self.parameters = parameters_of(space, self.centre, lambda i, place: self.allows({i: place}))

    def numbers(self, moves: Moves) -> Array:
        point = self.centre.copy()
        point[list(moves)] = list(moves.values())
        numbers = self.space.numbers(point)
        active = self.space.layout.active(numbers)
        for rounded, exact in self._anchors:
            numbers = np.where((numbers == rounded) & active, exact, numbers)
        return numbers

    def anchor(self, numbers: Array) -> None:
        """Have these numbers come back bit for bit, which the unit cube would round."""
        self._anchors.append((self.space.numbers(self.space.points(numbers)), numbers))

    def allows(self, moves: Moves) -> bool:
        return not self.space.constraints or self.space.allows(self.numbers(moves))

    def key(self, numbers: Array) -> int:
        return key_of(self.space.points(numbers))
