"""The search along a descent direction that the methods on finite differences share."""

import math
from typing import NamedTuple

from basinwise.models.profile import Profile
from basinwise.space import Array
from basinwise.strategies.protocol import Task
from basinwise.strategies.searches.batches import Script, value_at

MOST_EVALUATIONS = 12
FIRST_MOVE, LONGEST_MOVE = 0.1, 0.5  # of any one of many coordinates, before the search has had its say


class Landing(NamedTuple):
    length: float  # 0 if nothing better was found
    point: Array
    value: float


def search_line(
    task: Task, origin: Array, height: float, direction: Array, slope: float, length: float, tolerance: float
) -> Script[Landing]:
    """Follow parabolas from a first `length`, until the next promises under `tolerance` of what is gained."""
    best, profile = Landing(0.0, origin, height), Profile(0.0, 0.0, math.inf)
    for _ in range(MOST_EVALUATIONS):
        point = task.space.snap(origin + length * direction)
        value = yield from value_at(point)
        if value == math.inf:
            length = (length + 3 * best.length) / 4
            continue
        profile.add(length, value - best.value)
        best = Landing(length, point, value) if value < best.value else best
        if best.length and len(profile.places) > 2:
            promise, length = profile.refinement()
        else:  # the parabola with the known slope
            bend = max((value - height - slope * length) / length**2, -slope / length / 16)
            length = max(-slope / (2 * bend), length / 50)
            promise = bend * (length - best.length) ** 2
        if best.length and promise <= tolerance * (height - best.value):
            break
    return best
