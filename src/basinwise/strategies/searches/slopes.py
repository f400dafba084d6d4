"""Finite differences along groups of neighbouring coordinates: as much of a gradient as can be afforded."""

import math

import numpy as np

from basinwise.space import Array
from basinwise.strategies.protocol import Task
from basinwise.strategies.searches.batches import Batch, Script

STRIDES = (
    1e-7,
    3e-6,
    1e-4,
    3e-3,
)  # the longer ones are for values that are rounded, or solved to a tolerance
STRAIGHT, TOO_BENT = 0.003, 0.2  # by what share two differences along one line disagree
BEND_STRIDE = 5e-3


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


def inward(task: Task, centre: Array, offsets: Array) -> Array:
    """-1 where an offset would cross a bound, and 1 elsewhere."""
    return np.where((centre + offsets > task.space.upper) | (centre + offsets < task.space.lower), -1, 1)


class Slopes:
    """Group i is the coordinates from `edges[i]` up to `edges[i + 1]`; moving it changes f by `rises[i]`.

    The rises give the gradient's projection on the groups' directions. One more evaluation splits a group,
    since the rise of its other half is the difference (Bettonvil and Kleijnen's sequential bifurcation).
    """

    def __init__(self, task: Task, centre: Array, value: float, offsets: Array, edges: Array) -> None:
        self._task, self._centre, self._value, self.edges = task, centre, value, edges
        self._offsets = task.space.snap(centre + offsets * inward(task, centre, offsets)) - centre
        self._offsets[offsets == 0] = 0
        self.rises = np.zeros(len(edges) - 1)

    @property
    def sizes(self) -> Array:
        return np.diff(self.edges)

    def gradient(self, curvatures: Array | float = 0.0) -> Array:
        """Known `curvatures` take the bias out of the one-sided differences."""
        slopes = np.repeat(self.rises / self._squares(), self.sizes)
        return self._offsets * (slopes - np.where(slopes, curvatures, 0) / 2)

    def gains(self, curvatures: Array) -> Array:
        """What a Newton step along each group's direction would gain."""
        return self.rises**2 / self._squares(curvatures) / 2

    def measure(self, groups: Array) -> Script[None]:
        self.rises[groups] = yield from self._rises(self.edges[groups], self.edges[groups + 1])

    def split(self, groups: Array) -> Script[None]:
        groups = np.sort(groups)
        middles = (self.edges[groups] + self.edges[groups + 1]) // 2
        first = yield from self._rises(self.edges[groups], middles)
        self.rises[groups] -= first
        self.rises, self.edges = (
            np.insert(self.rises, groups, first),
            np.insert(self.edges, groups + 1, middles),
        )

    def curvatures(self, groups: Array) -> Script[Array]:
        """The second derivative along each of these groups; 0 where it could not be measured."""
        longer = max(10, BEND_STRIDE / np.abs(self._offsets).max(initial=STRIDES[0]))
        turned = inward(self._task, self._centre, longer * self._offsets)
        ratios = longer * np.minimum.reduceat(turned, self.edges[:-1])
        rises = yield from self._rises(
            self.edges[groups], self.edges[groups + 1], np.repeat(ratios, self.sizes)
        )
        ratios = ratios[groups]
        bends = 2 * (rises - ratios * self.rises[groups]) / (ratios * (ratios - 1)) / self._squares()[groups]
        return np.where(rises, bends, 0)

    def _squares(self, weights: Array | float = 1.0) -> Array:
        return np.add.reduceat(weights * self._offsets**2, self.edges[:-1]) + 1e-200

    def _rises(self, firsts: Array, lasts: Array, ratios: Array | float = 1.0) -> Script[Array]:
        moved = self._centre + ratios * self._offsets

        def point(number: int) -> Array:
            point, group = self._centre.copy(), slice(firsts[number], lasts[number])
            point[group] = moved[group]
            return point

        values = yield Batch(len(firsts), point)
        return np.where(values < math.inf, values - self._value, 0)  # a failure gives no reason to go there
