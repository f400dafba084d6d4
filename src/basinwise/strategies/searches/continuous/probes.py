"""The opening of a descent: two steps along each axis, each from the best place yet, and a pattern move.

Hooke and Jeeves, "'Direct Search' Solution of Numerical and Statistical Problems", 1961. It departs from that
by trying the other side of an axis only in the second sweep, so that the pattern move comes early.
"""

import math

import numpy as np

from basinwise.models.profile import Profile
from basinwise.space import Array
from basinwise.strategies.blocks import Block
from basinwise.strategies.protocol import Part, Step
from basinwise.strategies.searches.continuous.line_search import Landing

UNBOUNDED = 1.45  # a step is so much longer where only a start gives the scale, since the optimum may be far
# A start such as 1e-16 says nothing of its variable's scale. So a step that shows under this share of the
# largest effect, or of the value, is made so many times longer, up to one of the user's units.
FAINT, LENGTHENING = 1e-6, 1000
LEAST_PATTERN = 2  # axes that gained: along one, the second sweep makes the same move
REFLECTION = 0.5  # of a step that lost, which the pattern move takes the other way
FEW_FAILURES = 2  # around a start that failed: more are no longer put down to chance


class Probes:
    """Leaves the best place in `centre`, and what each axis did in its profile.

    A `pattern` move that gains leaves the profiles too short to show a curvature.
    """

    def __init__(self, block: Block, at: Landing, radius: float, pattern: bool) -> None:
        self.block, self.centre, self.value, self._radius = block, at.place, at.value, radius
        self.profiles = [Profile(*each) for each in zip(at.place, block.lower, block.upper, strict=True)]
        self.finite = at.value < math.inf  # whether every probe gave a value
        self.stretch = np.where(
            block.upper - block.lower > 2, UNBOUNDED, 1.0
        )  # of each step, beyond the radius
        self._most_stretch = self.stretch * block.most_stretch()
        self._origin, self._signs, self._downhill = at.place, np.ones(block.size), 1.0
        self._largest, self._begun, self._pattern = 0.0, 0, pattern

    def step(self) -> Step | None:
        if self._begun >= (
            2 * self.block.size if self.value < math.inf else min(FEW_FAILURES, self.block.size)
        ):
            return None
        again, axis = divmod(self._begun, self.block.size)
        self._begun += 1
        return self._second(axis) if again else self._first(axis)

    def _first(self, axis: int) -> Step:
        self._signs[axis] = self._downhill  # a start is often off in the same direction for many variables
        here, stride = self.centre[axis], self._stride(axis)
        yield from self.move(axis, here + stride)
        self._downhill = math.copysign(1, stride if self.centre[axis] != here else -stride)
        gains = np.count_nonzero(self.centre != self._origin)
        if self._pattern and axis == self.block.size - 1 and gains >= LEAST_PATTERN:
            yield from self._pattern_move()

    def _pattern_move(self) -> Step:
        """The first sweep's whole move again. If that gains, the second sweep goes on the same way."""
        block, before, moved = self.block, self.centre, self.centre - self._origin
        strides = np.array([self._stride(axis) * (not each.level) for axis, each in enumerate(self.profiles)])
        yield from self.visit(before + np.where(moved, moved, -REFLECTION * strides))
        jumped = np.array(
            [here not in each.places for here, each in zip(self.centre, self.profiles, strict=True)]
        )
        self._origin = np.where(jumped, self.centre, self._origin)
        self._signs = np.where(jumped, np.copysign(1, before - self.centre), self._signs)
        for axis in np.flatnonzero(jumped):
            self.profiles[axis] = Profile(self.centre[axis], block.lower[axis], block.upper[axis])

    def _second(self, axis: int) -> Step:
        """Further, if the first led downhill. Otherwise back, or halfway if a bound is behind."""
        while self._is_faint(axis):
            self.stretch[axis] = min(LENGTHENING * self.stretch[axis], self._most_stretch[axis])
            yield from self.move(axis, self._origin[axis] + self._stride(axis))
        here, stride = self.centre[axis], self._stride(axis)
        if here != self._origin[axis]:
            yield from self.move(axis, here + stride)
        elif not self.profiles[axis].level:
            room = self.block.lower[axis] <= here - stride / 2 <= self.block.upper[axis]
            yield from self.move(axis, here - stride if room else here + stride / 2)

    def _stride(self, axis: int) -> float:
        stride = self._signs[axis] * max(self._radius * self.stretch[axis], self.block.spacing[axis])
        fits = self.block.lower[axis] <= self._origin[axis] + 1.5 * stride <= self.block.upper[axis]
        return stride if fits else -stride

    def _is_faint(self, axis: int) -> bool:
        heights, scale = self.profiles[axis].heights, max(self._largest, abs(self.value) / LENGTHENING)
        return (
            len(heights) > 1
            and max(heights) <= FAINT * scale
            and self.stretch[axis] < self._most_stretch[axis]
        )

    def move(self, axis: int, position: float) -> Step:
        """Try a position on one axis, and note its effect in the axis's profile."""
        base, place, profile = self.centre, self.centre.copy(), self.profiles[axis]
        place[axis] = position
        place[axis] = self.block.snap(place)[axis]
        base_value, value = self.value, (yield from self.visit(place))
        if math.isfinite(value - base_value) and base[axis] in profile.places:
            profile.add(place[axis], profile.height(base[axis]) + value - base_value)
            self._largest = max(self._largest, abs(value - base_value))
        else:
            self.finite = False

    def visit(self, place: Array) -> Part[float]:
        value = yield self.block.point(place)
        if value < self.value:
            self.centre, self.value = self.block.snap(place), value
        return value
