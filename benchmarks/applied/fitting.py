"""Continuous problems that fit a model to data."""

from __future__ import annotations

import math
import os

import numpy as np
from numpy.random import Generator
from scipy.linalg import cho_factor, cho_solve

from benchmarks import nist
from benchmarks.applied.ranges import Task, guessed, real, varied

NIST_FOLDER = "BENCHMARKS_NIST"  # the environment variable, so that worker processes see it too


def nist_fit(rng: Generator, name: str, factors: list[float]) -> Task:
    """Least squares over ranges guessed around the solution; a negative parameter is sought by its size."""
    fit = nist.load(os.environ[NIST_FOLDER], name)
    ranges = [guessed(rng, abs(value), factor) for value, factor in zip(fit.certified, factors, strict=True)]
    return lambda x: fit.rss(np.sign(fit.certified) * x), ranges


def nist_rat43(rng: Generator) -> Task:
    return nist_fit(rng, "Rat43", [2, 4, 4, 10])


def nist_gauss3(rng: Generator) -> Task:
    return nist_fit(rng, "Gauss3", [2, 10, 3, 1.3, 3, 3, 1.3, 3])


def nist_mgh17(rng: Generator) -> Task:
    return nist_fit(rng, "MGH17", [3, 3, 3, 10, 10])


def predator_prey(rng: Generator) -> Task:
    """Calibrate the four rates and two initial sizes of the Lotka-Volterra equations to noisy counts."""

    def log_counts(birth, predation, death, growth, prey, predators) -> np.ndarray:
        u, v, path = math.log(prey), math.log(predators), []
        for _ in range(100):  # symplectic Euler on the logarithms; the cap keeps wild guesses finite
            u = min(u + 0.15 * (birth - predation * math.exp(v)), 12)
            v = min(v + 0.15 * (growth * math.exp(u) - death), 12)
            path.append((u, v))
        return np.maximum(path[4::5], -5)

    truth = varied(rng, [0.55, 0.028, 0.8, 0.024, 33, 6])
    observed = log_counts(*truth) + rng.normal(0, 0.1, (20, 2))
    ranges = [guessed(rng, value, factor) for value, factor in zip(truth, [3, 10, 3, 10, 2, 2], strict=True)]
    return lambda x: np.mean((log_counts(*x.tolist()) - observed) ** 2), ranges


def rainfall_runoff(rng: Generator) -> Task:
    """Calibrate a bucket model of a catchment, whose thresholds put kinks in the error."""
    rain = (rng.exponential(14, 120) * (rng.random(120) < 0.35)).tolist()

    def flows(capacity, shape, evaporation, percolation, threshold, fast, slow) -> np.ndarray:
        soil, upper, lower, flow = 0.5 * capacity, 0.0, 20.0, []
        for fallen in rain:
            runoff = fallen * min(soil / capacity, 1) ** shape
            soil += fallen - runoff - evaporation * soil / capacity
            sunk = min(upper + runoff, percolation)
            upper, lower = upper + runoff - sunk, lower + sunk
            quick, base = fast * max(upper - threshold, 0) + 0.05 * upper, slow * lower
            upper, lower = upper - quick, lower - base
            flow.append(quick + base)
        return np.array(flow)

    observed = flows(*varied(rng, [120, 2, 3, 1.2, 10, 0.3, 0.02], 0.25)) * rng.lognormal(0, 0.1, 120)
    ranges = [real(30, 500), real(0.5, 6), real(0.5, 8), real(0, 6), real(0, 50), real(0.05, 0.9)]
    ranges.append(real(0.001, 0.15, log=True))
    return lambda x: np.mean((flows(*x.tolist()) - observed) ** 2) / observed.var(), ranges


def kriging(rng: Generator) -> Task:
    """Maximise a Gaussian process's likelihood over seven length scales, the signal and the noise."""
    data = rng.random((40, 7))
    target = np.sin(data @ varied(rng, [4, 2, 1, 0, 0, 0, 0])) + data[:, 3] * data[:, 4] + 0.3 * data[:, 5]
    target += rng.normal(0, 0.05, 40) - target.mean()
    squares = (data[:, None] - data) ** 2

    def loss(x: np.ndarray) -> float:
        factor = cho_factor(x[7] ** 2 * np.exp(-0.5 * squares @ x[:7] ** -2) + x[8] ** 2 * np.eye(40))
        return 0.5 * target @ cho_solve(factor, target) + np.log(np.diag(factor[0])).sum()

    return loss, [real(0.05, 100, log=True)] * 7 + [real(0.05, 20, log=True), real(1e-3, 1, log=True)]


def earthquake(rng: Generator) -> Task:
    """Locate an earthquake from arrival times, some misread, by least absolute deviations."""
    stations = np.column_stack([rng.uniform(-60, 60, (16, 2)), np.zeros(16)])

    def arrivals(x: np.ndarray) -> np.ndarray:
        return x[3] + np.linalg.norm(stations - x[:3], axis=1) / x[4]

    observed = arrivals(rng.uniform([-50, -50, 5, -8, 5], [50, 50, 25, -1, 6.5])) + 0.05 * rng.standard_t(
        2, 16
    )
    ranges = [real(-100, 100), real(-100, 100), real(0, 60), real(-20, 5), real(3, 8)]
    return lambda x: np.abs(arrivals(x) - observed).mean(), ranges
