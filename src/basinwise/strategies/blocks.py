"""A space as blocks of like variables, and the view of one block that a search of it works in."""

from __future__ import annotations

import numpy as np

from basinwise.space import Array
from basinwise.strategies.protocol import Task

FINE = 50  # levels: with more, a local model takes several steps before it comes down to one level
FINER = 10_000  # in a short run, where coarser integers mark a tuning job that a global model serves better
CLEARANCE = 1e-3  # of each range: a constraint that is further away does not bind yet
# A run of so many evaluations a variable, or so many in all, has none to spare for tests or for precision.
SHORT, ALWAYS_SHORT = 20, 100


def is_short(task: Task) -> bool:
    return task.budget <= max(SHORT * int(live(task).sum()), ALWAYS_SHORT)


def live(task: Task) -> Array:
    """The coordinates that have not been found idle."""
    return np.ones(task.space.size, bool) if task.idle is None else ~task.idle


def continuous(task: Task) -> Array:
    space = task.space
    return (
        (space.floats | (space.integers & (space.levels > (FINER if is_short(task) else FINE))))
        & ~space.orders
        & live(task)
    )


def bits(task: Task) -> Array:
    return task.space.bits & live(task)


def discrete(task: Task) -> Array:
    """Bits, choices and integers. A fine integer is one too, once a descent has come down to its levels."""
    return ~task.space.floats & ~task.space.orders & live(task)


class Block:
    """The coordinates in `mask` that are active at `base`. A *place* has those alone, in `units`.

    One share of each mixture is left out of a place, and makes up the total: it is a slack variable.
    """

    def __init__(self, task: Task, mask: Array, base: Array, units: Array | float = 1.0) -> None:
        self.task, self.made, space = task, task.history.size, task.space  # the rows before it was made
        self._base = space.snap(base)
        moving = mask & space.active(self._base)
        self._held = np.flatnonzero(~moving & live(task))
        self._mixtures = [shares for each in space.blocks if len(shares := each.axes[moving[each.axes]])]
        room, self._widths = np.minimum(self._base, 1 - self._base), space.ranges.high - space.ranges.low
        self._slacks = [shares[(room[shares] * self._widths[shares]).argmax()] for shares in self._mixtures]
        self.axes = np.setdiff1d(np.flatnonzero(moving), self._slacks)
        self.size, self._units = len(self.axes), np.broadcast_to(units, len(mask))[self.axes]
        self.start, self.lower, self.upper = map(self.places, (self._base, space.lower, space.upper))
        levels = np.abs(space.axes.shifted(np.array([self._base] * 2), np.array([[1], [-1]])) - self._base)
        self.spacing = self.places(levels.max(axis=0) * ~space.floats)  # between two levels, at the base

    def places(self, points: Array) -> Array:
        return points[..., self.axes] / self._units

    def point(self, place: Array) -> Array:
        point = self._base.copy()
        point[self.axes] = place * self._units
        for shares, slack in zip(self._mixtures, self._slacks, strict=True):
            point[slack] -= (point - self._base)[shares] @ self._widths[shares] / self._widths[slack]
        return point

    def snap(self, place: Array) -> Array:
        return self.places(self.task.space.snap(self.point(place)))

    def holds(self, points: Array) -> Array:
        """Which points differ from the base in nothing else that matters."""
        return (points[:, self._held] == self._base[self._held]).all(axis=1)

    def inward(self, place: Array, offsets: Array | float) -> Array:
        """-1 where an offset would cross a bound, and 1 elsewhere."""
        return np.where((place + offsets > self.upper) | (place + offsets < self.lower), -1, 1)

    def is_clear(self, place: Array) -> bool:
        """Whether the known constraints leave room for finite differences around a place."""
        offsets = CLEARANCE * self.task.rng.standard_normal(self.size)
        return all(self.task.allows(self.point(place + sign * offsets)) for sign in (1, -1))

    def most_stretch(self) -> Array:
        """For each axis, the most that its unit may grow: to one of the user's, if it has no bound."""
        space = self.task.space
        numbers = space.axes.numbers(self._base)
        return np.clip(1 / space.axes.slopes(numbers)[self.axes], 1, np.maximum(self.upper - self.lower, 1))

    def part(self, kept: Array, place: Array, stretch: Array) -> Block:
        """Only some of its axes, with the others held at a place, and each unit so many times longer."""
        mask, units = np.zeros(len(self._base), bool), np.ones(len(self._base))
        mask[[*self.axes[kept], *self._slacks]], units[self.axes] = True, self._units * stretch
        part = Block(self.task, mask, self.point(place), units)
        part.made = self.made
        return part
