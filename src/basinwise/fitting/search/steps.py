"""What a model of the residuals suggests: where the loss is least, and along what it knows too little."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from basinwise.fitting.models import Loss, ResidualModel
from basinwise.models.quadratic import Quadratic, eigh
from basinwise.models.walls import Walls
from basinwise.space import Array

ITERATIONS = 8
SLOW = 0.8  # a step that leaves this share of the loss calls for Newton's method (Fletcher and Xu, 1987)
FLOOR = 1e-6  # of the Jacobian's columns: a direction of less effect need not be known more finely


class Move(NamedTuple):
    step: Array
    residuals: Array  # as the model expects them there
    jacobian: Array
    gain: float


def lowest(model: ResidualModel, loss: Loss, reach: Array, walls: Walls, origin: Array | None = None) -> Move:
    """The model's least loss within the walls and the ellipsoid that has these half axes about the origin.

    The model is not linear, so the step bends with a valley, as geodesic acceleration would make it.
    """
    here, origin = np.zeros(len(reach)), np.zeros(len(reach)) if origin is None else origin
    normals, room = walls.normals * reach, np.maximum(walls.room - walls.normals @ origin, 0)
    residuals, jacobian = model(origin)
    before, value, newton = loss(model.centre), loss(residuals), False
    failed = False
    for iteration in range(ITERATIONS):
        weights, columns = loss.weights(residuals), jacobian * reach
        gradient = (weights * residuals) @ columns
        curvatures = np.maximum(loss.curvatures(residuals), weights / 20) if newton else weights
        hessian = (columns.T * curvatures) @ columns
        if newton:
            hessian += model.hessian(origin + here * reach, weights * residuals) * np.outer(reach, reach)
        change = Quadratic(gradient - hessian @ here, hessian).lowest_within(normals, room) - here
        if iteration and 0 <= -2 * Quadratic(gradient, hessian)(change) < 1e-3 * min(before - value, value):
            break
        for share in (1, 0.4, 0.1, 0.02, 0.002):
            there = model(origin + (here + share * change) * reach)
            if (lower := loss(there[0])) < value:
                newton, failed = lower > SLOW * value, False
                here, (residuals, jacobian), value = here + share * change, there, lower
                break
        else:
            if failed:
                break
            newton, failed = not newton, True
    return Move(origin + here * reach, residuals, jacobian, before - value)


def doubts(model: ResidualModel, loss: Loss, move: Move, reach: Array, count: int) -> tuple[Array, Array]:
    """What errors in the model's slopes may hide of the gain, and along which directions; the most first."""
    weights, columns = loss.weights(move.residuals), move.jacobian * reach
    pulls = weights * move.residuals
    error, hessian = (
        model.gradient_error(pulls, count) * np.outer(reach, reach),
        (columns.T * weights) @ columns,
    )
    # The region bounds what any slope can gain, as this multiplier does.
    damping = max(
        float(np.linalg.norm(pulls @ columns)), 0.3 * math.sqrt(abs(error.trace())), 1e-14 * hessian.trace()
    )
    sizes, directions = _relative(error, hessian, damping)
    return sizes, directions * reach


def roughness(model: ResidualModel, lengths: Array) -> tuple[Array, Array]:
    """The Jacobian's relative errors, and the directions along which it has them; the greatest first."""
    effects = np.linalg.norm(model.jacobian, axis=0) * lengths
    units = lengths / np.maximum(effects, FLOOR * effects.max() + 1e-100)
    columns = model.jacobian * units
    squares, directions = _relative(
        model.jacobian_error() * np.outer(units, units), columns.T @ columns, FLOOR**2
    )
    return np.sqrt(np.abs(squares)), directions * units


def _relative(matrix: Array, base: Array, damping: float) -> tuple[Array, Array]:
    """The generalised eigenvalues, falling, and their vectors as rows."""
    curvatures, axes = eigh(base)
    whitening = axes / np.sqrt(np.abs(curvatures) + damping + 1e-200)
    sizes, vectors = eigh(whitening.T @ matrix @ whitening)
    return sizes[::-1], (whitening @ vectors).T[::-1]
