"""Descends along a few cosine waves at a time, so that each slope is measured where the last ones have led.

A gradient costs n evaluations, which may be more than the budget, and a step along it is limited by the
sharpest bend. A sweep through n waves costs as much, but gains from its first few, and is limited only by the
mean bend. Long waves come first, which suits variables that sample a curve.
"""

import math
from collections import deque

import numpy as np

from basinwise.models.limited_memory import LimitedMemory
from basinwise.models.waves import blend, wave
from basinwise.space import Array
from basinwise.strategies.protocol import Task
from basinwise.strategies.searches.batches import Batch, Script, value_at
from basinwise.strategies.searches.line_search import FIRST_MOVE, LONGEST_MOVE, search_line
from basinwise.strategies.searches.slopes import footing

# A block's line search costs about an evaluation, and its slopes are stale by its share of a sweep. The two
# losses balance at a multiple of √n waves, which is greater once momentum costs a second evaluation.
FIRST_BLOCKS, LATER_BLOCKS = 0.8, 1.6
LEAST_BLOCK, BLOCK_A_WORKER = 3, 8
FIRST_TOLERANCE = 0.01  # of the first line search, from which the others take their scale
STEADY = 0.8  # a half sweep's gain, as a share of that of the same half before
MOST_HELD = 0.25  # of the axes
FRICTION = 1.5  # Nesterov's: the centre closes this share of its gap to the lead, divided by the sweeps

# Dwelling begins if the slopes have fallen so many times, which they do early only if few directions matter.
DRAINED = 8
# It ends if so many further waves are so much steeper, or promise so many times its own gain an evaluation.
FURTHER, STEEPER, RICHER = 3, 2.2, 30


class WaveDescent:
    """If `scattered`, the axes have random signs, so that neighbours move apart from the first."""

    def __init__(self, task: Task, centre: Array, scattered: bool = False) -> None:
        self.task, self._size = task, task.space.size
        self.centre, self.value, self.done = task.space.snap(centre), math.inf, False
        self.measured = 0  # waves, over all sweeps
        self._signs = task.rng.choice([-1, 1], self._size) if scattered else 1
        self._stride = self._curvature = 0.0  # the curvature is the latest block's
        self._curvatures = np.zeros(self._size)  # of each wave's block
        self._free = np.ones(self._size, bool)  # an axis that meets a bound is held for the rest of the sweep
        self._lead = self.centre
        self._steepest = self._steepness = 0.0
        self._halves: list[float] = []  # the values at which each half of a sweep began
        self._idle = 0

    @property
    def curvature(self) -> float:
        """Along a typical wave, which is about the mean over the axes."""
        return float(np.median(self._curvatures))

    def run(self, waves: float) -> Script[None]:
        """Go on until so many waves have been measured in all, or a whole sweep gains nothing."""
        if not self._stride and not self.done:
            self.value, self._stride = yield from footing(self.task, self.centre)
            self.done, self._halves = not self._stride, [self.value]
        while self.measured < waves and not self.done:
            yield from self._descend(self._next_block())
            while 2 * self.measured >= len(self._halves) * self._size:
                self._halves.append(self.value)

    def persist(self) -> Script[None]:
        """Further half sweeps, while their gains fall as they do when a bottom is being neared.

        Steady gains are the mark of a few stiff directions, which limit every wave's step.
        """
        values = self._halves
        while not self.done and not self._hemmed_in:
            if len(values) > 4 and values[-2] - values[-1] > STEADY * (values[-4] - values[-3]):
                return
            yield from self.run(len(values) * self._size / 2)

    def dwell(self) -> Script[None]:
        """Quasi-Newton steps in the span of the waves so far, for as long as it holds what matters."""
        count = self.measured
        drained = DRAINED * self._steepness <= self._steepest
        if self.done or not (drained and self._curvature and count < self._size):
            return
        numbers, memory, place = np.arange(count), LimitedMemory(count), np.zeros(count)
        memory.suit(self._curvature)
        # The gain an evaluation that was found here, the one promised outside, and the ratio of the slopes.
        recent: deque[tuple[float, float, float]] = deque(maxlen=3)
        while self.task.remaining > count and not self._hemmed_in:
            further = self.task.rng.choice(np.arange(count, min(2 * count, self._size)), FURTHER)
            inside, outside = np.split((yield from self._slopes(np.append(numbers, further))), [count])
            if not inside.any():
                return
            memory.note(place, inside)
            memory.suit(np.abs(inside).max() / FIRST_MOVE)
            step, before = memory.direction(inside, np.ones(count, bool)), self.value
            if not (length := (yield from self._search_line(numbers, step, inside, 1.0))):
                return
            place, slope = place + length * step, _typical(outside)
            gain = (before - self.value) / (count + FURTHER)
            recent.append((gain, slope / self._curvature * slope / 2, slope / _typical(inside)))
            found, promised, ratios = zip(*recent, strict=True)
            if sum(promised) > RICHER * sum(found) or min(ratios[-2:]) > STEEPER:
                return

    def _next_block(self) -> Array:
        task, size, first = self.task, self._size, self.measured % self._size
        widest = int((FIRST_BLOCKS if self.measured < size else LATER_BLOCKS) * math.sqrt(size))
        count = max(min(self.measured // 3, widest), LEAST_BLOCK, BLOCK_A_WORKER * (task.workers - 1))
        count = max(1, min(count, task.remaining - 2 * task.workers))
        return np.arange(first, first + count if size - first >= 1.5 * count else size)

    def _descend(self, numbers: Array) -> Script[None]:
        yield from self._coast(numbers)
        origin, height, size = self.centre, self.value, self._size
        slopes = yield from self._slopes(numbers)
        self.measured += len(numbers)
        self._steepness = float(np.median(np.abs(slopes)))
        self._steepest = max(self._steepest, self._steepness)
        if unit := float(np.abs(slopes).max()):
            # The block's curvature is guessed from its own in the last sweep, and from the last block's.
            own, latest = float(self._curvatures[numbers[0]]), self._curvature
            guess = math.sqrt(own or latest) * math.sqrt(latest if numbers[0] else own or latest)
            step = -slopes / unit
            if length := (yield from self._search_line(numbers, step, slopes, unit / guess if guess else 0)):
                kept = (self.value - height) / length / float(slopes @ step)  # a half, at a parabola's bottom
                self._curvature = self._curvatures[numbers] = unit / length * min(max(2 - 2 * kept, 0.5), 2)
        ahead = self._lead + (1 + self.measured / size / FRICTION) * (self.centre - origin)
        self._lead = self.task.space.snap(ahead) if self.measured > size else self.centre
        self._idle = 0 if height - self.value > 100 * math.ulp(height) else self._idle + len(numbers)
        self.done = self._idle >= size

    def _coast(self, numbers: Array) -> Script[None]:
        """Move towards the lead. A new sweep also steps back from the bounds, which frees every axis."""
        space, size, point = self.task.space, self._size, self.centre
        if self.measured > size:
            point = point + len(numbers) / (size + self.measured / FRICTION) * (self._lead - point)
        if not numbers[0]:
            self._free[:] = True
            point = np.clip(point, space.lower + 2 * self._margin, space.upper - 2 * self._margin)
        if ((point := space.snap(point)) == self.centre).all():
            return
        if (value := (yield from value_at(point))) < (self._halves[-3] if self.measured > size else math.inf):
            self.centre, self.value = point, value
        else:
            self._lead = self.centre

    @property
    def _hemmed_in(self) -> bool:
        """Only slopes along the axes can tell which bounds to leave."""
        return bool(np.mean(~self._free) > MOST_HELD)

    @property
    def _margin(self) -> float:
        """The most that a difference moves an axis."""
        return self._stride * math.sqrt(2 / self._size)

    def _slopes(self, numbers: Array) -> Script[Array]:
        space, centre = self.task.space, self.centre
        self._free &= (centre > space.lower + self._margin) & (centre < space.upper - self._margin)
        offsets = self._stride * self._signs * self._free
        values = yield Batch(len(numbers), lambda i: centre + offsets * wave(self._size, numbers[i]))
        return np.where(values < math.inf, values - self.value, 0) / self._stride

    def _search_line(self, numbers: Array, step: Array, slopes: Array, length: float) -> Script[float]:
        """From a first `length`, or 0 if none is known. Returns the one taken."""
        direction = self._signs * self._free * blend(self._size, numbers, step)
        if not (slope := float(slopes @ step)) < 0:
            return 0.0
        reach = float(np.abs(direction).max())
        tolerance = self.task.workers / len(numbers) if length else FIRST_TOLERANCE
        length = min(max(length * reach, self._stride), LONGEST_MOVE) if length else FIRST_MOVE
        length, self.centre, self.value = yield from search_line(
            self.task, self.centre, self.value, direction, slope, length / reach, tolerance
        )
        return length


def _typical(slopes: Array) -> float:
    """Their root mean square, without squares that could underflow."""
    return math.hypot(*slopes) / math.sqrt(len(slopes))
