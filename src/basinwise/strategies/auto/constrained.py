"""The plan under constraints, whether known or revealed by the evaluations.

The usual plan explores. When its best point presses on a constraint, a descent along the boundary takes over.
"""

import numpy as np

from basinwise.space import Array
from basinwise.strategies.protocol import Plan, Task, until_done

MOST_FLOATS = 60  # a step's algebra is cubic in them, for each constraint
SAME_PLACE = 0.02  # in the unit cube


def plan(task: Task, usual: Plan) -> Plan:
    # Under noise, the plan that ignores it has a descent of its own for the known constraints.
    constrained = task.history.revealed or (task.space.constraints and not task.noisy)
    return _alternate(task, usual) if constrained and 0 < task.space.floats.sum() <= MOST_FLOATS else usual


def _alternate(task: Task, usual: Plan) -> Plan:
    from basinwise.strategies.searches.boundary import Boundary  # SciPy's solvers are slow to load

    space, history = task.space, task.history
    finished: list[Array] = []
    turn = 0 if space.floats.all() else 4 * space.size  # the levels are for the usual plan to find
    pause = 0.5  # for each evaluation that a descent took
    while True:
        while history.size < turn or history.best < 0:
            yield next(usual)
        start, began = history.points[history.best].copy(), history.size
        if all(np.abs(start - end).max() > SAME_PLACE for end in finished) and _presses(task, start):
            yield from until_done(search := Boundary(task))
            if search.converged:
                finished += [start, search.centre.copy()]
            else:
                pause *= 2
        turn = history.size + max(1, history.size // 20, int(pause * (history.size - began)))


def _presses(task: Task, best: Array) -> bool:
    """Whether a constraint is broken as near to the best point as the latest trials are."""
    history, recent = task.history, slice(-task.space.size - 4, None)
    if history.revealed and (history.revealed.margins[recent] > 0).any():
        return True
    mirrored = np.where(task.space.floats, 2 * best - history.points[recent], best)
    return not all(map(task.allows, mirrored))
