"""Tells whether a trust region struggles because its valley has a kink for a floor."""

import numpy as np

from basinwise.strategies.protocol import Step
from basinwise.strategies.searches.trust_region import TrustRegion

FEW = 0.4  # the share of steps that gain, below which a kink is suspected
STRAIGHT = 0.15  # a second difference, as a share of the largest


class KinkTest:
    """Five points across the valley: a kink bends at one place, and is straight on one side at least."""

    def __init__(self, region: TrustRegion) -> None:
        self._region, self.found = region, False
        self._pause = 2 * region.size + 5
        self._next = region.task.history.size + 3 * region.size + 20

    @property
    def due(self) -> bool:
        region, progress = self._region, self._region.progress
        struggling = progress.steps > region.size and progress.successes < FEW
        return struggling and region.task.history.size >= self._next

    def step(self) -> Step:
        region, space = self._region, self._region.task.space
        self._next = region.task.history.size + 4 + self._pause
        self._pause += self._pause // 2
        centre, across, values = region.centre, region.steepest_axis() / 2, [region.value] * 5
        across[np.minimum(centre - space.lower, space.upper - centre) < 2 * np.abs(across)] = 0
        for place in (-2, -1, 1, 2):
            values[place + 2] = yield from region.visit(centre + place * across)
        if np.isfinite(values).all():
            bends = np.diff(values, 2)
            straight = STRAIGHT * np.abs(bends).max()
            self.found = bool(-straight <= bends.min() and min(bends[0], bends[2]) < straight)
