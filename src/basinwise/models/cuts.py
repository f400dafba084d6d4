"""A kinked function as the highest of its tangent planes, and the step that this model recommends."""

import math
from typing import NamedTuple

import numpy as np
import scipy

from basinwise.space import Array

STALE = 0.03  # a plane is lowered by at least this times s·price·s, if it was taken a step s away
FAR_BELOW = 1e3  # in typical gains


class Advice(NamedTuple):
    step: Array
    gain: float
    gradient: Array  # of the mixture of planes that the step descends


class Cuts:
    def __init__(self, size: int) -> None:
        self._points, self._values, self._gradients = np.empty((0, size)), np.empty(0), np.empty((0, size))
        self._most = 4 * size + 10

    def add(self, point: Array, value: float, gradient: Array) -> None:
        self._points = np.vstack([point, self._points[: self._most]])
        self._values = np.append(value, self._values[: self._most])
        self._gradients = np.vstack([gradient, self._gradients[: self._most]])

    def advice(self, centre: Array, value: float, price: Array, room: Array, typical: float) -> Advice:
        """The step s with the least sum of the highest plane and s·price·s / 2.

        `room` is how far each coordinate may rise, then how far it may fall. `typical` guesses the gain.
        """
        gradients, offsets = self._gradients, centre - self._points
        # A plane that passes above the centre's value is as wrong as one that passes below it (Kiwiel).
        errors = np.abs(value - self._values - np.vecdot(gradients, offsets))
        depths = np.maximum(errors, STALE * np.vecdot(offsets @ price, offsets))
        prices, axes = np.linalg.eigh(price)
        factor = axes * np.sqrt(typical / np.maximum(prices, 1e-15 * prices[-1]))
        walls = np.vstack([factor, -factor])
        step, weights = _lowest(gradients @ factor / typical, depths / typical, walls, room)
        step = factor @ step
        return Advice(step, float((depths - gradients @ step).min()), weights @ gradients)


def _lowest(slopes: Array, depths: Array, walls: Array, room: Array) -> tuple[Array, Array]:
    """z with the least max(slopes·z − depths) + |z|²/2 and walls·z ≤ room, and each plane's weight there.

    The height t is priced at (t + T)²/2T, which is t and a constant when T is large. That leaves the
    shortest vector in a polyhedron, which Lawson and Hanson reduce to non-negative least squares.
    """
    root = math.sqrt(FAR_BELOW)
    planes = np.column_stack([slopes, np.full(len(slopes), -root), (depths - FAR_BELOW) / root])
    rows = np.vstack([planes, np.column_stack([walls, np.zeros(len(walls)), room / root])])
    lengths = np.linalg.norm(rows, axis=1)
    target = np.append(np.zeros(rows.shape[1] - 1), -1)
    weights = scipy.optimize.nnls(rows.T / lengths, target, maxiter=100 * len(rows))[0] / lengths
    misfit = weights @ rows - target
    weights = weights[: len(slopes)]
    if not (misfit[-1] > 0 and weights.any()):  # the scales are too far apart for rounding
        return np.zeros(slopes.shape[1]), weights
    return -root * misfit[:-2] / misfit[-1], weights / weights.sum()
