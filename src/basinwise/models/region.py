"""Randomised coordinate shrinking: a small box that holds one positive example and no negative one.

Algorithm 2 of Qian and Yu fixes coordinates in a random order until no negative is left inside, and then
until at most M are free. So the free ones are the last M of that order, less those needed to shut out a
negative that agrees with the positive elsewhere. Choosing those M first gives the same law, with no loop
over all n coordinates.

An ordered coordinate shuts a negative out without being fixed: it is cut at a random place between the two,
as in Yu, Qian and Hu's RACOS for real variables.
"""

from __future__ import annotations

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from basinwise.space import Array, Space

OVERHANG = 0.05  # a box reaches this share past a float's bound, so that the bound itself gets tried


@dataclass(slots=True)
class Box:
    """The points that equal `centre`, but for the free coordinates, which range over their intervals."""

    centre: Array
    free: dict[int, tuple[float, float]]
    shrinker: Shrinker

    def sample(self) -> Array:
        shrinker, point = self.shrinker, self.centre.astype(float)
        uniform, options = shrinker.random.random, shrinker.options
        again = shrinker.thrifty and bool(self.free)
        while True:
            for axis, (low, high) in self.free.items():
                if not (count := options[axis]):
                    point[axis], again = low + (high - low) * uniform(), False
                elif (option := (int(uniform() * count) + 0.5) / count) != point.item(axis):
                    point[axis], again = option, False
            if not again:
                return point

    def contains(self, points: Array) -> Array:
        inside = points == self.centre
        for axis, (low, high) in self.free.items():
            inside[..., axis] = (low <= points[..., axis]) & (points[..., axis] <= high)
        return inside.all(axis=-1)

    def log_share(self) -> float:
        """The log of its share of a space of bits or choices."""
        return -sum(
            math.log(count) for axis, count in enumerate(self.shrinker.options) if axis not in self.free
        )


class Shrinker:
    """Learns boxes from the examples it was last shown. In plain Python, as a box takes few numbers.

    If `thrifty`, it avoids repeats: each axis has its turn to be freed first, and a box of options is
    sampled without its centre.
    """

    def __init__(self, space: Space, rng: np.random.Generator, thrifty: bool = False) -> None:
        self.random, self.thrifty = random.Random(int(rng.integers(2**63))), thrifty
        unordered = space.bits | space.choices
        self.options: list[int] = np.where(unordered, space.levels, 0).tolist()  # 0 if ordered
        self._limits = list(
            zip(space.lower.tolist(), space.upper.tolist(), space.floats.tolist(), strict=True)
        )
        self._first_axes = _axes(space.size, rng, in_turn=thrifty)

    def show(self, positives: Sequence[Array], negatives: Sequence[Array]) -> None:
        self._positives, self._negatives = positives, negatives
        self._distances: dict[int, list[float]] = {}

    def box(self, most_free: int, narrowing: float = 1.0) -> Box:
        """About a random positive. `narrowing` scales how far a free float may reach."""
        uniform, options = self.random.random, self.options
        chosen = int(uniform() * len(self._positives))
        centre, size = self._positives[chosen], len(options)
        barriers: list[float] = []
        free: dict[int, tuple[float, float]] = {}
        for _ in range(most_free if most_free < size else size):
            axis = int(uniform() * size) if free else next(self._first_axes)
            while axis in free:
                axis = int(uniform() * size)
            if self._distances:  # the negatives have been stacked, and are quicker to read so
                column = self._stack[:, axis].tolist()
            else:
                column = [negative.item(axis) for negative in self._negatives]
            here = centre.item(axis)
            if column.count(here) == len(column):  # usual among many axes, and no distance is then needed
                column.clear()
            elif not barriers:
                barriers = self._barriers(chosen)
            if not options[axis]:
                free[axis] = self._interval(axis, here, column, barriers, narrowing)
            elif _can_free(here, column, barriers):
                free[axis] = 0.0, 1.0
            else:
                break
        return Box(centre, free, self)

    def _barriers(self, chosen: int) -> list[float]:
        """For each negative, how many fixed coordinates shut it out. A copy of the positive has none."""
        if chosen not in self._distances:
            self._stack: Array = self._stack if self._distances else np.array(self._negatives)
            differing = self._stack != self._positives[chosen]
            self._distances[chosen] = np.add.reduce(differing, axis=1).tolist()
        return self._distances[chosen].copy()

    def _interval(
        self, axis: int, here: float, column: list[float], barriers: list[float], narrowing: float
    ) -> tuple[float, float]:
        """Frees an ordered coordinate, which takes a barrier from the negatives that differ in it."""
        (lower, upper, is_float), uniform = self._limits[axis], self.random.random
        reach = 1 + abs(here - 0.5)  # covers a bounded axis, and grows along an endless one
        if is_float:
            reach *= narrowing
        low = here - reach if here - reach > lower else lower
        high = here + reach if here + reach < upper else upper
        for row, there in enumerate(column):
            if there == here:
                continue
            # A negative is cut off along one of the coordinates in which it differs, each as likely. A draw
            # that picks this one is itself uniform, and so places the cut as well.
            if (draw := uniform() * barriers[row]) < 1 and low < (cut := here + (there - here) * draw) < high:
                low, high = (cut, high) if there < here else (low, cut)
            barriers[row] -= 1
        if is_float and (low == lower or high == upper):
            overhang = OVERHANG * (high - low)
            return low - overhang * (low == lower), high + overhang * (high == upper)
        return low, high


def _axes(size: int, rng: np.random.Generator, in_turn: bool) -> Iterator[int]:
    rounds = 1 + 256 // size  # NumPy draws so many numbers as soon as a few
    while True:
        block = np.tile(np.arange(size), (rounds, 1))
        yield from (
            (rng.permuted(block, axis=1) if in_turn else rng.choice(size, block.shape)).ravel().tolist()
        )


def _can_free(here: float, column: list[float], barriers: list[float]) -> bool:
    """Frees an unordered coordinate, unless it is the last barrier to some negative."""
    for row, there in enumerate(column):
        if there != here:
            barriers[row] -= 1
            if not barriers[row]:
                return False
    return True
