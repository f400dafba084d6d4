"""Independent distributions over unordered levels, which move towards their winners."""

import numpy as np

from basinwise.space import Array


class Categorical:
    """Coordinates are those of the unit cube: level k of K is at (k + 1/2) / K."""

    def __init__(self, levels: Array, margin: float, favourite: Array | None = None) -> None:
        """However sure it becomes, a coordinate leaves its likeliest level with probability `margin`."""
        self._levels, self._first = levels, np.cumsum(levels) - levels
        self._owner = np.repeat(np.arange(len(levels)), levels)
        self._least = (margin / (levels - 1))[self._owner]
        self._chances = 1 / levels[self._owner]
        if favourite is not None:
            self.update(favourite[None], np.ones(1), rate=0.7)

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        # Each coordinate's chances add up to 1, so the i-th coordinate's levels share [i, i + 1).
        draws = np.arange(len(self._levels)) + rng.random((count, len(self._levels)))
        level = np.searchsorted(np.cumsum(self._chances), draws) - self._first
        return (np.clip(level, 0, self._levels - 1) + 0.5) / self._levels

    def update(self, ranked: Array, weights: Array, rate: float) -> None:
        places = self._first + (ranked * self._levels).astype(int)
        votes = np.bincount(places.ravel(), np.repeat(weights, len(self._levels)), len(self._chances))
        spare = np.maximum((1 - rate) * self._chances + rate * votes - self._least, 0)
        room = (1 - np.bincount(self._owner, self._least)) / np.bincount(self._owner, spare)
        self._chances = self._least + spare * room[self._owner]
