"""Evaluates where a Gaussian process of the points near the best one expects the most improvement."""

import math
from collections.abc import Container

import numpy as np

from basinwise.space import Array
from basinwise.strategies.protocol import Step, Task
from basinwise.strategies.searches.surrogate.archive import Archive
from basinwise.strategies.searches.surrogate.candidates import Candidates, first_points
from basinwise.strategies.searches.surrogate.outlook import Outlook, Score

MOST_FIRST_POINTS = 10
ROUNDS, BROOD, KEPT = 3, 64, 4  # of the small evolution that climbs the score
ELITE = 10  # the best points, which all get neighbours scored
EXTREME = 1.5  # off the score for each move to a bound, where a model is least sure and seldom right
PROGRESS = 0.01  # a gain counts if it is this share of the spread among the good values
DOUBT = 4  # steps without progress, after which the model is no longer taken at its word


class Surrogate:
    """Learns from the history's rows from `since` on, whoever proposed them.

    `held` is a coordinate and the position at which to keep it.
    """

    def __init__(self, task: Task, since: int = 0, held: tuple[int, float] | None = None) -> None:
        self.task, self.archive, self._held = task, Archive(task, since), held
        self._outlook, self._learnt = Outlook(task.space), 0
        self._first_points: list[Array] = []
        self._axes: list[int] = []
        self._candidates: Candidates
        self._steps = self._idle = 0
        self._cornered = False  # the model's favourite was too near the best point to tell them apart

    @property
    def stalled(self) -> bool:
        """Whether what is left to gain seems to be in the fine detail."""
        return self._idle >= (DOUBT if self._cornered else 3 * self.task.space.size)

    @property
    def done(self) -> bool:
        return self._idle > (25 + 6 * self.task.space.size) / (2 if self._held else 1)

    def step(self) -> Step:
        task, archive, outlook = self.task, self.archive, self._outlook
        archive.catch_up()
        count = min(task.space.size + 1, MOST_FIRST_POINTS)
        if len(archive) < count or archive.value == math.inf:
            yield self._snapped(self._first_point(count))
            return
        if archive.changes > self._learnt:
            outlook.learn(*archive.contents(), archive.best)
            self._learnt = archive.changes
            self._candidates = Candidates(task.space, task.rng, outlook.ranked)
        bar = outlook.least - PROGRESS * outlook.spread
        value = yield self._choice()
        self._idle = 0 if value < bar else self._idle + 1
        archive.catch_up()

    def _first_point(self, count: int) -> Array:
        task = self.task
        if not task.history.size and not task.in_flight and not self._first_points:
            # Ranges tend to be drawn around a value that works.
            self._first_points = [*first_points(task.space, task.rng, count), np.full(task.space.size, 0.5)]
        self._first_points = self._first_points or list(first_points(task.space, task.rng, count))
        return self._first_points.pop() if len(self.archive) < count else task.space.sample(task.rng, 1)[0]

    def _choice(self) -> Array:
        pending = self.task.pending()
        score, busy = self._outlook.score(pending), {self.archive.cell(point) for point in pending}
        self._steps += 1
        if self._idle >= DOUBT and self._steps % 2 and len(points := self._on_next_axis(score, busy)):
            return points[0]
        return self._anywhere(score, busy)

    def _anywhere(self, score: Score, busy: Container[bytes]) -> Array:
        space, candidates, ranked = self.task.space, self._candidates, self._outlook.ranked
        uniform = space.sample(self.task.rng, BROOD // 2)
        kept = np.vstack([candidates.around(ranked[:ELITE], BROOD // 2), uniform])
        parents, self._cornered = ranked[:1], False
        for _ in range(ROUNDS):
            brood = self._snapped(np.vstack([kept, candidates.around(parents, BROOD)]))
            brood = brood[np.argsort(EXTREME * candidates.extremes(brood) - score(brood), kind="stable")]
            self._cornered |= self.archive.cell(brood[0]) == self.archive.cell(ranked[0])
            kept = self._new(brood, busy, KEPT)
            parents = kept if len(kept) else parents
        return parents[0]

    def _on_next_axis(self, score: Score, busy: Container[bytes]) -> Array:
        """Each variable gets its turn alone, so that one which the model wrongly dismisses is found out."""
        space = self.task.space
        for _ in range(min(space.size, 10)):
            self._axes = self._axes or list(self.task.rng.permutation(space.size))
            line = self._snapped(self._candidates.along(self._axes.pop(), BROOD // 2))
            if len(points := self._new(line[np.argsort(-score(line), kind="stable")], busy, 1)):
                break
        return points

    def _snapped(self, points: Array) -> Array:
        if self._held:
            points[..., self._held[0]] = self._held[1]
        return self.task.space.snap(points)

    def _new(self, points: Array, busy: Container[bytes], count: int) -> Array:
        """The first few that are allowed, and in cells of their own."""
        task, found, seen = self.task, [], set()
        for row, point in enumerate(points):
            cell = self.archive.cell(point)
            taken = cell in seen or cell in self.archive or cell in busy
            seen.add(cell)
            if not taken and not task.known(point) and task.allows(point):
                found.append(row)
                if len(found) == count:
                    break
        return points[found]
