"""Finite differences: how long they should be, and the slopes and curvatures that they give."""

import math

import numpy as np

from basinwise.space import Array
from basinwise.strategies.protocol import Task
from basinwise.strategies.searches.batches import Batch, Script, value_at

# The longer ones are for values that are rounded, or solved to a tolerance.
STRIDES = (1e-7, 3e-6, 1e-4, 3e-3)
STRAIGHT, TOO_BENT = 0.003, 0.2  # by what share two differences along one line disagree
BEND_STRIDE = 0.03  # long enough to average over kinks


def fitting_stride(task: Task, centre: Array, value: float) -> Script[float | None]:
    """The shortest stride over which the function looks straight, if there is one."""
    space = task.space
    direction = task.rng.standard_normal(space.size) / math.sqrt(space.size)
    direction *= inward(task, centre, 3 * STRIDES[-1] * direction)
    errors = {}
    for stride in STRIDES:
        points = centre + np.outer([stride, math.e * stride], direction)  # rounding cannot mimic this ratio
        near, far = ((yield Batch(2, points.__getitem__)) - value).tolist()
        if near and math.isfinite(near + far):
            errors[stride] = abs(far / (math.e * near) - 1)
            if errors[stride] < STRAIGHT:
                break
    return min((s for s in errors if errors[s] < TOO_BENT), key=errors.__getitem__, default=None)


def footing(task: Task, centre: Array) -> Script[tuple[float, float]]:
    """The value at the centre, and the stride for differences there: 0 if none can be taken."""
    if (value := (yield from value_at(centre))) == math.inf:
        return value, 0.0
    return value, (yield from fitting_stride(task, centre, value)) or 0.0


def inward(task: Task, centre: Array, offsets: Array | float) -> Array:
    """-1 where an offset would cross a bound, and 1 elsewhere."""
    return np.where((centre + offsets > task.space.upper) | (centre + offsets < task.space.lower), -1, 1)


class Slopes:
    """Moving axis i by a stride changes f by `rises[i]`, which is 0 until it is measured."""

    def __init__(self, task: Task, centre: Array, value: float, stride: float) -> None:
        self._task, self._centre, self._value = task, centre, value
        self._offsets = task.space.snap(centre + stride * inward(task, centre, stride)) - centre
        self._squares = self._offsets**2 + 1e-200
        self._longer = max(10, BEND_STRIDE / stride)
        self.rises = np.zeros(len(centre))

    def gradient(self, curvatures: Array | float = 0.0) -> Array:
        """Known `curvatures` take the bias out of the one-sided differences."""
        return self._offsets * (self.rises / self._squares - np.where(self.rises, curvatures, 0) / 2)

    def measure(self, axes: Array) -> Script[None]:
        self.rises[axes] = yield from self._rises(axes, self._offsets[axes])

    def curvatures(self, axes: Array) -> Script[Array]:
        """The second derivative along each of these measured axes; 0 where the evaluation failed."""
        ratios = self._longer * inward(self._task, self._centre, self._longer * self._offsets)[axes]
        rises = yield from self._rises(axes, ratios * self._offsets[axes])
        bends = 2 * (rises - ratios * self.rises[axes]) / (ratios * (ratios - 1)) / self._squares[axes]
        return np.where(rises, bends, 0)

    def _rises(self, axes: Array, offsets: Array) -> Script[Array]:
        def point(number: int) -> Array:
            point = self._centre.copy()
            point[axes[number]] += offsets[number]
            return point

        values = yield Batch(len(axes), point)
        return np.where(values < math.inf, values - self._value, 0)  # a failure gives no reason to go there
