"""Mixed problems that tune models and software."""

from __future__ import annotations

import math
from functools import cache

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d, map_coordinates, median_filter, uniform_filter1d
from scipy.spatial.distance import cdist

from benchmarks.applied.ranges import SWITCH, Task, choice, real, varied, whole
from benchmarks.applied.tabulate import TABLES


@cache
def table(name: str) -> np.ndarray:
    with np.load(TABLES) as tables:
        return tables[name].astype(float)


def boosting(rng: Generator) -> Task:
    """Gradient boosting's validation error, interpolated in a measured table. Instances relabel options."""
    errors = np.log(table("boosting")[:, :, :, :, rng.permutation(3)])

    def error(x: np.ndarray) -> float:
        rate, subsample, depth, leaf, features, trees = x
        cell = [5 * math.log(rate / 0.004, 250), (subsample - 0.2) / 0.4, depth - 1]
        cell += [math.log(leaf, 4), features, math.log2(trees) - 1]
        return math.exp(map_coordinates(errors, np.array(cell)[:, None], order=1, mode="nearest")[0])

    ranges = [real(0.004, 1, log=True), real(0.2, 1), whole(1, 5), whole(1, 64, log=True), choice(3)]
    return error, [*ranges, whole(2, 128, log=True)]


def xz(rng: Generator) -> Task:
    """The size of a file under seven of xz's options, from a measured table. Instances relabel options."""
    sizes = table("xz")[:, :, :, rng.permutation(2)][:, :, :, :, rng.permutation(5)]
    ranges = [whole(0, 3), whole(0, 1), whole(0, 4), choice(2), choice(5), whole(0, 7), whole(0, 4)]
    return lambda x: sizes[tuple(x.astype(int))], ranges


def kernel_ridge(rng: Generator) -> Task:
    """Choose a kernel, its settings, the ridge and the scaling of the features, by validation error."""
    data = rng.normal(size=(130, 5))
    target = np.sin(data @ rng.normal(0, 0.5, 5)) + 0.4 * data[:, 0] * data[:, 1] + rng.normal(0, 0.15, 130)
    raw = data * rng.lognormal(0, 1, 5)
    scalings = [raw, raw / raw.std(axis=0), (raw - raw.min(axis=0)) / np.ptp(raw, axis=0)]
    tables = [
        (cdist(z, z[:50], "sqeuclidean"), cdist(z, z[:50], "cityblock"), z @ z[:50].T) for z in scalings
    ]

    def error(x: np.ndarray) -> float:
        kernel, scaling, ridge, gamma, degree, offset = x
        base = gamma * tables[int(scaling)][int(kernel)]
        gram = (base + offset) ** int(degree) if kernel == 2 else np.exp(-base)
        jitter = 1e-12 * gram[:50].trace()  # keeps huge polynomial kernels solvable
        weights = np.linalg.solve(gram[:50] + (ridge + jitter) * np.eye(50), target[:50])
        return np.sqrt(np.mean((gram[50:] @ weights - target[50:]) ** 2))

    polynomial = (0, (2,))
    ranges = [choice(3), choice(3), real(1e-6, 100, log=True), real(1e-4, 10, log=True)]
    return error, [*ranges, whole(2, 5, when=polynomial), real(0, 3, when=polynomial)]


def training(rng: Generator) -> Task:
    """Set up 20 steps of SGD, RMSprop or Adam on an ill-conditioned regression. High rates diverge."""
    scales = np.geomspace(3, 0.15, 12)
    data, truth = rng.normal(size=(20, 64, 12)) * scales, rng.normal(size=12) / np.sqrt(scales)
    target, progress = data @ truth + rng.normal(0, 1, (20, 64)), np.arange(20) / 20
    schedules = [np.ones(20), 1 - progress, (1 + np.cos(np.pi * progress)) / 2, 0.1**progress]

    def loss(x: np.ndarray) -> float:
        method, rate, momentum, forgetting, decay, batch, schedule, warm_up, clip = x
        rates = rate * schedules[int(schedule)] * np.minimum(np.arange(1, 21) / (warm_up + 1), 1)
        weights, velocity, power, rows = np.zeros(12), 0.0, 0.0, int(batch)
        for step, (inputs, outputs) in enumerate(zip(data[:, :rows], target[:, :rows], strict=True)):
            slope = (inputs @ weights - outputs) @ inputs / rows
            slope *= min(1, clip / math.sqrt(slope @ slope))
            move = velocity = slope if method == 1 else momentum * velocity + (1 - momentum) * slope
            if method:
                power = power + forgetting * (slope * slope - power)
                move = move / np.sqrt(power / (1 - (1 - forgetting) ** (step + 1)) + 1e-12)
            weights = weights - rates[step] * (move + decay * weights)
        return min(np.sum((scales * (weights - truth)) ** 2), 1e3) + 0.004 * batch

    ranges = [choice(3), real(1e-3, 3, log=True), real(0, 0.99, when=(0, (0, 2)))]
    ranges += [real(1e-3, 0.5, log=True, when=(0, (1, 2))), real(1e-5, 0.3, log=True), whole(2, 64, log=True)]
    return loss, [*ranges, choice(4), whole(0, 10), real(0.1, 100, log=True)]


def server(rng: Generator) -> Task:
    """A queueing model of a database's latency. Of twenty settings six matter, three barely, eleven not."""
    cores, memory, hot_set, disk, load = varied(rng, [12, 16000, 3000, 6, 900], 0.2)
    policies, flushes = rng.permutation([1, 1.15, 1.4, 2]), rng.permutation([0.3, 0.5, 1.1])
    ranges = [
        whole(1, 256, log=True),
        whole(64, 32768, log=True),
        real(0.5, 256, log=True),
        choice(4),
        SWITCH,
    ]
    ranges += [whole(1, 512, log=True), choice(3), real(0, 1), SWITCH]
    ranges += [real(0, 1), whole(1, 1000, log=True), SWITCH, choice(3), whole(0, 16), real(0.1, 60, log=True)]
    ranges += [SWITCH, choice(5), whole(1, 9), real(0, 100), whole(10, 600)]
    order = rng.permutation(20)
    places = np.argsort(order)[:9]

    def latency(x: np.ndarray) -> float:
        threads, pool, scratch, policy, compress, batch, flush, spread, prefetch = x[places].tolist()
        misses = min(1, policies[int(policy)] * (1 + pool * (1 + 0.8 * compress) / hot_set) ** -1.6)
        swapping = max(0, (pool + 4 * threads * scratch) / memory - 0.8)
        work = 2 + 0.5 * compress + 3 / (1 + scratch / 8) + (threads / cores / 6) ** 2
        waiting = disk * misses * (1 - 0.05 * prefetch) + 8 / batch + 0.02 * batch + 60 * swapping
        busy = load / 1000 * max(work / cores, (work + waiting) / threads)
        queueing = 1 / (1 - busy) if busy < 0.9 else 10 + 5 * math.log(busy / 0.9)
        return (work + waiting) * queueing + 0.2 * flushes[int(flush)] + 0.3 * (spread - 0.8) ** 2

    return latency, [ranges[i] for i in order]


def smoothing(rng: Generator) -> Task:
    """Choose a filter, its width and how much of it to apply, to clean a trace with steps and spikes."""
    clean = np.sin(np.arange(300) / varied(rng, 12)) + np.cumsum(
        rng.normal(size=300) * (rng.random(300) < 0.02)
    )
    noisy = clean + 0.25 * rng.standard_t(3, 300)
    filters = [median_filter, uniform_filter1d, lambda trace, width: gaussian_filter1d(trace, width / 3)]

    def error(x: np.ndarray) -> float:
        smooth = filters[int(x[0])](noisy, 2 * int(x[1]) + 1)
        return np.sqrt(np.mean((noisy + x[2] * (smooth - noisy) - clean) ** 2))

    return error, [choice(3), whole(1, 40), real(0, 1.5)]


def forecast(rng: Generator) -> Task:
    """Choose the form, period and rates of Holt-Winters smoothing, by its one-step error."""
    time, period = np.arange(140), rng.integers(5, 14)
    series = 50 + 0.5 * time + np.cumsum(rng.normal(0, 1, 140))
    series = (series * varied(rng, np.ones(period), 0.12)[time % period] + rng.normal(0, 2, 140)).tolist()

    def error(x: np.ndarray) -> float:
        trended, seasonal, length, alpha, beta, damping, gamma = x.tolist()
        level, slope, seasons, missed = series[0], 0.0, [0.0] * int(length), 0.0
        for t, value in enumerate(series):
            slot, unit = t % len(seasons), max(level, 1) if seasonal == 2 else 1
            miss = value - level - slope - unit * seasons[slot]
            level += slope + alpha * miss
            slope = damping * (slope + alpha * beta * miss) if trended else 0
            seasons[slot] += gamma * (1 - alpha) * miss / unit if seasonal else 0
            missed += abs(miss) * (t >= 40)
        return min(missed / 100, 100)

    trend, season = (0, (1,)), (1, (1, 2))
    ranges = [
        choice(2),
        choice(3),
        whole(2, 16, when=season),
        real(0.01, 1),
        real(1e-3, 1, log=True, when=trend),
    ]
    return error, [*ranges, real(0.8, 1, when=trend), real(0.01, 1, when=season)]
