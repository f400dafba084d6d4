"""The plan for many floats, at a cost per evaluation that is linear in their number."""

import itertools
import math
from collections.abc import Generator

import numpy as np

from basinwise.models.gaussian import default_population
from basinwise.space import Array
from basinwise.strategies.auto import floats
from basinwise.strategies.protocol import Plan, Step, Task, until_done
from basinwise.strategies.searches.batches import Batch, Script, meanwhile, steps_of
from basinwise.strategies.searches.evolution import Evolution
from basinwise.strategies.searches.lines import ADDITIVE, Lines, Probes
from basinwise.strategies.searches.quasi_newton import QuasiNewton
from basinwise.strategies.searches.subspace import Subspace, elsewhere, influential
from basinwise.strategies.searches.trend import Trend

MOST_NARROW = 40  # floats, up to which a full quadratic model is affordable
MOST_SCREENINGS = 3
FIRST_SWEEPS = 2  # solve a separable quadratic, and take most of what any one basin offers
LEAST_FOR_LINES = 4  # evaluations a variable: two probes, a refinement and a spare
LINE_POINTS, FIRST_LINE_POINTS = 14, 6


def plan(task: Task) -> Plan:
    while task.best() is None:
        yield _anywhere(task)
    axes: Array | None = np.zeros(0, dtype=int)
    for _ in range(MOST_SCREENINGS):
        centre, value = _best(task)
        if (
            axes is None
            or (axes := (yield from steps_of(task, influential(task, centre, value, axes)))) is None
        ):
            break
        narrow = len(axes) <= MOST_NARROW
        yield from Subspace(task, centre, value, axes).steps(floats.plan if narrow else _dense)
    yield from _dense(task)


def _dense(task: Task) -> Plan:
    """Search as the function's shape suggests, then evolve with ever larger populations."""
    size, trend = task.space.size, None
    if (yield from steps_of(task, _rugged(task))):
        centre, value = _best(task)
        trend = Trend(task, centre)
        yield from steps_of(task, trend.approach(value))
    descent = QuasiNewton(task, _best(task)[0])
    yield from steps_of(task, descent.run(FIRST_SWEEPS))
    if trend:
        descent = yield from _follow(task, trend, descent)
    if task.remaining > LEAST_FOR_LINES * size and (yield from steps_of(task, _additive(task))):
        yield from _search_lines(task)
        descent = QuasiNewton(task, _best(task)[0])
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
    probes = Probes(task, _best(task)[0], 0.17, np.arange(task.space.size))
    yield from until_done(probes)
    while not probes.complete:
        yield meanwhile(task)
    yield from until_done(Lines(probes))


def _rugged(task: Task) -> Script[bool]:
    """Whether the values along a line bend to and fro more often than those of a quartic could."""
    centre = _best(task)[0]
    values, turns = np.zeros(0), 0
    for points in np.split(np.linspace(centre, elsewhere(task, centre), LINE_POINTS), [FIRST_LINE_POINTS]):
        values = np.append(values, (yield Batch(len(points), points.__getitem__)))
        bends = np.diff(values[values < math.inf], 2)
        signs = np.sign(bends[np.abs(bends) > 1e-9 * abs(values[0])])
        turns = int(np.count_nonzero(np.diff(signs)))
        if not turns:
            break
    return turns > 2


def _additive(task: Task) -> Script[bool]:
    """Whether the effects of moving two random halves of the axes add up."""
    centre, value = _best(task)
    far, half = elsewhere(task, centre), task.rng.random(len(centre)) < 0.5
    points = [np.where(half, far, centre), np.where(half, centre, far), far]
    one, other, both = ((yield Batch(3, points.__getitem__)) - value).tolist()
    return abs(one + other - both) < ADDITIVE * (abs(one) + abs(other)) < math.inf


def _anywhere(task: Task) -> Step:
    """The middle first; if that fails, points at every distance from it."""
    share = task.rng.random() if task.history.size or task.in_flight else 0
    yield 0.5 + share * (task.space.sample(task.rng, 1)[0] - 0.5)


def _best(task: Task) -> tuple[Array, float]:
    history = task.history
    return history.points[history.best].copy(), history.best_value
