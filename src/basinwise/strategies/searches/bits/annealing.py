"""Annealing in sweeps. Their order is fixed, so that the most has changed between two tries of a bit."""

from __future__ import annotations

import numpy as np

from basinwise.space import Array
from basinwise.strategies.protocol import Plan, Step, Task
from basinwise.strategies.searches.bits.cube import allowed_move
from basinwise.strategies.searches.bits.walk import Walk

HOT, COLD = 0.35, 0.12  # temperatures, in units of a small effect
SMALL = 0.3  # a low quantile of the flips' effects, since penalties may make up the high ones


def anneal(task: Task, order: Array, length: int) -> Plan:
    """From the best point, cooling over so many steps, or over what is left of the budget."""
    walk, length = Walk(task), max(1, min(length, task.remaining))
    effects = np.zeros(task.space.size)

    def flip(bit: int, slack: float) -> Step:
        if move := allowed_move(task, walk.at.bits, bit):
            effects[bit] = abs((yield from walk.attempt(move, slack)))

    for first in range(0, length, len(order)):
        seen = effects[(effects > 0) & (effects < np.inf)]
        unit = np.quantile(seen, SMALL) if len(seen) else 0.0  # the first sweep only descends
        steps = np.arange(first, min(first + len(order), length))
        slacks = unit * HOT * (COLD / HOT) ** (steps / length) * task.rng.standard_exponential(len(steps))
        yield from map(flip, order.tolist(), slacks.tolist())
