"""The plan for spaces that are neither all bits nor all floats. docs/search-mixed.md has the evidence."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from basinwise.models.gaussian import default_population
from basinwise.strategies.protocol import Plan, Task
from basinwise.strategies.searches.evolution import Evolution
from basinwise.strategies.searches.polish import Polish
from basinwise.strategies.searches.surrogate import Surrogate
from basinwise.strategies.searches.sweep import Sweep

LONG = 2000  # evaluations: as many as a resumed study should have to replay
PLENTY = 40  # evaluations for each variable, before which an evolution strategy costs more than it finds
MOST_DOUBLINGS = 3  # of its population
IDLE_GENERATIONS = 12
WIDE = 64  # variables, from which on the model's window is too small to cover them all
HEAD_START = 150  # evaluations that the model has to itself even then
MOST_SWEEPING = 20  # steps for each one of the model, unless the model's cost in a vast space asks for more


def plan(task: Task) -> Plan:
    """Make the most of the history, then look for other basins: by model, and later by evolution."""
    began = task.history.size
    for phase in _phases(task):
        if task.history.size - began >= LONG:
            task.retire()
        yield from phase


def _phases(task: Task) -> Iterator[Plan]:
    history = task.history
    yield _guided(task, Surrogate(task))
    while True:
        if history.size < LONG:
            yield _restarted(task)
        if (since := history.size) >= min(LONG, PLENTY * task.space.size):
            yield _evolved(task)
            yield _guided(task, Surrogate(task, since))


def _restarted(task: Task) -> Plan:
    """A model that knows nothing. Given `when` conditions, it is held to a branch that was passed over."""
    since, branch = task.history.size, _neglected_branch(task)
    yield from _guided(task, Surrogate(task, since, branch))
    if branch and task.history.best >= since:
        yield from _guided(task, Surrogate(task))


def _neglected_branch(task: Task) -> tuple[int, float] | None:
    """A coordinate that others depend on, and its position that is rarest among the better points."""
    space, history = task.space, task.history
    parents = [parent.name for slot in space.layout.conditional for parent in slot.needs]
    if not parents or not len(axes := np.flatnonzero(np.isin(space.names, parents))):
        return None
    axis = int(task.rng.choice(axes))
    positions = space.snap(space.sample(task.rng, 32))[:, axis]
    better = history.points[history.ranked()[: history.size // 2 + 1], axis]
    visits = (positions[:, None] == better).sum(axis=1) + history.size * (positions == better[0])
    return axis, float(positions[visits.argmin()])


def _guided(task: Task, search: Surrogate) -> Plan:
    """The model's search. In a wide space it shares the evaluations with a sweep, the more so the later."""
    sweep, history, began = Sweep(task), task.history, task.history.size
    for step in _polished(task, search):
        yield step
        if history.size - began >= LONG:
            return
        if history.size >= HEAD_START:
            share = task.space.size // WIDE
            for _ in range(max(share, min(MOST_SWEEPING, share * (1 + 2 * history.size // LONG)))):
                yield sweep.step()


def _polished(task: Task, search: Surrogate) -> Plan:
    """Whenever the search stalls on a clearly better point, a polish takes turns, until it is overtaken."""
    archive, polished = search.archive, math.inf
    while not search.done:
        yield search.step()
        if search.stalled and search.improves(archive.value, polished):
            polish, turns = Polish(task, archive.best, archive.value), _polish_turns(task)
            while not polish.done and polish.value <= archive.value:
                yield (polish if next(turns) or search.done else search).step()
            polished = polish.value


def _polish_turns(task: Task) -> Iterator[bool]:
    """Two steps in three while a smooth bottom would be found; then one in four, as it creeps on a kink."""
    yield from (True, True, False) * 2 * int(task.space.floats.sum())
    yield from itertools.cycle((True, False, False, False))


def _evolved(task: Task) -> Plan:
    """A wide cloud around the best point, which sees past ruggedness that misleads the model."""
    space, history = task.space, task.history
    centre = best[0] if (best := task.best()) else space.sample(task.rng, 1)[0]
    doublings = task.rng.integers(1 + min(MOST_DOUBLINGS, history.size // (PLENTY * space.size)))
    evolution = Evolution(task, centre, population=default_population(space.size) << int(doublings))
    record, rival, idle = math.inf, history.best_value, 0
    while not evolution.done and idle < IDLE_GENERATIONS * evolution.population:
        yield evolution.step()
        idle += 1
        # Progress is measured against the gap to the best known, so a worse basin is not refined.
        if evolution.best_value + 0.01 * abs(evolution.best_value - rival) < record:
            record, idle = evolution.best_value, 0
