"""A derivative-free Gauss-Newton descent to one optimum, which ends by making sure of the Jacobian there."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from basinwise.fitting.models import ResidualModel
from basinwise.fitting.search import noise, probes
from basinwise.fitting.search.optimum import Optimum
from basinwise.fitting.search.region import Region
from basinwise.fitting.search.steps import Move, doubts, roughness
from basinwise.fitting.search.vicinity import Vicinity
from basinwise.space import Array
from basinwise.strategies.protocol import Step, Task

FAILED = 0.1  # a step that gains no more than this share of its promise counts as a failure
TOLERANCE = 1e-8  # of the loss
EXACT = 1e-28  # a loss below this share of the squared slopes is rounding
STALLED = 1e-3  # a gain, in units of chi-square, that no user would wait a window for
ASIDE = 0.1  # the length of a step that improves the geometry, as a share of the last real one
ACCURACY, NOISY_ACCURACY = 2e-3, 0.1  # of the Jacobian, for the error bars
AVERAGED = 0.06  # the share that noise may add to each parameter's variance
CRAWL = 0.1  # of the loss, in two windows
HOPE = 8  # windows within which a descent must look set to reach its rival


class Descent(Optimum):
    """From the vicinity's centre. It gives up if it is too slow to beat the `earlier` ones, or joins one."""

    def __init__(
        self, task: Task, vicinity: Vicinity, earlier: Sequence[Optimum] = (), caution: float = 1.0
    ) -> None:
        super().__init__(vicinity)
        self._task, self._earlier = task, list(earlier)
        self._rival = self._observations.best([each.vicinity.row for each in earlier])
        self._region = Region(task, vicinity, caution)
        self._seen = task.history.size
        self._path: list[int] = []  # the centre's row before each step
        self._last = 2 * probes.PROBE  # the length of the last real step
        self._failures = self._asides = self._checks = self._spares = 0
        self._aim, self._unsure = np.zeros(vicinity.size), np.diag(vicinity.lengths)
        self.noise_known, self._straddled = vicinity.noisy, False

    def run(self, noise_expected: bool = False) -> Step:
        vicinity = self.vicinity
        if not vicinity.size:
            return
        near = vicinity.offsets(vicinity.nearest(2 * vicinity.size)) / vicinity.lengths
        if len(near) == 2 * vicinity.size and np.linalg.norm(near[-1]) < 0.1:
            vicinity.settled()
        else:
            share = probes.NOISY_PROBE if noise_expected else probes.PROBE
            yield from probes.probe_axes(vicinity, self._region, share)
        yield from self.go_on(noise_expected, patient=False)

    def go_on(self, noise_expected: bool = False, patient: bool = True) -> Step:
        """Unless `patient`, it pauses if it crawls along a poor fit: another start may do better."""
        vicinity = self.vicinity
        while not self.converged:
            self._adopt()
            self.model = model = vicinity.smoothed(vicinity.model())
            if not patient and (
                self._is_hopeless() or self._crawls() or any(map(self._joins, self._earlier))
            ):
                return
            yield from self._step(model, noise_expected)

    def spare(self) -> Array:
        """A point for a worker that would be idle: beside the step under way, to learn the slopes there."""
        turn, self._spares = self._spares, self._spares + 1
        rounds, index = divmod(turn, self.vicinity.size + 1)
        if index == self.vicinity.size and self._aim.any():
            return self.vicinity.point(self._aim * self._task.rng.uniform(0.2, 0.7))
        if not rounds and index < self.vicinity.size:
            direction = self._unsure[index]
        else:
            direction = self._task.rng.standard_normal(self.vicinity.size) * self.vicinity.units
        length = max(ASIDE * self._region.length(self._aim) * 2 ** min(rounds, 3), self._shortest())
        step = direction * ((length if self.model else 5 * probes.PROBE) / self._region.length(direction))
        return self.vicinity.point(self._region.inside(-step, self._aim))

    def _step(self, model: ResidualModel, noise_expected: bool) -> Step:
        region, observations = self._region, self._observations
        move, value = region.move(model), observations.loss(model.centre)
        sizes, self._unsure = doubts(model, observations.loss, move, region.reach, observations.count)
        blurred = self.vicinity.noisy * self.vicinity.size * model.centre_error() / observations.count
        doubt, tolerance = float(sizes.sum()) + blurred, self._tolerance(value)
        sure = doubt <= tolerance or (self._asides > self.vicinity.size and not self.vicinity.noisy)
        stuck = self._has_stalled(value) or region.radius < 1e-13 or value < EXACT * model.signal
        # The shorter a step that fails, the likelier it is that noise is the cause.
        troubled = self._failures >= (1 if self._last < 1e-3 else 2 if self._last < 0.05 else 4)
        suspect = troubled and (not self.noise_known or (self._last < 0.01 and self._may_jump(model)))
        if suspect or (noise_expected and not self.noise_known):
            yield from self._measure_noise(model)
        elif stuck or (move.gain <= tolerance and sure):
            self.stuck = move.gain > 0.05 * self.unit + tolerance + self.tie
            yield from self._conclude(model)
        elif move.gain <= tolerance or (self._failures and doubt > move.gain and not self._asides):
            self._asides += 1
            if blurred > sizes.sum():  # what is least known is the centre itself
                yield self.vicinity.point(move.step + self._jitter(model))
            else:
                yield from self._step_aside(model, self._unsure[0], ASIDE * min(region.radius, self._last))
        else:
            self._asides = 0
            yield from self._advance(model, move, value)

    def _advance(self, model: ResidualModel, move: Move, value: float) -> Step:
        observations, self._last = self._observations, self._region.length(move.step)
        self._aim, self._spares = move.step, 0
        yield (point := self.vicinity.point(move.step))
        found = observations.value(observations.row_of(point))
        expected, blur = value + self.vicinity.prior.noise, self._blur(value)  # noise adds to the loss
        ratio = (expected - found + blur) / (move.gain + blur)
        self._failures = self._failures + 1 if ratio <= FAILED else 0
        self._region.learn(self._last, ratio)
        if self.vicinity.noisy and found < math.inf:
            self._region.radius = max(self._region.radius, 0.3 * model.shortest)

    def _step_aside(self, model: ResidualModel, direction: Array, length: float) -> Step:
        vicinity, loss = self.vicinity, self._observations.loss
        step = direction * (max(length, self._shortest()) / self._region.length(direction))
        # Opposite a point that is known, the errors from curvature cancel. Else it may as well go downhill.
        both = sorted([step, -step], key=lambda each: loss(model(each)[0]))
        first, second = (model.error(each) for each in both)
        self._aim, self._spares = 0 * step, 1
        yield vicinity.point(
            self._region.inside(both[bool(second > (1 if vicinity.noisy else 2) * first)], self._aim)
        )

    def _conclude(self, model: ResidualModel) -> Step:
        """Error bars need a finer Jacobian than steps do; with it, there may be a further step too."""
        vicinity = self.vicinity
        errors, self._unsure = roughness(model, vicinity.lengths)
        behind = self.value > min((each.value for each in self._earlier), default=math.inf) - self.tie
        if not self.noise_known or (not behind and self._may_jump(model)):
            yield from self._measure_noise(model)
        elif behind or errors[0] < self._accuracy(model) or self._checks > 3 * vicinity.size + 2:
            self.converged = True
        else:
            self._checks += 1
            yield from self._step_aside(model, self._unsure[0], 0)

    def _measure_noise(self, model: ResidualModel) -> Step:
        vicinity, self._straddled, self.noise_known = self.vicinity, self.noise_known, True
        test = (
            noise.straddle(vicinity, model) if self._straddled else noise.nudge(vicinity, self._region, model)
        )
        if (found := (yield from test)).variance:
            vicinity.allow_for(*found)
            if (shortest := vicinity.model().shortest) > 5 * probes.PROBE:
                yield from probes.probe_axes(vicinity, self._region, shortest)
            self._region.radius = max(self._region.radius, 3 * shortest)
            self._failures, self._path = 0, []

    def _may_jump(self, model: ResidualModel) -> bool:
        return model.is_jagged and not (self._straddled or self.vicinity.noisy)

    def _adopt(self) -> None:
        vicinity, observations = self.vicinity, self._observations
        new, self._seen = vicinity.alike(self._seen), self._task.history.size
        if not vicinity.noisy or not vicinity.rows:
            vicinity.row = observations.best([vicinity.row, *new.tolist()]) or 0
        if observations.value(vicinity.row) <= observations.value(self._rival):
            observations.adapt(vicinity.row)
        self._path.append(vicinity.row)

    def _jitter(self, model: ResidualModel) -> Array:
        return (
            0.01 * model.shortest * self.vicinity.lengths * self._task.rng.standard_normal(self.vicinity.size)
        )

    def _shortest(self) -> float:
        return self.model.shortest if self.model else 0.0

    def _accuracy(self, model: ResidualModel) -> float:
        return min(max(ACCURACY, 3 * model.shortest), NOISY_ACCURACY)

    def _tolerance(self, value: float) -> float:
        """Noise hides finer gains; it is averaged until it adds little to the error bars."""
        hidden = min(self._blur(value), AVERAGED * self.vicinity.size * self.unit)
        return max(TOLERANCE * value, hidden)

    def _blur(self, value: float) -> float:
        """Two deviations of the noise in a loss of this size."""
        variance = self.vicinity.prior.noise
        return 4 * math.sqrt(variance * (value + variance) / self._observations.count)

    def _lately(self, windows: int) -> float:
        """The gain over so many windows of steps; infinite until there have been that many."""
        steps, value = windows * (2 * self.vicinity.size + 6), self._observations.value
        return value(self._path[-steps]) - value(self._path[-1]) if len(self._path) >= steps else math.inf

    def _has_stalled(self, value: float) -> bool:
        if self.vicinity.noisy:
            return self._lately(6) < self.unit * STALLED + self._blur(value)
        return self._lately(2) < STALLED * min(self.unit, 0.01 * value)

    def _joins(self, other: Optimum) -> bool:
        apart = np.abs(self.vicinity.centre - other.vicinity.centre)
        near = (apart[self.vicinity.free] < 0.1 * self.vicinity.lengths).all()
        return bool(
            other.converged and near and self.value >= other.value and other.is_like(self.vicinity.row)
        )

    def _crawls(self) -> bool:
        steady = self._lately(1) > 0.2 * self._lately(2)
        return steady and 1e-4 * self.value < self._lately(2) < CRAWL * self.value and self.doubts() > 0

    def _is_hopeless(self) -> bool:
        value = self._observations.value
        return (
            self._rival is not None
            and value(self.vicinity.row) - HOPE * max(self._lately(1), 0) > value(self._rival) * 1.01
        )
