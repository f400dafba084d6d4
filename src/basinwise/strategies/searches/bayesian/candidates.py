"""Finds new points: far from all others, or of high score."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from basinwise.space import Array
from basinwise.strategies.moves import mutated, some_coordinates
from basinwise.strategies.protocol import Task
from basinwise.strategies.searches.bayesian.observations import Observations

BROOD, KEPT, ELITE = 96, 4, 8  # of the small evolution that climbs a score, and the trials it starts from
FINEST, WIDEST = 0.015, 0.6  # deviations of a move, as shares of the range
TO_BOUNDS = 0.2  # the share of moves that go all the way: many settings are simply the more the better
EXTREME = 0.5  # off the score for each move to a bound, where a model is the least sure
MARGIN = 0.1  # that the first points keep from the bounds, where values are the least typical
MANY_LEVELS = 6  # from here on, an integer's bounds are extremes rather than options among others
MOST_WINNERS = 3  # of earlier studies, those given last
RIVALS = 4  # random points, of which the farthest from the trials is taken

Held = tuple[int, float]  # a coordinate, and the position at which to keep it
Score = Callable[[Array], Array]


class Candidates:
    """Each point found is snapped, allowed, and no near-copy of another, unless no such point turned up."""

    def __init__(self, task: Task, observations: Observations, held: Held | None) -> None:
        self._task, self._observations, self._held, space = task, observations, held, task.space
        self._unordered = space.choices | space.bits
        self._ranged = space.floats | (space.integers & (space.levels >= MANY_LEVELS))
        self._bounded = ~self._unordered & (space.upper - space.lower <= 1)
        self._begun = False
        self._ends = space.snap(np.array([space.lower, space.upper]))[:, None]

    def spread(self, others: Array) -> Array:
        """The middle, since ranges tend to be drawn around what works; then Mitchell's best candidate."""
        points = self._task.space.sample(self._task.rng, BROOD)
        points = np.where(self._ranged, MARGIN + (1 - 2 * MARGIN) * points, points)
        first, self._begun = not self._begun, True
        if first:
            points[0, ~self._unordered] = 0.5
        rivals = self.fresh(points := self.snapped(points), RIVALS)
        if first or not (len(rivals) and len(others)):
            return next(iter(rivals), points[0])
        apart = np.abs(rivals[:, None] - others)
        return rivals[np.where(self._unordered, (apart > 0) / 2, apart).sum(axis=2).min(axis=1).argmax()]

    def winners(self, studies: list[Array]) -> list[Array]:
        """From the points of each earlier study, the best first: those that are worth a try as they are."""
        return [self.snapped(points[:BROOD]) for points in studies[-MOST_WINNERS:]][::-1]

    def best(self, score: Score, ranked: Array, rounds: int) -> Array:
        """Breeds from the leaders of the `ranked` trials, then from the best of each brood."""
        space, rng, leader = self._task.space, self._task.rng, ranked[0]
        above, below = space.axes.shifted(ranked[[0, 0]], np.array([[1], [-1]]))
        level = np.maximum(above - leader, leader - below) * ~space.floats
        good = ranked[: max(KEPT, len(ranked) // 4)]
        anywhere = space.sample(rng, BROOD // 2)
        anywhere[::2] += (2 * anywhere[::2] - 1) * self._bounded
        near = self._moved(np.vstack([ranked[:ELITE], np.tile(leader, (ELITE // 2, 1))]), good, level)
        brood, kept = np.vstack([near, anywhere]), ranked[:0]
        for left in reversed(range(rounds)):
            brood = self.snapped(brood)
            extremes = ((brood == self._ends).any(axis=0) & (brood != leader) & self._ranged).sum(axis=1)
            brood = brood[np.argsort(EXTREME * extremes - score(brood), kind="stable")]
            kept = self.fresh(brood, KEPT if left else 1)
            if left:
                brood = np.vstack([kept, self._moved(kept if len(kept) else ranked, good, level)])
        return next(iter(kept), brood[0])

    def snapped(self, points: Array) -> Array:
        if self._held:
            points[:, self._held[0]] = self._held[1]
        return self._task.space.snap(points)

    def fresh(self, points: Array, count: int) -> Array:
        """The first few that are allowed, and in cells of their own."""
        task, observations, found = self._task, self._observations, []
        seen = set(observations.cells(task.pending())) if task.in_flight else set()
        for row, cell in enumerate(observations.cells(points)):
            new = cell not in seen and cell not in observations
            seen.add(cell)
            if new and (task.noisy or not task.known(points[row])) and task.allows(points[row]):
                found.append(row)
                if len(found) == count:
                    break
        return points[found]

    def _moved(self, parents: Array, good: Array, level: Array) -> Array:
        """A brood. Most change a few coordinates of a parent; `level` is the step of each discrete one."""
        space, rng = self._task.space, self._task.rng
        points = parents[rng.integers(len(parents), size=BROOD)]
        # Differences between good points run along the ridges, as in differential evolution.
        oblique, rest = points[: BROOD // 4], points[BROOD // 4 :]
        ahead, behind = good[rng.integers(len(good), size=(2, len(oblique)))]
        oblique += ~self._unordered * (ahead - behind) * rng.random((len(oblique), 1))

        expected = 2.0 ** rng.integers(max(3, space.size.bit_length() - 2), size=len(rest)) / 1.5
        rows, axes = some_coordinates(rng, len(rest), space.size, expected).nonzero()
        here, level = rest[rows, axes], level[axes]
        lengths, chances = rng.random((2, len(rest)))[:, rows]
        steps = FINEST * (WIDEST / FINEST) ** lengths * rng.standard_normal(len(rows))
        stepped = here + steps * np.maximum(1, np.abs(here)) + np.copysign(level / 2, steps)
        stepped = np.where((chances < TO_BOUNDS) & self._bounded[axes], steps > 0, stepped)
        other = (here + level / 2 + (1 - level) * rng.random(len(rows))) % 1
        rest[rows, axes] = np.where(self._unordered[axes], other, stepped)
        if space.blocks:
            leaders, spreads = parents[[0] * (BROOD // 4)], np.geomspace(FINEST, WIDEST, BROOD // 4)[:, None]
            points = np.vstack([points, mutated(space, rng, leaders, space.tied, spreads)])
        return points
