"""The plan for spaces of bits: which search runs when, and on what evidence. See docs/search-bits.md."""

from __future__ import annotations

from collections.abc import Generator
from functools import partial
from itertools import islice

import numpy as np

from basinwise.strategies.protocol import Plan, Step, Task, while_improving
from basinwise.strategies.searches.bits.annealing import anneal
from basinwise.strategies.searches.bits.bisection import Bisection
from basinwise.strategies.searches.bits.cube import Spare, draw, random_parts
from basinwise.strategies.searches.bits.design import design
from basinwise.strategies.searches.bits.guided import Guided
from basinwise.strategies.searches.bits.linkage import Linkage
from basinwise.strategies.searches.bits.plateau import Plateau
from basinwise.strategies.searches.bits.survey import Survey
from basinwise.strategies.searches.bits.trend import Trend, follow_in_groups

MOST_MODELLED = 256  # bits; beyond that a model costs too much and sees too little
FIRST_POINTS = 11  # spread out, to show ties and for the models to start from
PLATEAU_PATIENCE = 200  # at least; a step that needs five bits right at once takes about so long
TREND_PATIENCE = 25  # at least
LONGEST_REPLAY = 10_000  # evaluations
# In evaluations for each bit:
SHORTEST_TURN = 4
COARSE_PATIENCE = 0.6  # of the trend, which noise may long keep from a better value
DESIGN = 8  # what learning the pairs typically takes


def plan(task: Task) -> Plan:
    history, size, began = task.history, task.space.size, task.history.size
    while history.best < 0:
        yield draw(task)
    every = np.arange(size)
    guided = Guided(task, every) if size <= MOST_MODELLED else None
    spare = guided.step if guided else partial(draw, task)

    # Structure that a few evaluations can show has a search of its own.
    survey = Survey(task, spare)
    additive = task.remaining > size and (yield from survey.additive())
    bisection = Bisection(task, additive=True)
    for _ in range(0 if additive else min(FIRST_POINTS, task.budget // 4) - history.size):
        yield draw(task)
    plateau, few_matter, order = None, False, task.rng.permutation(size)
    if (yield from survey.flat()):
        plateau, patience = Plateau(task), max(SHORTEST_TURN * size, PLATEAU_PATIENCE)
        yield from while_improving(task, plateau.step, min(patience, task.remaining // 4))
    elif not (additive and (yield from bisection.run(survey.parts, spare))):
        if guided:
            yield from _follow_if_coarse(task, survey)
        if (yield from survey.mostly_idle()):
            yield from while_improving(task, Trend(task, every).step, TREND_PATIENCE)
            few_matter = yield from _screen(task, spare)
        elif not guided and began < size and (yield from survey.lopsided()):
            order = yield from follow_in_groups(task)
    if guided:
        for count in range(SHORTEST_TURN * size):
            if count == SHORTEST_TURN * size // 2 and not plateau:  # now with all that the descent has seen
                yield from _follow_if_coarse(task, survey)
            yield guided.step()
        if task.remaining > DESIGN * size and (yield from survey.pairwise()):
            yield from design(task)

    # From here on the searches take turns, which lengthen with the run.
    tangled = False
    while True:
        turn = max(SHORTEST_TURN * size, min(history.size // 3, LONGEST_REPLAY))
        if guided:
            yield from while_improving(task, guided.step, turn)
        yield from anneal(task, order, turn)
        if plateau:
            yield from while_improving(task, plateau.step, turn)
        elif few_matter:
            few_matter = yield from _screen(task, spare)
        elif not tangled:
            tangled = yield from Linkage(task).run(spare)
        if history.size - began > LONGEST_REPLAY:
            task.retire()


def _follow_if_coarse(task: Task, survey: Survey) -> Plan:
    if survey.coarse() and (yield from survey.lopsided()):
        patience = max(TREND_PATIENCE, int(COARSE_PATIENCE * task.space.size))
        yield from while_improving(task, Trend(task, np.arange(task.space.size)).step, patience)


def _screen(task: Task, spare: Spare) -> Generator[Step, None, bool]:
    """Find the bits that matter and search among them, while that pays. Returns whether they are few."""
    matter, before = np.zeros(task.space.size, bool), np.inf
    while task.history.best_value < before:
        before, bisection = task.history.best_value, Bisection(task, additive=False)
        # If many bits matter, a sweep soon does better than further splits.
        yield from islice(bisection.run(random_parts(task), spare), max(task.space.size // 4, MOST_MODELLED))
        among = np.flatnonzero(matter := matter | ~bisection.idle)
        if not 0 < len(among) <= min(MOST_MODELLED, task.space.size / 2):
            return False
        yield from while_improving(task, Guided(task, among).step, SHORTEST_TURN * len(among))
    return True
