"""A few evaluations that show what kind of landscape the bits make, by exact tests on differences."""

from __future__ import annotations

from collections.abc import Generator

import numpy as np

from basinwise.space import Array
from basinwise.strategies.protocol import Step, Task
from basinwise.strategies.searches.bits.cube import (
    Spare,
    best_bits,
    flipped,
    random_parts,
    rounding,
    values_at,
)

FLAT_TRIES, FLAT_GROUPS = 7, 40  # a landscape is flat if at most one flip shows, of 7 groups out of 40
LEAST_TIES, FIRST_ROWS = 3, 12  # flatness is worth a test if so many of the first points tie
SPARSE_TRIES, SPARSE_PARTNERS = 4, 12  # pairs are sparse if a bit has well under so many partners
IDLE_TRIES, IDLE_GROUP = 4, 7  # mostly idle if half of so many groups, of so many bits, do nothing
LEAST_SCREENED = 80  # with fewer bits, the test would cost too large a share of a small budget

Test = Generator[Step, None, bool]


class Survey:
    """Flips disjoint parts of the bits in every combination, which gives the corners of a small cube.

    Second differences over that cube vanish if the bits add up, and third differences if they act in pairs.
    """

    def __init__(self, task: Task, spare: Spare) -> None:
        self._task, self._spare, self.parts = task, spare, random_parts(task)
        self._first = best_bits(task)  # a test that is repeated from here costs nothing
        self._sloping = False  # whether parts have been seen to add up, each with an effect

    def additive(self) -> Test:
        origin = best_bits(self._task)
        for count in (2, 3):  # most functions fail the cheaper test
            if (yield from self._degree(origin, self.parts[:count])) > 1:
                return False
        self._sloping = True
        for part in self.parts[:3]:  # these values are known
            self._sloping &= (yield from self._degree(origin, [part])) > 0
        return True

    def pairwise(self) -> Test:
        """Whether the function is exactly quadratic, with few of the possible pairs."""
        origin = best_bits(self._task)
        if (yield from self._degree(origin, self.parts[:3])) > 2 or not (yield from self._sparse(origin)):
            return False
        for third in self.parts[3:]:  # coarse values may pass one test by chance
            if (yield from self._degree(origin, [*self.parts[:2], third])) > 2:
                return False
        return True

    def flat(self) -> Test:
        """Whether the first points tie, and small moves change nothing at the worst of them."""
        if self._ties() < LEAST_TIES or self._sloping:
            return False
        history, changes = self._task.history, 0
        bits = history.points[np.nan_to_num(history.values[:FIRST_ROWS], posinf=-np.inf).argmax()] > 0.5
        groups = np.array_split(self._task.rng.permutation(len(bits)), min(len(bits), FLAT_GROUPS))
        for group in groups[:FLAT_TRIES]:
            changes += (yield from self._degree(bits, [group])) > 0
            if changes > 1:
                return False
        return True

    def coarse(self) -> bool:
        """Whether there are so few values that the first points tie, or a search meets under one a bit."""
        values, size = self._task.history.values, self._task.space.size
        return self._ties() > 1 or len(np.unique(values)) < size < len(values) / 2

    def lopsided(self) -> Test:
        """Whether flipping all bits changes the value. If not, they only name sides, and have no trend."""
        return (yield from self._degree(self._first, [np.concatenate(self.parts)])) > 0

    def mostly_idle(self) -> Test:
        """Whether most bits do nothing at all."""
        task, idle = self._task, 0
        if task.space.size < LEAST_SCREENED:
            return False
        origin, order = best_bits(task), task.rng.permutation(task.space.size)
        for tried, group in enumerate(order[: IDLE_TRIES * IDLE_GROUP].reshape(IDLE_TRIES, -1), 1):
            idle += (yield from self._degree(origin, [group])) == 0
            if 2 * max(idle, tried - idle - 1) >= IDLE_TRIES:
                break
        return 2 * idle >= IDLE_TRIES

    def _ties(self) -> int:
        """How many of the first points have the commonest value."""
        history = self._task.history
        rows = np.unique(history.points[:FIRST_ROWS], axis=0, return_index=True)[1]  # not the repeats
        values = history.values[rows]
        return int((np.count_nonzero(values[:, None] == values, axis=1) * (values < np.inf)).max())

    def _sparse(self, origin: Array) -> Test:
        order = self._task.rng.permutation(len(origin))
        group, others = np.split(order, [1 + len(order) // SPARSE_PARTNERS])
        for bit in others[:SPARSE_TRIES]:
            if (yield from self._degree(origin, [group, bit])) < 2:
                return True
        return False

    def _degree(self, origin: Array, parts: list[Array]) -> Generator[Step, None, float]:
        """Of the polynomial through the corners, by Möbius's transform. Infinite if a corner fails."""
        corners = [origin]
        for part in parts:
            corners += [flipped(corner, part) for corner in corners]
        values = yield from values_at(self._task, corners, self._spare)
        if not np.isfinite(values).all():
            return np.inf
        terms = values.reshape([2] * len(parts))
        for axis in range(len(parts)):
            terms = np.diff(terms, axis=axis, prepend=0)
        return np.bitwise_count(np.flatnonzero(np.abs(terms) > rounding(*values))).max(initial=0)
