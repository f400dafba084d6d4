"""The plan for a noisy objective: ignore the noise while progress stands out from it, then average."""

import math

import numpy as np

from basinwise.models.repeats import Repeats
from basinwise.strategies.protocol import Plan, Strategy, Task, single
from basinwise.strategies.searches.averaging import Averaging
from basinwise.strategies.searches.evolution import Evolution
from basinwise.strategies.searches.levelled import Levelled

# The noise's deviation, as a share of the gain over an ordinary point.
INAUDIBLE = 1e-8  # below this, no averaging
AUDIBLE = 1e-3  # above this, averaging may take the whole budget
LOUD = 0.05  # above this, it begins at once
# In deviations of the noise:
CROWDED = 6  # the latest values lie this near the lowest, which is itself lucky
STALLED = 3  # the lowest value has lately fallen by no more
LATEST = 16
MOST_MODELLED = 200  # variables
GENERATIONS = 100
REPLAYED = 600  # evaluations, at most, that a resumed study must play again


def plan(task: Task, exact: Strategy) -> Plan:
    history = task.history
    levelled, looked = Levelled(task, exact), 0
    while not levelled.done:
        if history.best >= 0 and history.size >= 1.05 * looked:
            looked, repeats = history.size, Repeats(history)
            # Searches of discrete spaces live on ties, which too low a guess of the noise would break.
            ample = min(repeats.most_noise, AUDIBLE * repeats.signal) * task.space.levels.all()
            levelled.measured(max(repeats.noise, ample), repeats.means[repeats.best])
            if _has_met_the_noise(task, repeats):
                break
        yield levelled.step()
    yield from _average(task) if task.space.size <= MOST_MODELLED else _evolve(task)


def _has_met_the_noise(task: Task, repeats: Repeats) -> bool:
    space, values, noise = task.space, task.history.values, repeats.noise
    if not noise or len(values) < 8:
        return False
    loudness = noise / (repeats.signal or noise)
    if loudness > LOUD and not space.bits.all():  # a walk on bits begins with moves too small to tell
        return True
    if task.remaining > task.budget * math.log(loudness / INAUDIBLE) / math.log(AUDIBLE / INAUDIBLE):
        return False
    # The better the latest moves can still be told apart, the less of the budget goes to averaging.
    spread = np.quantile(values[-LATEST:], 0.75, method="lower") - values.min()
    if spread * math.sqrt(max(task.remaining, 1) / task.budget) <= CROWDED * noise:
        return True
    earlier = values[: -(6 + space.size)]
    return space.floats.any() and len(earlier) > 4 and earlier.min() - values.min() < STALLED * noise


def _average(task: Task) -> Plan:
    averaging, began = Averaging(task), task.history.size
    while True:
        if task.history.size > began + REPLAYED:
            task.retire()
        yield averaging.step()


def _evolve(task: Task) -> Plan:
    """With too many variables for a Gaussian process, a large population does the averaging."""
    space, history = task.space, task.history
    ordered = space.floats | space.integers
    population = max(16, min(space.size, task.remaining // GENERATIONS))
    winners = history.points[history.ranked()[: population // 2]].astype(float)
    centre = np.where(ordered, winners.mean(axis=0), winners[0])
    spread = np.clip(3 * winners.std(axis=0).mean(), 0.1, 0.2)
    evolution = Evolution(task, centre, spread, population, trust_centre=task.remaining < history.size)
    while True:
        for _ in range(population):
            yield evolution.step()
        # The middle is far better than the points around it, and only an evaluated point can be returned.
        samples = evolution.sample(10 * population + 1)
        yield single(np.where(ordered, samples.mean(axis=0), np.median(samples, axis=0)))
