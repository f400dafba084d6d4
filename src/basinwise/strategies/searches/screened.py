"""An evolution strategy whose populations are ranked by a model, so that only a few points are evaluated."""

import math
import os

import numpy as np

from basinwise.models.gaussian import default_population
from basinwise.models.process import Process
from basinwise.space import Array
from basinwise.strategies.protocol import Step, Task
from basinwise.strategies.searches.evolution import Evolution

P = lambda k, d: float(os.environ.get(k, d))
TOLERATED = 0.15  # error in the winners' ranks, as a share of their number, that needs no extra evaluations


class Screened:
    """For floats. The model works in the strategy's own metric, and the worse it ranks, the more is evaluated.

    The scheme is that of Bajer, Pitra, Repický and Holeňa, "Gaussian Process Surrogate Models for the CMA
    Evolution Strategy".
    """

    def __init__(self, task: Task, centre: Array, spread: Array | float, growth: int = 1) -> None:
        self.task, size = task, task.space.size
        self._evolution = Evolution(task, centre, spread, int(P("PM", 2) * growth * default_population(size)))
        self._process = Process(task.space)
        self._neighbours = min(10 * size + 10, int(P("NX", 100)))
        self._error = 1.0 * P("E0", .5)
        self._population = self._expected = np.empty(0)
        self._queue: list[Array] = []
        self._quota = self._idle = 0
        self._frame: tuple[Array, Array] | None = None
        self.value = math.inf

    @property
    def done(self) -> bool:
        return self._evolution.done or self._idle > P("IDLE", 12) * self.task.space.size + 3 * self._evolution.population

    def step(self) -> Step:
        if not self._queue:
            self._breed()
        population = self._population
        value = yield self._queue.pop()
        self._idle = 0 if value < self.value else self._idle + 1
        self.value = min(self.value, value)
        self._quota -= 1
        if self._quota <= 0:
            self._select()

    def _breed(self) -> None:
        evolution = self._evolution
        self._population = evolution.sample(evolution.population)
        if self._frame is None and not self._fit():
            self._queue, self._quota = [self._population[0]], 1
            return
        self._expected, deviation = self._process.predict(self._framed(self._population))
        self._queue = list(self._population[np.argsort(P("KAP", 1) * deviation - self._expected)])
        if self._quota <= 0:
            share = min(1, P("AD", 1) * max(0, self._error - TOLERATED))
            self._quota = int(1 + share * (evolution.population - 1) + self.task.rng.random())

    def _select(self) -> None:
        self._queue = []
        if self._frame is None or not self._fit():
            return
        believed = self._process.mean(self._framed(self._population))
        half = len(believed) // 2
        earlier_ranks = np.argsort(np.argsort(self._expected))[np.argsort(believed)[:half]]
        self._error += 0.3 * (np.abs(earlier_ranks - np.arange(half)).mean() / half - self._error)
        self._evolution.learn(self._population, self._process.warp.inverse(believed))

    def _fit(self) -> bool:
        history, gaussian = self.task.history, self._evolution.gaussian
        recent = slice(-6 * self._neighbours, None)
        points, values = history.points[recent], history.values[recent]
        if np.isfinite(values).sum() < 3:
            return False
        self._frame = gaussian.mean, gaussian.whitener()
        framed = self._framed(points)
        near = np.argsort(np.einsum("ij,ij->i", framed, framed))[: self._neighbours]
        self._process.fit(framed[near], np.minimum(values[near], values[np.isfinite(values)].max()), int(gaussian.generations % P("EV", 2) == 0))
        return True

    def _framed(self, points: Array) -> Array:
        space = self.task.space
        return (np.clip(points, space.lower, space.upper) - self._frame[0]) @ self._frame[1]
