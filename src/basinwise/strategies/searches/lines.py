"""Moves along one axis at a time: two probes on each, and a search of each line if their effects add up."""

import math
from collections.abc import Generator

import numpy as np

from basinwise.models.profile import Profile
from basinwise.space import Array
from basinwise.strategies.protocol import Step, Task

PROBE = 0.17  # the length of the first steps, as a share of each range
ADDITIVE = 1e-7  # the share of an effect that a sum may miss
ROUNDING = 1e-13
MOST_PER_LINE = 100
PATIENCE = 30  # evaluations a line, with nothing better found


class Probes:
    """Two steps of length `radius` along each of `axes`, from the best point yet; one if it is level."""

    def __init__(self, task: Task, centre: Array, radius: float, axes: Array) -> None:
        self.task, self.axes, self._radius = task, axes, radius
        self.centre, self.value = task.space.snap(centre), math.inf
        self._origin = self.centre
        lower, upper = task.space.lower, task.space.upper
        self.profiles = [Profile(self.centre[axis], lower[axis], upper[axis]) for axis in axes]
        self.finite = True  # whether every probe gave a value
        self._begun = self._ended = 0

    @property
    def done(self) -> bool:
        """Whether every probe has been handed out."""
        return self._begun > 2 * len(self.axes)

    @property
    def complete(self) -> bool:
        """Whether every probe is back."""
        return self._ended > 2 * len(self.axes)

    def step(self) -> Step:
        self._begun += 1
        return self._probe(self._begun - 2)

    def _probe(self, number: int) -> Step:
        if number < 0:
            yield from self.visit(self.centre)
        elif not self.profiles[line := number % len(self.axes)].level:
            axis = self.axes[line]
            here, origin = self.centre[axis], self._origin[axis]
            stride = self._radius * (1 if origin + 1.5 * self._radius <= self.task.space.upper[axis] else -1)
            if number == line or here != origin:
                place = here + stride
            else:  # the first probe led uphill; with a bound behind, go halfway instead
                behind = self.task.space.lower[axis] <= here - stride / 2 <= self.task.space.upper[axis]
                place = here - stride if behind else here + stride / 2
            yield from self.move(line, place)
        self._ended += 1

    def move(self, line: int, place: float) -> Step:
        """Try a place on one line, and note its effect in the line's profile."""
        axis, base, point = self.axes[line], self.centre, self.centre.copy()
        point[axis] = place
        point[axis] = self.task.space.snap(point)[axis]
        base_value, value = self.value, (yield from self.visit(point))
        if base_value == math.inf:  # it may have been still out for evaluation
            base_value = yield base
        if math.isfinite(value - base_value) and base[axis] in (profile := self.profiles[line]).places:
            profile.add(point[axis], profile.height(base[axis]) + value - base_value)
        else:
            self.finite = False

    def visit(self, point: Array) -> Generator[Array, float, float]:
        value = yield point
        if value < self.value:
            self.centre, self.value = self.task.space.snap(point), value
        return value


class Lines:
    """Goes on from the probes. One evaluation tests whether their effects add up; if not, it is done.

    If they do, each line is a problem of its own. The dip that promises most is refined, and when none
    promises anything, the least known line is explored.
    """

    def __init__(self, probes: Probes) -> None:
        self._probes, self._profiles = probes, probes.profiles
        count = len(probes.axes)
        self.done = not probes.finite
        self.additive = count == 1
        self._steps = self._next_test = 0
        self._gains, self._places, self._bests, self._bumps, self._known = np.zeros((5, count))
        self._composing = False
        self._idle = 0
        for line in range(count):
            self._review(line)

    def step(self) -> Step:
        self._steps += 1
        if self._steps >= self._next_test and len(self._profiles) > 1:
            self._next_test = 3 * self._steps // 2 + len(self._profiles)
            return self._test()
        return self._search()

    def _test(self) -> Step:
        """Move every line to another place whose effect is known, and compare with their sum."""
        probes, point = self._probes, self._probes.centre.copy()
        effects = []
        for line, (axis, profile) in enumerate(zip(probes.axes, self._profiles, strict=True)):
            others = sorted((place for place in profile.places if place != point[axis]), key=profile.height)
            # The runner-up on every line could be an earlier centre, which would test nothing. Later tests
            # range widely, since a penalised sum is additive on each side of its kink.
            rank = probes.task.rng.integers(len(others) or 1) if self.additive else line % 2
            place = (others[: 1 + rank] or [point[axis]])[-1]
            effects.append(profile.height(place) - profile.height(point[axis]))
            point[axis] = place
        expected, known = probes.value + math.fsum(effects), probes.task.known(point)
        *_, second, largest = sorted(map(abs, effects))
        highest = max(abs(probes.value), largest, *(max(profile.heights) for profile in self._profiles))
        error = abs((yield from probes.visit(point)) - expected)
        telling = self.additive or (second > 1e3 * ROUNDING * highest and not known)
        self.additive = telling and error <= ADDITIVE * second + ROUNDING * highest
        self.done = self.done or not self.additive

    def _search(self) -> Step:
        probes = self._probes
        composed = probes.centre.copy()
        composed[probes.axes] = self._bests
        if not self._composing and (composed != probes.centre).any():  # workers found gains side by side
            self._composing = True
            yield from probes.visit(composed)
            self._composing = False
        line = int(self._gains.argmax())
        place: float | None = self._places[line]
        if self._gains[line] <= 4 * math.ulp(probes.value):
            line = int(self._known.argmin())
            if self._known[line] >= MOST_PER_LINE:
                self.done = self._known.max() < math.inf
                return
            place = self._profiles[line].exploration(self._bumps[line] or self._bumps.max())
        if place is None:
            self._known[line] = MOST_PER_LINE
            return
        self._gains[line], self._known[line] = 0, math.inf  # busy
        before = probes.value
        yield from probes.move(line, place)
        self._review(line)
        self._idle = 0 if probes.value < before else self._idle + 1
        self.done = self.done or not probes.finite or self._idle > PATIENCE * len(self._profiles)

    def _review(self, line: int) -> None:
        profile = self._profiles[line]
        self._known[line], self._bests[line] = len(profile.places), profile.best
        self._bumps[line] = profile.bump()
        if len(profile.places) < MOST_PER_LINE:
            self._gains[line], self._places[line] = profile.refinement()
