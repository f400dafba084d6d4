"""The plan for constraints that the evaluations reveal.

The usual plan explores, and a descent along the boundary finishes off each new best point that it finds.
"""

import numpy as np

from basinwise.strategies.protocol import Plan, Task
from basinwise.strategies.searches.boundary import Boundary
from basinwise.trials import Revealed

MOST_FLOATS = 60  # a step's algebra is cubic in them, for each constraint
SAME_PLACE = 0.02  # in the unit cube


def plan(task: Task, revealed: Revealed, usual: Plan) -> Plan:
    space, history = task.space, task.history
    if not 0 < space.floats.sum() <= MOST_FLOATS:
        yield from usual
    finished: list[np.ndarray] = []
    turn = 0 if space.floats.all() else 4 * space.size  # the levels are for the usual plan to find
    while True:
        while history.size < turn or history.best < 0:
            yield next(usual)
        start, began = history.points[history.best].copy(), history.size
        if (revealed.margins > 0).any() and all(np.abs(start - end).max() > SAME_PLACE for end in finished):
            search = Boundary(task, revealed)
            while not search.done:
                yield search.step()
            finished += [start, search.centre.copy()] * search.converged
        turn = history.size + max(1, history.size // 20, (history.size - began) // 2)
