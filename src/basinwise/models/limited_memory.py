"""An inverse Hessian held as a diagonal and the latest steps: Nocedal's limited-memory BFGS."""

import math
from collections import deque

import numpy as np

from basinwise.space import Array

MEMORY = 100  # generous, since a gradient costs far more than the two loops
LEAST_AGREEMENT = 0.7  # of a new diagonal with the last step, as a share of a single number's
OUT_OF_SCALE = 1e100  # a likelihood's slopes can grow so many times in one step


class LimitedMemory:
    """A slope of exactly 0 is one that was not measured."""

    def __init__(self, size: int) -> None:
        self.curvatures = np.ones(size)
        self.pairs: deque[tuple[Array, Array]] = deque(maxlen=MEMORY)  # a step, and the gradient's change
        self.last: tuple[Array, Array] | None = None  # a point and its gradient
        self._begun = False

    def suit(self, curvature: float) -> None:
        """Begin with this guess, and begin anew if it is out of all proportion to what was learnt."""
        known = self.curvatures.max()
        if self._begun:
            if known / OUT_OF_SCALE < curvature < known * OUT_OF_SCALE:
                return
            self.pairs.clear()
        self.curvatures, self._begun = np.full(len(self.curvatures), curvature), True

    def note(self, point: Array, gradient: Array) -> None:
        if self.last:
            measured = (gradient != 0) & (self.last[1] != 0)
            self.pairs.append((point - self.last[0], (gradient - self.last[1]) * measured))
        self.last = point, gradient

    def offer(self, curvatures: Array) -> None:
        """Take a positive diagonal, unless a single number explains the last step much better."""
        shape = curvatures / curvatures.max()
        if not self.pairs or LEAST_AGREEMENT * self._mismatch(shape) < self._mismatch(np.ones(len(shape))):
            self.curvatures, self._begun = curvatures, True

    def _mismatch(self, diagonal: Array) -> float:
        step, change = self.pairs[-1]
        return math.sqrt(step**2 @ diagonal) * math.sqrt(change**2 @ (1 / diagonal))

    def direction(self, gradient: Array, free: Array) -> Array:
        """The quasi-Newton step in the `free` coordinates."""
        # In units that keep squares and reciprocals finite. A power of two rounds nothing.
        unit = math.ldexp(1, math.frexp(self.curvatures.max())[1])
        masked = [(step * free, change * free / unit) for step, change in self.pairs]
        pairs = [(step, change, bend) for step, change in masked if (bend := step @ change) > 0]
        direction, weights, scales = -gradient * free / unit, [], unit / self.curvatures
        for step, change, bend in reversed(pairs):
            weights.append(step @ direction / bend)
            direction -= weights[-1] * change
        # The longer of Barzilai and Borwein's two scales: BFGS mends a step that is too short only slowly.
        direction *= scales * (pairs[-1][0] ** 2 @ (1 / scales) / pairs[-1][2] if pairs else 1)
        for step, change, bend in pairs:
            direction += (weights.pop() - change @ direction / bend) * step
        return direction
