"""Where each descent begins: at the best point if none has refined it yet, or else somewhere unknown."""

import itertools
import math

import numpy as np

from basinwise.models.walls import wall_between
from basinwise.space import Array
from basinwise.strategies import blocks
from basinwise.strategies.blocks import Block
from basinwise.strategies.protocol import Step, Task
from basinwise.strategies.searches.continuous.descent import descend

# The first steps of a descent, as shares of each range.
FIRST = 0.17  # from the start
POLISH = 0.02  # from a point that another search has found
NEARBY = 0.1  # of a restart near the best point
WIDE = 0.25  # of one far from it, whose first model should see past small bumps
NEARBY_TURNS = (False, True, False, False)  # a far one leads, since a near one mostly finds the same basin
CANDIDATES = 8  # for the start of a restart
MARGIN = 0.1  # that those keep from the bounds


class Multistart:
    """Each call is one descent. Without `restarts`, it only polishes what other searches find."""

    def __init__(self, restarts: bool) -> None:
        self._restarts, self._refined = restarts, math.inf
        self._nearby, self._first = itertools.cycle(NEARBY_TURNS), restarts

    def __call__(self, task: Task) -> Step:
        space, history, rng, mask = task.space, task.history, task.rng, blocks.continuous(task)
        best, value = task.best() or (np.full(space.size, 0.5), math.inf)
        if value < self._refined or (self._first and not history.size):
            radius, self._first = FIRST if self._first else POLISH, False
            yield from descend(Block(task, mask, best), radius, math.inf)
        elif not self._restarts:
            return
        elif value == math.inf or (history.values[history.values < math.inf] == value).all():
            # No slope has shown yet, so look for one: anywhere, or at some distance from the first point.
            first, share = history.points[0] if history.size else best, min(1, 2 * rng.random())
            yield _least_known(task, first + share * (space.sample(rng, CANDIDATES) - first))
            self._first = True
            return
        elif next(self._nearby):
            around = space.snap(best + NEARBY * mask * rng.standard_normal((CANDIDATES, space.size)))
            yield from descend(Block(task, mask, _least_known(task, around)), NEARBY, value)
        else:
            anywhere = MARGIN + (1 - 2 * MARGIN) * space.sample(rng, CANDIDATES)
            yield from descend(
                Block(task, mask, _least_known(task, np.where(mask, anywhere, best))), WIDE, value
            )
        self._refined = history.best_value


def _least_known(task: Task, candidates: Array) -> Array:
    """The candidate farthest from the recent points, among those that are not likely to fail."""
    points, values = task.history.points[-1000:], task.history.values[-1000:]
    if not len(points):
        return candidates[0]
    distances = np.array([np.linalg.norm(points - candidate, axis=1) for candidate in candidates])
    failed = values == math.inf
    risky = failed[distances.argmin(axis=1)]
    if wall := wall_between(points[~failed], points[failed]):
        risky |= candidates @ wall[0] > wall[1]
    return candidates[np.argmax(distances.min(axis=1) * np.where(risky, 1e-3, 1))]
