"""A Gaussian process of the noisy values around a point, with repeats averaged to keep its cost bounded."""

from __future__ import annotations

import math

import numpy as np

from basinwise.models.priors import NOISY
from basinwise.models.process import GaussianProcess
from basinwise.models.repeats import Repeats
from basinwise.models.warp import failures_as_worst
from basinwise.space import Array, Space

# Rows in a fit, whose cost is cubic in them.
FEWEST_ROWS, ROWS_A_VARIABLE, MOST_ROWS = 300, 4, 800


class Smoother:
    def __init__(self, space: Space) -> None:
        self.process = GaussianProcess(space, NOISY)
        self.batch = 1  # how many repeats share a row
        self._rows = min(max(FEWEST_ROWS, ROWS_A_VARIABLE * space.size), MOST_ROWS)
        self._steps = 8  # the first fit has to find the settings, and later ones only follow them

    def fit(self, repeats: Repeats, centre: Array, ceiling: float = math.inf) -> None:
        """Learn from the points nearest the centre, leaving out means above the ceiling."""
        usable = np.flatnonzero(repeats.means <= ceiling)
        # A mean of many values earns its row from further away.
        weights = np.maximum(repeats.counts[usable], 1) ** 2
        distances = self.process.distances(repeats.points[usable], centre) / weights
        # The latest points count as near. A search would otherwise go back for ever to learn what they told.
        latest = slice(-self._rows // 3, None)
        distances[latest] = np.minimum(distances[latest], np.sort(distances)[: self._rows // 4][-1])
        self.batch = 1 + len(repeats.groups) // self._rows
        near = usable[np.argsort(distances, kind="stable")[: self._rows]]
        points, means, counts = repeats.batched(near, self.batch, self._rows)
        self.process.fit(points, failures_as_worst(means), self._steps, counts)
        self._steps = 1
