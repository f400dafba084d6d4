"""A short trust-region descent on the finely divided coordinates of a point, with the others held."""

from basinwise.space import Array
from basinwise.strategies.protocol import Step, Task
from basinwise.strategies.searches.trust_region import TrustRegion

RADIUS = 0.02
FINE = 100  # an integer of more levels is as good as a float
MOST_STEPS = 30  # for each coordinate


class Polish:
    """It is less patient than the trust region itself, since the held coordinates may yet prove wrong."""

    def __init__(self, task: Task, centre: Array, value: float) -> None:
        space = task.space
        self._descent = TrustRegion(
            task, centre, RADIUS, space.floats | (space.integers & (space.levels > FINE))
        )
        self.value = value
        self._steps = self._idle = 0

    @property
    def done(self) -> bool:
        size = self._descent.size
        return self._descent.done or self._idle > 4 + 2 * size or self._steps > MOST_STEPS * size

    def step(self) -> Step:
        yield from self._descent.step()
        self._steps += 1
        self._idle = 0 if self._descent.value < self.value else self._idle + 1
        self.value = min(self.value, self._descent.value)
