"""A proximal bundle method on finite differences, for the kinks that penalties, maxima and |x| make."""

import math

import numpy as np

from basinwise.models.cuts import Cuts
from basinwise.space import Array
from basinwise.strategies.protocol import Task
from basinwise.strategies.searches.batches import Script, value_at
from basinwise.strategies.searches.progress import TOO_SLOW
from basinwise.strategies.searches.slopes import Slopes

FIRST_MOVE = 0.1
GOOD, BAD = 0.5, -1.5  # shares of the gain that the planes promised
LEARNING = 0.12  # the share of a BFGS update that the price takes: most of a change of slope is a kink's


class Bundle:
    """Keeps the slopes from each side of a kink, and steps along it. Only a miss costs a new slope."""

    def __init__(self, task: Task, centre: Array, value: float, free: Array, stride: float) -> None:
        self.task, self.centre, self.value, self._free, self._stride = task, centre, value, free, stride
        self._cuts = Cuts(len(free))

    def run(self, rival: float) -> Script[None]:
        """Descend until too little is gained."""
        space, free, values = self.task.space, self._free, [self.value]
        steepness = float(np.linalg.norm((yield from self._cut(self.centre, self.value))))
        price, gain = np.eye(len(free)) * steepness / FIRST_MOVE, steepness * FIRST_MOVE
        while gain > 100 * math.ulp(self.value):
            centre, value = self.centre, self.value
            room = np.append((space.upper - centre)[free], (centre - space.lower)[free])
            step, gain, mixture = self._cuts.advice(centre[free], value, price, room, gain)
            if not (gain > 0 and np.abs(step).max() > self._stride):
                return
            point, found = yield from self._try(centre, step)
            if value - found > GOOD * gain:
                price /= 2
                continue
            if value - found < BAD * gain:
                price /= 0.7
                point, found = yield from self._try(centre, 0.4 * step)
            if found == math.inf:
                price *= 4
            else:
                change = (yield from self._cut(point, found)) - mixture
                price += _correction(price, (point - centre)[free], change)
            values.append(self.value)
            earlier = values[: -len(free) - 3]
            if earlier and earlier[-1] - self.value <= max(0, TOO_SLOW * (self.value - rival)):
                return

    def _try(self, centre: Array, step: Array) -> Script[tuple[Array, float]]:
        point = centre.copy()
        point[self._free] += step
        point = self.task.space.snap(point)
        value = yield from value_at(point)
        if value < self.value:
            self.centre, self.value = point, value
        return point, value

    def _cut(self, point: Array, value: float) -> Script[Array]:
        slopes = Slopes(self.task, point, value, self._stride)
        yield from slopes.measure(self._free)
        self._cuts.add(point[self._free], value, gradient := slopes.gradient()[self._free])
        return gradient


def _correction(price: Array, step: Array, change: Array) -> Array | float:
    pull, bend = price @ step, step @ change
    if not (bend > 0 and step @ pull > 0):
        return 0.0
    return LEARNING * (np.outer(change, change / bend) - np.outer(pull, pull / (step @ pull)))
