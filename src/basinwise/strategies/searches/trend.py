"""Follows the trend of a rugged function, with differences so long that the bumps are only noise in them."""

import math

import numpy as np

from basinwise.space import Array
from basinwise.strategies.protocol import Task
from basinwise.strategies.searches.batches import Batch, Script

REACH = 0.25  # of a difference along a typical axis
JITTERS = 4  # places at which the curvature along the step is measured


class Trend:
    """Each round costs 2n evaluations, in mirrored pairs along orthogonal directions that move every axis.

    Moving every axis makes the trend's effect √n times larger than one axis would, as in a weighing design.
    """

    def __init__(self, task: Task, centre: Array) -> None:
        self.task, self.centre, self._rounds = task, centre, 0

    def round(self) -> Script[None]:
        from scipy.fft import dct

        space, rng, size = self.task.space, self.task.rng, len(self.centre)
        signs, phases = rng.choice([-1, 1], size), math.pi * (np.arange(size) + 0.5) / size

        def mirrored(number: int) -> Array:
            wave = math.sqrt(2) * np.cos((number // 2 + 0.5) * phases)
            return self.centre + (-1) ** number * REACH * signs * wave

        values = _capped((yield Batch(2 * size, mirrored)))
        gradient = (
            signs * dct(values[::2] - values[1::2], type=4, norm="ortho") / (2 * REACH * math.sqrt(size))
        )
        if not (steepness := float(np.linalg.norm(gradient))):
            return
        stride = REACH * math.sqrt(size) / 2
        places = self.centre + REACH / 2 * rng.standard_normal((JITTERS, 1, size))
        points = (places + np.outer([-1, 0, 1], stride * gradient / steepness)).reshape(-1, size)
        values = _capped((yield Batch(len(points), points.__getitem__)))
        curvature = max(
            values.reshape(JITTERS, 3).mean(axis=0) @ [1, -2, 1] / stride**2, steepness / (3 * stride)
        )
        self._rounds += 1
        # Ever shorter steps average the bumps out (Robbins and Monro).
        step = gradient / curvature * min(1, 1.5 / self._rounds)
        self.centre = np.clip(self.centre - step, space.lower, space.upper)


def _capped(values: Array) -> Array:
    """A failure counts as the worst value beside it."""
    finite = values[values < math.inf]
    return np.minimum(values, finite.max() if len(finite) else 0)
