"""The expected improvement of a prediction: on the best value, or on the hypervolume of a front."""

from __future__ import annotations

import math
from collections.abc import Sequence

import moocore
import numpy as np
from scipy.special import erfcx, log_ndtr, ndtr

from basinwise.models.warp import Warp
from basinwise.space import Array

REFERENCE = 1.0  # extents beyond the worst of the front: its true ends may lie far out
BELOW = np.array([-3, -1.5, -0.7, -0.3, -0.1])  # extents under the best value, at which the warp is sampled
WITHIN = np.linspace(0, 1, 13)  # and shares of the way from there to the reference
MOST_BOXES = 1000  # the largest are kept; a front of four goals may leave thousands
TINY = 1e-300


def log_improvement(gain: Array, deviation: Array) -> Array:
    """The log of the expected improvement, accurate far into both tails (Ament et al., 2023)."""
    z = (gain / deviation).clip(-1e4, 25)
    mills = math.sqrt(math.pi / 2) * erfcx(-z / math.sqrt(2))
    return np.log(np.maximum(deviation, gain / 25)) + log_ndtr(z) + np.log(z + 1 / mills)


class HypervolumeImprovement:
    """Expected hypervolume improvement (Emmerich et al., 2006), in the goals' own units.

    What the front does not dominate is cut into boxes. A point gains, in each, the product over the goals
    of ∫ P(value < t) dt along the box's side. That has a closed form where the warp is straight, so the warp
    is taken to be straight between close knots.
    """

    def __init__(self, losses: Array, warps: Sequence[Warp]) -> None:
        front = moocore.filter_dominated(losses)
        ideal = front.min(axis=0)
        extent = np.maximum(front.max(axis=0), np.median(losses, axis=0)) - ideal
        extent = np.where(extent > 0, extent, np.ptp(losses, axis=0))
        extent = (1 + REFERENCE) * np.where(extent > 0, extent, 1)
        front = (front - ideal) / extent
        lows, highs = undominated_boxes(front, BELOW[0], 1)
        kept = np.argsort(-(highs - np.maximum(lows, BELOW[-1])).prod(axis=1), kind="stable")[:MOST_BOXES]
        self._sides = []
        for goal, warp in enumerate(warps):
            knots = np.unique(np.concatenate([BELOW, WITHIN, front[:, goal]]))
            ends = np.searchsorted(knots, [lows[kept, goal], highs[kept, goal]])
            warped = warp(ideal[goal] + extent[goal] * knots)
            self._sides.append((warped[:, None], np.diff(knots) / np.maximum(np.diff(warped), 1e-9), ends))

    def log_expected(self, means: Array, deviations: Array) -> Array:
        """Each has a row for each goal, warped, and a column for each point."""
        volumes = np.ones(1)
        for (warped, slopes, (lows, highs)), mean, deviation in zip(
            self._sides, means, deviations, strict=True
        ):
            z = (warped - mean) / deviation
            improvements = deviation * (z * ndtr(z) + np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi))
            integrals = np.zeros_like(z)
            np.cumsum(slopes[:, None] * np.diff(improvements, axis=0), axis=0, out=integrals[1:])
            volumes = volumes * (integrals[highs] - integrals[lows])
        return np.log(np.maximum(volumes.sum(axis=0), TINY))


def undominated_boxes(front: Array, low: float, high: float) -> tuple[Array, Array]:
    """The corners of disjoint boxes that fill what the front does not dominate of a cube."""
    goals = front.shape[1]
    lows, highs = np.full((1, goals), float(low)), np.full((1, goals), float(high))
    own, earlier = np.eye(goals, dtype=bool)[:, None], np.tri(goals, k=-1, dtype=bool)[:, None]
    for point in front[front[:, 0].argsort(kind="stable")]:
        # Of a box that the point reaches into, piece k is better on goal k, and on no goal before it.
        cut = (highs > point).all(axis=1)
        piece_lows = np.where(earlier, np.maximum(lows[cut], point), lows[cut]).reshape(-1, goals)
        piece_highs = np.where(own, point, highs[cut]).reshape(-1, goals)
        solid = (piece_lows < piece_highs).all(axis=1)
        lows, highs = np.vstack([lows[~cut], piece_lows[solid]]), np.vstack([highs[~cut], piece_highs[solid]])
    return lows, highs
