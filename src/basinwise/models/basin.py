"""A quadratic around a point, with errors, fitted to points at any mixture of distances.

The variance of a value is s²(1 + (r/ρ)⁶): noise or rounding, and the cubic term that a quadratic leaves out.
The distance r is in the Hessian's own metric, and s and ρ maximise the restricted likelihood. So each point
counts as far as it can be trusted, and ρ is the best distance at which to place more.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import minimize_scalar

from basinwise.space import Array

ROUNDING = 8 * np.finfo(float).eps  # of a value, relative to its size
LONGEST_AXIS = 1e9  # of a metric, relative to its shortest
SINGULAR = 1e-11  # a pivot of the scaled design below which the points do not determine a quadratic
RESOLVED = 3  # standard errors that set a curvature apart from zero
SETTLED = 1e-5  # a relative error that no better metric needs to improve
MOST_REFITS = 4


def terms_of(size: int) -> int:
    return (size + 1) * (size + 2) // 2


def features(z: Array) -> Array:
    first, second = np.triu_indices(z.shape[1])
    return np.column_stack([np.ones(len(z)), z, z[:, first] * z[:, second]])


def derivatives(coefficients: Array, size: int) -> tuple[Array, Array]:
    """The gradient and the Hessian that coefficients of `features` stand for; or stacks of them."""
    first, second = np.triu_indices(size)
    upper = np.zeros((*coefficients.shape[:-1], size, size))
    upper[..., first, second] = coefficients[..., size + 1 :]
    return coefficients[..., 1 : size + 1], upper + upper.swapaxes(-1, -2)


def unit_volume(metric: Array) -> Array:
    _, lengths, axes = np.linalg.svd(metric)
    lengths = np.maximum(lengths, lengths[0] / LONGEST_AXIS)
    return axes * (lengths / np.exp(np.log(lengths).mean()))[:, None]


def spread_metric(offsets: Array) -> Array:
    """The metric in which these offsets point every way alike, whatever their lengths (Tyler's estimator)."""
    offsets, metric = offsets[offsets.any(axis=1)], np.eye(offsets.shape[1])
    for _ in range(12 if len(offsets) > len(metric) else 0):
        z = offsets @ metric.T
        _, spreads, axes = np.linalg.svd(z / np.linalg.norm(z, axis=1)[:, None], full_matrices=False)
        metric = unit_volume(axes / np.maximum(spreads, spreads[0] / LONGEST_AXIS)[:, None] @ metric)
    return metric


@dataclass(frozen=True, eq=False)
class Basin:
    """Derivatives by z = metric · offset. The wobbles are independent errors of one standard deviation."""

    metric: Array
    gradient: Array
    hessian: Array
    gradient_wobbles: Array
    hessian_wobbles: Array
    scatter: float = 0.0  # s
    reach: float = math.inf  # ρ

    @cached_property
    def axes(self) -> tuple[Array, Array, Array]:
        """The Hessian's eigenvalues, their standard errors, and its eigenvectors as columns."""
        curvatures, vectors = np.linalg.eigh(self.hessian)
        errors = np.linalg.norm(((self.hessian_wobbles @ vectors) * vectors).sum(axis=1), axis=0)
        return curvatures, np.maximum(errors, ROUNDING * np.abs(curvatures).max() + 1e-300), vectors

    @property
    def resolved(self) -> Array:
        curvatures, errors, _ = self.axes
        return np.abs(curvatures) > RESOLVED * errors

    @cached_property
    def root(self) -> Array:
        """R with RᵀR = |Hessian| by z, taking a curvature that is lost in its error to be that large."""
        curvatures, errors, vectors = self.axes
        return vectors.T * np.sqrt(np.maximum(np.abs(curvatures), errors))[:, None]

    @cached_property
    def error(self) -> float:
        """The likely relative error of the curvature in the worst of the resolved directions."""
        if not self.resolved.any():
            return math.inf
        whiten = np.linalg.inv(self.root)[:, self.resolved]
        wobbles = (whiten.T @ self.hessian_wobbles @ whiten).reshape(-1, whiten.shape[1])
        return 2 * float(np.linalg.norm(wobbles, 2))  # the edge of Wigner's semicircle

    @property
    def doubt(self) -> float:
        """Lower for a better fit: the error, and one for each direction that is not resolved."""
        return min(self.error, 1) + int((~self.resolved).sum())

    def spread(self, z: Array) -> Array:
        """The standard deviation of a value at each of these places."""
        return self.scatter * _widening(np.linalg.norm(z, axis=-1), self.reach)


class _Solution(NamedTuple):
    deviance: float
    scatter: float
    reach: float
    weights: Array
    scales: Array
    triangle: Array  # of the weighted, scaled design, with the values as its last column


def fit_basin(
    offsets: Array, rises: Array, floors: Array, noise: float, metrics: Iterable[Array]
) -> Basin | None:
    """The likeliest fit from any of these first metrics; None if the points do not determine a quadratic.

    `rises` are values less the one at the centre, `floors` their rounding errors, and `noise` their standard
    deviation as repeats show it.
    """
    if len(rises) < terms_of(offsets.shape[1]) + 2:
        return None
    best: tuple[float, Basin] | None = None
    for metric in metrics:
        misses, last = rises, math.inf
        for _ in range(MOST_REFITS):
            if not (fit := _fit_in(unit_volume(metric), offsets, rises, floors, noise, misses)):
                break
            deviance, basin, misses = fit
            if basin.doubt < SETTLED:
                return basin
            if best is None or deviance < best[0]:
                best = deviance, basin
            if deviance > last - 2:
                break
            metric, last = basin.root @ basin.metric, deviance
    return best and best[1]


def _fit_in(
    metric: Array, offsets: Array, rises: Array, floors: Array, noise: float, misses: Array
) -> tuple[float, Basin, Array] | None:
    z = offsets @ metric.T
    design, distances = features(z), np.linalg.norm(z, axis=1)
    if not (away := distances > 0).any():
        return None
    # A value that the last fit missed widely, such as a penalty, counts as being far away.
    steepness = np.median(np.abs(rises[away]) / distances[away] ** 2) or math.inf
    distances = np.maximum(distances, np.sqrt(np.maximum(np.abs(misses) - 4 * noise, 0) / steepness) * away)
    floor = max(noise, floors.min())

    tried: list[_Solution] = []

    def deviance(log_reach: float) -> float:
        tried.append(_solve(design, rises, distances, math.exp(log_reach), floor))
        return tried[-1].deviance

    ends = math.log(distances[away].min() / 100), math.log(np.linalg.norm(z, axis=1).max() * 4)
    minimize_scalar(deviance, bounds=ends, method="bounded", options={"xatol": 0.4})
    solution = min(tried, key=lambda each: each.deviance)
    triangle = solution.triangle[:-1, :-1]
    if np.abs(np.diag(triangle)).min() < SINGULAR:
        return None

    coefficients = solve_triangular(triangle, solution.triangle[:-1, -1]) / solution.scales
    residuals = rises - design @ coefficients
    orthonormal = solve_triangular(
        triangle, (design * solution.weights[:, None] / solution.scales).T, trans="T"
    )
    influence = (solve_triangular(triangle, orthonormal) / solution.scales[:, None]).T
    # The jackknife: a point's error is how far the others miss it, and at least what the model allows.
    spare = np.maximum(1 - (orthonormal**2).sum(axis=0), 1e-10)
    spare_points = len(rises) - design.shape[1]
    least = np.maximum(solution.scatter * math.sqrt(1 + 4 / spare_points), floors * solution.weights)
    errors = np.maximum(np.abs(residuals) * solution.weights / spare, least)
    if solution.scatter > 1.5 * noise:  # what noise does not explain does not average out
        shares = (influence[:, z.shape[1] + 1 :] ** 2).sum(axis=1)
        shares /= shares.sum()
        errors *= math.sqrt(max(1, 1 / (shares**2).sum() / design.shape[1]))
    # A quartic term hides in the Hessian rather than in the residuals, so its share is estimated apart.
    quartic = np.linalg.norm(z, axis=1) ** 4 * solution.weights
    outside = quartic - (orthonormal @ quartic) @ orthonormal
    bias = quartic @ influence * (outside @ (residuals * solution.weights)) / (outside @ outside or math.inf)
    basin = Basin(
        metric,
        *derivatives(coefficients, z.shape[1]),
        *derivatives(np.vstack([influence * errors[:, None], bias]), z.shape[1]),
        solution.scatter,
        solution.reach,
    )
    return solution.deviance, basin, residuals


def _solve(design: Array, rises: Array, distances: Array, reach: float, floor: float) -> _Solution:
    weights = 1 / _widening(distances, reach)
    weighted = np.column_stack([design, rises]) * weights[:, None]
    scales = np.maximum(np.linalg.norm(weighted[:, :-1], axis=0), 1e-300)
    weighted[:, :-1] /= scales
    triangle = np.linalg.qr(weighted[np.argsort(distances)], mode="r")
    spare, residual = len(rises) - design.shape[1], abs(triangle[-1, -1])
    scatter = max(residual / math.sqrt(spare), floor, 1e-150)
    pivots = np.maximum(np.abs(np.diag(triangle)[:-1]), SINGULAR)
    volume = np.log(pivots).sum() + np.log(scales).sum() - np.log(weights).sum()
    deviance = 2 * (spare * math.log(scatter) + volume) + (residual / scatter) ** 2
    # Where the points cannot tell, the shorter reach is the cautious one.
    return _Solution(deviance + 0.5 * math.log(reach), scatter, reach, weights, scales, triangle)


def _widening(distances: Array, reach: float) -> Array:
    return np.hypot(1, np.minimum(distances / reach, 1e40) ** 3)


def most_informative(known: Array, candidates: Array, count: int, enough: float) -> list[int]:
    """Greedily, the candidates where a fit is least sure, until none has a variance above `enough`.

    Both are rows of features, each divided by the standard deviation of its value.
    """
    scales = np.linalg.norm(candidates, axis=0) / math.sqrt(len(candidates)) + 1e-300
    prior = 1e-4 * np.eye(candidates.shape[1])
    triangle = np.linalg.qr(np.vstack([known / scales, prior]), mode="r")
    rest = solve_triangular(triangle, (candidates / scales).T, trans="T").T
    chosen: list[int] = []
    while len(chosen) < count:
        variances = np.einsum("ij,ij->i", rest, rest)
        variances[chosen] = -1
        if (largest := variances[pick := int(variances.argmax())]) <= enough:
            break
        chosen.append(pick)
        rest -= np.outer(rest @ rest[pick], rest[pick] * (1 - 1 / math.sqrt(1 + largest)) / largest)
    return chosen
