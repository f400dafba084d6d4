"""A Gaussian process of the noisy values around a point, with repeats averaged to keep its cost bounded."""

from __future__ import annotations

import math

import numpy as np

from basinwise.models.process import Process
from basinwise.models.repeats import Repeats
from basinwise.space import Array, Space

WINDOW = 300  # rows in a fit, whose cost is cubic in them


class Smoother:
    def __init__(self, space: Space) -> None:
        self.process = Process(space, noisy=True)
        self.batch = 1  # how many repeats share a row
        self._steps = 8  # the first fit has to find the settings, and later ones only follow them

    def fit(self, repeats: Repeats, centre: Array, ceiling: float = math.inf) -> None:
        """Learn from the points nearest the centre, leaving out means above the ceiling."""
        usable = np.flatnonzero(repeats.means <= ceiling)
        self.batch = 1 + len(repeats.groups) // WINDOW
        near = usable[np.argsort(self.process.distances(repeats.points[usable], centre))[:WINDOW]]
        points, means, counts = repeats.batched(near, self.batch, WINDOW)
        finite = np.isfinite(means)
        worst = means[finite].max() if finite.any() else 0.0
        self.process.fit(points, np.minimum(means, worst), self._steps, counts)
        self._steps = 1
