"""Limited-memory BFGS on finite differences along the axes, each scaled by its curvature if those differ."""

import math

import numpy as np

from basinwise.models.limited_memory import LimitedMemory
from basinwise.space import Array
from basinwise.strategies.protocol import Task
from basinwise.strategies.searches.batches import Script
from basinwise.strategies.searches.line_search import FIRST_MOVE, LONGEST_MOVE, search_line
from basinwise.strategies.searches.slopes import Slopes, footing

CURVATURE_SAMPLES, UNEVEN = 8, 15  # if so many differ by this factor, less the extremes, all are measured
CURVATURES_LAST = 20  # iterations
KEPT_SHARE, MOST_MISLED = 0.25, 3  # iterations in a row that gain under this share of what the slopes promise
LINE_RESERVE = 4  # evaluations a worker


class QuasiNewton:
    """If `scaled`, the first iteration measures every curvature, and so solves a separable quadratic."""

    def __init__(self, task: Task, centre: Array, scaled: bool = False) -> None:
        self.task, self._size, self.scaled = task, task.space.size, scaled
        self.centre, self.value, self.done = task.space.snap(centre), math.inf, False
        self._stride = 0.0
        self._memory = LimitedMemory(self._size)
        self._measured = np.zeros(self._size)  # curvatures, where they have been
        self._iterations = self._misled = 0

    def run(self, iterations: float = math.inf) -> Script[None]:
        """Go on until nothing more is gained, or for so many iterations."""
        if not self._stride and not self.done:
            self.value, self._stride = yield from footing(self.task, self.centre)
            self.done = not self._stride
        while iterations > 0 and not self.done:
            yield from self._iterate()
            iterations -= 1

    def uneven(self, mean: float) -> Script[bool]:
        """Whether the axes are on very different scales, or a few stiff ones make up the `mean` curvature."""
        yield from self.run(0)
        if self.done:
            return False
        slopes = Slopes(self.task, self.centre, self.value, self._stride)
        sample = self.task.rng.choice(self._size, CURVATURE_SAMPLES, replace=False)
        yield from slopes.measure(sample)
        curvatures = yield from slopes.curvatures(sample)
        return _differ(curvatures) or bool(UNEVEN * np.abs(curvatures).mean() < mean)

    @property
    def _affordable(self) -> int:
        return self.task.remaining - LINE_RESERVE * self.task.workers

    def _iterate(self) -> Script[None]:
        origin, before, memory = self.centre, self.value, self._memory
        gradient = yield from self._gradient((yield from self._slopes()))
        yield from self._search_line(gradient)
        if self.value == before and memory.pairs and self._misled:
            memory.pairs.clear()
            yield from self._search_line(gradient)
        promised = gradient @ (origin - self.centre) / 2
        kept = before - self.value > max(KEPT_SHARE * promised, 100 * math.ulp(before))
        self._misled = 0 if kept else self._misled + 1
        self._iterations += 1
        self.done = self._misled >= MOST_MISLED

    def _slopes(self) -> Script[Slopes]:
        """Of every axis; or, as the budget runs out, of those that were steepest."""
        slopes, axes = Slopes(self.task, self.centre, self.value, self._stride), np.arange(self._size)
        if 0 < self._affordable < self._size:
            gradient = self._memory.last[1] if self._memory.last else self.task.rng.random(self._size)
            axes = np.argsort(-np.abs(gradient) / np.sqrt(self._memory.curvatures))[: self._affordable]
        yield from slopes.measure(axes)
        return slopes

    def _gradient(self, slopes: Slopes) -> Script[Array]:
        """Curvatures cost as much as the slopes, so they are measured only where they seem needed."""
        memory, affordable, bends = self._memory, self._affordable > self._size, np.zeros(self._size)
        first = self.scaled and not self._iterations
        if affordable and (first or self._misled) and not self._measured.any():  # the differences are biased
            self._measured, memory.last = (yield from slopes.curvatures(np.arange(self._size))), None
        memory.note(self.centre, slopes.gradient(self._measured))
        if first and self._measured.any():
            self._offer_curvatures(slopes)
        elif affordable and memory.pairs and self._iterations % CURVATURES_LAST == 1 and not self._is_scaled:
            sample, rest = np.split(self.task.rng.permutation(self._size), [CURVATURE_SAMPLES])
            bends[sample] = yield from slopes.curvatures(sample)
            if _differ(bends[sample]):
                bends[rest] = yield from slopes.curvatures(rest)
                self._measured = bends
                self._offer_curvatures(slopes)
        return slopes.gradient(self._measured)

    @property
    def _is_scaled(self) -> bool:
        """Whether the curvatures that the first iteration measured are still fresh."""
        return self.scaled and self._iterations < CURVATURES_LAST

    def _offer_curvatures(self, slopes: Slopes) -> None:
        gradient = slopes.gradient(self._measured)
        self._memory.last = self.centre, gradient
        curvatures = np.maximum(np.abs(self._measured), np.abs(gradient))  # no step beyond a whole range
        self._memory.offer(np.where(curvatures > 0, curvatures, curvatures.max()))

    def _search_line(self, gradient: Array) -> Script[None]:
        """Thoroughly, since the direction has cost far more."""
        space, memory = self.task.space, self._memory
        if gradient.any():
            memory.suit(np.abs(gradient).max() / FIRST_MOVE)
        pressed = np.where(gradient > 0, self.centre <= space.lower, self.centre >= space.upper)
        direction = memory.direction(gradient, free=~pressed & (gradient != 0))
        if not (slope := float(gradient @ direction)) < 0:
            return
        length = min(1.0, LONGEST_MOVE / np.abs(direction).max())
        tolerance = (self.task.workers / self._size) ** 2
        length, self.centre, self.value = yield from search_line(
            self.task, self.centre, self.value, direction, slope, length, tolerance
        )
        if length and not memory.pairs:
            memory.curvatures /= length


def _differ(curvatures: Array) -> bool:
    _, low, *_, high, _ = np.sort(np.abs(curvatures))
    return bool(high > UNEVEN * low > 0)
