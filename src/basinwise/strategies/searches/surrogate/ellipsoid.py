"""Where the good points lie around the best one. On a ridge, their covariance has its direction."""

import math

import numpy as np

from basinwise.space import Array, Space

ROUNDING = 0.02  # of each variance, added so that the ellipsoid never goes flat
# The ellipsoid's least width is drawn between these. Otherwise short steps would breed shorter ones.
FINEST, COARSEST = 0.003, 0.075
LEVEL_SHARE = 0.3  # an integer's least deviation, in levels
SHORTEST, LONGEST = 0.08, 1.5  # moves, in deviations
REACH = 2  # deviations, within which the model is trusted


class Ellipsoid:
    """On the ordered variables. The points are `ranked` best first; `level` is each coordinate's step."""

    def __init__(self, space: Space, rng: np.random.Generator, ranked: Array, level: Array) -> None:
        axes = np.flatnonzero(space.floats | space.integers)
        self._centre, self._axes, self._rng = ranked[0], axes, rng
        offsets = (ranked - self._centre)[:, axes]
        weights = np.log((len(ranked) + 0.5) / np.arange(1, len(ranked) + 1))
        covariance = (offsets.T * weights) @ offsets / weights.sum()
        least = (LEVEL_SHARE * level[axes]) ** 2 + (FINEST * (COARSEST / FINEST) ** rng.random()) ** 2
        self._root = np.linalg.cholesky(covariance + np.diag(ROUNDING * covariance.diagonal() + least)).T
        self._whitener = np.linalg.inv(self._root) / math.sqrt(max(1, len(axes)))

    def around(self, parents: Array, count: int) -> Array:
        rng = self._rng
        points = parents[rng.integers(len(parents), size=count)]
        lengths = SHORTEST * (LONGEST / SHORTEST) ** rng.random((count, 1))
        points[:, self._axes] += lengths * rng.standard_normal((count, len(self._axes))) @ self._root
        return points

    def excess(self, points: Array) -> Array:
        """How far each point is out of reach."""
        whitened = (points - self._centre)[:, self._axes] @ self._whitener
        return np.maximum(0, np.sqrt(np.einsum("ij,ij->i", whitened, whitened)) - REACH)
