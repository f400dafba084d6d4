"""Linear classifiers on bits, and exactly uniform samples from the halfspace they call positive."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy import optimize, special

ROUNDING = 1e-12  # of a score, relative to the largest: a point on the boundary is inside
PROPOSALS = 256  # drawn at once; about one in √n is accepted
VOLUME_BATCHES = 32
SLACK = 1e-3  # lets the separator exist where the labels contradict each other


class Halfspace:
    """The bit strings whose signs s ∈ {-1, 1}ⁿ have weights · s ≥ threshold."""

    def __init__(self, weights: np.ndarray, threshold: float) -> None:
        self.weights = np.asarray(weights, dtype=float)
        self._highest = float(np.abs(self.weights).sum())
        self.threshold = threshold - ROUNDING * self._highest

    @classmethod
    def around(cls, positives: np.ndarray) -> Halfspace:
        """Faces the centroid of the positives, and keeps the half of them that lies furthest that way."""
        signs = 2.0 * positives - 1
        weights = signs.mean(axis=0)
        return cls(weights, float(np.median(signs @ weights)))

    @classmethod
    def between(cls, positives: np.ndarray, negatives: np.ndarray) -> Halfspace:
        """The separator of widest margin, which makes no training error where some halfspace makes none."""
        labels = np.repeat([1.0, -1.0], [len(positives), len(negatives)])
        signs = 2.0 * np.vstack([positives, negatives]) - 1
        margins = np.vstack([signs.T, np.ones(len(labels))]) * labels
        # Lawson and Hanson's least-distance programme: the shortest (w, b) with every margin at least 1.
        system = np.vstack([margins, SLACK * np.eye(len(labels)), np.ones(len(labels))])
        target = np.append(np.zeros(len(system) - 1), 1)
        normal = margins @ optimize.nnls(system, target, maxiter=100 * len(labels))[0]
        return cls(normal[:-1], -normal[-1])

    @property
    def empty(self) -> bool:
        return self.threshold > self._highest

    def contains(self, bits: np.ndarray) -> np.ndarray:
        return (2.0 * bits - 1) @ self.weights >= self.threshold

    def draws(self, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Independent uniform members without end, or none if there is none."""
        while not self.empty:
            bits, acceptance = self._propose(rng)
            yield from bits[rng.random(PROPOSALS) < acceptance]

    def log_share(self, rng: np.random.Generator) -> float:
        """The log of its share of all strings, by importance sampling: within a few percent at any size."""
        if self.empty:
            return -math.inf
        accepted = np.mean([self._propose(rng)[1] for _ in range(VOLUME_BATCHES)])
        pulls = self._tilt * np.abs(self.weights)
        log_normaliser = (np.log1p(np.exp(-2 * pulls)) - math.log(2)).sum()
        return float(np.log(accepted) + log_normaliser + self._tilt * (self._highest - self.threshold))

    def _propose(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Strings drawn in proportion to exp(tilt · score), and the acceptance chances that undo the tilt."""
        bits = rng.random((PROPOSALS, len(self.weights))) < special.expit(2 * self._tilt * self.weights)
        excess = (2.0 * bits - 1) @ self.weights - self.threshold
        return bits, (excess >= 0) * np.exp(-self._tilt * np.abs(excess))

    @cached_property
    def _tilt(self) -> float:
        """Centres the proposal on the boundary. Any tilt gives exact samples; this one wastes fewest."""
        if self.threshold <= 0:
            return 0.0
        weights = self.weights / self._highest
        wanted = min(self.threshold / self._highest, 1 - ROUNDING)

        def overshoot(tilt: float) -> float:
            return float(weights @ np.tanh(tilt * weights) - wanted)

        # Since w (1 - tanh(tw)) < 1/t, the mean score has passed what is wanted by the upper end.
        tilt = optimize.brentq(overshoot, 0, 2 * len(weights) / (1 - wanted), rtol=1e-3, maxiter=500)
        return float(tilt / self._highest)
