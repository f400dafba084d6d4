"""Follows the additive trend by Thompson sampling: each point is the best for one draw of the bits' weights.

Every bit that is still in doubt varies at once, so the trend stands out from rounding and roughness that
hide a single flip. And after m evaluations on n bits the gain grows as √(m·n), where a sweep's grows as m.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Generator

import numpy as np

from basinwise.models.gaps import Gaps
from basinwise.models.ridge import Ridge
from basinwise.space import Array
from basinwise.strategies.protocol import Step, Task
from basinwise.strategies.searches.bits.cube import best_bits, point_of

ROWS = 300  # the latest points, which the model sees
LEAST_DRAWS, ROWS_PER_DRAW = 3, 15  # from one fit, which spreads its cost
SPREAD = 0.7  # of the posterior's: a narrower one gains sooner
WIDER, NARROWER, WIDEST = 1.3, 0.95, 2.0  # the spread grows while the draws repeat known points
WORTHWHILE = 0.3  # evaluations a bit, after which a sweep gains faster on a smooth function


class Trend:
    """Only the bits in `among` are modelled and moved."""

    def __init__(self, task: Task, among: Array) -> None:
        history = task.history
        self._task, self._among, self._base = task, among, best_bits(task)
        rows = np.union1d(history.best, np.arange(max(0, history.size - ROWS), history.size))
        bits = history.points[rows] > 0.5
        alike = ~np.delete(bits != self._base, among, axis=1).any(axis=1)
        self._bits = deque(bits[alike][:, among], maxlen=ROWS)
        self._values = deque(history.values[rows[alike]], maxlen=ROWS)
        self._drawn: list[Array] = []
        self._spread = SPREAD
        self.strengths = np.zeros(len(among))  # the sizes of the likeliest weights

    def step(self) -> Step:
        if not self._drawn or self._task.remaining == 1:
            self._drawn = self._draw()
        bits = self._base.copy()
        bits[self._among] = drawn = self._drawn.pop()
        point = point_of(bits)
        if self._task.known(point):
            self._spread = min(WIDER * self._spread, WIDEST)
        elif self._task.allows(point):
            self._spread = max(NARROWER * self._spread, SPREAD)
            value = yield point
            self._bits.append(drawn)
            self._values.append(value)

    def _draw(self) -> list[Array]:
        values = np.array(self._values)
        spreads = np.full(LEAST_DRAWS + len(values) // ROWS_PER_DRAW, self._spread)
        spreads[-1] = 0  # the likeliest bottom, which the other draws only circle
        model = Ridge(np.where(self._bits, np.float32(1), np.float32(-1)), Gaps(values)(values))
        weights = model.draws(spreads, self._task.rng)
        self.strengths = np.abs(weights[-1])
        return list(weights < 0)


def follow_in_groups(task: Task) -> Generator[Step, None, Array]:
    """For many bits: in as few groups as the model's rows allow, whose gains add up to those of one group.

    Returns the bits in the order in which to try them singly, the most doubtful first.
    """
    size = task.space.size
    steps, ranks = min(int(WORTHWHILE * size), task.remaining), np.zeros(size)
    groups = np.array_split(task.rng.permutation(size), len(range(0, steps, ROWS)) or 1)
    for among in groups:
        trend = Trend(task, among)
        for _ in range(steps // len(groups)):
            yield trend.step()
        ranks[among] = trend.strengths.argsort().argsort()
    return ranks.argsort()
