"""Every pair of parameters at once, as a regression gives them."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from basinwise.landscape.analysis.evidence import Evidence
from basinwise.landscape.analysis.verdicts import FALSE_ALARM, MISS
from basinwise.models.sparse import SparseFit
from basinwise.space import Array

FAR = 0.25  # of the way to their places, both must have gone in one trial for a pair to have been tried
MISFITS = 4  # a pair is four values, and a product may be standing in for a shape that the model lacks


class Factor(NamedTuple):
    """A coordinate's move to a place."""

    owner: int
    place: float


class PairTable(NamedTuple):
    """Matrices over the coordinates."""

    size: Array  # NaN where not known
    margin: Array
    high: Array  # a bound on the magnitude, wherever the two move to
    certain: Array  # that it is not zero
    place: Array  # of the row's coordinate, where the size is found


def misfit_of(evidence: Evidence, fit: SparseFit, weights: Array | None = None) -> float:
    """How far the model misses a point that it has not seen, beyond what noise accounts for."""
    missed = np.average(fit.misses**2, weights=weights)
    noise = np.average(fit.inflation, weights=weights) * evidence.noise**2 if evidence.noisy else 0
    return math.sqrt(max(0, missed - noise))


def pair_table(
    evidence: Evidence, fit: SparseFit, factors: list[Factor], columns: Array, misfit: float
) -> PairTable:
    weights, errors, chosen = fit.products()
    far = (np.abs(columns) >= FAR).astype(np.float32)
    tried = far.T @ far > 0
    owners, places = np.array([f.owner for f in factors]), np.array([f.place for f in factors])
    rivals = max(1, (owners[:, None] < owners).sum())
    margins = stdtrit(fit.spare, 1 - MISS / 2) * errors + MISFITS * misfit
    bars = stdtrit(fit.spare, 1 - FALSE_ALARM / 2 / math.sqrt(rivals)) * errors + MISFITS * misfit
    certain = chosen & tried & (np.abs(weights) > bars)
    highs = np.where(tried, np.abs(weights) + margins, math.inf)

    shape = (evidence.space.size,) * 2
    table = PairTable(
        np.full(shape, math.nan),
        np.full(shape, math.inf),
        np.zeros(shape),
        np.zeros(shape, bool),
        np.zeros(shape),
    )
    # Of the products that belong to one pair, the strongest is written last.
    strength = np.where(np.isfinite(errors) | chosen, np.abs(weights), -1)
    first, second = np.unravel_index(np.lexsort((strength.ravel(), certain.ravel())), weights.shape)
    upper = owners[first] < owners[second]
    first, second = first[upper], second[upper]
    for one, other in ((first, second), (second, first)):
        pair, product = (owners[one], owners[other]), (one, other)
        table.size[pair] = np.where(strength[product] >= 0, weights[product], math.nan)
        table.margin[pair], table.certain[pair], table.place[pair] = (
            margins[product],
            certain[product],
            places[one],
        )
        np.maximum.at(table.high, pair, highs[product])
    for parameter in evidence.parameters:
        own = places[owners == parameter.index]
        if not len(own) or not (parameter.ordered or np.isin(parameter.ends, own).all()):
            table.high[parameter.index] = table.high[:, parameter.index] = math.inf
    return table
