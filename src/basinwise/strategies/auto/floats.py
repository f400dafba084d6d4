"""The plan for spaces of floats."""

import math
import os

import numpy as np

from basinwise.strategies.protocol import Plan, Task, until_done
from basinwise.strategies.searches.evolution import Evolution
from basinwise.strategies.searches.lines import Lines, Probes
from basinwise.strategies.searches.screened import Screened
from basinwise.strategies.searches.trust_region import TrustRegion

P = lambda k, d: float(os.environ.get(k, d))


def plan(task: Task) -> Plan:
    space, history, rng = task.space, task.history, task.rng
    n = space.size
    def best():
        return b[0] if (b := task.best()) else 0.1 + 0.8 * space.sample(rng, 1)[0]
    if n > 50:
        while True:
            yield from until_done(Evolution(task, best()))
    probes = None
    if history.size <= 2 * n:
        probes = Probes(task, best() if task.best() else np.full(n, 0.5), P("R0", .17), np.arange(n))
        yield from until_done(probes)
    descent = TrustRegion(task, best(), P("R0", .17))
    while not descent.done:
        if probes and probes.complete:
            lines, probes = Lines(probes), None
            yield from until_done(lines)
            descent = TrustRegion(task, best(), 1e-3 if lines.additive else P("R0", .17))
        yield descent.step()
    growth = 1
    smooth = descent.converged
    while True:
        if not smooth or P("ALT", 0):
            before = history.best_value
            yield from until_done(Screened(task, best(), P("S", .1), growth))
            growth = min(4, 2 * growth)
        began = history.size
        for _ in range(int(P("RN", 3))):
            if rng.random() < P("HOP", .5):
                descent = TrustRegion(task, _unexplored(task, best() + P("HS", .1) * rng.standard_normal((8, n))), P("HR", .1), rival=history.best_value)
            else:
                descent = TrustRegion(task, _unexplored(task, 0.1 + 0.8 * space.sample(rng, int(P("NC", 8)))), P("FR", .17), rival=history.best_value)
            yield from until_done(descent)
        smooth = False


def _unexplored(task, candidates):
    """The candidate that is farthest from the points tried lately, unless the nearest of them failed."""
    points, values = task.history.points[-2000:], task.history.values[-2000:]
    distances = (points**2).sum(axis=1) - 2 * candidates @ points.T + (candidates**2).sum(axis=1)[:, None]
    nearest = distances.argmin(axis=1)
    gaps = distances.min(axis=1)
    return candidates[np.where(values[nearest] < math.inf, gaps, -1 / (1 + gaps)).argmax()]
