"""Stops a trial once its curve promises less, for the steps that it has left, than a new trial would.

Its promise is the expected improvement of its forecast over the best. Where early values say nothing of late
ones, every trial promises the same, and none is stopped.
"""

from __future__ import annotations

import bisect
import math
import operator
from collections import deque
from dataclasses import dataclass

import numpy as np

from basinwise.space import Array
from basinwise.study.scoring.curves import Forecaster, features, rungs_of
from basinwise.trials import Trial, tamed
from basinwise.trials.measurement import Curve

LEAST_WHOLE, MOST_WHOLE = 2, 100  # runs before any is stopped; the latest, from which forecasts are learnt
RIVALS = 20  # the latest trials to reach a rung, which show what a new one would promise there
# The share of a run that every trial gets. Earlier in training, the order of the good ones means little.
FIRST_STEPS, FIRST_INSTANCES = 1 / 6, 1 / 10
MATURE = 10  # whole runs, after which most trials are good ones, and the first rung is too early to part them
OWN_ERROR = 0.7  # of a forecast's deviation; the rest is common to all, and does not blur their order
BEHIND = 0.3  # deviations: the least by which the search is told that a stopped trial was worse than the best
AUDITED = 1.0  # whole runs' worth of stopped trials, after which one runs whole, or no error would ever show


@dataclass(frozen=True)
class Reading:
    """Turns a curve into features."""

    rungs: list[int]
    steps: int
    sign: int
    has_trend: bool  # a mean over more and more instances has none

    def __call__(self, curve: Curve) -> Array | None:
        points = [(step, tamed(self.sign * value)) for step, value in curve if math.isfinite(value)]
        return features(np.array(points), self.rungs, self.steps, self.has_trend) if points else None

    def rung(self, curve: Curve) -> int:
        """The index of the last one that the curve has reached."""
        return bisect.bisect_right(self.rungs, curve[-1][0]) - 1


@dataclass
class Cutoff:
    """For one trial, from what was known when it began."""

    reading: Reading
    forecaster: Forecaster
    leader: Array  # the best run's value at each rung: a trial that is ahead of it always goes on
    best: float  # warped
    least: list[float]  # promise, at each rung
    _passed: int = -1

    def __call__(self, curve: Curve) -> bool:
        if (rung := self.reading.rung(curve)) == self._passed or (early := self.reading(curve)) is None:
            return False
        self._passed = rung
        if early[rung, 0] < self.leader[rung]:
            return False
        forecasts, deviations = self.forecaster(early)
        promise = _promise(forecasts, deviations, self.best)[rung]
        return bool(forecasts[rung] > self.best and promise <= self.least[rung])


@dataclass(frozen=True)
class Retracing:
    """Stops the repeat that looks for noise, once it has begun exactly as the first run did."""

    first: Curve
    enough: int  # steps

    def __call__(self, curve: Curve) -> bool:
        alike = curve[-1][0] >= self.enough and all(map(operator.eq, curve, self.first))
        return alike and len({value for _, value in curve}) > 1  # a flat start may hide any noise


class Pruner:
    def __init__(self, steps: int | None, sign: int, has_trend: bool) -> None:
        rungs = rungs_of(steps, FIRST_STEPS if has_trend else FIRST_INSTANCES) if steps else []
        self._reading = Reading(rungs, steps or 1, sign, has_trend)
        self._whole: deque[tuple[Array, float, float]] = deque(maxlen=MOST_WHOLE)
        self._rivals: list[deque[Array]] = [deque(maxlen=RIVALS) for _ in self._reading.rungs]
        self._forecaster: Forecaster | None = None
        self._best, self._unaudited = math.inf, 0.0
        self._leader = np.full(len(rungs), math.inf)

    def learn(self, trial: Trial) -> bool:
        """From a trial with a curve. Says whether forecasts have changed."""
        leads, self._best = (loss := trial.loss(self._reading.sign)) < self._best, min(self._best, loss)
        self._unaudited += trial.cost
        if not self._rivals or (early := self._reading(trial.curve)) is None:
            return False
        for rivals in self._rivals[: self._reading.rung(trial.curve) + 1 if trial.value is None else None]:
            rivals.append(early)
        if trial.value is None or math.isinf(trial.value):
            return False
        self._leader = early[:, 0] if leads else self._leader
        sign, self._unaudited = self._reading.sign, 0
        self._whole.append((early, tamed(sign * trial.curve[-1][1]), tamed(sign * trial.value)))
        early, lasts, finals = map(np.array, zip(*self._whole, strict=True))
        enough = len(set(finals)) > 1 and len(finals) >= LEAST_WHOLE and self._best < math.inf
        self._forecaster = Forecaster(early, finals, self._gains(early, lasts, finals)) if enough else None
        return enough

    def _gains(self, early: Array, lasts: Array, finals: Array) -> Array:
        """Instances differ in size, and a curve may be in other units than the value that is returned."""
        with np.errstate(all="ignore"):
            gains = (
                np.ptp(finals) / np.ptp(lasts)
                if self._reading.has_trend
                else np.median(finals) / np.median(early, axis=0)
            )
        return np.where((gains > 0) & (gains < math.inf), gains, 1)

    def cutoff(self) -> Cutoff | None:
        """None until there is a best to beat."""
        if not (forecaster := self._forecaster) or self._unaudited >= AUDITED:
            return None
        best, reading = float(forecaster.warp(tamed(self._best))), self._reading
        least = [
            _least_worthwhile(_promise(*forecaster(np.array(rivals)), best)[:, rung], step / reading.steps)
            for rung, (step, rivals) in enumerate(zip(reading.rungs, self._rivals, strict=True))
        ]
        if reading.has_trend and len(self._whole) >= MATURE:
            least[0] = -math.inf
        return Cutoff(reading, forecaster, self._leader, best, least)

    def retracing(self, first: Trial) -> Retracing | None:
        rungs = self._reading.rungs
        return Retracing(first.curve, rungs[0]) if rungs and first.curve else None

    def forecast(self, trial: Trial) -> tuple[float, float] | None:
        """A stopped trial's loss, always worse than the best, and its deviation."""
        forecaster, rung = self._forecaster, self._reading.rung(trial.curve)
        if forecaster is None or rung < 0 or (early := self._reading(trial.curve)) is None:
            return None
        forecast, deviation = (each[rung] for each in forecaster(early))
        forecast = max(forecast, forecaster.warp(tamed(self._best)) + BEHIND * deviation)
        low, middle, high = forecaster.warp.inverse(forecast + deviation * np.array([-1, 0, 1]))
        return float(middle), OWN_ERROR * float(min(high - middle, middle - low))


def _promise(forecasts: Array, deviations: Array, best: float) -> Array:
    """The expected improvement, for a logistic error: it allows for surprises better than a normal one."""
    scales = deviations * math.sqrt(3) / math.pi
    return scales * np.logaddexp(0, (best - forecasts) / scales)


def _least_worthwhile(promises: Array, spent: float) -> float:
    """What the rest of a run would gain on new trials like these, of which only the best are finished."""
    finished = np.arange(1, len(promises) + 1)
    rates = np.cumsum(np.sort(promises)[::-1]) / (len(promises) * spent + finished * (1 - spent))
    return float(rates.max() * (1 - spent))
