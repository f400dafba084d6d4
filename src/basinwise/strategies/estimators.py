"""Any scikit-learn classifier, as the classifier of sampling and classification."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from basinwise.models.halfspace import Halfspace
from basinwise.space import Array
from basinwise.strategies.classifiers import BitRegion, Examples, Learner, Region
from basinwise.strategies.moves import mutated, some_coordinates
from basinwise.strategies.protocol import Task

BATCH = 1024  # points for one call of `predict`, which has a large fixed cost
WALKERS, WALK_STEPS = 64, 30
SHORTEST_STEP = 1e-7  # the region's size is unknown, so steps take every scale down to this


@dataclass(frozen=True)
class Estimator:
    """Fits clones of `model` to unit-cube coordinates, with the label 1 for positives and 0 for negatives."""

    model: Any

    def learner(self, task: Task) -> Learner:
        from sklearn.base import clone

        def regions(examples: Examples) -> Iterator[Region]:
            positives, negatives = np.array(examples.positives, dtype=float), examples.negatives
            if not negatives:
                return itertools.repeat(_Predicted(None, positives, task))
            model = clone(self.model)
            unseeded = [k for k, v in model.get_params().items() if k.endswith("random_state") and v is None]
            model.set_params(**{name: int(task.rng.integers(2**32)) for name in unseeded})
            model.fit(np.vstack([positives, negatives]), np.repeat([1, 0], [len(positives), len(negatives)]))
            if task.space.bits.all() and isinstance(getattr(model, "coef_", None), np.ndarray):
                weights = model.coef_.ravel()  # a bit's coordinate is 1/2 + sign/4
                threshold = -4 * np.ravel(model.intercept_)[0] - 2 * weights.sum()
                return itertools.repeat(BitRegion(Halfspace(weights, threshold), task.rng))
            return itertools.repeat(_Predicted(model, positives, task))

        return regions


class _Predicted:
    """Where a fitted model predicts 1; without a model, everywhere."""

    def __init__(self, model: Any, positives: Array, task: Task) -> None:
        self._model, self._positives, self._space, self._rng = model, positives, task.space, task.rng
        self._draws = self._members()

    def sample(self) -> Array | None:
        return next(self._draws, None)

    def contains(self, points: Array) -> Array:
        return np.ones(len(points), dtype=bool) if self._model is None else self._model.predict(points) == 1

    def log_share(self) -> float:
        """Plain Monte Carlo, so a region too small to hit counts as empty."""
        share = np.mean([self.contains(self._uniform(BATCH)) for _ in range(16)])
        return math.log(share) if share else -math.inf

    def _members(self) -> Iterator[Array]:
        """By rejection, which is exact, while that finds any. Then by a walk that tends to uniform."""
        while (inside := self.contains(points := self._uniform(BATCH))).any():
            yield from points[inside]
        starts = self._positives[self.contains(self._positives)]
        if not len(starts):
            return
        walkers, size = self._rng.choice(starts, WALKERS), self._space.size
        while True:
            for _ in range(WALK_STEPS):
                where = some_coordinates(self._rng, WALKERS, size, size ** self._rng.random(WALKERS))
                spread = SHORTEST_STEP ** self._rng.random((WALKERS, 1))
                moved = mutated(self._space, self._rng, walkers, where, spread)
                walkers = np.where(self.contains(moved)[:, None], moved, walkers)
            yield from walkers

    def _uniform(self, count: int) -> Array:
        return self._space.snap(self._space.sample(self._rng, count))
