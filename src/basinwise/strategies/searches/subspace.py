"""Finds the few floats that matter among many, and lets another plan search only those."""

import math
from collections.abc import Callable

import numpy as np

from basinwise.space import Array, Float, Space
from basinwise.space.axes import FARTHEST
from basinwise.strategies.protocol import Plan, Step, Task
from basinwise.strategies.searches.batches import Batch, Script, steps_of, value_at
from basinwise.trials import History

SAMPLES, MOST_TELLING = 5, 2  # of so many random axes at most so many may matter, for screening to begin
MOST_SHARE = 0.25  # of the coordinates may matter, for screening to pay


def elsewhere(task: Task, centre: Array) -> Array:
    """A point that is far from the centre along every axis."""
    offsets = task.rng.uniform(0.1, 0.3, len(centre)) * task.rng.choice([-1, 1], len(centre))
    outside = (centre + offsets < task.space.lower) | (centre + offsets > task.space.upper)
    return centre + np.where(outside, -offsets, offsets)


def influential(task: Task, centre: Array, value: float, known: Array) -> Script[Array | None]:
    """The axes that change the value, besides those `known` to; None if they are too many to pay.

    Groups are moved and halved, so that d axes among n cost about d log2(n / d) evaluations.
    """
    far, size = elsewhere(task, centre), len(centre)
    others, reserve = np.setdiff1d(np.arange(size), known), task.remaining // 3

    def moved(groups: list[Array]) -> Script[list[float]]:
        def point(number: int) -> Array:
            point = centre.copy()
            point[groups[number]] = far[groups[number]]
            return point

        return (yield Batch(len(groups), point)).tolist() if groups else []

    samples, telling = list(task.rng.choice(others, (SAMPLES, 1))), 0
    for begin in range(0, SAMPLES, task.workers):
        telling += sum(
            effect != value for effect in (yield from moved(samples[begin : begin + task.workers]))
        )
        if telling > MOST_TELLING:
            return None
    found, unmeasured = known.tolist(), [others]
    live: list[tuple[Array, float]] = []
    while live or unmeasured:
        live += zip(unmeasured, (yield from moved(unmeasured)), strict=True)
        found += [group[0] for group, effect in live if effect != value and len(group) == 1]
        live = [(group, effect) for group, effect in live if effect != value and len(group) > 1]
        to_come = sum(math.log2(len(group)) for group, _ in live)
        if len(found) + len(live) > MOST_SHARE * size or task.remaining - to_come < reserve:
            return None
        halves = [np.array_split(group, 2) for group, _ in live]
        firsts = yield from moved([first for first, _ in halves])
        wholes, live, unmeasured = live, [], []
        for (_, whole), (first, second), effect in zip(wholes, halves, firsts, strict=True):
            live.append((second, whole) if effect == value else (first, effect))
            if effect != value and (effect != whole or whole == math.inf):
                unmeasured.append(second)
    return np.sort(found) if len(found) > len(known) else None


class Subspace:
    """A task of its own for some axes, in the same coordinates, with the others held at the centre's."""

    def __init__(self, task: Task, centre: Array, value: float, axes: Array) -> None:
        self._outer, self._centre, self._axes = task, centre, axes
        bounds = (task.space.lower[axes], task.space.upper[axes])
        lower, upper = (
            np.where(np.abs(bound) < FARTHEST**0.5, bound, np.copysign(np.inf, bound)) for bound in bounds
        )
        space = Space(Float(lower, upper, start=np.full(len(axes), 0.5), scale=0.5))
        self._task = Task(space, History(space), task.rng, task.remaining + 1)
        self._task.history.append(centre[axes], value)

    def steps(self, plan: Callable[[Task], Plan]) -> Plan:
        """It ends if the other axes turn out to matter, which is tested less and less often."""
        inner, due = self._task, 2 * len(self._axes) + 10
        for count, step in enumerate(plan(inner)):
            inner.budget = self._outer.remaining + inner.history.size + len(inner.in_flight)
            inner.workers = self._outer.workers
            yield self._embedded(step)
            if count == due:
                due *= 2
                if not (yield from steps_of(self._outer, self._rest_is_inert())):
                    return

    def _rest_is_inert(self) -> Script[bool]:
        history = self._task.history
        point, expected = elsewhere(self._outer, self._centre), history.best_value
        point[self._axes] = history.points[history.best]
        return (yield from value_at(point)) in (expected, math.inf)

    def _embedded(self, step: Step) -> Step:
        inner, value = self._task, None
        while True:
            try:
                few = inner.space.snap(step.send(value))  # type: ignore[arg-type]
            except StopIteration:
                return
            point = self._centre.copy()
            point[self._axes] = inner.in_flight[step] = few
            value = yield point
            del inner.in_flight[step]
            if not inner.known(few):
                inner.history.append(few, value)
