"""A sparse model of main effects and pairs, fitted by matching pursuit.

Variables are spins: +1 and -1 for bits, or anything centred and of about unit size.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from basinwise.space import Array

EXACT = 1e-10  # a share of the variance that only rounding leaves unexplained
RIDGE = 1e-9  # keeps the normal equations solvable when two terms coincide on the sample


@dataclass(frozen=True)
class Pairwise:
    """offset + Σ weights[t] · s[first[t]] · s[second[t]], where the index `size` stands for the constant 1."""

    size: int
    offset: float
    first: Array
    second: Array
    weights: Array
    unexplained: float  # the share of the sample's variance

    @property
    def fields(self) -> Array:
        """The weight of each variable alone."""
        alone = self.second == self.size
        return np.bincount(self.first[alone], self.weights[alone], self.size)

    @property
    def couplings(self) -> Array:
        """The weight of each pair, as a symmetric matrix with an empty diagonal."""
        upper = np.zeros((self.size, self.size + 1))
        upper[self.first, self.second] = self.weights
        return upper[:, :-1] + upper[:, :-1].T

    def predict(self, spins: Array) -> Array:
        padded = _padded(spins)
        return self.offset + (padded[:, self.first] * padded[:, self.second]) @ self.weights


def fit_pairwise(spins: Array, values: Array, terms: int, rounds: int = 12) -> Pairwise:
    """At most so many terms, by subspace pursuit (Dai and Milenkovic). A round costs rows · size²."""
    padded, size = _padded(spins), spins.shape[1]
    first, second = np.triu_indices(size + 1, 1)
    scale = values.std() or 1.0
    residuals = target = (values - values.mean()) / scale
    chosen, weights, offset = np.empty(0, int), np.empty(0), 0.0
    for _ in range(rounds):
        matches = np.abs((padded.T * residuals) @ padded)[first, second]
        chosen = np.union1d(chosen, np.argsort(-matches)[: max(1, terms // 4)])
        columns = padded[:, first[chosen]] * padded[:, second[chosen]]
        means = columns.mean(axis=0)
        columns -= means
        gram, moments = columns.T @ columns + RIDGE * np.eye(len(chosen)), target @ columns
        kept = np.argsort(-np.abs(cho_solve(cho_factor(gram), moments)))[:terms]
        chosen, weights = chosen[kept], cho_solve(cho_factor(gram[np.ix_(kept, kept)]), moments[kept])
        residuals, offset = target - columns[:, kept] @ weights, -means[kept] @ weights
        if residuals.var() < EXACT:
            break
    return Pairwise(
        size, values.mean() + scale * offset, first[chosen], second[chosen], scale * weights, residuals.var()
    )


def _padded(spins: Array) -> Array:
    return np.column_stack([spins, np.ones(len(spins))])
