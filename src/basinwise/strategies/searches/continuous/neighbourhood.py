"""A trust region's surroundings: the points near its centre and the walls around it, in its own units."""

import math

import numpy as np

from basinwise.models.metric import Metric
from basinwise.models.walls import Walls, wall_between
from basinwise.space import Array
from basinwise.strategies.blocks import Block

# A model sees a few more points than a quadratic has terms, but its cost is cubic in them.
POINTS_A_TERM, SPARE_POINTS, MOST_POINTS = 1.6, 28, 200
LONG_RUN, MOST_IN_LONG_RUN = 1000, 130  # a descent that begins after so many evaluations sees fewer
GENTLE = 2.5  # the growth of an axis that is searched in ratios; a faster one is the user's own log scale
FAILURES_LAST = 20  # evaluations a variable, so that a failure by chance is forgotten
NIL = 1e-120  # stands in for a rate of 0, which the formulas divide by


def gentle_rates(block: Block) -> Array:
    """The growth of each axis that is searched in ratios although the user did not ask for it; else 0."""
    growth = block.task.space.axes.growth[block.axes]
    return np.where((growth > 0) & (growth < GENTLE), growth, 0)


class Neighbourhood:
    """The region is the unit ball, once the metric is taken out.

    An axis with a rate is straightened first: an offset d counts as (exp(rate·d) − 1) / rate.
    """

    def __init__(self, block: Block, centre: Array, value: float, radius: float, since: int) -> None:
        self._block, self._history, self.centre, self.value = block, block.task.history, centre, value
        self.radius, self.metric, self._rates = radius, Metric(size := block.size), np.full(size, NIL)
        self._other_rates = np.maximum(gentle_rates(block), NIL)
        terms = size * (size + 3) // 2  # of a quadratic through the centre
        most = MOST_POINTS if self._history.size < LONG_RUN else MOST_IN_LONG_RUN
        self._wanted = int(min(POINTS_A_TERM * terms + SPARE_POINTS + block.task.workers, most))
        self._rows, self._seen = np.zeros(0, dtype=int), since  # the history's nearest, with some to spare

    def place(self, step: Array) -> Array:
        offset = self.radius * (self.metric.matrix @ step)
        return self.centre + np.log1p(np.maximum(self._rates * offset, -0.99)) / self._rates

    def steps(self, points: Array) -> Array:
        return self._straightened(self._block.places(points)) @ (self.metric.inverse.T / self.radius)

    def move(self, centre: Array, value: float) -> None:
        self.metric.rescale(np.exp(self._rates * (self.centre - centre)))
        self.centre, self.value = centre, value

    def swap_scales(self) -> bool:
        """Between the search's scale and the user's units. Returns whether they differ."""
        self._rates, self._other_rates = self._other_rates, self._rates
        return bool((self._rates != self._other_rates).any())

    def near(self) -> tuple[Array, Array]:
        """The steps to the nearest points, nearest first, and how far their values rise."""
        history = self._history
        if self._seen < history.size:
            new = np.arange(self._seen, history.size)
            usable = (history.values[new] < math.inf) & self._block.holds(history.points[new])
            # A repeat fits any model that its first does, and would pass for evidence.
            self._rows = np.concatenate([self._rows, new[usable & (new == history.firsts[self._seen :])]])
            self._seen = history.size
        steps = self.steps(history.points[self._rows])
        distances = np.linalg.norm(steps, axis=1)
        order = distances.argsort()
        rows, self._rows = self._rows, self._rows[order[: 2 * self._wanted]]
        order = order[distances[order] > 1e-9][: self._wanted]
        return steps[order], history.values[rows[order]] - self.value

    def walls(self, near: Array) -> Walls:
        """The bounds, and the edge between the `near` steps and those that have lately failed."""
        block, history, factor = self._block, self._history, self.radius * self.metric.matrix
        above, below = self._straightened(np.array([block.upper, block.lower]))
        walls = Walls(np.vstack([factor, -factor]), np.append(above, -below))
        lately = slice(-FAILURES_LAST * (block.size + 2), None)
        if (failed := history.values[lately] == math.inf).any():
            failures = history.points[lately][failed]
            successes = np.vstack([np.zeros(block.size), near])
            if wall := wall_between(successes, self.steps(failures[block.holds(failures)])):
                return walls.joined(*wall)
        return walls

    def _straightened(self, places: Array) -> Array:
        return np.expm1(self._rates * (places - self.centre)) / self._rates
