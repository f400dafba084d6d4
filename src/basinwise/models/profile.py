"""A function of one variable, known at a few places: where its minimum is, and where a lower one could hide.

Parabolas refine the dips. Between them, the least curvature that would reach below the best value says which
gap to try (Baudiš and Pošík, "Global Line Search Algorithm Hybridized with Quadratic Interpolation and Its
Extension to Separable Functions", 2015).
"""

import bisect
import math
from itertools import pairwise
from typing import NamedTuple

RESOLUTION = 1e-13
WIDEST_GAP = 0.2  # that is left unexplored while no bump has been seen
NARROWEST_GAP = 0.002
MARGIN = 0.1  # by this share of a bump must a hidden dip beat the best
LEAST_MARGIN = 1e-300  # it is divided by


class Guess(NamedTuple):
    gain: float
    place: float


NO_GUESS = Guess(0.0, math.nan)


class Profile:
    """Heights are kept relative to the lowest, where their precision matters."""

    def __init__(self, place: float, lower: float, upper: float) -> None:
        self._lower, self._upper = lower, upper
        self.places, self.heights = [place], [0.0]

    @property
    def best(self) -> float:
        return self.places[self.heights.index(0.0)]

    @property
    def level(self) -> bool:
        """Whether moving has been tried, and has made no difference."""
        return len(self.heights) > 1 and not any(self.heights)

    def height(self, place: float) -> float:
        return self.heights[self.places.index(place)]

    def add(self, place: float, height: float) -> None:
        if place not in self.places:
            at = bisect.bisect(self.places, place)
            self.places.insert(at, place)
            self.heights.insert(at, height)
            if height < 0:
                self.heights = [each - height for each in self.heights]

    def bump(self) -> float:
        """How far any point stands above both its neighbours."""
        heights = self.heights
        return max(
            [0.0, *(b - max(a, c) for a, b, c in zip(heights, heights[1:], heights[2:], strict=False))]
        )

    def curvature(self) -> float:
        """The size of the second derivative around the best place; 0 if it is unknown."""
        first = min(max(self.heights.index(0.0) - 1, 0), len(self.places) - 3)
        return 2 * abs(self._parabola(first)[1]) if first >= 0 else 0.0

    def refinement(self) -> Guess:
        """The bottom of the most promising dip, with the gain expected there."""
        heights, last = self.heights, len(self.places) - 1
        if last == 1:  # further downhill; or halfway, if a bound is in the way
            place = min(max(3 * self.best - sum(self.places), self._lower), self._upper)
            return Guess(max(heights), sum(self.places) / 2 if abs(place - self.best) < RESOLUTION else place)
        dips = (i for i, here in enumerate(heights) if here <= min(heights[max(i - 1, 0) : i + 2]))
        inner = (i for i in dips if 0 < i < last or heights[i] == 0)
        return max([NO_GUESS, *(self._bottom(i) for i in inner)]) if last else NO_GUESS

    def exploration(self, bump: float) -> float | None:
        """A place in the likeliest gap, given the height of the bumps to expect."""
        places, heights = list(self.places), list(self.heights)
        if (first := max(self._lower, 0.0)) < places[0]:  # take it to be level out to the bounds
            places, heights = [first, *places], [heights[0], *heights]
        if (last := min(self._upper, 1.0)) > places[-1]:
            places, heights = [*places, last], [*heights, heights[-1]]
        margin = max(MARGIN * (bump or max(heights) or 1.0), LEAST_MARGIN)
        roots = [math.sqrt(height + margin) for height in heights]
        guesses = [
            (width**1.5 / (below + above) ** 2, left + width * min(max(below / (below + above), 0.3), 0.7))
            for (left, below), (right, above) in pairwise(zip(places, roots, strict=True))
            if (width := right - left) > (NARROWEST_GAP if bump else WIDEST_GAP)
        ]
        return max(guesses)[1] if guesses else None

    def _parabola(self, first: int) -> tuple[float, float]:
        """The slope at the middle one of three places, and half the second derivative."""
        (a, b, c), (low, middle, high) = self.places[first : first + 3], self.heights[first : first + 3]
        before, after = (middle - low) / (b - a), (high - middle) / (c - b)
        bend = (after - before) / (c - a)
        return before + bend * (b - a), bend

    def _bottom(self, dip: int) -> Guess:
        places, last = self.places, len(self.places) - 1
        reach = 3 * (places[-1] - places[0])
        left = places[dip - 1] if dip else max(self._lower, places[0] - reach)
        right = places[dip + 1] if dip < last else min(self._upper, places[-1] + reach)
        # The three closest places describe the dip best, unless their parabola leads out of it.
        firsts = sorted(
            range(max(dip - 2, 0), min(dip, last - 2) + 1), key=lambda i: places[i + 2] - places[i]
        )
        for first in firsts:
            slope, bend = self._parabola(first)
            middle = places[first + 1]
            place = middle - slope / (2 * bend) if bend > 0 else left if slope > 0 else right
            if dip in (0, last):
                place = min(max(place, left), right)
            if left <= place <= right and min(abs(place - known) for known in places) > RESOLUTION:
                step = place - middle
                return Guess(-(self.heights[first + 1] + step * (slope + bend * step)), place)
        return NO_GUESS
