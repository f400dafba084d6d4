"""BFGS on finite differences that are taken in its own metric."""

import math

import numpy as np

from basinwise.space import Array
from basinwise.strategies.protocol import Task
from basinwise.strategies.searches.batches import Batch, Script
from basinwise.strategies.searches.line_search import search_line
from basinwise.strategies.searches.progress import TOO_SLOW
from basinwise.strategies.searches.slopes import STRIDES, inward

# Unexplored directions are taken to be this much flatter than the flattest one seen: BFGS mends a step that
# is too long at once, and one that is too short only slowly.
OPTIMISM = 2
DIFFERENCE = 1e-4  # as a share of the last step
FIRST_MOVE, LONGEST_MOVE = 0.15, 0.3
LINE_TOLERANCE = 0.06


class Secant:
    """Exact slopes find a stiff direction in n evaluations, where interpolation needs some n².

    The inverse Hessian is kept in two parts, `flatness * unexplored + learnt`, so that the guess for the
    unexplored directions can be revised at every step.
    """

    def __init__(self, task: Task, centre: Array, value: float) -> None:
        self.task, size = task, task.space.size
        self.centre, self.value = centre, value
        self._unexplored, self._learnt, self._flatness = np.eye(size), np.zeros((size, size)), 0.0

    def run(self, rival: float) -> Script[None]:
        """Descend until too little is gained."""
        task, size = self.task, len(self.centre)
        step, before, gain, length = np.zeros(size), np.zeros(size), 0.0, 1.0
        values = [self.value]
        while task.remaining > size and (gradient := (yield from self._gradient(gain))) is not None:
            self._learn(step, gradient - before)
            direction = self._direction(
                gradient if self._flatness else gradient / (np.abs(gradient).max() or 1)
            )
            if not (slope := float(gradient @ direction)) < 0:
                break
            reach = float(np.linalg.norm(direction))
            first = min(length**0.7, LONGEST_MOVE / reach) if self._flatness else FIRST_MOVE / reach
            landing = yield from search_line(
                self.task, self.centre, self.value, direction, slope, first, LINE_TOLERANCE
            )
            step, before, gain = landing.point - self.centre, gradient, self.value - landing.value
            self.centre, self.value, length = (
                landing.point,
                landing.value,
                landing.length if self._flatness else 1.0,
            )
            values.append(self.value)
            outrun = len(values) > 3 and values[-4] - self.value < TOO_SLOW * (self.value - rival)
            if outrun or gain <= 100 * math.ulp(self.value):
                break

    def _inverse(self, held: Array) -> Array:
        """The inverse Hessian over the other coordinates, with these held."""
        whole = (self._flatness or 1) * self._unexplored + self._learnt
        if not held.any():
            return whole
        coupling = whole[np.ix_(~held, held)]
        return (
            whole[np.ix_(~held, ~held)] - coupling @ np.linalg.lstsq(whole[np.ix_(held, held)], coupling.T)[0]
        )

    def _gradient(self, gain: float) -> Script[Array | None]:
        """Along the metric's axes, where rounding and curvature bias every difference alike."""
        space, centre = self.task.space, self.centre
        offsets, bias = STRIDES[0] * np.eye(space.size), np.zeros(space.size)
        if self._flatness:
            # Next to a bound, only a step along the coordinate is sure to stay inside.
            held = np.minimum(centre - space.lower, space.upper - centre) < STRIDES[2]
            variances, axes = np.linalg.eigh(self._inverse(held))
            lengths = np.sqrt(np.abs(variances)) + 1e-150
            wanted = max(DIFFERENCE * math.sqrt(gain), 3 * math.sqrt(math.ulp(self.value)))
            strides = np.clip(wanted * lengths, 1e-12, STRIDES[2])
            offsets[np.ix_(~held, ~held)], bias[~held] = (axes * strides).T, (strides / lengths) ** 2 / 2
        turns = inward(self.task, centre, offsets).min(axis=1, keepdims=True)
        points = space.snap(centre + turns * offsets)
        rises = (yield Batch(space.size, points.__getitem__)) - self.value - bias
        return np.linalg.lstsq(points - centre, rises)[0] if np.isfinite(rises).all() else None

    def _direction(self, gradient: Array) -> Array:
        space, direction = self.task.space, np.zeros(len(gradient))
        low, high = self.centre <= space.lower, self.centre >= space.upper
        held = np.where(gradient > 0, low, high)
        while True:
            direction[held], direction[~held] = 0, -self._inverse(held) @ gradient[~held]
            if not (leaving := (low & (direction < 0)) | (high & (direction > 0))).any():
                return direction
            held[leaving.argmax()] = True

    def _learn(self, step: Array, change: Array) -> None:
        if (bend := float(step @ change)) > 0:
            self._flatness = max(self._flatness, OPTIMISM * float(step @ step) / bend)
            projection = np.eye(len(step)) - np.outer(step, change / bend)
            self._unexplored = projection @ self._unexplored @ projection.T
            self._learnt = projection @ self._learnt @ projection.T + np.outer(step, step / bend)
