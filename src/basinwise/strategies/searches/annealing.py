"""Annealing that skips the flips which it expects to reject."""

from __future__ import annotations

import math

import numpy as np

from basinwise.strategies.protocol import Plan
from basinwise.strategies.searches.walk import Walk


class Annealing:
    def __init__(self, walk: Walk) -> None:
        self.walk = walk
        sizes = np.abs(walk.change[np.isfinite(walk.change) & (walk.change != 0)])
        self.scale = float(np.median(sizes)) if len(sizes) else 0.0

    def cool(self, length: int) -> Plan:
        walk, rng = self.walk, self.walk.task.rng
        size, history = len(walk.bits), walk.task.history
        began = history.size
        for _ in range(10 * length // size):
            for bit in rng.permutation(size):
                progress = (history.size - began) / length
                if progress >= 1:
                    return
                slack = 0.25 * self.scale * 0.2**progress * rng.exponential()
                doubt = math.sqrt(walk.drift / walk.ages * (walk.moves - walk.measured[bit]))
                if walk.change[bit] - 1.5 * doubt * rng.exponential() <= slack or rng.random() < 0.05:
                    yield walk.flip(bit, slack)
