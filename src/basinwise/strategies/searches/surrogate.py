"""Evaluates where a Gaussian process of the points near the best one expects the most improvement."""

from __future__ import annotations

import math

import numpy as np
from scipy.special import erfcx, log_ndtr

from basinwise.models.process import Process
from basinwise.space import Array
from basinwise.strategies.moves import mutated, some_coordinates
from basinwise.strategies.protocol import Step, Task

WINDOW = 100
ROUNDS, BROOD, KEPT = 3, 80, 5


class Surrogate:
    """Learns from the history's rows from `since` on. It is `done` once it has long found nothing better."""

    def __init__(self, task: Task, since: int = 0) -> None:
        self.task, self._since = task, since
        self._process = Process(task.space)
        self._fitted = 0
        self._idle = 0

    @property
    def done(self) -> bool:
        return self._idle > 20 + 5 * self.task.space.size

    def step(self) -> Step:
        task = self.task
        points, values = task.history.points[self._since :], task.history.values[self._since :]
        if np.isfinite(values).sum() < min(task.space.size + 1, 10):
            yield task.space.sample(task.rng, 1)[0]
            return
        best, least = points[np.argmin(values)], values.min()
        if len(values) > self._fitted:
            near = np.argsort(self._process.distances(points, best))[:WINDOW]
            capped = np.minimum(values[near], values[np.isfinite(values)].max())
            self._process.fit(points[near], capped, 1 if self._fitted else 5)
            self._fitted = len(values)
        value = yield self._most_promising(best, least)
        self._idle = 0 if value < least else self._idle + 1

    def _most_promising(self, best: Array, least: float) -> Array:
        task, space, rng = self.task, self.task.space, self.task.rng
        process = self._process.expecting(task.pending()) if task.in_flight else self._process
        bar = process.warp(np.array([least]))[0]
        parents, kept, scores = best[None], np.empty((0, space.size)), np.empty(0)
        for _ in range(ROUNDS):
            where = some_coordinates(rng, BROOD, space.size, 2.0 ** rng.integers(3, size=BROOD))
            spread = 10 ** rng.uniform(-2, -0.3, (BROOD, 1))
            brood = mutated(space, rng, parents[rng.integers(len(parents), size=BROOD)], where, spread)
            mean, deviation = process.predict(brood)
            kept = np.vstack([kept, brood])
            scores = np.concatenate([scores, _log_improvement(bar - mean, deviation)])
            top = []
            for row in np.argsort(-scores):
                if not task.known(kept[row]) and task.allows(kept[row]):
                    top.append(row)
                    if len(top) == KEPT:
                        break
            kept, scores = kept[top], scores[top]
            parents = kept if top else parents
        return parents[0]


def _log_improvement(gain: Array, deviation: Array) -> Array:
    """The log of the expected improvement, accurate far into the tail."""
    z = np.clip(gain / deviation, -1e4, 25)
    mills = math.sqrt(math.pi / 2) * erfcx(-z / math.sqrt(2))
    return np.log(np.maximum(deviation, gain / 25)) + log_ndtr(z) + np.log(z + 1 / mills)
