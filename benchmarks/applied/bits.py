"""Applied problems on bits. Each takes a generator, which fixes the instance, and the number of bits."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import cdist

from benchmarks.problem import Objective


def maxcut_dense(rng: Generator, n: int) -> Objective:
    """Split a complete graph with skewed weights so that the heaviest edges are cut."""
    weights = np.triu(rng.exponential(1, (n, n)), 1)
    weights += weights.T
    return lambda x: -(x @ weights @ (1 - x))


def maxcut_sparse(rng: Generator, n: int) -> Objective:
    """The same on a random graph of mean degree five, with small whole weights and so with plateaus."""
    first = rng.integers(0, n, 5 * n // 2)
    second = (first + rng.integers(1, n, len(first))) % n
    weights = rng.integers(1, 4, len(first)).astype(float)
    return lambda x: -(weights @ (x[first] != x[second]))


def set_cover(rng: Generator, n: int) -> Objective:
    """Choose the cheapest tests that cover every requirement; one left out costs more than most tests."""
    covers = (rng.random((2 * n, n)) < rng.uniform(0.03, 0.12, n)).astype(float)
    cost = rng.uniform(1, 3, n) + 0.15 * covers.sum(axis=0)
    return lambda x: cost @ x + 5 * np.count_nonzero(covers @ x == 0)


def portfolio(rng: Generator, n: int) -> Objective:
    """Hold assets in equal parts for the best Sharpe ratio under a factor model, with a fee for each."""
    loadings = rng.normal([0.12, 0, 0, 0], [0.04, 0.08, 0.06, 0.05], (n, 4))
    covariance = loadings @ loadings.T + np.diag(rng.uniform(0.1, 0.35, n) ** 2)
    returns = 0.4 * loadings[:, 0] + rng.normal(0, 0.012, n)

    def loss(x: np.ndarray) -> float:
        return 0.001 * x.sum() - returns @ x / np.sqrt(x @ covariance @ x) if x.any() else 0.0

    return loss


def features(rng: Generator, n: int) -> Objective:
    """Select among correlated features, a quarter of them useful, by ridge regression's validation error."""
    data = rng.normal(size=(240, 8)) @ rng.normal(0, 0.4, (8, n)) + rng.normal(0, 0.6, (240, n))
    target = data @ (rng.normal(size=n) * (rng.permutation(n) < n // 4)) + rng.normal(0, 1.2, 240)
    gram, moments = data[:70].T @ data[:70] + np.eye(n), data[:70].T @ target[:70]

    def error(x: np.ndarray) -> float:
        kept, weights = np.flatnonzero(x), np.zeros(n)
        weights[kept] = np.linalg.solve(gram[kept][:, kept], moments[kept])
        residuals = data[70:] @ weights - target[70:]
        return residuals @ residuals / len(residuals) + 0.005 * len(kept)

    return error


def contamination(rng: Generator, n: int) -> Objective:
    """Choose the stages of a food chain at which to pay for cleaning, over 100 simulated batches."""
    initial, spread = rng.beta(1, 30, 100), rng.beta(1, 17 / 3, (n, 100))
    left, cost = 1 - rng.beta(1, 3 / 7, (n, 100)), rng.uniform(0.3, 0.7, n)

    def loss(x: np.ndarray) -> float:
        level, levels = initial, []
        for stage, cleaned in enumerate(x.tolist()):
            level = left[stage] * level if cleaned else level + spread[stage] * (1 - level)
            levels.append(level)
        return cost @ x + np.count_nonzero(np.array(levels) > 0.1) / 100

    return loss


def compiler_flags(rng: Generator, n: int) -> Objective:
    """A model of a compiler, not a real one: run time summed over a dozen hot loops.

    A transformation fires when up to three flags are set its way and scales the time of some loops.
    Two flags in five do nothing, and code that outgrows the cache pays for it.
    """
    live, rules = rng.permutation(n)[: 3 * n // 5], np.zeros((n, n))
    for rule in rules:
        flags = rng.choice(live, rng.choice([1, 2, 3], p=[0.45, 0.35, 0.2]), replace=False)
        rule[flags] = rng.choice([1, -1], len(flags), p=[0.8, 0.2])
    needed = (rules > 0).sum(axis=1)
    effects = (0.08 * rng.standard_t(4, (12, n)) - 0.04) * (rng.random((12, n)) < 0.3)
    shares, growth = rng.dirichlet(np.ones(12)), rng.exponential(1 / n, n)

    def seconds(x: np.ndarray) -> float:
        fired = rules @ x == needed
        return shares @ np.exp(effects @ fired) * (1 + 0.5 * max(0, growth @ fired - 0.35))

    return seconds


def antenna(rng: Generator, n: int) -> Objective:
    """Thin a symmetric linear array for the lowest peak side lobe, in decibels."""
    positions = (np.arange(n) + 0.5 + rng.normal(0, 0.03, n)) / 2
    pattern = np.cos(2 * np.pi * np.outer(np.linspace(rng.uniform(1.3, 1.7) / n, 1, 6 * n), positions))
    return lambda x: 20 * np.log10(np.abs(pattern @ x).max() / x.sum()) if x.any() else 0.0


def sensors(rng: Generator, n: int) -> Objective:
    """Place sensors, each at a price, to leave the least variance in a correlated field."""
    sites, grid, price = rng.random((n, 2)), rng.random((80, 2)), rng.uniform(0.006, 0.014, n)
    among = np.exp(-cdist(sites, sites, "sqeuclidean") / 0.06) + 0.05 * np.eye(n)
    across = np.exp(-cdist(sites, grid, "sqeuclidean") / 0.06)
    overlap = across @ across.T / len(grid)

    def loss(x: np.ndarray) -> float:
        kept = np.flatnonzero(x)
        return 1 - np.trace(np.linalg.solve(among[kept][:, kept], overlap[kept][:, kept])) + price @ x

    return loss


def wind_farm(rng: Generator, n: int) -> Objective:
    """Choose turbine sites for the most profit, with Jensen's wakes from eight wind directions."""
    sites = rng.uniform(0, 1600, n) + 1j * rng.uniform(0, 1600, n)
    winds = np.exp(2j * np.pi * (np.arange(8) + rng.random()) / 8)
    offsets = (sites[:, None] - sites) / winds[:, None, None]
    radius = 40 + 0.09 * np.abs(offsets.real)
    squared_deficits = ((offsets.real > 0) & (np.abs(offsets.imag) < radius)) * (
        0.65 * (40 / radius) ** 2
    ) ** 2
    frequency, cost = rng.dirichlet(np.full(8, 2)), rng.uniform(0.5, 0.7, n)
    return lambda x: (cost - frequency @ np.maximum(1 - np.sqrt(squared_deficits @ x), 0) ** 3) @ x


def knapsack(rng: Generator, n: int) -> Objective:
    """Fund projects under five budgets; an overrun costs more than it can bring."""
    needs = rng.uniform(0, 1, (5, n))
    values, budgets = needs.mean(axis=0) + rng.uniform(0, 0.5, n), 0.5 * needs.sum(axis=1)
    return lambda x: 1.5 * np.maximum(needs @ x - budgets, 0).sum() - values @ x


def facilities(rng: Generator, n: int) -> Objective:
    """Open warehouses; each customer is served from the nearest open one."""
    towns = rng.random((8, 2))
    customers = towns[rng.integers(0, 8, 120)] + rng.normal(0, 0.12, (120, 2))
    transport = cdist(rng.random((n, 2)), customers) * rng.lognormal(0, 0.7, 120)
    rent = rng.uniform(0.3, 0.9, n)
    return lambda x: rent @ x + transport[x > 0].min(axis=0, initial=transport.max()).sum()
