"""The slides' experiment: sample generations about a fixed point, and keep statistics of the winners."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import interpolate, optimize

from basinwise.errors import InputError
from basinwise.theory.checks import Seed, positive, whole
from basinwise.theory.evolution.covariance import MAX_POPULATION, ranked_value
from basinwise.theory.evolution.spectrum import Spectrum

BLOCK = 2**18  # coordinates held at once
VALUES_KEPT = 100_000

Batch = tuple[np.ndarray, np.ndarray]
"""Points, one a row, and their values."""


@dataclass(frozen=True)
class Winners:
    """Statistics of the winners of many generations."""

    count: int
    mean: np.ndarray
    covariance: np.ndarray
    """The slides' C_stat, about the mean."""
    values: np.ndarray
    """The values of the first 100,000 winners."""


def sample_winners(
    objective: Callable[[np.ndarray], Any],
    centre: ArrayLike,
    lam: int,
    mu: int = 1,
    *,
    generations: int,
    sigma: float = 1.0,
    vectorized: bool = False,
    seed: Seed = None,
) -> Winners:
    """(μ, λ)-selection on any objective, from N(centre, σ²I); the centre need not be an optimum.

    A `vectorized` objective takes points as rows. NaN ranks last. Memory does not grow with `lam` or
    `generations`.
    """
    origin = np.asarray(centre, dtype=float)
    if origin.ndim != 1 or not origin.size or not np.isfinite(origin).all():
        raise InputError(f"centre must be a vector of finite numbers, not {centre!r}")
    positive("sigma", sigma)
    lam, generations = whole("lam", lam), whole("generations", generations)
    mu, rng = whole("mu", mu, high=lam), np.random.default_rng(seed)
    rows = max(1, BLOCK // origin.size)

    def sample(together: int, size: int) -> Batch:
        points = origin + sigma * rng.standard_normal((together * size, origin.size))
        given = points.copy()  # the objective may change its argument
        values = np.asarray(objective(given) if vectorized else [objective(x) for x in given], dtype=float)
        if values.size != len(points):
            raise InputError(f"the objective returned {values.size} values for {len(points)} points")
        return points.reshape(together, size, -1), values.reshape(together, size)

    def select(together: int) -> Batch:
        points, values = np.empty((together, 0, origin.size)), np.empty((together, 0))
        for drawn in range(0, lam, rows):
            new_points, new_values = sample(together, min(rows, lam - drawn))
            points, values = np.hstack([points, new_points]), np.hstack([values, new_values])
            if values.shape[1] > mu:
                best = np.arange(together)[:, None], np.argpartition(values, mu - 1, axis=1)[:, :mu]
                points, values = points[best], values[best]
        return points.reshape(-1, origin.size), values.ravel()

    at_once = max(1, rows // lam)
    return _summarise(select(min(at_once, generations - done)) for done in range(0, generations, at_once))


def sample_quadratic_winners(H: ArrayLike, lam: int, *, generations: int, seed: Seed = None) -> Winners:
    """(1, λ)-selection at the optimum of xᵀHx, without drawing the losers: the cost is free of λ.

    Winners come from Eq. 11 by rejection. Its density is the mutation's times (1 - F(J))^(λ-1); the proposal
    is the mutation's times exp(-tilt · J), which is a narrower Gaussian.
    """
    spectrum, generations = Spectrum.of(H), whole("generations", generations)
    lam, rng = whole("lam", lam, high=MAX_POPULATION), np.random.default_rng(seed)
    eigenvalues = spectrum.eigenvalues
    nodes, mixture, law = ranked_value(spectrum.curved, lam, 1)
    log_hazard = interpolate.CubicSpline(np.log(nodes), np.log(-law.log_sf))
    grid = np.geomspace(nodes[0], nodes[-1], 64 * len(nodes))
    log_unbeaten = -float(lam - 1) * np.exp(log_hazard(np.log(grid)))

    def log_tries(tilt: float) -> float:
        return float((log_unbeaten + tilt * grid).max() - np.log1p(2 * tilt * eigenvalues).sum() / 2)

    largest_tilt = len(eigenvalues) / (mixture @ nodes)
    tilt = largest_tilt * optimize.minimize_scalar(lambda t: log_tries(t * largest_tilt), bounds=(0, 1)).x
    log_acceptance = log_unbeaten + tilt * grid
    acceptance = np.exp(log_acceptance - log_acceptance.max())
    spreads = 1 / np.sqrt(1 + 2 * tilt * eigenvalues)

    def batches(missing: int) -> Iterator[Batch]:
        while missing:
            size = min(max(1, BLOCK // len(spreads)), 4 * missing)
            points = spreads * rng.standard_normal((size, len(spreads)))
            values = points**2 @ eigenvalues
            kept = np.flatnonzero(rng.random(size) < np.interp(values, grid, acceptance, right=0))[:missing]
            missing -= len(kept)
            if len(kept):
                yield points[kept] @ spectrum.axes.T, values[kept]

    return _summarise(batches(generations))


def _summarise(batches: Iterable[Batch]) -> Winners:
    """Pool the batches' own means and scatters, which stays accurate far from the origin."""
    count, kept = 0, []
    mean: Any = 0.0
    scatter: Any = 0.0
    for points, values in batches:
        if count < VALUES_KEPT:
            kept.append(values[: VALUES_KEPT - count])
        own_mean = points.mean(axis=0)
        centred, shift, share = points - own_mean, own_mean - mean, len(points) / (count + len(points))
        scatter = scatter + centred.T @ centred + count * share * np.outer(shift, shift)
        mean, count = mean + share * shift, count + len(points)
    return Winners(count, mean, scatter / max(count - 1, 1), np.concatenate(kept))
