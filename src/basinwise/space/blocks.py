"""Coordinates that cannot move alone, such as the positions in an order or the shares of a mixture."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from basinwise.space.axes import Array, Axes


class Tie(ABC):
    """What a variable requires of those of its numbers that are free, in the user's units.

    Methods take and give stacks of such numbers, one in each row.
    """

    is_order = False

    @property
    @abstractmethod
    def count(self) -> float:
        """How many valid rows there are."""

    @abstractmethod
    def listing(self) -> Array:
        """Every valid row, if their count is finite."""

    @abstractmethod
    def snap(self, numbers: Array) -> Array:
        """The nearest valid rows."""

    @abstractmethod
    def sample(self, rng: np.random.Generator, count: int) -> Array:
        """Rows that are spread evenly once snapped."""

    @abstractmethod
    def neighbours(self, rng: np.random.Generator, rows: Array, reach: Array) -> Array:
        """Each row after one random move, not snapped. `reach` sizes it, as a share of the longest."""

    @abstractmethod
    def moved(self, row: Array, index: int, number: float) -> Array:
        """One row, not snapped, in which the others have given way to this number."""


@dataclass(frozen=True, eq=False)
class Block:
    """A tie among the coordinates `axes` of a space's points."""

    name: str
    tie: Tie
    axes: Array
    scales: Axes  # of these coordinates alone

    def numbers(self, points: Array) -> Array:
        """Its own numbers, the nearest that are valid."""
        loose = self.scales.unrounded(points[..., self.axes])
        return self.tie.snap(loose.reshape(-1, len(self.axes))).reshape(loose.shape)

    def neighbours(self, rng: np.random.Generator, points: Array, reach: Array) -> Array:
        """Each of a stack of points after one move within the block."""
        return self._beside(points, self.tie.neighbours(rng, self.numbers(points), reach))

    def moved(self, point: Array, axis: int, place: float) -> Array:
        index = int(np.searchsorted(self.axes, axis))
        number = self.scales.numbers(np.full(len(self.axes), place))[index]
        return self._beside(point[None], self.tie.moved(self.numbers(point), index, number)[None])[0]

    def _beside(self, points: Array, rows: Array) -> Array:
        points = points.astype(float)
        points[:, self.axes] = self.scales.points(self.tie.snap(rows))
        return points
