"""A quadratic trust region, shaped by its own estimate of the Hessian."""

import math
import os
from collections import deque
from typing import NamedTuple

import numpy as np

from basinwise.models import quadratic
from basinwise.models.edge import wall_between
from basinwise.models.metric import Metric
from basinwise.models.quadratic import Quadratic
from basinwise.space import Array
from basinwise.strategies.protocol import Step, Task
from basinwise.strategies.searches.lines import Probes

P = lambda k, d: float(os.environ.get(k, d))
LEAST_SPREAD = 0.25  # of the near points, along the direction that they cover worst
LEAST_LENGTH = 1e-13


class Near(NamedTuple):
    """Points around the centre, nearest first, in units of the region."""

    directions: Array
    distances: Array
    rises: Array


class TrustRegion:
    """Descends from `centre` along the floats in `free` (by default all), holding the other coordinates.

    It learns from every point of the history that differs only there. Where those are too few, it first
    probes each axis with steps of `radius`. It gives up once it is too slow to beat `rival`.
    """

    def __init__(
        self, task: Task, centre: Array, radius: float = 0.17, free: Array | None = None, rival: float = math.inf
    ) -> None:
        self.task, space = task, task.space
        self.centre, self.value, self._rival = space.snap(centre), math.inf, rival
        moving = (space.floats if free is None else free) & space.active(self.centre)
        self._free, self._held = np.flatnonzero(moving), np.flatnonzero(~moving)
        self.size = n = len(self._free)
        self.done, self.converged = n == 0, False
        self._lower, self._upper = space.lower[self._free], space.upper[self._free]
        self.radius, self._metric = radius * math.sqrt(n) * P("D0", .33), Metric(n)
        self._hessian = np.zeros((n, n))  # in the metric
        self._terms = n * (n + 3) // 2
        self._neighbours = min(int(1.2 * self._terms) + n + 1, 10 * n)
        self._rows, self._seen = np.zeros(0, dtype=int), 0
        self._tested_exact = False
        self._recent: deque[tuple[float, bool]] = deque(maxlen=int(P("WIN", 3) * n + 10))
        self._first_rise = 0.0
        self._probes: Probes | None = None
        self._probe = radius
        self._begun = False

    def factor(self) -> Array:
        """A matrix A such that the region is the centre plus A times the unit ball, over the free floats."""
        return self.radius * self._metric.matrix

    def step(self) -> Step:
        if not self._begun:
            self._begun = True
            if np.count_nonzero(self._near().distances * self.radius < 2.01 * self._probe * math.sqrt(self.size)) < 2 * self.size or self._rival < math.inf:
                self._probes = Probes(self.task, self.centre, self._probe, self._free)
            else:
                yield from self._try(self.centre)
                return
        if (probes := self._probes) and not probes.done:
            yield from probes.step()
            if probes.value < self.value:
                self.centre, self.value = probes.centre, probes.value
            self.done = self._rival < probes.value == math.inf
            return
        near = self._near()
        if len(near.rises) <= self.size // 2 or self.value == math.inf:
            yield from self._grope()
        else:
            yield from self._descend(near)

    def _grope(self) -> Step:
        """Too few evaluations nearby have given a value to fit a model."""
        direction = self.task.rng.standard_normal(self.size)
        failed = (yield from self._try(self._at(direction / np.linalg.norm(direction)))) == math.inf
        if failed and self.value < math.inf:
            self.radius *= 0.8
        self._watch(False)

    def _descend(self, near: Near) -> Step:
        model = self._fit(near)
        walls = self._walls(near)
        step = model.lowest_within(*walls)
        length, pending = math.sqrt(step @ step), self._offsets(self.task.pending()) if self.task.in_flight else None
        if pending is not None and (np.linalg.norm(pending - step, axis=1) <= P("PN", .5) * length).any():
            yield from self._try(self._beside(step, near, pending, model, walls))
            return
        point, gain, before, radius = self._at(step), -model(step), self.value, self.radius
        self._hessian = self._metric.learn(model, min(0.35, P("ETA", 1.3) / self.size)) / radius**2
        if gain <= 2 * math.ulp(before) or length < 1e-6:
            ratio = 0.0
        else:
            ratio = (before - (yield from self._try(point))) / gain
        if ratio > 0.02:
            change = min(2, max(0.65, 2 * length)) if ratio > 0.4 else min(1, max(0.7, 1.5 * length))
            self.radius = (max if change > 1 else min)(self.radius, change * radius)
        else:
            yield from self._recover(ratio, length, model)
        self._watch(ratio > 0.02)

    def _recover(self, ratio: float, length: float, model: Quadratic) -> Step:
        """The model was wrong. If the near points leave a direction uncovered, that is why; else shrink."""
        pace = min(1, 5 / self.size)
        self.radius *= (1 - max(min(ratio, 0), -1e3)) ** (-P("RS", .1) * pace) if ratio > -math.inf else 1
        spread, direction = _least_covered(self._near(), self._offsets(self.task.pending()))
        if spread >= LEAST_SPREAD:
            self.radius *= (P("SH", .85) if ratio else 0.5) ** pace
            return
        self.radius *= 0.97
        direction *= min(max(length, 0.4), 0.7) * (-1 if direction @ model.spectrum[1].T @ model.gradient > 0 else 1)
        yield from self._try(self._at(_inside(direction, *self._walls(self._near()))))

    def _beside(self, step: Array, near: Near, pending: Array, model: Quadratic, walls: tuple[Array, Array]) -> Array:
        """Another worker has the model's step, so go part of its way and aside, where least is known."""
        rng = self.task.rng
        aside = _least_covered(near, pending)[1] + P("PR", .5) * rng.standard_normal(self.size) / math.sqrt(self.size)
        aside *= min(max(math.sqrt(step @ step), P("PL", .2)), 0.7) * P("PA", .7) / np.linalg.norm(aside)
        aside *= -1 if model(step + aside) > model(step - aside) else 1
        return self._at(step * rng.uniform(P("PU", .3), P("PV", 1.5)) + _inside(aside, *walls))

    def _fit(self, near: Near) -> Quadratic:
        if not self._tested_exact and len(self._rows) > self._terms + 2:
            self._tested_exact, everything = True, self._near(len(self._rows))
            if (hessian := quadratic.exact_hessian(*everything)) is not None:
                self._hessian = hessian / self.radius**2
                self.radius *= 30
                near = near._replace(distances=near.distances / 30)
        return quadratic.fit(*near, self._hessian * self.radius**2)

    def _try(self, point: Array) -> Step:
        value = yield point
        if value < self.value:
            self.centre, self.value = self.task.space.snap(point), value
        return value

    def _at(self, step: Array) -> Array:
        point = self.centre.copy()
        point[self._free] += self.radius * (self._metric.matrix @ step)
        return point

    def _offsets(self, points: Array) -> Array:
        return (points - self.centre)[:, self._free] @ (self._metric.inverse.T / self.radius)

    def _walls(self, near: Near) -> tuple[Array, Array]:
        """The bounds, and the edge beyond which evaluations have lately failed, as normals @ s <= room."""
        here, factor, history = self.centre[self._free], self.factor(), self.task.history
        normals, room = [factor, -factor], [self._upper - here, here - self._lower]
        lately = slice(-P("FW", 6).__int__() * self.size - 20, None)
        if (failed := history.values[lately] == math.inf).any():
            successes = np.vstack([np.zeros(self.size), near.directions * near.distances[:, None]])
            failures = history.points[lately][failed]
            failures = self._offsets(failures[(failures[:, self._held] == self.centre[self._held]).all(axis=1)])
            if len(failures) and (wall := wall_between(successes, failures)):
                normals.append(wall[0][None])
                room.append(np.array([wall[1]]))
        return np.vstack(normals), np.concatenate(room)

    def _near(self, count: int | None = None) -> Near:
        history = self.task.history
        if self._seen < history.size:
            usable = history.values[self._seen :] < math.inf
            if len(held := self._held):
                usable &= (history.points[self._seen :, held] == self.centre[held]).all(axis=1)
            self._rows = np.concatenate([self._rows, self._seen + np.flatnonzero(usable)])
            self._seen = history.size
        offsets = self._offsets(history.points[self._rows])
        distances = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
        order = distances.argsort()
        rows, self._rows = self._rows, self._rows[order[: 2 * self._neighbours]]
        order = order[distances[order] > 1e-9][: count or self._neighbours]
        rises = history.values[rows[order]] - self.value
        return Near(offsets[order] / distances[order, None], distances[order], rises)

    def _watch(self, success: bool) -> None:
        recent = self._recent
        recent.append((self.value, success))
        self._first_value = getattr(self, "_first_value", self.value)
        if self.radius * np.abs(self._metric.matrix).max() < LEAST_LENGTH:
            self.done = self.converged = True
        if len(recent) < recent.maxlen:
            return
        gain = recent[0][0] - self.value
        if not gain > 100 * math.ulp(self.value):
            self.done = self.converged = True
        elif gain < P("RV", .1) * (self.value - self._rival):
            self.done = True
        elif sum(success for _, success in recent) < P("OK", .25) * len(recent) and gain < P("ST", 1e-3) * (self._first_value - self.value):
            self.done = True


def _least_covered(near: Near, pending: Array) -> tuple[float, Array]:
    """The direction in which the points within the region spread least, and that spread."""
    weighted = near.directions / np.maximum(1, near.distances / 2)[:, None] ** 2
    if len(pending):
        lengths = np.linalg.norm(pending, axis=1, keepdims=True) + 1e-300
        weighted = np.vstack([weighted, pending / lengths / np.maximum(1, lengths / 2) ** 2])
    spreads, axes = quadratic.eigh(weighted.T @ weighted)
    return spreads[0], axes[:, 0]


def _inside(step: Array, normals: Array, room: Array) -> Array:
    """The step, or its opposite if that runs less far into the walls."""
    excess = np.maximum(np.outer([1, -1], normals @ step) - room, 0) / np.linalg.norm(normals, axis=1)
    return -step if excess[1].sum() < excess[0].sum() else step
