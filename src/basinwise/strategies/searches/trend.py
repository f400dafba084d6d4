"""Follows the trend of a rugged function, with differences so long that the bumps are only noise in them.

The directions are orthogonal and each moves every axis, as in a weighing design, so the trend's effect is
√n times larger than along one axis. They are cosine waves with random signs.
"""

import math

import numpy as np

from basinwise.models.waves import blend, wave
from basinwise.space import Array
from basinwise.strategies.protocol import Task
from basinwise.strategies.searches.batches import Batch, Script

REACH = 0.15  # of a difference along a typical axis
JITTERS = 4  # places at which the curvature along a step is measured
FIRST_WAVES, WIDEST_BLOCKS = 24, 1.5  # between steps: at least so many, and at most so many times √n
STEP_SHARES = (0.4, 0.8)  # of a Newton step by the mean curvature, which noise makes too long


class Trend:
    def __init__(self, task: Task, centre: Array) -> None:
        self.task, self.centre, self._rounds = task, centre, 0
        self._curvature = 0.0  # the mean over all directions
        self._signs = task.rng.choice([-1, 1], len(centre))

    def approach(self, value: float) -> Script[None]:
        """One evaluation a direction, with a step after ever more of them. `value` is the centre's."""
        size, first = len(self.centre), 0
        widest = int(WIDEST_BLOCKS * math.sqrt(size))
        while (
            count := min(max(FIRST_WAVES, min(first // 2, widest)), size - first, self.task.remaining - 2)
        ) > 1:
            waves, first = np.arange(first, first + count), first + count
            values = yield from self._values(waves, np.ones(count))
            # The waves are equally long, so their mean rise is the curvature's, and the rest the slopes'.
            if (curvature := 2 * (values.mean() - value) / (REACH**2 * size)) <= 0:
                continue
            self._curvature = curvature
            step = self._gradient(waves, values - values.mean()) / curvature
            points = self.task.space.snap(self.centre - np.outer(STEP_SHARES, step))
            values = yield Batch(len(points), points.__getitem__)
            if values.min() < value:
                self.centre, value = points[values.argmin()], values.min()

    def refine(self) -> Script[None]:
        """Two evaluations a direction, mirrored, so that the curvature adds no noise; then one step."""
        space, rng, size = self.task.space, self.task.rng, len(self.centre)
        self._signs = rng.choice([-1, 1], size)
        values = yield from self._values(np.arange(2 * size) // 2, np.tile([1, -1], size))
        gradient = self._gradient(np.arange(size), (values[::2] - values[1::2]) / 2)
        if not (steepness := float(np.linalg.norm(gradient))):
            return
        stride = REACH * math.sqrt(size) / 2
        places = self.centre + REACH / 2 * rng.standard_normal((JITTERS, 1, size))
        points = (places + np.outer([-1, 0, 1], stride * gradient / steepness)).reshape(-1, size)
        values = _capped((yield Batch(len(points), points.__getitem__))).reshape(JITTERS, 3)
        curvature = max(values.mean(axis=0) @ [1, -2, 1] / stride**2, steepness / (3 * stride))
        self._rounds += 1
        # Ever shorter steps average the bumps out (Robbins and Monro).
        self.centre = space.snap(self.centre - gradient / curvature * min(1, 1.5 / self._rounds))

    def _values(self, waves: Array, sides: Array) -> Script[Array]:
        space, size, squares = self.task.space, len(self.centre), np.zeros(len(waves))

        def point(number: int) -> Array:
            offsets = sides[number] * REACH * math.sqrt(size) * self._signs * wave(size, waves[number])
            point = np.clip(self.centre + offsets, space.lower, space.upper)
            squares[number] = np.sum((point - self.centre) ** 2)
            return point

        values = _capped((yield Batch(len(waves), point)))
        # A step that a bound cuts short rises less, which must not pass for a slope.
        return values - self._curvature / 2 * (squares - REACH**2 * size)

    def _gradient(self, waves: Array, rises: Array) -> Array:
        size = len(self.centre)
        return self._signs * blend(size, waves, rises / (REACH * math.sqrt(size)))


def _capped(values: Array) -> Array:
    """A failure counts as the worst value beside it."""
    finite = values[values < math.inf]
    return np.minimum(values, finite.max() if len(finite) else 0)
