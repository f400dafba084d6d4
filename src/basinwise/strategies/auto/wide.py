"""The plan for many floats, at a cost per evaluation that is linear in their number. See docs/scale.md."""

import itertools
from collections.abc import Generator

import numpy as np

from basinwise.models.gaussian import default_population
from basinwise.space import Array
from basinwise.strategies.auto import floats
from basinwise.strategies.protocol import Plan, Step, Task, until_done
from basinwise.strategies.searches.batches import meanwhile, steps_of
from basinwise.strategies.searches.evolution import Evolution
from basinwise.strategies.searches.lines import PROBE, Lines, Probes
from basinwise.strategies.searches.quasi_newton import QuasiNewton
from basinwise.strategies.searches.subspace import Subspace, jump
from basinwise.strategies.searches.survey import additive, influential, mostly_inert, rugged
from basinwise.strategies.searches.trend import Trend

MOST_NARROW = 40  # floats, up to which a full quadratic model is affordable
MOST_SCREENINGS = 3
FIRST_SWEEPS = 2  # solve a separable quadratic, and take most of what any one basin offers
LEAST_FOR_LINES = 4  # evaluations a variable: two probes, a refinement and a spare


def plan(task: Task) -> Plan:
    while task.best() is None:
        yield _anywhere(task)
    axes = np.zeros(0, dtype=int)
    for _ in range(MOST_SCREENINGS):
        if not (yield from steps_of(task, mostly_inert(task, *_best(task)))):
            break
        if not len(axes):  # finding them gains little, and the run may end first
            for _ in range(task.space.size.bit_length()):
                yield jump(task, *_best(task))
        centre, value = _best(task)
        if (found := (yield from steps_of(task, influential(task, centre, value, axes)))) is None:
            break
        axes = found
        narrow = len(axes) <= MOST_NARROW
        yield from Subspace(task, centre, value, axes).steps(floats.plan if narrow else _dense)
    yield from _dense(task)


def _dense(task: Task) -> Plan:
    """Search as the function's shape suggests, then evolve with ever larger populations."""
    size, trend = task.space.size, None
    if (yield from steps_of(task, rugged(task, _best(task)[0]))):
        centre, value = _best(task)
        trend = Trend(task, centre)
        yield from steps_of(task, trend.approach(value))
    descent = QuasiNewton(task, _best(task)[0])
    yield from steps_of(task, descent.run(FIRST_SWEEPS))
    if task.remaining > LEAST_FOR_LINES * size and (yield from steps_of(task, additive(task, *_best(task)))):
        yield from _search_lines(task)
        descent = QuasiNewton(task, _best(task)[0])
    elif trend:
        descent = yield from _follow(task, trend, descent)
    for restart in itertools.count():
        yield from steps_of(task, descent.run())
        population = default_population(size) << min(restart // 2, 4)
        yield from until_done(Evolution(task, _best(task)[0], 0.15 if restart % 2 else 0.02, population))
        descent = QuasiNewton(task, _best(task)[0])


def _follow(task: Task, trend: Trend, descent: QuasiNewton) -> Generator[Step, None, QuasiNewton]:
    """Descend from ever better estimates of the trend's bottom, for as long as each beats the last."""
    size = task.space.size
    for doublings in itertools.count(1):
        rounds = min(2**doublings, (task.remaining // size - 4) // 2)  # a descent must follow
        for _ in range(rounds):
            yield from steps_of(task, trend.refine())
        if rounds <= 0:
            break
        rival = QuasiNewton(task, trend.centre)
        yield from steps_of(task, rival.run(FIRST_SWEEPS + doublings))
        if rival.value >= descent.value:
            break
        descent = rival
    return descent


def _search_lines(task: Task) -> Plan:
    probes = Probes(task, _best(task)[0], PROBE, np.arange(task.space.size))
    yield from until_done(probes)
    while not probes.complete:
        yield meanwhile(task)
    yield from until_done(Lines(probes))


def _anywhere(task: Task) -> Step:
    """The middle first; if that fails, points at every distance from it."""
    share = task.rng.random() if task.history.size or task.in_flight else 0
    yield 0.5 + share * (task.space.sample(task.rng, 1)[0] - 0.5)


def _best(task: Task) -> tuple[Array, float]:
    history = task.history
    return history.points[history.best].copy(), history.best_value
