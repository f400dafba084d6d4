"""Which of the points tried is truly the best, judging each by its neighbours as well as by its own luck."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from basinwise.models.repeats import Repeats
from basinwise.space import Array, Space
from basinwise.study.threads import OneThread
from basinwise.trials import History, Trial, finished_in

# In deviations of the noise, above the lowest mean:
CONTENDING = 8  # a point beyond is not the best
INFORMATIVE = 200  # a point beyond would only blur the model's view of the best
FEWEST_MODELLED, MOST_RANKED = 6, 300
MOST_VARIABLES = 2000  # beyond, a few hundred neighbours say nothing, at great cost
CAUTION = 0.4  # errors: the lowest of many estimates is by about so much too low


class Estimate(NamedTuple):
    """Of a point's true value, to be minimised. `noise` is the deviation of one evaluation there."""

    trial: Trial
    mean: float
    error: float
    noise: float


def believed(trials: Sequence[Trial], space: Space, sign: int) -> list[Estimate]:
    """The points that may be the best, likeliest first. Empty if none has a usable value."""
    rows, history = finished_in(trials, space), History.of(trials, space, sign)
    if history.best < 0:
        return []
    repeats = Repeats(history)
    if (lowest := repeats.means[repeats.best]) == math.inf:
        return []
    gaps = np.where(np.isfinite(repeats.means), repeats.means - lowest, math.nan)
    noise = repeats.most_noise
    contenders = np.flatnonzero(gaps <= CONTENDING * noise)
    enough = history.size >= FEWEST_MODELLED and space.size <= MOST_VARIABLES
    if len(contenders) > 1 and noise > 0 and enough:
        means, errors, noises = _modelled(repeats, space, contenders, lowest + INFORMATIVE * noise)
    else:
        means, errors, noises = _shrunk(repeats, contenders)
    usable = {group: row for row, group in enumerate(repeats.groups) if history.values[row] < math.inf}
    return [
        Estimate(rows[usable[contenders[k]]], float(means[k]), float(errors[k]), float(noises[k]))
        for k in np.lexsort((gaps[contenders], means + CAUTION * errors))[:MOST_RANKED]
    ]


def _shrunk(repeats: Repeats, contenders: Array) -> tuple[Array, Array, Array]:
    """Each mean pulled towards the others' by as much as luck can explain of their spread."""
    means = repeats.means[contenders]
    noise = repeats.noise if repeats.freedom else float(np.std(means)) or math.inf
    errors = noise / np.sqrt(repeats.counts[contenders])
    if len(means) > 1 and 0 < noise < math.inf:
        luck = errors**2
        means = means + (means.mean() - means) * luck / (luck + max(0, means.var(ddof=1) - luck.mean()))
    return means, errors, np.full(len(means), noise)


def _modelled(
    repeats: Repeats, space: Space, contenders: Array, ceiling: float
) -> tuple[Array, Array, Array]:
    from basinwise.models.smoothing import Smoother  # SciPy is slow to load

    smoother, points = Smoother(space), repeats.points[contenders]
    # The lowest single value may be a fluke far from where the search has settled.
    leaders = points[np.argsort(repeats.means[contenders])[: 1 + len(contenders) // 10]]
    apart = ((leaders - leaders.mean(axis=0)) ** 2).sum(axis=1)
    process = smoother.process
    with OneThread():
        smoother.fit(repeats, leaders[apart.argmin()], ceiling)
        mean, deviation = process.predict(points)

    def in_units(spread: Array | float) -> Array:
        return (process.warp.inverse(mean + spread) - process.warp.inverse(mean - spread)) / 2

    means, errors, noises = process.warp.inverse(mean), in_units(deviation), in_units(process.noise)
    return _reconciled(repeats, contenders, means, errors, np.maximum(noises, 1e-6 * repeats.noise + 1e-150))


def _reconciled(
    repeats: Repeats, contenders: Array, means: Array, errors: Array, noises: Array
) -> tuple[Array, Array, Array]:
    """Corrects the model's noise by what repeats have shown.

    What it takes for noise beyond that is ruggedness, which belongs to each point's true value.
    """
    if not repeats.freedom:
        return means, errors, noises
    noise = np.clip(noises, repeats.noise, math.sqrt(repeats.noise * repeats.most_noise))
    rugged, luck = np.maximum(noises**2 - noise**2, 0), noise**2 / repeats.counts[contenders]
    own = rugged / (rugged + luck)
    errors = np.minimum(errors * np.maximum(1, noise / noises), np.maximum(errors, np.sqrt(luck)))
    return (
        means + own * (repeats.means[contenders] - means),
        np.hypot((1 - own) * errors, np.sqrt(own * luck)),
        noise,
    )
