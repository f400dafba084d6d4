"""The ways to find a new point that the model likes: anywhere, nearby, on a detour, or along one axis."""

from collections.abc import Callable

import numpy as np

from basinwise.space import Array
from basinwise.strategies.protocol import Task
from basinwise.strategies.searches.surrogate.archive import Archive
from basinwise.strategies.searches.surrogate.candidates import Candidates
from basinwise.strategies.searches.surrogate.ellipsoid import Ellipsoid
from basinwise.strategies.searches.surrogate.outlook import Outlook, Score

BROOD, KEPT = 64, 4  # of the small evolution that climbs the score
WIDE_ROUNDS, NEARBY_ROUNDS = 2, 3  # the crest of a ridge is harder to hit
ELITE = 10  # the best points, which all get neighbours scored
EXTREME = 1.5  # off the score for each move to a bound, where a model is least sure and seldom right
STRAYING = 5  # off the score for each deviation beyond the ellipsoid's reach
NEARBY_DARING = 0.55  # the share of the model's doubt that counts as hope

Held = tuple[int, float]  # a coordinate, and the position at which to keep it


class Scout:
    """Serves one step. Each method gives a snapped point, which is new unless no new one was found."""

    def __init__(
        self, task: Task, archive: Archive, outlook: Outlook, candidates: Candidates, held: Held | None
    ) -> None:
        self._task, self._archive, self._outlook, self._candidates = task, archive, outlook, candidates
        self._held, self._pending = held, task.pending()
        self._busy = {archive.cell(point) for point in self._pending}
        self.cornered = False  # the model's favourite was too near the best point to tell them apart

    def anywhere(self) -> Array:
        candidates, ranked = self._candidates, self._outlook.ranked
        uniform = self._task.space.sample(self._task.rng, BROOD // 2)
        seeds = np.vstack([candidates.around(ranked[:ELITE], BROOD // 2), uniform])
        score = self._outlook.score(self._pending)
        return self._climbed(score, lambda parents: candidates.around(parents, BROOD), seeds, WIDE_ROUNDS)

    def nearby(self) -> Array:
        """Within the ellipsoid of the good points, and with less of a taste for the unknown."""
        ellipsoid, promise = self._ellipsoid(), self._outlook.score(self._pending, NEARBY_DARING)

        def score(points: Array) -> Array:
            return promise(points) - STRAYING * ellipsoid.excess(points)

        def breed(parents: Array) -> Array:
            oblique = ellipsoid.around(parents, 3 * BROOD // 4)
            return np.vstack([oblique, self._candidates.around(parents, BROOD // 4)])

        return self._climbed(score, breed, self._outlook.ranked[:0], NEARBY_ROUNDS)

    def rival(self, start: Array, value: float) -> Array:
        """The likeliest to beat `start`, of this `value`, whether or not it beats the best point."""
        parents = np.array([start, self._archive.best])
        moved = self._ellipsoid().around(parents, BROOD // 2), self._candidates.around(parents, BROOD)
        score = self._outlook.score(self._pending, NEARBY_DARING, value)
        return next(iter(self._new(self._ranked(score, np.vstack([parents, *moved])), 1)), start)

    def along(self, axis: int) -> Array | None:
        line = snapped(self._task, self._candidates.along(axis, BROOD // 2), self._held)
        scores = self._outlook.score(self._pending)(line)
        return next(iter(self._new(line[np.argsort(-scores, kind="stable")], 1)), None)

    def _ellipsoid(self) -> Ellipsoid:
        return Ellipsoid(self._task.space, self._task.rng, self._outlook.winners(), self._candidates.level)

    def _climbed(self, score: Score, breed: Callable[[Array], Array], kept: Array, rounds: int) -> Array:
        """Breeds from the best known point, then from the best of each brood. `kept` joins the first."""
        parents = self._outlook.ranked[:1]
        home = self._archive.cell(parents[0])
        for _ in range(rounds):
            brood = self._ranked(score, np.vstack([kept, breed(parents)]))
            self.cornered |= self._archive.cell(brood[0]) == home
            kept = self._new(brood, KEPT)
            parents = kept if len(kept) else parents
        return parents[0]

    def _ranked(self, score: Score, points: Array) -> Array:
        points = snapped(self._task, points, self._held)
        return points[np.argsort(EXTREME * self._candidates.extremes(points) - score(points), kind="stable")]

    def _new(self, points: Array, count: int) -> Array:
        """The first few that are allowed, and in cells of their own."""
        task, found, seen = self._task, [], set()
        for row, point in enumerate(points):
            cell = self._archive.cell(point)
            taken = cell in seen or cell in self._archive or cell in self._busy
            seen.add(cell)
            if not taken and not task.known(point) and task.allows(point):
                found.append(row)
                if len(found) == count:
                    break
        return points[found]


def snapped(task: Task, points: Array, held: Held | None) -> Array:
    if held:
        points[..., held[0]] = held[1]
    return task.space.snap(points)
