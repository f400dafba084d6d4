"""The plan for many floats, at a cost per evaluation that is linear in their number. See docs/scale.md."""

import itertools
from collections.abc import Generator

import numpy as np

from basinwise.models.gaussian import default_population
from basinwise.space import Array
from basinwise.strategies.auto import floats
from basinwise.strategies.moves import reflected
from basinwise.strategies.protocol import Plan, Step, Task, single, until_done
from basinwise.strategies.searches.batches import meanwhile, steps_of
from basinwise.strategies.searches.evolution import Evolution
from basinwise.strategies.searches.lines import PROBE, Lines, Probes
from basinwise.strategies.searches.quasi_newton import QuasiNewton
from basinwise.strategies.searches.subspace import Subspace
from basinwise.strategies.searches.survey import additive, influential, mostly_inert, rugged
from basinwise.strategies.searches.trend import Trend
from basinwise.strategies.searches.wave_descent import WaveDescent

MOST_NARROW = 40  # floats, up to which a full quadratic model is affordable
MOST_SCREENINGS = 3
JUMP = 0.12  # of each range
FIRST_DWELLING, MOST_DWELLING = 8, 1 / 3  # waves, and a share of all, in whose span a descent may dwell
MOST_WORKERS = 1 / 16  # a variable: with more, a block of waves is most of a gradient, and has no memory
FIRST_ITERATIONS = 2  # take most of what a dip in a rugged function offers
# In evaluations a variable that remain:
LEAST_FOR_TREND = 0.1  # with fewer, the slopes of the bumps themselves give more
LEAST_FOR_SCALES = 2.2  # a slope and a curvature, or two probes, and a little more
LEAST_FOR_MEMORY = 2

# Part of a plan, which returns the descent to go on with.
Descending = Generator[Step, None, QuasiNewton]


def plan(task: Task) -> Plan:
    yield from first_value(task)
    axes = np.zeros(0, dtype=int)
    for _ in range(MOST_SCREENINGS):
        if not (yield from steps_of(task, mostly_inert(task, *best_of(task)))):
            break
        if not len(axes):
            yield from _blindly(task)
        centre, value = best_of(task)
        if (found := (yield from steps_of(task, influential(task, centre, value, axes)))) is None:
            break
        axes = found
        inner = floats.plan if len(axes) <= MOST_NARROW else _dense
        yield from Subspace(task, centre, value, axes).steps_while_rest_is_inert(inner)
    yield from _dense(task)


def _blindly(task: Task) -> Plan:
    """Move every axis at once, since finding those that matter gains little, and the run may end first."""
    halvings = task.space.size.bit_length()
    for _ in range(halvings // 2):
        yield _jump(task, *best_of(task))
    yield from steps_of(task, WaveDescent(task, best_of(task)[0], scattered=True).run(1.5 * halvings))


def _jump(task: Task, centre: Array, value: float) -> Step:
    """A long step along every axis, or else its opposite.

    Where few axes matter, that is a step among those few, before anyone knows which they are.
    """
    offsets = JUMP * task.rng.standard_normal(len(centre))
    if (yield reflected(task.space, centre + offsets)) > value:
        yield reflected(task.space, centre - offsets)


def _dense(task: Task) -> Plan:
    """Search as the function's shape suggests, then evolve with ever larger populations."""
    size = task.space.size
    bumpy = task.remaining > LEAST_FOR_TREND * size and (
        yield from steps_of(task, rugged(task, best_of(task)[0]))
    )
    descent = yield from (_past_bumps if bumpy else _down_slopes)(task)
    for restart in itertools.count():
        yield from steps_of(task, descent.run())
        population = default_population(size) << min(restart // 2, 4)
        yield from until_done(Evolution(task, best_of(task)[0], 0.15 if restart % 2 else 0.02, population))
        descent = QuasiNewton(task, best_of(task)[0])


def _down_slopes(task: Task) -> Descending:
    size, waves, count = task.space.size, WaveDescent(task, best_of(task)[0]), FIRST_DWELLING
    if task.workers > MOST_WORKERS * size and task.remaining > LEAST_FOR_MEMORY * size:
        return QuasiNewton(task, best_of(task)[0])
    while count < MOST_DWELLING * size:
        yield from steps_of(task, waves.run(count))
        yield from steps_of(task, waves.dwell())
        count = 2 * max(count, waves.measured)
    yield from steps_of(task, waves.run(size))
    if task.remaining > LEAST_FOR_SCALES * size:
        adds_up = yield from steps_of(task, additive(task, *best_of(task)))
        descent = QuasiNewton(task, best_of(task)[0], scaled=True)
        if adds_up or (yield from steps_of(task, descent.uneven(waves.curvature))):
            yield from steps_of(task, descent.run(1))
            return (yield from _search_lines(task)) if adds_up else descent
    yield from steps_of(task, waves.persist())
    while task.remaining < LEAST_FOR_MEMORY * size and not waves.done:  # the budget may yet be raised
        yield from steps_of(task, waves.run(waves.measured + 1))
    return QuasiNewton(task, best_of(task)[0])


def _past_bumps(task: Task) -> Descending:
    centre, value = best_of(task)
    trend = Trend(task, centre)
    yield from steps_of(task, trend.approach(value))
    yield from steps_of(task, WaveDescent(task, trend.centre).run(task.space.size))
    if task.remaining > LEAST_FOR_SCALES * task.space.size and (
        yield from steps_of(task, additive(task, *best_of(task)))
    ):
        return (yield from _search_lines(task))
    descent = QuasiNewton(task, best_of(task)[0])
    yield from steps_of(task, descent.run(1))
    return (yield from _follow(task, trend, descent))


def _follow(task: Task, trend: Trend, descent: QuasiNewton) -> Descending:
    """Descend from ever better estimates of the trend's bottom, for as long as each beats the last."""
    size = task.space.size
    for doublings in itertools.count(1):
        rounds = min(2**doublings, (task.remaining // size - 4) // 2)  # a descent must follow
        for _ in range(rounds):
            yield from steps_of(task, trend.refine())
        if rounds <= 0:
            break
        rival = QuasiNewton(task, trend.centre)
        yield from steps_of(task, rival.run(FIRST_ITERATIONS + doublings))
        if rival.value >= descent.value:
            break
        descent = rival
    return descent


def _search_lines(task: Task) -> Descending:
    probes = Probes(task, best_of(task)[0], PROBE, np.arange(task.space.size))
    yield from until_done(probes)
    while not probes.complete:
        yield meanwhile(task)
    yield from until_done(Lines(probes))
    return QuasiNewton(task, best_of(task)[0])


def first_value(task: Task) -> Plan:
    """The middle first; if that fails, points at every distance from it."""
    while task.best() is None:
        share = task.rng.random() if task.history.size or task.in_flight else 0
        yield single(0.5 + share * (task.space.sample(task.rng, 1)[0] - 0.5))


def best_of(task: Task) -> tuple[Array, float]:
    history = task.history
    return history.points[history.best].copy(), history.best_value
