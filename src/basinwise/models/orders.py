"""Kernels between orders, and what else is learnt about moves among them.

As in Zaefferer, Stork and Bartz-Beielstein, "Distance Measures for Permutations in Combinatorial Efficient
Global Optimization", 2014, the kernel decays with a distance, and the likelihood chooses among distances.
Here those are between the items' positions, as suits a schedule; between which of each pair comes first
(Kendall's), as suits a ranking; or between their neighbours, as suits a tour.
"""

from __future__ import annotations

import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from basinwise.models.posterior import Posterior
from basinwise.models.warp import Warp
from basinwise.space import Array

WAVES = 8  # of the cosine series of a Brownian path, whose distance is Spearman's footrule
# The ends of a schedule matter most: its first and last places, and its first and last stretches.
END_WEIGHT, END_PLACES, END_SHARE = 2.0, 1.1, 0.14
MOST_PAIRS = 2000  # whose precedence is looked at
LENGTH = 1.5  # of the kernel; two random orders are 1 apart
REMEMBERED, SPAN_LENGTH = 100, 0.5  # moves that tell of plateaus, and how far in logits each does
PRIOR_MOVES, DISTRUST = 0.5, 2  # moves taken not to have tied; the power of the chance that one will not
NUGGET, NOISY_NUGGET = 0.004, 0.1  # the share of the variance that is put down to roughness and noise
POWER, OFFSET = 0.5, 3.0  # of the warp, which is nearly straight but for penalties


class Weights(NamedTuple):
    """Of the kinds of likeness."""

    positions: float = 0
    precedences: float = 0
    successors: float = 0
    predecessors: float = 0  # one order's successors being the other's predecessors, as in a reversed tour


# Each with the nats a point by which it must beat the positions' likelihood: a rougher distance can fit the
# known orders better, and yet predict worse.
CANDIDATE_WEIGHTS = {
    Weights(positions=1): 0.0,
    Weights(positions=0.1, precedences=0.9): 0.1,
    Weights(positions=0.1, successors=0.9): 0.2,
    Weights(positions=0.04, successors=0.96, predecessors=0.96): 0.2,
}


class Encoder:
    """Gives each order a row, whose `columns` hold its positions, precedences, successors and predecessors.

    `blocks` gives the coordinates of each permutation, in points whose ranks there are the positions.
    """

    def __init__(self, blocks: list[Array]) -> None:
        self._blocks, self._size = blocks, sum(map(len, blocks))
        self._bases = [_basis(len(block)) * np.float32(len(block) / self._size) ** 0.5 for block in blocks]
        pairs = np.hstack([block[np.array(np.triu_indices(len(block), 1))] for block in blocks])
        self._pairs = pairs[:, :: 1 + pairs.shape[1] // MOST_PAIRS]
        widths = [sum(basis.size for basis in self._bases), self._pairs.shape[1], self._size, self._size]
        self.columns = [slice(end - width, end) for width, end in zip(widths, np.cumsum(widths), strict=True)]

    def __call__(self, keys: Array) -> Array:
        features, successors, predecessors, rows = [], [], [], np.arange(len(keys))[:, None]
        for block, basis in zip(self._blocks, self._bases, strict=True):
            items = np.argsort(keys[:, block])
            positions = np.empty_like(items)
            positions[rows, items] = np.arange(len(block))
            features.append(basis.take(positions, axis=0).reshape(len(keys), -1))
            successors.append(items[rows, positions + 1 - len(block)])
            predecessors.append(items[rows, positions - 1])
        ahead, behind = (keys.astype(np.float32).take(each, axis=1) for each in self._pairs)
        precedences = np.copysign(np.float32(max(1, len(self._pairs[0])) ** -0.5), ahead - behind)
        return np.hstack([*features, precedences, *successors, *predecessors], dtype=np.float32)


@dataclass(frozen=True)
class OrderKernel:
    """Between the rows of an encoder."""

    encoder: Encoder
    weights: Weights

    def __call__(self, left: Array, right: Array) -> Array:
        positions, precedences, successors, predecessors = self.encoder.columns
        kinds = [
            (np.inner, positions, positions),
            (np.inner, precedences, precedences),
            (_shared, successors, successors),
            (_shared, successors, predecessors),
        ]
        alike = sum(
            weight * likeness(left[:, ours], right[:, theirs])
            for weight, (likeness, ours, theirs) in zip(self.weights, kinds, strict=True)
            if weight
        )
        return np.exp((alike - 1) / LENGTH).astype(float)

    def variance(self, rows: Array) -> Array:
        return np.ones(len(rows))


class OrderProcess:
    """A Gaussian process of an encoder's rows, with the likeliest kernel. It is used as the general one."""

    def __init__(self, encoder: Encoder, noisy: bool) -> None:
        self._encoder, self._nugget = encoder, NOISY_NUGGET if noisy else NUGGET

    def fit(self, rows: Array, values: Array) -> None:
        self.warp = Warp(values, POWER, OFFSET)
        handicaps = {
            Posterior(OrderKernel(self._encoder, weights), rows, self.warp(values), self._nugget): handicap
            for weights, handicap in CANDIDATE_WEIGHTS.items()
        }
        self._posterior = max(handicaps, key=lambda each: each.evidence() - handicaps[each] * len(rows))

    def predict(self, rows: Array) -> tuple[Array, Array]:
        return self._posterior.predict(rows)

    def expecting(self, rows: Array, values: Array | None = None) -> OrderProcess:
        other, warped = copy.copy(self), None if values is None else self.warp(values)
        other._posterior = self._posterior.extended(rows, self._nugget, warped)
        return other


class Plateaus:
    """Learns between which places a move leaves the value as it was, as away from a schedule's bottleneck.

    The process cannot: to it, a stretch where nothing has changed the value looks safe and unexplored.
    """

    def __init__(self) -> None:
        self._moves = np.zeros((0, 3))  # the latest first: the two ends of its span, and whether it tied

    def note(self, before: Array, after: Array, tied: bool) -> None:
        self._moves = np.vstack([[*_spans(before, after[None])[0], tied], self._moves[:REMEMBERED]])

    def log_worth(self, before: Array, after: Array) -> Array | float:
        """What each move is worth, given its chance of a tie: the mean over like moves, 0 if they are few."""
        if not self._moves[:, 2].any():
            return 0.0
        distances = np.abs(_spans(before, after)[:, None] - self._moves[:, :2]).sum(axis=2)
        weights = np.exp(-distances / SPAN_LENGTH - 2 * np.arange(len(self._moves)) / REMEMBERED)
        return DISTRUST * np.log1p(-weights @ self._moves[:, 2] / (weights.sum(axis=1) + PRIOR_MOVES))


def _spans(before: Array, after: Array) -> Array:
    """The first and last places in (0, 1) that each move changes, as logits, which spread out the ends."""
    changed = after != before
    ends = np.stack(
        [np.where(changed, after, 1).min(axis=1), np.where(changed, after, 0).max(axis=1)], axis=1
    )
    return logit(np.clip(ends, 1e-4, 1 - 1e-4))


def _basis(size: int) -> Array:
    """The features of each position."""
    places, waves = np.arange(size), np.arange(1, WAVES + 1)
    ends = END_WEIGHT * np.exp(-places[:, None] / [END_PLACES, END_SHARE * size])
    basis = np.hstack([np.cos(np.pi * np.outer(places + 0.5, waves) / size) / waves, ends, ends[::-1]])
    basis -= basis.mean(axis=0)
    return (basis / (np.linalg.norm(basis) or 1)).astype(np.float32)


def _shared(ours: Array, theirs: Array) -> Array:
    counts = np.zeros((len(ours), len(theirs)), dtype=np.int16)
    for own, other in zip(ours.T, np.ascontiguousarray(theirs.T), strict=True):
        counts += own[:, None] == other
    return counts / ours.shape[1]
