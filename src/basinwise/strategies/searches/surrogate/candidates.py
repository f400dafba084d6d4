"""Points worth scoring. They are made by the hundred for each evaluation, and left for the caller to snap."""

import numpy as np

from basinwise.space import Array, Space
from basinwise.strategies.moves import some_coordinates

FINEST, WIDEST = 0.01, 0.6  # deviations of a move, as shares of the range
MARGIN = 0.1  # that the first points keep from the bounds, where values are the least typical
MANY_LEVELS = 6  # from here on, an integer's bounds are extremes rather than options among others


def first_points(space: Space, rng: np.random.Generator, count: int) -> Array:
    """A Latin hypercube."""
    strata = rng.permuted(np.tile(np.arange(count)[:, None], space.size), axis=0)
    points = (strata + rng.random(strata.shape)) / count
    return np.where(_ranged(space), MARGIN + (1 - 2 * MARGIN) * points, points)


def _ranged(space: Space) -> Array:
    return space.floats | (space.integers & (space.levels >= MANY_LEVELS))


class Candidates:
    """Moves of every size around the first of the `ranked` points."""

    def __init__(self, space: Space, rng: np.random.Generator, ranked: Array) -> None:
        self._space, self._rng, self._best = space, rng, ranked[0]
        above, below = space.axes.shifted(ranked[[0, 0]], np.array([[1], [-1]]))
        self.level = np.maximum(above - self._best, self._best - below) * ~space.floats
        self._finest = np.where(space.floats, FINEST, np.clip(self.level, 1e-15, FINEST))
        self._widest = WIDEST * np.maximum(1, np.ptp(ranked, axis=0))  # grows along an axis without bounds
        self._ends = space.snap(np.array([space.lower, space.upper]))[:, None]
        self._ranged = _ranged(space)

    def around(self, parents: Array, count: int) -> Array:
        """Each changes about 1, 2 or 4 coordinates of a parent; in a wide space up to a quarter of them."""
        rng, size = self._rng, self._space.size
        expected = 2.0 ** rng.integers(max(3, size.bit_length() - 2), size=count)
        points = parents[rng.integers(len(parents), size=count)]
        return self._moved(points, *some_coordinates(rng, count, size, expected).nonzero())

    def along(self, axis: int, count: int) -> Array:
        """The best point with one coordinate moved, or for half of them drawn anew."""
        points = self._moved(np.tile(self._best, (count, 1)), np.arange(count), np.full(count, axis))
        points[::2, axis] = self._rng.random(len(points[::2]))
        return points

    def extremes(self, snapped: Array) -> Array:
        """How many coordinates each point takes to a bound at which the best point is not."""
        return ((snapped == self._ends).any(axis=0) & (snapped != self._best) & self._ranged).sum(axis=1)

    def _moved(self, points: Array, rows: Array, axes: Array) -> Array:
        space, rng = self._space, self._rng
        here, level, finest = points[rows, axes], self.level[axes], self._finest[axes]
        spread = finest * (self._widest[axes] / finest) ** rng.random(len(points))[rows]
        steps = spread * rng.standard_normal(len(rows))
        stepped = here + steps + np.copysign(level / 2, steps)
        other = (here + level / 2 + (1 - level) * rng.random(len(rows))) % 1
        points[rows, axes] = np.where((space.choices | space.bits)[axes], other, stepped)
        return points
