"""Follows the additive trend by Thompson sampling: each point is the best for one draw of the bits' weights.

The method is Thompson's, "On the Likelihood that One Unknown Probability Exceeds Another", 1933.
Every bit that is still in doubt varies at once, so the trend stands out from rounding and roughness that
hide a single flip. And after m evaluations on n bits the gain grows as √(m·n), where a sweep's grows as m.
"""

from __future__ import annotations

from collections import deque

import numpy as np

from basinwise.models.ridge import Ridge
from basinwise.models.warp import Warp, failures_as_worst
from basinwise.space import Array
from basinwise.strategies.protocol import Step, Task, Until
from basinwise.strategies.searches.discrete.cube import Cube, first_points, first_ties
from basinwise.strategies.searches.guided import MOST_BITS

PATIENCE_A_BIT, LEAST_PATIENCE = 0.6, 25  # rounding may long keep it from a better value
ROWS = 300  # the latest points, which the model sees
LEAST_DRAWS, ROWS_PER_DRAW = 3, 15  # from one fit, which spreads its cost
SPREAD = 0.7  # of the posterior's: a narrower one gains sooner
WIDER, NARROWER, WIDEST = 1.3, 0.95, 2.0  # the spread grows while the draws repeat known points
OUTLIER = 2  # gaps to the best value beyond so many medians count by their logarithm
WORTHWHILE = 0.3  # evaluations a bit, after which a sweep gains faster on a smooth function


def follow_trend(task: Task) -> Step:
    """It runs where values are so coarse that far points tie, or bits too many for a Gaussian process."""
    yield from first_points(task)
    cube, history = Cube(task), task.history
    coarse = first_ties(task) > 1 or len(np.unique(history.values)) < cube.size < history.size / 2
    if not (coarse or cube.size > MOST_BITS):
        return
    # If flipping all bits changes nothing, they only name sides, as in a cut of a graph, and have no trend.
    if (yield cube.point(~cube.bits([0])[0])) == history.values[0] < np.inf:
        return
    if cube.size <= MOST_BITS:
        yield ThompsonSampling(task, cube)
    elif history.size < cube.size:  # in as few groups as the model's rows allow
        steps = min(int(WORTHWHILE * cube.size), task.remaining)
        groups = np.array_split(task.rng.permutation(cube.axes), len(range(0, steps, ROWS)) or 1)
        for axes in groups:
            end = history.size + steps // len(groups)
            yield Until(ThompsonSampling(task, Cube(task, axes)), lambda: history.size >= end)  # noqa: B023


class ThompsonSampling:
    def __init__(self, task: Task, cube: Cube) -> None:
        self._task, self._cube, history = task, cube, task.history
        rows = np.union1d(history.best, np.arange(max(0, history.size - ROWS), history.size))
        others = np.delete(history.points[rows], cube.axes, axis=1)
        rows = rows[(others == np.delete(history.points[history.best], cube.axes)).all(axis=1)]
        self._bits, self._values = deque(cube.bits(rows), ROWS), deque(history.values[rows], ROWS)
        self._drawn: list[Array] = []
        self._spread = SPREAD

    def step(self) -> Step:
        if not self._drawn or self._task.remaining == 1:
            self._drawn = self._draw()
        point = self._cube.point(drawn := self._drawn.pop())
        if self._task.known(point):
            self._spread = min(WIDER * self._spread, WIDEST)
        elif self._task.allows(point):
            self._spread = max(NARROWER * self._spread, SPREAD)
            value = yield point
            self._bits.append(drawn)
            self._values.append(value)

    def _draw(self) -> list[Array]:
        values = failures_as_worst(np.array(self._values))
        spreads = np.full(LEAST_DRAWS + len(values) // ROWS_PER_DRAW, self._spread)
        spreads[-1] = 0  # the likeliest bottom, which the other draws only circle
        model = Ridge(np.where(self._bits, np.float32(1), np.float32(-1)), Warp(values, 0, OUTLIER)(values))
        return list(model.draws(spreads, self._task.rng) < 0)
