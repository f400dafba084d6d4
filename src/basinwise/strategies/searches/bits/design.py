"""For bits that act in few pairs: learn the whole function from random points, and minimise the model."""

from __future__ import annotations

import numpy as np

from basinwise.models.pairwise import fit_pairwise
from basinwise.strategies.protocol import Plan, Task
from basinwise.strategies.searches.bits.cube import best_bits, draw, visit

FEWEST, MOST = 2.5, 14  # points for each bit: enough for one pair a bit at best, and for four
GROWTH = 1.12  # of the sample between fits
QUICK, THOROUGH = 1, 80  # steps on the model for each bit, before and after it is exact


def design(task: Task) -> Plan:
    history, size = task.history, task.space.size
    began, drawn, wanted = history.size, 0, FEWEST * size
    while wanted < MOST * size:
        for _ in range(int(wanted) - drawn):
            yield draw(task)
        drawn, wanted = int(wanted), GROWTH * wanted
        # Earlier points are left out: they cluster, which misleads the fit.
        rows = began + np.flatnonzero(np.isfinite(history.values[began:]))
        if len(rows) > size:
            model = fit_pairwise(np.sign(history.points[rows] - 0.5), history.values[rows])
            steps = size * (THOROUGH if model.exact else QUICK)
            yield visit(model.lowest(2.0 * best_bits(task) - 1, steps, task.rng) > 0)
            if model.exact:
                return
