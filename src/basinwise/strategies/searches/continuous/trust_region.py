"""A trust region on a local polynomial, shaped by the polynomial's own Hessian.

It is of the family of Powell, "The BOBYQA Algorithm for Bound Constrained Optimization without Derivatives",
2009. It departs from that by having no steps that only mend the geometry of its points. The model knows how
unsure it is, so each step leans towards where the slope is least known, as far as a confidence bound favours.
"""

import math

import numpy as np

from basinwise.models.polynomial import Polynomial
from basinwise.models.quadratic import Quadratic
from basinwise.models.radius import GOOD, MISS, POOR, WORST, resizing
from basinwise.models.walls import Walls
from basinwise.space import Array
from basinwise.strategies.blocks import Block
from basinwise.strategies.protocol import Part, Step
from basinwise.strategies.searches.continuous.line_search import Landing
from basinwise.strategies.searches.continuous.neighbourhood import LONG_RUN, Neighbourhood
from basinwise.strategies.searches.continuous.progress import Progress

FIRST_REGION = 0.6  # as a share of the diagonal that the probes span
RADII = (0.5, 1, 2, 4)  # the model's minimum is sought within each of these, in radii of the region
INSIDE = 0.8  # of a radius, squared: a minimum so far inside is also that within the larger ones
CAUTION = 0.8  # deviations added to the means of those minima, to choose among them
# A positive value is mostly an error or a cost, which has 0 below it. So a step that promises over so many
# times the value has left the model's reach. Above 1, this lets a value that does turn negative cross.
CREDIBLE = 1.5
LEANS = 0.3 * np.outer([1, -1], 0.5 ** np.arange(7)).ravel()  # how far a step may then lean, in radii
OPTIMISM = 0.9  # deviations taken off the means, to choose among those
LEAST_PROMISE = 0.1  # of the plain step's gain, since a lean is meant to lose a little
LEARNING = 1.4  # n steps take the metric so many times the way to the model's
FASTEST = 0.22  # the most of the way that one step takes it
PATIENT = 8  # variables, beyond which a loss counts for less: the model has more to learn
LEAST_STEP = 1e-6  # in radii; a shorter one would only measure rounding
RESTING = 8  # fits that a losing structure of the model sits out in a long run, where time counts
LEAST_LENGTH = 1e-13  # far out on an axis without a bound, as a share of the coordinate
SAME_BASIN = 0.04  # of each range: a restart that heads so near the best point would only find it again
# Further workers go aside by about this share of the step, or of a short one, each with its own factors.
ASIDE, SHORT_STEP, VARIETY = 0.25, 0.3, 0.5
MOST_LEARNING, CROWD = 0.7, 0.3  # their points let the metric learn faster, by this power of their number
RESCALING, EVIDENCE = 4, 2  # every so many steps the other scale is tried, and taken if so many nats likelier


class TrustRegion:
    """Learns from every point of the history that lies in its block. `radius` is the length of the probes."""

    def __init__(self, block: Block, at: Landing, radius: float, rival: float) -> None:
        self.block, self.size, self._task = block, block.size, block.task
        # A rival's cluster of points says nothing of this basin, and would make the model sure of itself.
        since = block.made if rival < math.inf else 0
        self._region = Neighbourhood(block, *at[:2], FIRST_REGION * radius * math.sqrt(self.size), since)
        self._model, self._failures = Polynomial(RESTING if self._task.history.size > LONG_RUN else 0), 0
        self.progress = Progress(self.size, self._region.radius, rival, block.task.budget)
        self._leading: list[Array] = []  # the model's minima that are being tried
        # The latest: the size of the history, the move to the minimum, and the spread of its error.
        self._advice: tuple[int, Array, Array]
        self.steepest_axis = np.zeros(self.size)  # from the centre to the edge, where the model bends most

    @property
    def at(self) -> Landing:
        return Landing(self._region.centre, self._region.value)

    @property
    def elongation(self) -> float:
        """About the ratio of the region's longest axis to its shortest."""
        return self._region.metric.elongation

    @property
    def shape(self) -> Array:
        """Of the inverse Hessian, as learnt so far."""
        return self._region.metric.matrix @ self._region.metric.matrix.T

    def visit(self, place: Array) -> Part[float]:
        value, region = (yield self.block.point(place)), self._region
        if value < region.value:
            self.progress.total_gain += region.value - value
            region.move(self.block.snap(place), value)
        return value

    def step(self) -> Step | None:
        if self.progress.done:
            return None
        if self._leading and self._advice[0] == self._task.history.size:
            return self._aside()
        near, rises = self._region.near()
        return self._grope() if len(rises) <= self.size else self._descend(self._fit(near, rises))

    def _fit(self, near: Array, rises: Array) -> Array:
        """Returns `near` on the scale that suits the model better: in ratios, or in the user's units."""
        region, metric, rival = self._region, self._region.metric, self._model.reconsidered()
        axes = metric.matrix.T * np.linalg.norm(metric.inverse, axis=0)
        self._model.fit(near, rises, region.value, axes)
        if self.progress.steps % RESCALING == RESCALING - 1 and region.swap_scales():
            others = region.near()
            if len(others[1]) == len(rises):
                rival.fit(*others, region.value, axes)
                if rival.cost < self._model.cost - EVIDENCE:
                    self._model = rival
                    return others[0]
            region.swap_scales()
        return near

    def _grope(self) -> Step:
        """Too few evaluations nearby have given a value to fit a model."""
        direction, before = self._task.rng.standard_normal(self.size), self._task.history.size
        value = yield from self.visit(self._region.place(direction / np.linalg.norm(direction)))
        if value == math.inf or self._task.history.size == before:
            self._region.radius *= MISS
            self._watch(False)

    def _descend(self, near: Array) -> Step:
        region, quadratic = self._region, self._model.quadratic()
        step, gain = self._lowest(quadratic, walls := region.walls(near))
        variances, directions = self._model.doubts(step)
        target, length = region.place(step), math.sqrt(step @ step)
        spread = (
            directions
            * np.sqrt(np.abs(variances) / (np.abs(variances).sum() or 1))
            * ASIDE
            * max(length, SHORT_STEP)
        )
        self._advice = (
            self._task.history.size,
            target - region.centre,
            region.radius * region.metric.matrix @ spread,
        )
        if (
            self._leading
            and np.linalg.norm(region.steps(self.block.point(self._leading[-1])) - step) < length / 2
        ):
            yield from self._aside()
        elif region.value > self.progress.rival and self._is_by_the_best(target):
            self.progress.done = True
        else:
            self.progress.promised(gain, region.value, np.abs(target - region.centre).max())
            if not self.progress.nil_steps:
                step, gain = self._leaning(step, gain, directions[:, -1], walls)
            place = region.place(step)
            self.steepest_axis = region.place(quadratic.spectrum[1][:, -1]) - region.centre
            rate = min(FASTEST, LEARNING / self.size) * self._task.workers**CROWD
            region.metric.learn(quadratic, min(rate, MOST_LEARNING))
            self._leading.append(target)
            yield from self._lead(place, math.sqrt(step @ step), float(gain))
            self._leading.pop(0)

    def _aside(self) -> Step:
        """Another worker has the model's step, so go about as far, and aside by a draw of its error."""
        (_, offset, spread), rng = self._advice, self._task.rng
        along, aside = rng.lognormal(0, VARIETY, 2)
        yield from self.visit(
            self.at.place + along * offset + aside * spread @ rng.standard_normal(self.size)
        )

    def _lead(self, place: Array, length: float, gain: float) -> Step:
        """Take a step, and suit the radius to how well it kept its promise."""
        region, power = self._region, self._model.power
        before, radius, ratio = region.value, region.radius, WORST
        if gain > 2 * math.ulp(before) and length > LEAST_STEP:
            ratio = -float(power((value := (yield from self.visit(place))) - before)) / gain
            self._failures = self._failures + 1 if value == math.inf else 0
            if self._failures > 1:  # failures teach the model nothing, so it would go on leading there
                yield from self.visit(region.centre - (place - region.centre) / 2)
        if ratio > GOOD:
            self.progress.trusted(radius * np.abs(region.metric.matrix).max())
        change = resizing(length, ratio, min(1, PATIENT / self.size))
        if ratio > POOR:  # gains that ran side by side must not compound their changes
            region.radius = (max if change > 1 else min)(region.radius, change * radius)
        else:
            region.radius *= change
        self._watch(ratio > POOR)

    def _is_by_the_best(self, place: Array) -> bool:
        history = self._task.history
        return bool(np.abs(place - self.block.places(history.points[history.best])).max() < SAME_BASIN)

    def _lowest(self, quadratic: Quadratic, walls: Walls) -> tuple[Array, float]:
        """Of the model's minima within several radii, the one whose gain is surest; and that gain."""
        steps = []
        for radius in RADII:
            steps.append(quadratic.lowest_within(*walls, radius))
            if steps[-1] @ steps[-1] < INSIDE * radius**2:
                break
        means, deviations = self._model.predict(np.array(steps))
        value = self._region.value
        least = CREDIBLE * self._model.power(-value) if value > 0 else -math.inf
        best = np.where(means < least, -means, means + CAUTION * deviations).argmin()
        best = best if means[best] < 0 else means.argmin()
        return (steps[best], -means[best]) if means[best] < 0 else (steps[0], -quadratic(steps[0]))

    def _leaning(self, step: Array, gain: float, direction: Array, walls: Walls) -> tuple[Array, float]:
        leans = np.outer(LEANS * max(math.sqrt(step @ step), 1), direction)
        room = np.maximum(walls.room - walls.normals @ step, 0) + LEAST_LENGTH
        steps = np.vstack([step, step + leans[(leans @ walls.normals.T <= room).all(axis=1)]])
        means, deviations = self._model.predict(steps)
        best = (means - OPTIMISM * deviations).argmin()
        return steps[best], max(-means[best], LEAST_PROMISE * gain)

    def _watch(self, success: bool) -> None:
        region = self._region
        length = region.radius * np.abs(region.metric.matrix).max()
        if length < max(LEAST_LENGTH * max(1, np.abs(region.centre).max()), self.block.spacing.min() / 2):
            self.progress.done = True
        else:
            self.progress.stepped(region.value, success, length)
