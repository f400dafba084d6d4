"""A quadratic trust region, shaped by its own estimate of the Hessian."""

import math
from collections import deque

import numpy as np

from basinwise.models import quadratic
from basinwise.space import Array
from basinwise.strategies.protocol import Step, Task


class TrustRegion:
    """Descends from `centre` along the floats in `free` (by default all), holding the other coordinates.

    `radius` is the length of the first probes along each axis.
    """

    def __init__(self, task: Task, centre: Array, radius: float = 0.2, free: Array | None = None) -> None:
        self.task, space = task, task.space
        self.centre, self.value = space.snap(centre), math.inf
        self._free = np.flatnonzero((space.floats if free is None else free) & space.active(self.centre))
        self._held = np.setdiff1d(np.arange(space.size), self._free)
        self.size = n = len(self._free)
        self.done = n == 0
        self._lower, self._upper = space.lower[self._free], space.upper[self._free]
        self.radius, self._probe = radius * math.sqrt(n) / 2, radius
        self._metric, self._inverse, self._hessian = np.eye(n), np.eye(n), np.zeros((n, n))
        self._neighbours = int(min(0.6 * (n + 1) * (n + 2) + n, 10 * n))
        self._rows, self._seen = np.zeros(0, dtype=int), 0
        self._origin = self.centre
        self._probes = deque(range(-1, 2 * n))
        self._values: deque[float] = deque(maxlen=8 * n + 10)
        self._leading = False

    def factor(self) -> Array:
        """A matrix A such that the region is the centre plus A times the unit ball, over the free floats."""
        return self.radius * self._metric

    def step(self) -> Step:
        if self._probes:
            yield from self._probe_axis(self._probes.popleft())
            return
        directions, distances, rises = self._near()
        if len(rises) <= self.size // 2 or self.value == math.inf:
            direction = self.task.rng.standard_normal(self.size)
            yield from self._try(self._at(direction / np.linalg.norm(direction)))
            self._watch()
            return
        model = quadratic.fit(directions, distances, rises, self._hessian * self.radius**2)
        step = model.lowest_within(*self._walls())
        length = math.sqrt(step @ step)
        if self._leading:
            aside = self.task.rng.standard_normal(self.size)
            yield from self._try(self._at(step + aside * max(min(length, 0.7), 0.2) / np.linalg.norm(aside)))
            return
        gain, before, point = -model(step), self.value, self._at(step)
        weighted = directions / np.maximum(1, distances / 2)[:, None] ** 2
        factor = self.factor()
        self._reshape(model)
        self._leading = True
        yield from self._try(point)
        self._leading = False
        ratio = (before - self.value) / gain if gain > 0 and length > 1e-6 else 0
        if ratio > 0.6:
            self.radius *= max(0.5, min(2, 2 * length))
        elif ratio > 0.1:
            self.radius *= max(0.6, min(1, 1.5 * length))
        else:
            spreads, axes = quadratic.eigh(weighted.T @ weighted)
            if spreads[0] < 0.25:
                move = (
                    factor
                    @ axes[:, 0]
                    * max(min(length, 0.7), 0.2)
                    * (-1 if model.gradient @ axes[:, 0] > 0 else 1)
                )
                point = self.centre.copy()
                inside = (self._lower <= point[self._free] + move) & (point[self._free] + move <= self._upper)
                point[self._free] += move if inside.all() else -move
                self.radius *= 0.95
                yield from self._try(point)
            else:
                self.radius *= 0.75 ** min(1, 5 / self.size)
        self._watch()

    def _probe_axis(self, number: int) -> Step:
        point = self.centre.copy()
        if number >= 0:
            which = number % self.size
            axis = self._free[which]
            first = 1 if self._origin[axis] + 1.5 * self._probe <= self._upper[which] else -1
            onward = number < self.size or point[axis] != self._origin[axis]
            point[axis] += self._probe * (first if onward else -first)
        yield from self._try(point)

    def _try(self, point: Array) -> Step:
        value = yield point
        if value < self.value:
            self.centre, self.value = self.task.space.snap(point), value

    def _at(self, step: Array) -> Array:
        point = self.centre.copy()
        point[self._free] += self.factor() @ step
        return point

    def _walls(self) -> tuple[Array, Array]:
        here, factor = self.centre[self._free], self.factor()
        return np.vstack([factor, -factor]), np.concatenate([self._upper - here, here - self._lower])

    def _near(self) -> tuple[Array, Array, Array]:
        history = self.task.history
        new = np.arange(self._seen, history.size)
        new = new[
            np.isfinite(history.values[new])
            & (history.points[new][:, self._held] == self.centre[self._held]).all(axis=1)
        ]
        rows, self._seen = np.concatenate([self._rows, new]), history.size
        steps = (
            (history.points[rows][:, self._free] - self.centre[self._free]) @ self._inverse.T / self.radius
        )
        distances = np.sqrt(np.einsum("ij,ij->i", steps, steps))
        order = distances.argsort()
        self._rows = rows[order[: 2 * self._neighbours]]
        order = order[distances[order] > 1e-9][: self._neighbours]
        return (
            steps[order] / distances[order, None],
            distances[order],
            history.values[rows[order]] - self.value,
        )

    def _reshape(self, model: quadratic.Quadratic) -> None:
        curvatures, axes = model.spectrum
        logs = np.log(np.abs(curvatures) + 1e-300)
        logs = (logs - np.sort(logs)[self.size // 2]).clip(-math.log(4), math.log(4))
        stretch = np.exp(-min(0.3, 1.3 / self.size) * (logs - logs.mean()) / 2)
        if np.abs(self._metric).max() * np.abs(self._inverse).max() > 1e7:
            stretch = np.ones(self.size)
        self._metric, self._inverse = self._metric @ (axes * stretch), (axes / stretch).T @ self._inverse
        self._hessian = np.diag(curvatures * stretch**2 / self.radius**2)

    def _watch(self) -> None:
        values = self._values
        values.append(self.value)
        self.done = (
            self.done or self.radius < 1e-12 or (len(values) == values.maxlen and values[0] == values[-1])
        )
