"""An evolution strategy whose populations are ranked by a model, so that only a few points are evaluated."""

import math

import numpy as np

from basinwise.models.gaussian import Gaussian, default_population
from basinwise.models.process import Process
from basinwise.space import Array
from basinwise.strategies.protocol import Step, Task
from basinwise.strategies.searches.evolution import Evolution

LEAST_EVALUATED = 0.15  # share of a population: a model left to itself shrinks the search too soon
MOST_NEIGHBOURS = 100
PATIENCE = 25  # evaluations a variable, beyond a few generations, with nothing better found


class Screened:
    """For floats. The model works in the strategy's metric, and the worse it ranks, the more is evaluated.

    The scheme is that of doubly trained surrogate CMA-ES (Bajer, Pitra, Repický and Holeňa).
    """

    def __init__(self, task: Task, centre: Array, spread: float, growth: int) -> None:
        self.task, size = task, task.space.size
        self.value = math.inf
        self._evolution = Evolution(task, centre, spread, growth * default_population(size))
        self._process = Process(task.space)
        self._since = task.history.size  # an earlier search's cluster would crowd out all other neighbours
        self._frame: tuple[Array, Array] | None = None  # the mean and whitener of the last fit
        self._population = self._expected = np.empty(0)
        self._queue: list[Array] = []
        self._error = 0.5  # in the winners' ranks, as a share of their number
        self._quota = self._idle = 0

    @property
    def done(self) -> bool:
        evolution = self._evolution
        return evolution.done or self._idle > PATIENCE * self.task.space.size + 3 * evolution.population

    def step(self) -> Step:
        if self._frame is None and not self._fit():
            self._note((yield self._evolution.sample(1)[0]))
            return
        if not self._queue:
            self._breed()
        self._note((yield self._queue.pop()))
        self._quota -= 1
        if self._quota == 0:
            self._select()

    def _note(self, value: float) -> None:
        self._idle = 0 if value < self.value else self._idle + 1
        self.value = min(self.value, value)

    def _breed(self) -> None:
        """Queue a population, the most hopeful last, and settle how many values it must wait for."""
        count = self._evolution.population
        self._population = self._evolution.sample(count)
        self._expected, deviation = self._process.predict(self._framed(self._population))
        self._queue = list(self._population[np.argsort(deviation - self._expected)])
        if self._quota <= 0:
            share = min(1, LEAST_EVALUATED + self._error)
            self._quota = int(1 + share * (count - 1) + self.task.rng.random())

    def _select(self) -> None:
        self._queue = []
        self._fit()
        believed = self._process.mean(self._framed(self._population))
        half = len(believed) // 2
        earlier_ranks = np.argsort(np.argsort(self._expected))[np.argsort(believed)[:half]]
        self._error += 0.3 * (np.abs(earlier_ranks - np.arange(half)).mean() / half - self._error)
        self._evolution.learn(self._population, self._process.warp.inverse(believed))

    def _fit(self) -> bool:
        history, size, gaussian = self.task.history, self.task.space.size, self._evolution.gaussian
        assert isinstance(gaussian, Gaussian)
        recent = slice(max(self._since, history.size - 6 * MOST_NEIGHBOURS), None)
        points, values = history.points[recent], history.values[recent]
        if len(finite := values[values < math.inf]) < size + 2:
            return False
        self._frame = gaussian.mean.copy(), gaussian.whitener()
        framed = self._framed(points)
        near = np.argsort(np.einsum("ij,ij->i", framed, framed))[: min(10 * size + 10, MOST_NEIGHBOURS)]
        self._process.fit(framed[near], np.minimum(values[near], finite.max()), gaussian.generations % 2)
        return True

    def _framed(self, points: Array) -> Array:
        assert self._frame is not None
        mean, whitener = self._frame
        return (np.clip(points, self.task.space.lower, self.task.space.upper) - mean) @ whitener
