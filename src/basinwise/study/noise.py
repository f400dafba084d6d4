"""Finds out, with at most two repeats, whether the objective is noisy."""

import math

from basinwise.trials import Trial

LEAST_BUDGET = 10  # with fewer evaluations, nothing could be done about noise
FIRST_CHECK = 4  # after so many values
ROUNDING = 1e-12  # a relative difference that the order of a sum can explain
REMEASURING = 1.7  # noise may shrink with the value, so it is measured again when the study has grown so much


class NoiseCheck:
    """The best point is repeated once; and again if values prove coarse enough to repeat by chance."""

    def __init__(self, declared: bool | None) -> None:
        self.since: float = -1 if declared else math.inf  # the tick from which the study is noisy
        self.noisy = bool(declared)
        self.last_repeat: Trial | None = None
        self._open = declared is None
        self._repeats = 0
        self._firsts: dict[int, Trial] = {}
        self._values: set[float] = set()
        self._coarse = False

    def observe(self, trial: Trial) -> None:
        if not self._open:
            return
        earlier = self._firsts.setdefault(hash(trial.numbers.tobytes()), trial)
        if earlier is not trial:
            self._repeats += 1
            if _differ(trial, earlier):
                self.since, self.noisy, self._open = trial.finished or 0, True, False
        elif not self._coarse and trial.value is not None and math.isfinite(trial.value):
            self._coarse = trial.value in self._values
            self._values.add(trial.value)

    def unchecked(self, budget: int | None) -> bool:
        """Whether the first repeat is still to come."""
        return self._open and not self._repeats and (budget or LEAST_BUDGET) >= LEAST_BUDGET

    def due(self, finished: int, budget: int | None, urgent: bool = False) -> bool:
        """Whether to repeat the best point now. It is `urgent` when the run would otherwise end."""
        if not self.noisy and (not self._open or self._repeats > self._coarse):
            return False
        last = self.last_repeat
        if last and last.state == "pending":
            return False
        if self.noisy:
            return finished >= (REMEASURING * last.id + 2 if last else FIRST_CHECK)
        if (budget or LEAST_BUDGET) < LEAST_BUDGET:
            return False
        return urgent or finished >= FIRST_CHECK * (1 + 3 * self._repeats)


def _differ(one: Trial, other: Trial) -> bool:
    if one.value is None or other.value is None:
        return False
    pairs = zip((one.value, *one.constraints), (other.value, *other.constraints), strict=False)
    return any(math.isfinite(a + b) and not math.isclose(a, b, rel_tol=ROUNDING) for a, b in pairs)
