"""Lets another plan search only some of the axes, such as the few that matter among many."""

import math
from collections.abc import Callable

from basinwise.space import Array
from basinwise.strategies.protocol import Plan, Step, Task
from basinwise.strategies.searches.batches import Script, steps_of, value_at
from basinwise.strategies.searches.survey import SAME, elsewhere
from basinwise.trials import History


class Subspace:
    """A task of its own for some axes, in the same coordinates, with the others held at the centre's."""

    def __init__(self, task: Task, centre: Array, value: float, axes: Array) -> None:
        self._outer, self._centre, self._axes = task, centre, axes
        space = task.space.along(axes, centre)
        self._task = Task(space, History(space), task.rng, task.remaining + 1)
        self._task.history.append(centre[axes], value)

    @property
    def value(self) -> float:
        return self._task.history.best_value

    def steps(self, plan: Callable[[Task], Plan]) -> Plan:
        inner = self._task
        for step in plan(inner):
            inner.budget = self._outer.remaining + inner.history.size + len(inner.in_flight)
            inner.workers = self._outer.workers
            yield self._embedded(step)

    def steps_while_rest_is_inert(self, plan: Callable[[Task], Plan]) -> Plan:
        """It ends if the other axes turn out to matter, which is tested less and less often."""
        due = 2 * len(self._axes) + 10
        for count, step in enumerate(self.steps(plan)):
            yield step
            if count == due:
                due *= 2
                if not (yield from steps_of(self._outer, self._rest_is_inert())):
                    return

    def _rest_is_inert(self) -> Script[bool]:
        history = self._task.history
        point, expected = elsewhere(self._outer, self._centre), history.best_value
        point[self._axes] = history.points[history.best]
        value = yield from value_at(point)
        return value == math.inf or math.isclose(value, expected, rel_tol=SAME)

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
