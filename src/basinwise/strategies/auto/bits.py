"""The plan for spaces of bits: which search runs when, and on what evidence. See docs/search-bits.md."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from basinwise.strategies.protocol import Plan, Step, Task
from basinwise.strategies.searches.bits.annealing import anneal
from basinwise.strategies.searches.bits.bisection import Bisection
from basinwise.strategies.searches.bits.cube import draw
from basinwise.strategies.searches.bits.design import design
from basinwise.strategies.searches.bits.guided import Guided
from basinwise.strategies.searches.bits.linkage import Linkage
from basinwise.strategies.searches.bits.plateau import Plateau
from basinwise.strategies.searches.bits.survey import Survey

MOST_MODELLED = 256  # bits; beyond that a model costs too much and sees too little
FIRST_POINTS = 11  # spread out, for the process to start from
LEAST_PATIENCE = 50
LONGEST_REPLAY = 10_000  # evaluations
# In evaluations for each bit:
OPENING = 2  # before anything is spent on the test for pairs
DESIGN = 8  # what learning the pairs typically takes
SHORTEST_TURN = 4
PRE = 2


def plan(task: Task) -> Plan:
    history, size, began = task.history, task.space.size, task.history.size
    while history.best < 0:
        yield draw(task)
    every, small = np.arange(size), size <= MOST_MODELLED
    guided = Guided(task, every) if small else None
    spare = guided.step if guided else partial(draw, task)

    # Structure that a few evaluations can prove has a search of its own.
    survey = Survey(task, spare)
    additive = (task.remaining > size or not small) and (yield from survey.additive())
    if not additive:
        for _ in range(min(FIRST_POINTS, task.budget // 4) - history.size):
            yield draw(task)
    plateau = Plateau(task) if (yield from survey.flat()) else None
    bisection = Bisection(task, additive)
    if plateau:
        yield from _while_improving(task, plateau.step, max(size, LEAST_PATIENCE))
    elif additive or not small:
        yield from bisection.run(survey.parts, spare)
    if guided:
        for _ in range(OPENING * size):
            yield guided.step()
        if task.remaining > DESIGN * size and (yield from survey.pairwise()):
            yield from anneal(task, every, PRE * size)
            yield from design(task)

    # From here on the general searches take turns, which lengthen with the run.
    tangled = False
    while True:
        live = np.flatnonzero(~bisection.idle)
        among = live if not small and 0 < len(live) <= MOST_MODELLED else every
        turn = max(SHORTEST_TURN * len(among), min(history.size // 3, LONGEST_REPLAY))
        if len(among) <= MOST_MODELLED:
            guided = guided if small and guided else Guided(task, among)
            yield from _while_improving(task, guided.step, turn)
        yield from anneal(task, among, turn)
        if plateau:
            yield from _while_improving(task, plateau.step, turn)
        elif len(among) < size:  # bits that did nothing may matter by now
            bisection = Bisection(task, additive=False)
            yield from bisection.run([np.setdiff1d(every, among)], spare)
            bisection.idle[among] = False
        elif not tangled:
            linkage = Linkage(task)
            yield from linkage.run(spare)
            tangled = linkage.tangled
        if history.size - began > LONGEST_REPLAY:
            task.retire()


def _while_improving(task: Task, step: Callable[[], Step], patience: int) -> Plan:
    """Steps, until so many in a row have not bettered the best point."""
    best, stalled = task.history.best_value, 0
    while stalled < patience:
        yield step()
        stalled = 0 if task.history.best_value < best else stalled + 1
        best = task.history.best_value
