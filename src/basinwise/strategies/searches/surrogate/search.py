"""Evaluates where a Gaussian process of the points near the best one expects the most improvement."""

import itertools
import math

import numpy as np

from basinwise.space import Array
from basinwise.strategies.protocol import Step, Task
from basinwise.strategies.searches.surrogate.archive import Archive
from basinwise.strategies.searches.surrogate.candidates import Candidates, first_points
from basinwise.strategies.searches.surrogate.detours import Detour, Detours
from basinwise.strategies.searches.surrogate.outlook import Outlook
from basinwise.strategies.searches.surrogate.scout import Held, Scout, snapped

MOST_FIRST_POINTS = 10
PROGRESS = 0.01  # a gain counts if it is this share of the spread among the good values
CLEAR_PROGRESS = 0.03  # and at this share it earns another polish
DOUBT = 4  # steps without progress, after which the model is no longer taken at its word
NEARBY_FROM = 4  # points for each variable, before which the good ones outline nothing
MOST_ORDERED = 32  # variables; the model's window cannot outline more
MOST_AXES = 10  # that one step tries for a new point


class Surrogate:
    """Learns from the history's rows from `since` on, whoever proposed them."""

    def __init__(self, task: Task, since: int = 0, held: Held | None = None) -> None:
        self.task, self.archive, self._held = task, Archive(task, since), held
        self._outlook, self._learnt = Outlook(task.space), 0
        self._candidates: Candidates
        self._first_points: list[Array] = []
        self._axes: list[int] = []
        self._ways = itertools.cycle((self._nearby, self._anywhere, self._on_next_axis, self._nearby))
        self._detours, self._detour_turns = Detours(task.space), itertools.cycle((True, False))
        self._detour: Detour | None = None
        self._idle = 0.0
        self._cornered = False

    @property
    def stalled(self) -> bool:
        """Whether what is left to gain seems to be in the fine detail."""
        return self._idle >= (DOUBT if self._cornered else 3 * self.task.space.size)

    @property
    def done(self) -> bool:
        return self._idle > (25 + 6 * self.task.space.size) / (2 if self._held else 1)

    @property
    def _stuck(self) -> bool:
        return self._idle > DOUBT + self.task.space.size

    def improves(self, value: float, on: float) -> bool:
        """Whether the gain is more than fine detail."""
        return value < on - CLEAR_PROGRESS * self._outlook.spread

    def step(self) -> Step:
        task, archive, outlook = self.task, self.archive, self._outlook
        archive.catch_up()
        count = min(task.space.size + 1, MOST_FIRST_POINTS)
        if len(archive) < count or archive.value == math.inf:
            yield snapped(task, self._first_point(count), self._held)
            return
        self._learn()
        best, bar = archive.value, outlook.least - PROGRESS * outlook.spread
        if detour := self._due_detour():
            start, before = detour.leader(archive)
            value = yield self._on_detour(detour, start, before)
            detour.note(value, before, best)
        else:
            value = yield next(self._ways)()
        self._idle = 0 if value < bar else self._idle + (0.5 if detour else 1)
        archive.catch_up()

    def _learn(self) -> None:
        """When the search is stuck, points are taken in two at a time."""
        archive, outlook = self.archive, self._outlook
        if archive.value >= outlook.least and archive.changes <= self._learnt + self._stuck:
            return
        former = outlook.ranked[:1]
        outlook.learn(*archive.contents(), archive.best)
        self._learnt = archive.changes
        if not np.array_equal(former, outlook.ranked[:1]):
            self._candidates = Candidates(self.task.space, self.task.rng, outlook.ranked)

    def _first_point(self, count: int) -> Array:
        task = self.task
        if not task.history.size and not task.in_flight and not self._first_points:
            # Ranges tend to be drawn around a value that works.
            self._first_points = [*first_points(task.space, task.rng, count), np.full(task.space.size, 0.5)]
        self._first_points = self._first_points or list(first_points(task.space, task.rng, count))
        return self._first_points.pop() if len(self.archive) < count else task.space.sample(task.rng, 1)[0]

    def _scout(self, held: Held | None = None) -> Scout:
        return Scout(self.task, self.archive, self._outlook, self._candidates, held or self._held)

    def _anywhere(self) -> Array:
        scout = self._scout()
        point, self._cornered = scout.anywhere(), scout.cornered
        return point

    def _nearby(self) -> Array:
        space = self.task.space
        ordered = np.count_nonzero(space.floats | space.integers)
        if 1 < ordered <= MOST_ORDERED and len(self.archive) > NEARBY_FROM * space.size:
            return self._scout().nearby()
        return self._anywhere()

    def _on_next_axis(self) -> Array:
        """Each variable gets its turn alone, so that one which the model wrongly dismisses is found out."""
        size, scout = self.task.space.size, self._scout()
        for _ in range(min(size, MOST_AXES) if self._idle >= DOUBT else 0):
            self._axes = self._axes or list(self.task.rng.permutation(size))
            if (point := scout.along(self._axes.pop())) is not None:
                return point
        return self._anywhere()

    def _due_detour(self) -> Detour | None:
        """Once the search is stuck, every other step goes to a detour."""
        if self._held or not next(self._detour_turns):
            return None
        if not self._detour or self._detour.done:
            self._detour, outlook = None, self._outlook
            if self._stuck:
                self._detour = self._detours.next(self.archive, outlook.scales, outlook.spread)
        return self._detour

    def _on_detour(self, detour: Detour, start: Array, value: float) -> Array:
        if value == math.inf:
            start, value = self.archive.best, self.archive.value + self._outlook.spread
        return self._scout(detour.held).rival(start, value)
