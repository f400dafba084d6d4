"""The plan for many floats among other variables: each part is searched in turn, with the other held.

A Gaussian process learns dozens of floats slowly, and a descent cannot move the rest.
"""

from collections.abc import Callable
from itertools import islice

import numpy as np

from basinwise.space import Array, Space
from basinwise.strategies.auto import mixed, wide
from basinwise.strategies.protocol import Plan, Task, while_improving
from basinwise.strategies.searches.subspace import Subspace

LEAST_FLOATS = 24
HEAD_START = 6  # evaluations a variable for the mixed plan; more with workers, which it uses better
LEAST_SHARE = 0.1  # of a round, for the other variables however few they are
# A first round has room for a descent's probes, and the others' turn for a model's first points.
SPARE_STEPS, LEAST_PATIENCE = 40, 12


def steady_floats(space: Space) -> Array:
    """Those that no condition switches off."""
    conditional = [name for slot in space.layout.conditional for name in slot.names()]
    return space.floats & ~np.isin(space.names, conditional) if conditional else space.floats


def plan(task: Task, usual: Callable[[Task], Plan]) -> Plan:
    """`usual` gives the plan for either part alone. Each round is as long as all before it."""
    history, size, steady = task.history, task.space.size, steady_floats(task.space)
    floats, others = np.flatnonzero(steady), np.flatnonzero(~steady)
    whole, descent, modelled = mixed.plan(task), None, len(floats) <= wide.MOST_NARROW
    while modelled and history.size < HEAD_START * (size + 2 * (task.workers - 1)):
        yield next(whole)
    yield from wide.first_value(task)
    while True:
        affordable = task.remaining if descent else task.remaining // 2
        length = max(min(max(2 * size + SPARE_STEPS, history.size), affordable), LEAST_PATIENCE)
        turn = int(length * max(LEAST_SHARE, len(others) / size))
        rest = Subspace(task, *wide.best_of(task), others).steps(usual)
        yield from islice(while_improving(task, rest.__next__, 2 * len(others) + LEAST_PATIENCE), turn)
        if modelled and descent and history.best_value < descent.value:
            # The floats have moved the others' best place, so the two parts share a valley.
            yield from islice(while_improving(task, whole.__next__, 2 * size), 2 * length)
        elif history.size > mixed.PLENTY * size:
            yield from islice(whole, length // 3)
        if descent is None or history.best_value < descent.value:
            descent = Subspace(task, *wide.best_of(task), floats)
            steps = descent.steps(usual)
        yield from islice(steps, length - turn)
