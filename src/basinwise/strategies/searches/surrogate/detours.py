"""Another option, or an integer's next level, often pays only once the other variables have been retuned."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from basinwise.space import Array, Space
from basinwise.strategies.searches.surrogate.archive import Archive
from basinwise.strategies.searches.surrogate.scout import Held

MOST_LEVELS = 40  # with more, the next level is no real change
LEAST_SCALE = 0.15  # as a share of the largest: a variable that matters less needs nothing retuned
PROGRESS = 0.1  # of the gap to the best value
PATIENCE = 3  # steps without progress, times the number of visits


@dataclass
class Detour:
    """Holds one coordinate away from the best point's, for as long as that closes the gap to it."""

    held: Held
    patience: int
    idle: int = 0
    done: bool = False

    def leader(self, archive: Archive) -> tuple[Array, float]:
        """The best point on it so far; the value is infinite if there is none."""
        points, values = archive.contents()
        values = np.where(points[:, self.held[0]] == self.held[1], values, math.inf)
        return points[values.argmin()], values.min()

    def note(self, value: float, before: float, best: float) -> None:
        """A step's value, beside those of the leader and of the best point when it began."""
        closer = value < (1 - PROGRESS) * before + PROGRESS * best
        self.idle = 0 if closer else self.idle + 1
        self.done = self.done or value < best or self.idle >= self.patience


class Detours:
    """Hands out the detour that was taken least often, and of those the one that is closest behind."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._visits: Counter[Held] = Counter()

    def next(self, archive: Archive, scales: Array, spread: float) -> Detour | None:
        """A level not yet tried is taken to be `spread` behind."""
        space, best, (points, values) = self._space, archive.best, archive.contents()
        beside = space.axes.shifted(np.array([best, best]), np.array([[1], [-1]]))
        worthy = ~space.floats & (space.levels <= MOST_LEVELS) & (scales > LEAST_SCALE * scales.max())
        queue = []
        for axis in np.flatnonzero(worthy & space.active(best)).tolist():
            column = points[:, axis]
            for position in set((column if space.choices[axis] else beside[:, axis]).tolist()) - {best[axis]}:
                there = values[column == position]
                if (value := there.min() if len(there) else archive.value + spread) > archive.value:
                    queue.append((self._visits[axis, position], value, (axis, position)))
        if not queue:
            return None
        held = min(queue)[2]
        self._visits[held] += 1
        return Detour(held, PATIENCE * self._visits[held])
