"""Finds out, with at most two repeats, whether the objective is noisy."""

import math

from basinwise.trials import History

LEAST_BUDGET = 10  # with fewer evaluations, nothing could be done about noise
FIRST_CHECK = 4  # after so many values
ROUNDING = 1e-12  # a relative difference that the order of a sum can explain


class NoiseCheck:
    """The best point is repeated once; and again if values prove coarse enough to repeat by chance."""

    def __init__(self, declared: bool | None) -> None:
        self.noisy = bool(declared)
        self._open = declared is None
        self._repeats = 0
        self._values: set[float] = set()
        self._coarse = False

    def observe(self, value: float, earlier: float | None) -> None:
        """Take in a value, beside the first one at the same point if there is one."""
        if not self._open:
            return
        if earlier is not None:
            self._repeats += 1
            if math.isfinite(value + earlier) and not math.isclose(value, earlier, rel_tol=ROUNDING):
                self.noisy, self._open = True, False
        elif math.isfinite(value) and not self._coarse:
            self._coarse = value in self._values
            self._values.add(value)

    def wants_repeat(self, history: History, budget: int, spent: bool = False) -> bool:
        """`spent` says that the space has no new point left."""
        if not self._open or budget < LEAST_BUDGET or history.best < 0 or self._repeats > self._coarse:
            return False
        return spent or history.size >= FIRST_CHECK * (1 + 3 * self._repeats)
