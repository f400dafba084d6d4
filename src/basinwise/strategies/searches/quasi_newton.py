"""Limited-memory BFGS on finite differences, from a few groups of coordinates down to single ones.

A gradient costs n evaluations, which may be more than the budget. So the descent begins in the span of a few
groups, and stays there while that is as steep as the directions outside it: for good, if the function depends
on few directions. Otherwise the groups are split, the steepest first.
"""

import math
from collections import deque

import numpy as np

from basinwise.models.profile import Profile
from basinwise.space import Array
from basinwise.strategies.protocol import Task
from basinwise.strategies.searches.batches import Script, value_at
from basinwise.strategies.searches.slopes import Slopes, fitting_stride

FIRST_GROUPS, GROWTH = 4, 4
TRIAL_SPLITS = 4  # that tell how steep it is outside the groups' span
STEEPER = 3  # by this factor in the gain per evaluation, to be worth giving up what the memory has learnt
MEMORY = 100
CURVATURES_LAST = 20  # iterations
FIRST_MOVE, LONGEST_MOVE = 0.1, 0.5  # of any coordinate, before the line search has had its say
LINE_RESERVE, MOST_PER_LINE = 4, 12  # evaluations


class QuasiNewton:
    def __init__(self, task: Task, centre: Array) -> None:
        self.task, size = task, task.space.size
        self.centre, self.value, self.done = task.space.snap(centre), math.inf, False
        self._start = self.centre
        self._edges = np.unique(np.linspace(0, size, FIRST_GROUPS + 1).astype(int))
        self._offsets: Array | None = None
        self._curvatures, self._measured = np.zeros(size), np.zeros(size)
        self._pairs: deque[tuple[Array, Array]] = deque(maxlen=MEMORY)
        self._last: tuple[Array, Array] | None = (
            None  # the centre and gradient before this one, in these groups
        )
        self._iterations = 0  # in these groups
        self._stalled = False

    def run(self, sweeps: float = math.inf) -> Script[None]:
        """Go on until nothing more is gained, or for so many iterations on single coordinates."""
        if self._offsets is None and not self.done:
            self.value = yield from value_at(self.centre)
            stride = self.value < math.inf and (yield from fitting_stride(self.task, self.centre, self.value))
            self.done = not stride
            # Unequal, so that opposite slopes in a group do not cancel.
            self._offsets = (stride or 0) * self.task.rng.uniform(0.9, 1.1, len(self.centre))
        while sweeps > 0 and not self.done:
            yield from self._iterate()
            sweeps -= self._finest

    @property
    def _finest(self) -> bool:
        return len(self._edges) > len(self.centre)

    @property
    def _affordable(self) -> int:
        return self.task.remaining - LINE_RESERVE

    def _iterate(self) -> Script[None]:
        slopes = yield from self._slopes()
        if not self._finest and (self._stalled or (yield from self._steeper_outside(slopes))):
            yield from self._refine(slopes)
        if self._iterations % CURVATURES_LAST == 1 and self._affordable > len(self._edges):
            self._measured = yield from slopes.curvatures()
            self._precondition(slopes.gradient())
        gradient, before = slopes.gradient(self._measured), self.value
        self._remember(gradient)
        yield from self._search_line(gradient)
        if self.value == before and self._pairs:
            self._pairs.clear()
            yield from self._search_line(gradient)
        self._iterations += 1
        self._stalled = before - self.value <= 100 * math.ulp(before)
        self.done = self._stalled and self._finest

    def _slopes(self) -> Script[Slopes]:
        space, centre, sizes = self.task.space, self.centre, np.diff(self._edges)
        # What the descent has pressed against a bound would hide the slope of the rest of its group.
        pressed = ((centre <= space.lower) | (centre >= space.upper)) & (centre != self._start)
        offsets = self._offsets * ~(pressed & np.repeat(sizes > 1, sizes))
        slopes = Slopes(self.task, centre, self.value, offsets, self._edges)
        groups = np.arange(len(sizes))
        if self._last and 0 < self._affordable < len(groups):
            steepness = np.add.reduceat(self._last[1] ** 2 / (self._curvatures + 1e-300), self._edges[:-1])
            groups = np.argsort(-steepness)[: self._affordable]
        yield from slopes.measure(groups)
        return slopes

    def _steeper_outside(self, slopes: Slopes) -> Script[bool]:
        if not self._iterations or self._affordable < 2 * TRIAL_SPLITS:
            return False
        trial, groups = (
            slopes.copy(),
            self.task.rng.permutation(np.flatnonzero(slopes.sizes > 1))[:TRIAL_SPLITS],
        )
        yield from trial.split(groups)
        inside = slopes.gains(self._curvatures)
        return (trial.gains(self._curvatures).sum() - inside.sum()) / len(groups) > STEEPER * inside.mean()

    def _refine(self, slopes: Slopes) -> Script[None]:
        size = len(self.centre)
        wanted = GROWTH * len(slopes.rises)
        wanted = size if 2 * wanted > size else wanted
        share = 1.0  # at first all are split: the descent has levelled their rises, which so tell nothing
        while (room := min(wanted - len(slopes.rises), self._affordable)) > 0:
            groups = np.flatnonzero(slopes.sizes > 1)
            count = min(room, math.ceil(share * len(slopes.rises)))
            steepness = np.abs(slopes.rises[groups]) / np.sqrt(
                self._curvatures[slopes.edges[groups]] + 1e-300
            )
            yield from slopes.split(groups[np.argsort(-steepness, kind="stable")[:count]])
            share = 1 / 8
            if count > 2 * LINE_RESERVE:  # so that a run that is stopped here has something to show
                yield from value_at(self.centre + self._direction(slopes.gradient(), remembered=False))
        self._edges, self._last, self._iterations = slopes.edges, None, 0
        self._measured = np.zeros(size)
        self._pairs.clear()

    def _precondition(self, gradient: Array) -> None:
        """Scale by the measured curvatures, unless a single number explains the last step better."""
        if self._last is None or not self._measured.any():
            return
        step, change = self.centre - self._last[0], gradient - self._last[1]
        curvatures = np.maximum(np.abs(self._measured), np.abs(gradient) / LONGEST_MOVE)
        curvatures = np.where(curvatures > 0, curvatures, curvatures.max())

        def agreement(diagonal: Array) -> float:
            return float(
                step @ change / math.sqrt((step**2 @ diagonal) * (change**2 @ (1 / diagonal)) + 1e-300)
            )

        if agreement(curvatures) > 0.7 * agreement(np.ones(len(step))):
            self._curvatures = curvatures

    def _remember(self, gradient: Array) -> None:
        if self._last:
            step, change = self.centre - self._last[0], gradient - self._last[1]
            self._pairs.append((step, change))
        self._last = self.centre, gradient

    def _direction(self, gradient: Array, remembered: bool = True) -> Array:
        """Nocedal's two loops, over the coordinates that the slope does not press against a bound."""
        space = self.task.space
        free = ~np.where(gradient > 0, self.centre <= space.lower, self.centre >= space.upper) & (
            gradient != 0
        )
        if not self._curvatures.all():
            self._curvatures = np.full(space.size, np.abs(gradient).max() / FIRST_MOVE)
        if not free.any():
            return np.zeros(space.size)
        masked = [(step * free, change * free) for step, change in self._pairs if remembered]
        pairs = [(step, change, bend) for step, change in masked if (bend := step @ change) > 0]
        direction, weights, scales = -gradient * free, [], 1 / self._curvatures
        for step, change, bend in reversed(pairs):
            weights.append(step @ direction / bend)
            direction -= weights[-1] * change
        direction *= scales * (pairs[-1][2] / (pairs[-1][1] ** 2 @ scales) if pairs else 1)
        for step, change, bend in pairs:
            direction += (weights.pop() - change @ direction / bend) * step
        return direction

    def _search_line(self, gradient: Array) -> Script[None]:
        """Thoroughly, since the direction has cost far more."""
        direction, origin, height = self._direction(gradient), self.centre, self.value
        if not (slope := float(gradient @ direction)) < 0:
            return
        length = min(1.0, LONGEST_MOVE / np.abs(direction).max())
        profile, best = Profile(0.0, 0.0, math.inf), 0.0
        for _ in range(MOST_PER_LINE):
            point = self.task.space.snap(origin + length * direction)
            value = yield from value_at(point)
            if value < math.inf:
                profile.add(length, value - self.value)
            if value < self.value:
                self.centre, self.value, best = point, value, length
            if value == math.inf:
                gain, length = math.inf, (length + 3 * best) / 4
            elif best and len(profile.places) > 2:
                gain, length = profile.refinement()
            else:  # the parabola with the known slope
                bend = max((value - height - slope * length) / length**2, -slope / length / 20)
                length = max(-slope / (2 * bend), length / 100)
                gain = height + slope * length / 2 - self.value
                gain = -gain if best else math.inf
            if gain <= (height - self.value) / len(self._edges) ** 2:
                break
        if best and not self._pairs:
            self._curvatures = self._curvatures / best
