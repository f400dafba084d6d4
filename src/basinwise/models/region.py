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
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from basinwise.space import Array, Space

OVERHANG = 0.05  # a box reaches this share past a float's bound, so that the bound itself gets tried


class Box(NamedTuple):
    """The points that equal `centre`, but for the free coordinates, which range over their intervals."""

    centre: Array
    free: dict[int, tuple[float, float]]
    shrinker: Shrinker

    def sample(self) -> Array:
        point, uniform, options = self.centre.copy(), self.shrinker.random.random, self.shrinker.options
        for axis, (low, high) in self.free.items():
            if count := options[axis]:
                point[axis] = (int(uniform() * count) + 0.5) / count
            else:
                point[axis] = low + (high - low) * uniform()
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


class _Neighbourhood(dict[int, list[tuple[int, float]]]):
    """For each axis, the negatives that differ there from one positive: their rows and their coordinates."""

    def __init__(self, centre: Array, negatives: Array) -> None:
        self.centre, self._negatives = centre.astype(float), negatives
        self.distances: list[int] = (negatives != centre).sum(axis=1).tolist()

    def __missing__(self, axis: int) -> list[tuple[int, float]]:
        here, column = self.centre.item(axis), self._negatives[:, axis].tolist()
        return self.setdefault(axis, [(row, there) for row, there in enumerate(column) if there != here])


class Shrinker:
    """Learns boxes from the examples it was last shown. In plain Python, as a box takes few numbers."""

    def __init__(self, space: Space, rng: np.random.Generator) -> None:
        self.random = random.Random(int(rng.integers(2**63)))
        self.options: list[int] = np.where(
            space.bits | space.choices, space.levels, 0
        ).tolist()  # 0 if ordered
        self._bounds = list(zip(space.lower.tolist(), space.upper.tolist(), strict=True))
        self._floats: list[bool] = space.floats.tolist()

    def show(self, positives: Sequence[Array], negatives: Sequence[Array]) -> None:
        self._positives = positives
        self._negatives = np.array(negatives).reshape(len(negatives), len(self.options))
        self._neighbourhoods: dict[int, _Neighbourhood] = {}

    def box(self, most_free: int, narrowing: float = 1.0) -> Box:
        """About a random positive. `narrowing` scales how far a free float may reach."""
        uniform = self.random.random
        chosen = int(uniform() * len(self._positives))
        if chosen not in self._neighbourhoods:
            self._neighbourhoods[chosen] = _Neighbourhood(self._positives[chosen], self._negatives)
        around = self._neighbourhoods[chosen]

        # For each negative, how many fixed coordinates shut it out. A copy of the positive cannot be shut
        # out, and is never counted down.
        barriers = around.distances.copy()
        free: dict[int, tuple[float, float]] = {}
        for axis in self._axes(most_free):
            differing = around[axis]
            if self.options[axis]:
                if differing and any(barriers[row] == 1 for row, _ in differing):
                    break
                free[axis] = 0.0, 1.0
            else:
                here = around.centre.item(axis)
                # A negative is cut off along one of the coordinates in which it differs, each as likely.
                cuts = [
                    here + (there - here) * uniform()
                    for row, there in differing
                    if uniform() * barriers[row] < 1
                ]
                free[axis] = self._interval(axis, here, cuts, narrowing)
            for row, _ in differing:
                barriers[row] -= 1
        return Box(around.centre, free, self)

    def _axes(self, count: int) -> list[int]:
        size, uniform = len(self.options), self.random.random
        if 2 * count > size:
            return self.random.sample(range(size), min(count, size))
        axes: list[int] = []
        while len(axes) < count:  # several times quicker, for a few
            if (axis := int(uniform() * size)) not in axes:
                axes.append(axis)
        return axes

    def _interval(self, axis: int, here: float, cuts: list[float], narrowing: float) -> tuple[float, float]:
        lower, upper = self._bounds[axis]
        reach = 1 + abs(here - 0.5)  # covers a bounded axis, and grows along an endless one
        if self._floats[axis]:
            reach *= narrowing
        low = max([lower, here - reach, *(cut for cut in cuts if cut < here)])
        high = min([upper, here + reach, *(cut for cut in cuts if cut > here)])
        overhang = OVERHANG * (high - low) * self._floats[axis]
        return low - overhang * (low == lower), high + overhang * (high == upper)
