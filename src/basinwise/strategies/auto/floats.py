"""The plan for spaces of floats."""

import numpy as np

from basinwise.strategies.protocol import Plan, Task
from basinwise.strategies.searches.evolution import Evolution
from basinwise.strategies.searches.trust_region import TrustRegion


def plan(task: Task) -> Plan:
    best = task.best()
    centre = best[0] if best else np.full(task.space.size, 0.5)
    while True:
        search = TrustRegion(task, centre) if task.space.size <= 50 else Evolution(task, centre)
        while not search.done:
            yield search.step()
        centre = 0.1 + 0.8 * task.space.sample(task.rng, 1)[0]
