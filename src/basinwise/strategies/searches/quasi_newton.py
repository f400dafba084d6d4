"""Limited-memory BFGS on finite differences, from a few groups of coordinates down to single ones.

A gradient costs n evaluations, which may be more than the budget. So the descent begins in the span of a few
groups, and stays there while that is as steep as the directions outside it: for good, if the function depends
on few directions. Otherwise the groups are split, the steepest first.
"""

import math

import numpy as np

from basinwise.models.limited_memory import LimitedMemory
from basinwise.space import Array
from basinwise.strategies.protocol import Task
from basinwise.strategies.searches.batches import Script, value_at
from basinwise.strategies.searches.line_search import search_line
from basinwise.strategies.searches.slopes import Slopes, fitting_stride

FIRST_GROUPS, GROWTH = 4, 4
SPLIT_SHARE = 1 / 8  # of the groups, at a time
LEAST_SAVING = 10  # an iteration in groups must be so many times cheaper than a full one, to be repeated
SAMPLES = 6  # random directions that tell how steep it is inside the groups' span, and as many outside
CURVATURE_SAMPLES, UNEVEN = 8, 30  # if so many curvatures differ by this factor, all are measured
STEEPER = 3  # by this factor in the gain per evaluation, to be worth giving up what the memory has learnt
KEPT_SHARE, MOST_MISLED = 0.25, 3  # iterations in a row that gain under this share of what the slopes promise
SHOWING = 1.4  # each time that the groups have multiplied so, a step shows what they have taught
CURVATURES_LAST = 20  # iterations
FIRST_MOVE, LONGEST_MOVE = 0.1, 0.5  # of any coordinate, before the line search has had its say
LINE_RESERVE = 4  # evaluations a worker


class QuasiNewton:
    def __init__(self, task: Task, centre: Array) -> None:
        self.task, size = task, task.space.size
        self.centre, self.value, self.done = task.space.snap(centre), math.inf, False
        self._start = self.centre
        self._edges = _evenly(size, max(FIRST_GROUPS, self._least_batch))
        self._stride, self._offsets = 0.0, np.zeros(size)
        self._memory = LimitedMemory(size)
        self._measured = np.zeros(size)  # curvatures, where they have been
        self._iterations = 0  # in these groups
        self._misled = 0
        self._alike = True  # whether neighbouring groups had similar slopes

    def run(self, sweeps: float = math.inf) -> Script[None]:
        """Go on until nothing more is gained, or for so many iterations on single coordinates."""
        if not self._stride and not self.done:
            self.value = yield from value_at(self.centre)
            if self.value < math.inf:
                self._stride = (yield from fitting_stride(self.task, self.centre, self.value)) or 0.0
            self.done = not self._stride
        while sweeps > 0 and not self.done:
            yield from self._iterate()
            sweeps -= self._finest

    @property
    def _finest(self) -> bool:
        return len(self._edges) > len(self.centre)

    @property
    def _affordable(self) -> int:
        return self.task.remaining - LINE_RESERVE * self.task.workers

    @property
    def _least_batch(self) -> int:
        """Enough points that the workers spend most of their time on them, and not waiting for the last."""
        return 4 * (self.task.workers - 1)

    def _iterate(self) -> Script[None]:
        refining = not self._finest and self._iterations > 0 and (yield from self._outgrown())
        if refining or not self._iterations:
            self._draw_offsets()
        slopes = yield from self._slopes()
        if refining:
            yield from self._refine(slopes)
        origin, before, memory = self.centre, self.value, self._memory
        gradient = yield from self._gradient(slopes)
        yield from self._search_line(gradient)
        if self.value == before and memory.pairs and self._misled:
            memory.pairs.clear()
            yield from self._search_line(gradient)
        promised = gradient @ (origin - self.centre) / 2
        kept = before - self.value > max(KEPT_SHARE * promised, 100 * math.ulp(before))
        self._misled = 0 if kept else self._misled + 1
        self._iterations += 1
        self._alike = bool(slopes.rises[1:] @ slopes.rises[:-1] > slopes.rises @ slopes.rises / 2)
        self.done = self._finest and self._misled >= MOST_MISLED

    def _draw_offsets(self) -> None:
        """Unequal, so that opposite slopes in a group do not cancel.

        Neighbours move the same way while their slopes are alike, as those of a sampled curve are. Otherwise
        random signs give directions that the descent has not yet levelled.
        """
        rng, size = self.task.rng, len(self.centre)
        if self._alike or len(self._edges) <= FIRST_GROUPS + 1:
            self._offsets = self._stride * rng.uniform(0.98, 1.02, size)
        else:
            self._offsets = self._stride * rng.uniform(0.7, 1.3, size) * rng.choice([-1, 1], size)

    def _unpressed(self) -> Array:
        """The offsets, less those pressed against a bound by the descent: they would hide their group."""
        space, centre, sizes = self.task.space, self.centre, np.diff(self._edges)
        pressed = ((centre <= space.lower) | (centre >= space.upper)) & (centre != self._start)
        return self._offsets * ~(pressed & np.repeat(sizes > 1, sizes))

    def _slopes(self) -> Script[Slopes]:
        """Of every group; or, as the budget runs out, of those that were steepest."""
        slopes = Slopes(self.task, self.centre, self.value, self._unpressed(), self._edges)
        groups = np.arange(len(slopes.rises))
        if (last := self._memory.last) and 0 < self._affordable < len(groups):
            steepness = np.add.reduceat(last[1] ** 2 / self._memory.curvatures, self._edges[:-1])
            groups = np.argsort(-steepness)[: self._affordable]
        yield from slopes.measure(groups)
        return slopes

    def _outgrown(self) -> Script[bool]:
        """Whether to split the groups: if they have little left to give, or save little."""
        size, sizes, rng = len(self.centre), np.diff(self._edges), self.task.rng
        worth_testing = SAMPLES < len(sizes) <= size / LEAST_SAVING - 2 * SAMPLES - self._least_batch
        if self._misled or not worth_testing or self._affordable < 4 * SAMPLES:
            return True
        gains = []
        for signs in (np.repeat(rng.choice([-1, 1], len(sizes)), sizes), rng.choice([-1, 1], size)):
            edges = self._edges[_evenly(len(sizes), SAMPLES)]
            slopes = Slopes(self.task, self.centre, self.value, signs * self._unpressed(), edges)
            yield from slopes.measure(np.arange(len(edges) - 1))
            gains.append(slopes.gains(self._memory.curvatures).sum())
        return gains[1] > STEEPER * gains[0]

    def _refine(self, slopes: Slopes) -> Script[None]:
        size = len(self.centre)
        wanted = GROWTH * len(slopes.rises)
        wanted = size if 2 * wanted > size else wanted
        shown, self._memory.last = 2 * LINE_RESERVE, None
        self._memory.pairs.clear()
        while (room := min(wanted - len(slopes.rises), self._affordable)) > 0:
            if len(slopes.rises) > SHOWING * shown + self._least_batch:
                shown = len(slopes.rises)
                yield from value_at(self.centre + self._direction(slopes.gradient()))  # in case the run ends
            groups = np.flatnonzero(slopes.sizes > 1)
            count = min(room, max(math.ceil(SPLIT_SHARE * len(slopes.rises)), self._least_batch))
            promise = (slopes.gains(self._memory.curvatures) * slopes.sizes)[groups]
            yield from slopes.split(groups[np.argsort(-promise, kind="stable")[:count]])
        self._edges, self._measured = slopes.edges, np.zeros(size)
        self._iterations = self._misled = 0

    def _gradient(self, slopes: Slopes) -> Script[Array]:
        """Curvatures cost as much as the slopes, so they are measured only where they seem needed."""
        memory, count = self._memory, len(slopes.rises)
        affordable, bends = self._affordable > count, np.zeros(count)
        if affordable and self._misled and not self._measured.any():  # perhaps by the differences' bias
            self._measured = np.repeat((yield from slopes.curvatures(np.arange(count))), slopes.sizes)
            memory.last = None
        memory.note(self.centre, slopes.gradient(self._measured))
        if affordable and memory.pairs and self._iterations % CURVATURES_LAST == 1:
            sample, rest = np.split(self.task.rng.permutation(count), [CURVATURE_SAMPLES])
            bends[sample] = yield from slopes.curvatures(sample)
            if np.abs(bends[sample]).max() > UNEVEN * np.abs(bends[sample]).min():
                bends[rest] = yield from slopes.curvatures(rest)
                self._measured = np.repeat(bends, slopes.sizes)
                memory.last = self.centre, slopes.gradient(self._measured)
                curvatures = np.maximum(np.abs(self._measured), np.abs(memory.last[1]) / LONGEST_MOVE)
                memory.offer(np.where(curvatures > 0, curvatures, curvatures.max()))
        return slopes.gradient(self._measured)

    def _direction(self, gradient: Array) -> Array:
        space = self.task.space
        if gradient.any():
            self._memory.suit(np.abs(gradient).max() / FIRST_MOVE)
        pressed = np.where(gradient > 0, self.centre <= space.lower, self.centre >= space.upper)
        return self._memory.direction(gradient, free=~pressed & (gradient != 0))

    def _search_line(self, gradient: Array) -> Script[None]:
        """Thoroughly, since the direction has cost far more."""
        direction = self._direction(gradient)
        if not (slope := float(gradient @ direction)) < 0:
            return
        length = min(1.0, LONGEST_MOVE / np.abs(direction).max())
        tolerance = (self.task.workers / len(self._edges)) ** 2
        length, self.centre, self.value = yield from search_line(
            self.task, self.centre, self.value, direction, slope, length, tolerance
        )
        if length and not self._memory.pairs:
            self._memory.curvatures /= length


def _evenly(size: int, parts: int) -> Array:
    """The edges of at most so many equal parts."""
    return np.unique(np.linspace(0, size, parts + 1).astype(int))
