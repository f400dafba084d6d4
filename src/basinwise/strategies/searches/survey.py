"""A few evaluations that show what kind of landscape many floats make, and which of them matter."""

import math

import numpy as np

from basinwise.space import Array
from basinwise.strategies.protocol import Task
from basinwise.strategies.searches.batches import Batch, Script
from basinwise.strategies.searches.lines import ADDITIVE

SAMPLES, MOST_TELLING = 5, 2  # of so many random axes at most so many may matter, for screening to begin
MOST_SHARE = 0.25  # of the coordinates may matter, for screening to pay
SAME = 1e-12  # a point taken from the history may differ in its last digits from the one that was evaluated
LINE_POINTS, FIRST_LINE_POINTS = 14, 6


def elsewhere(task: Task, centre: Array) -> Array:
    """A point that is far from the centre along every axis."""
    offsets = task.rng.uniform(0.1, 0.3, len(centre)) * task.rng.choice([-1, 1], len(centre))
    outside = (centre + offsets < task.space.lower) | (centre + offsets > task.space.upper)
    return centre + np.where(outside, -offsets, offsets)


def rugged(task: Task, centre: Array) -> Script[bool]:
    """Whether the values along a line bend to and fro more often than those of a quartic could."""
    values, turns = np.zeros(0), 0
    for points in np.split(np.linspace(centre, elsewhere(task, centre), LINE_POINTS), [FIRST_LINE_POINTS]):
        values = np.append(values, (yield Batch(len(points), points.__getitem__)))
        bends = np.diff(values[values < math.inf], 2)
        signs = np.sign(bends[np.abs(bends) > 1e-9 * abs(values[0])])
        turns = int(np.count_nonzero(np.diff(signs)))
        if not turns:
            break
    return turns > 2


def additive(task: Task, centre: Array, value: float) -> Script[bool]:
    """Whether the effects of moving two random halves of the axes add up."""
    far, half = elsewhere(task, centre), task.rng.random(len(centre)) < 0.5
    points = [np.where(half, far, centre), np.where(half, centre, far), far]
    one, other, both = ((yield Batch(3, points.__getitem__)) - value).tolist()
    return abs(one + other - both) < ADDITIVE * (abs(one) + abs(other)) < math.inf


def mostly_inert(task: Task, centre: Array, value: float) -> Script[bool]:
    """Whether most of a few random axes have no effect at all."""
    far, telling = elsewhere(task, centre), 0
    samples = list(task.rng.choice(len(centre), (SAMPLES, 1)))
    for begin in range(0, SAMPLES, task.workers):
        values = yield from _moved(centre, value, far, samples[begin : begin + task.workers])
        if (telling := telling + sum(each != value for each in values)) > MOST_TELLING:
            return False
    return True


def influential(task: Task, centre: Array, value: float, known: Array) -> Script[Array | None]:
    """The axes that change the value, besides those `known` to; None if they are too many to pay.

    Groups are moved and halved, so that d axes among n cost about d log2(n / d) evaluations.
    """
    far, size = elsewhere(task, centre), len(centre)
    others, reserve = np.setdiff1d(np.arange(size), known), task.remaining // 3
    found, unmeasured = known.tolist(), [others]
    live: list[tuple[Array, float]] = []
    while live or unmeasured:
        live += zip(unmeasured, (yield from _moved(centre, value, far, unmeasured)), strict=True)
        found += [group[0] for group, effect in live if effect != value and len(group) == 1]
        live = [(group, effect) for group, effect in live if effect != value and len(group) > 1]
        to_come = sum(math.log2(len(group)) for group, _ in live)
        if len(found) + len(live) > MOST_SHARE * size or task.remaining - to_come < reserve:
            return None
        halves = [np.array_split(group, 2) for group, _ in live]
        firsts = yield from _moved(centre, value, far, [first for first, _ in halves])
        wholes, live, unmeasured = live, [], []
        for (_, whole), (first, second), effect in zip(wholes, halves, firsts, strict=True):
            live.append((second, whole) if effect == value else (first, effect))
            if effect != value and (effect != whole or whole == math.inf):
                unmeasured.append(second)
    return np.sort(found) if len(found) > len(known) else None


def _moved(centre: Array, value: float, far: Array, groups: list[Array]) -> Script[list[float]]:
    """The values with one group at a time at its far place. Those that round to the centre's equal it."""

    def point(number: int) -> Array:
        point = centre.copy()
        point[groups[number]] = far[groups[number]]
        return point

    values = (yield Batch(len(groups), point)).tolist() if groups else []
    return [value if math.isclose(each, value, rel_tol=SAME) else each for each in values]
