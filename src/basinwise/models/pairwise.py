"""A sparse model of main effects and pairs on spins (bits as ±1), learnt from far fewer points than pairs.

The fit is vector approximate message passing (Rangan, Schniter and Fletcher). It alternates between the
nearest weights that reproduce the values and the weights that a prior favours, and learns that prior as it
goes. It works best on points spread over the cube. A round costs points · size².
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy

from basinwise.space import Array

EXACT = 1e-9  # a share of the variance that single precision leaves unexplained
MOST_ROUNDS = 100
DAMPING = 0.8
PROGRESS, SPAN = 0.97, 5  # the fit stops unless its error falls by this factor within so many rounds
REPLICAS = 8
JITTER = 1e-4  # breaks ties between flips, which would otherwise go round in circles


@dataclass(frozen=True)
class Pairwise:
    """fields·s + s·couplings·s / 2, up to a constant, in units of the values' deviation."""

    fields: Array
    couplings: Array
    exact: bool

    def lowest(self, start: Array, steps: int, rng: np.random.Generator) -> Array:
        """The best spins that a few tabu searches find, one from `start` and the others from anywhere."""
        size, each = len(start), np.arange(REPLICAS)
        spins = np.vstack([start, rng.choice([-1.0, 1.0], (REPLICAS - 1, size))])
        pulls = self.fields + spins @ self.couplings
        values = (spins * (self.fields + pulls)).sum(axis=1) / 2
        best, best_value = start, values[0]
        free_from = np.zeros(spins.shape)
        tenures = 2 + rng.random((steps, REPLICAS)) * np.geomspace(3, 3 + size / 5, REPLICAS)
        for step in range(steps):
            changes = -2 * spins * pulls
            jittered = changes + JITTER * rng.random(spins.shape)
            bits = np.where(free_from > step, np.inf, jittered).argmin(axis=1)
            values += changes[each, bits]
            spins[each, bits] *= -1
            pulls += 2 * spins[each, bits, None] * self.couplings[bits]
            free_from[each, bits] = step + tenures[step]
            if values.min() < best_value:
                best, best_value = spins[values.argmin()].copy(), values.min()
        return self._settled(best)

    def _settled(self, spins: Array) -> Array:
        """Descend by flipping clusters of tightly coupled spins, which single flips cannot pull apart."""
        strengths = np.abs(self.couplings)[np.triu_indices(len(spins), 1)]
        members = list(np.eye(len(spins)))
        for left, right in scipy.cluster.hierarchy.linkage(strengths.max() - strengths)[:, :2].astype(int):
            members.append(members[left] + members[right])
        clusters = np.array(members)
        while True:
            inside = clusters * spins
            changes = -2 * (inside * (self.fields + (spins - inside) @ self.couplings)).sum(axis=1)
            if not changes.min() < -EXACT:
                return spins
            spins = spins - 2 * inside[changes.argmin()]


def fit_pairwise(spins: Array, values: Array) -> Pairwise:
    """The posterior mean, given finite values."""
    count, size = spins.shape
    padded = np.column_stack([spins, np.ones(count)]).astype(np.float32)
    first, second = np.triu_indices(size + 1, 1)  # a field is a pair with the constant
    alone, shortfall = second == size, max(len(first) / count, 1.01)
    precision = _precision(padded)
    target = ((values - values.mean()) / (values.std() or 1)).astype(np.float32)
    prior, guess = _Prior(count / 4, len(first)), np.zeros(len(first), np.float32)
    table, errors = np.zeros((size + 1, size + 1), np.float32), [np.inf] * SPAN
    for _ in range(MOST_ROUNDS):
        table[first, second] = guess
        residuals = target - ((padded @ table) * padded).sum(axis=1)
        duals = precision @ residuals
        errors.append(max(float(residuals @ duals) * shortfall, EXACT / 2))
        # These are the true weights, as if seen through Gaussian noise of a known variance.
        seen = guess + shortfall * ((padded.T * duals) @ padded)[first, second]
        noise = errors[-1] * (shortfall - 1) / len(first)
        weights, doubts = np.empty((2, len(first)), np.float32)
        weights[~alone], doubts[~alone] = prior.denoised(seen[~alone], noise)
        trust = max(1 - noise / max(float(np.mean(seen[alone] ** 2)), noise), 0.05)
        weights[alone], doubts[alone] = trust * seen[alone], trust * noise
        if not EXACT < errors[-1] < PROGRESS * errors[-1 - SPAN]:
            break
        echo = min(float(doubts.mean()) / noise, 0.9)  # Onsager's term: what merely repeats `seen`
        guess += DAMPING * ((weights - echo * seen) / (1 - echo) - guess)
    table[first, second] = weights
    whole = (table + table.T).astype(float)
    return Pairwise(whole[-1, :-1], whole[:-1, :-1], errors[-1] <= EXACT)


def _precision(padded: Array) -> Array:
    """The inverse of the points' Gram matrix over all pairs, with the constant term left free."""
    gram = (padded @ padded.T).astype(float) ** 2 / 2
    gram[np.diag_indices_from(gram)] *= 1 + 1e-6
    inverse = scipy.linalg.inv(gram, overwrite_a=True, check_finite=False)
    sums = inverse.sum(axis=1)
    return (inverse - np.outer(sums, sums / sums.sum())).astype(np.float32)


class _Prior:
    """A weight is zero, or from one of two Gaussians, at first one for each sign."""

    def __init__(self, terms: float, pairs: int) -> None:
        used = min(terms / pairs, 0.5)
        self.shares = np.array([[1 - used], [used / 2], [used / 2]], np.float32)
        self.means = np.array([[0], [0.8], [-0.8]], np.float32) / terms**0.5
        self.variances = np.array([[0], [0.36], [0.36]], np.float32) / terms

    def denoised(self, seen: Array, noise: float) -> tuple[Array, Array]:
        """Each weight's posterior mean and variance. The prior takes a step of expectation maximisation."""
        spreads, offsets = self.variances + noise, seen - self.means
        logs = np.log(self.shares / np.sqrt(spreads)) - offsets**2 / (2 * spreads)
        chances = np.exp(np.maximum(logs - logs.max(axis=0), -50))
        chances /= chances.sum(axis=0)
        trust = self.variances / spreads
        means = self.means + trust * offsets
        totals = chances.sum(axis=1, keepdims=True)
        self.shares, self.means = totals / len(seen), (chances * means).sum(axis=1, keepdims=True) / totals
        self.variances = (chances * (means - self.means) ** 2).sum(
            axis=1, keepdims=True
        ) / totals + trust * noise
        mean = (chances * means).sum(axis=0)
        return mean, (chances * ((means - mean) ** 2 + trust * noise)).sum(axis=0)
