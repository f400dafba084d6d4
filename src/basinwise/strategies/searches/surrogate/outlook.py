"""What a point promises: the improvement that a model expects of it, times its chance of not failing."""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import erfcx, log_ndtr

from basinwise.models.process import Process
from basinwise.space import Array, Space

WINDOW = 100  # the nearest points that are modelled, which keeps the model local and its cost bounded
FIRST_STEPS = 5
SETTLED = 40  # from so many points on, the model's settings need a step only at every other fit
CAUTION = 8  # the power of the chance of success: a failure teaches less than a poor value does
# It grows so many times for each failure among the latest points. Beyond the edge at which the optimum lies,
# the values promise so much more than anywhere else that no fixed power keeps the search out.
WARINESS, LATEST = 6.0, 6

Score = Callable[[Array], Array]


class Outlook:
    """Failures get a model of their own. As stand-in values they would be a cliff that blurs all the rest."""

    def __init__(self, space: Space) -> None:
        self._values, self._success = Process(space, supple=True), Process(space, warped=False)
        self._fits, self._caution = 0, 0.0
        self._failures = self.ranked = np.empty((0, space.size))
        self.least = self.spread = math.inf

    @property
    def scales(self) -> Array:
        return self._values.scales

    def learn(self, points: Array, values: Array, best: Array) -> None:
        finite = np.isfinite(values)
        steps = int(len(values) < SETTLED or self._fits % 2) if self._fits else FIRST_STEPS
        self._fits += 1
        rows = _nearest(self._values, points, np.flatnonzero(finite), best)
        rows = rows[values[rows].argsort(kind="stable")]
        self._values.fit(points[rows], values[rows], steps)
        self.ranked, self.least = points[rows], values[rows[0]]
        self.spread = values[rows[len(rows) // 4]] - self.least
        if not finite.all():
            rows = _nearest(self._success, points, np.arange(len(values)), best)
            self._success.fit(points[rows], np.where(finite[rows], 0.0, 1.0), steps)
            self._caution = CAUTION * WARINESS ** int(np.count_nonzero(~finite[-LATEST:]))
            self._failures = points[rows[~finite[rows]]]

    def winners(self) -> Array:
        """The better half of the points nearest the best, best first."""
        count = 10 + 7 * self.ranked.shape[1]
        near = np.sort(self._values.distances(self.ranked, self.ranked[0]).argsort(kind="stable")[:count])
        return self.ranked[near[: len(near) // 2 + 1]]

    def score(self, pending: Array, daring: float = 1.0, least: float | None = None) -> Score:
        """The log of what points promise, supposing that those pending turn out as predicted.

        It is the gain on `least`, by default the best value, with the model's doubt weighed by `daring`.
        """
        process, pending = self._values, pending[-WINDOW:]
        bar = process.warp(np.array([self.least if least is None else least]))[0]
        if len(pending):
            bar = min(bar, process.mean(pending).min())
        if len(spent := np.vstack([pending, self._failures])):
            process = process.expecting(spent)

        def promise(points: Array) -> Array:
            mean, deviation = process.predict(points)
            return _log_improvement(bar - mean, daring * deviation) + self._log_chance(points)

        return promise

    def _log_chance(self, points: Array) -> Array | float:
        if not len(self._failures):
            return 0.0
        mean, deviation = self._success.predict(points)
        return self._caution * log_ndtr((self._success.warp(np.array([0.5])) - mean) / deviation)


def _nearest(process: Process, points: Array, rows: Array, centre: Array) -> Array:
    if len(rows) <= WINDOW:
        return rows
    return rows[process.distances(points[rows], centre).argsort(kind="stable")[:WINDOW]]


def _log_improvement(gain: Array, deviation: Array) -> Array:
    """The log of the expected improvement, accurate far into both tails."""
    z = (gain / deviation).clip(-1e4, 25)
    mills = math.sqrt(math.pi / 2) * erfcx(-z / math.sqrt(2))
    return np.log(np.maximum(deviation, gain / 25)) + log_ndtr(z) + np.log(z + 1 / mills)
