"""The true value of one measure at each point tried, judged by its neighbours as well as by its own luck."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from basinwise.models.repeats import Repeats
from basinwise.space import Array, Space
from basinwise.study.threads import OneThread

if TYPE_CHECKING:
    from basinwise.models.smoothing import Smoother

# In deviations of the noise, from the level that matters:
CONTENDING = 8  # a point beyond is judged by its own values
INFORMATIVE = 200  # a point beyond would only blur the model's view
ALIKE = 3  # a point within shows what the noise is like at that level
FEWEST_MODELLED, FEWEST_RESIDUALS, MOST_RESIDUALS = 6, 12, 1000
MOST_VARIABLES = 2000  # beyond, a few hundred neighbours say nothing, at great cost
SKEWED = 0.8  # a third moment, in deviations


class Estimates(NamedTuple):
    """For each distinct point: its mean, that mean's error, and the deviation of one evaluation.

    `tail` is 0 unless the noise is skewed. Then it is the whole deviation, signed as the long tail is.
    `excess` is by how much trials like the best exceed their usual values on average, as with spikes.
    """

    means: Array
    errors: Array
    noises: Array
    tail: float = 0.0
    excess: float = 0.0


def contending(repeats: Repeats, level: float) -> Array:
    """A mask of the points that luck could have put on either side of a level."""
    return np.isfinite(repeats.means) & (np.abs(repeats.means - level) <= CONTENDING * repeats.most_noise)


def estimated(repeats: Repeats, space: Space, wanted: Array, centre: Array) -> Estimates:
    """The points `wanted`, a mask, get a regression around the centre. Others keep their own means."""
    noise = repeats.noise if repeats.freedom else _spread(repeats.means[wanted])
    whole = Estimates(
        repeats.means.copy(), noise / np.sqrt(np.maximum(repeats.counts, 1)), np.full(len(wanted), noise)
    )
    if wanted.sum() < 2 or not repeats.most_noise:
        return whole
    if len(repeats.values) >= FEWEST_MODELLED and space.size <= MOST_VARIABLES:
        part = _regressed(repeats, space, np.flatnonzero(wanted), centre)
        whole.means[wanted], whole.errors[wanted], whole.noises[wanted] = part[:3]
        return whole._replace(tail=part.tail, excess=part.excess)
    if noise < math.inf:  # each mean is pulled towards the others' by as much as luck can explain
        means, luck = whole.means[wanted], whole.errors[wanted] ** 2
        whole.means[wanted] += (
            (means.mean() - means) * luck / (luck + max(0, means.var(ddof=1) - luck.mean()))
        )
    return whole


def _spread(means: Array) -> float:
    """All that can be said of the noise before any repeat."""
    return (float(np.std(means)) if len(means) else 0) or math.inf


def _regressed(repeats: Repeats, space: Space, wanted: Array, centre: Array) -> Estimates:
    from basinwise.models.smoothing import Smoother  # SciPy is slow to load

    smoother, latest = Smoother(space), np.flatnonzero(np.isfinite(repeats.values))[-MOST_RESIDUALS:]
    with OneThread():
        smoother.fit(repeats, centre, repeats.means[wanted].max() + INFORMATIVE * repeats.most_noise)
        means, errors, noises = _estimate(smoother, repeats.points[wanted])
        fitted, _, spreads = _estimate(smoother, np.vstack([centre, repeats.points[repeats.groups[latest]]]))
    found = _reconciled(repeats, wanted, means, errors, np.maximum(noises, 1e-6 * repeats.noise + 1e-150))
    alike = np.abs(fitted[1:] - fitted[0]) <= ALIKE * spreads[0]
    residuals = (repeats.values[latest] - fitted[1:])[alike]
    return _smeared(found, residuals)._replace(excess=float(residuals.sum()) / max(1, len(residuals)))


def _estimate(smoother: Smoother, points: Array) -> tuple[Array, Array, Array]:
    process = smoother.process
    mean, deviation = process.predict(points)

    def in_units(spread: Array | float) -> Array:
        return (process.warp.inverse(mean + spread) - process.warp.inverse(mean - spread)) / 2

    return process.warp.inverse(mean), in_units(deviation), in_units(process.noise)


def _reconciled(repeats: Repeats, wanted: Array, means: Array, errors: Array, noises: Array) -> Estimates:
    """What the model takes for noise beyond that of repeats is ruggedness: part of a point's true value."""
    if not repeats.freedom:
        return Estimates(means, errors, noises)
    noise = np.clip(noises, repeats.noise, math.sqrt(repeats.noise * repeats.most_noise))
    rugged, luck = np.maximum(noises**2 - noise**2, 0), noise**2 / repeats.counts[wanted]
    own = rugged / (rugged + luck)
    errors = np.minimum(errors * np.maximum(1, noise / noises), np.maximum(errors, np.sqrt(luck)))
    return Estimates(
        means + own * (repeats.means[wanted] - means),
        np.hypot((1 - own) * errors, np.sqrt(own * luck)),
        noise,
    )


def _smeared(found: Estimates, residuals: Array) -> Estimates:
    """A model of warped values gives medians. Under skewed noise the mean residual makes them means."""
    if len(residuals) < FEWEST_RESIDUALS or not (deviation := float(residuals.std())):
        return found
    skew = float(np.mean(((residuals - residuals.mean()) / deviation) ** 3))
    if abs(skew) < SKEWED or deviation > CONTENDING * np.median(found.noises):  # the latter is misfit
        return found
    errors = np.hypot(found.errors, deviation / math.sqrt(len(residuals)))
    return Estimates(found.means + residuals.mean(), errors, found.noises, math.copysign(deviation, skew))
