"""What the loop needs from whatever evaluates trials."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from basinwise.study import Failure, Outcome, outcome_of
from basinwise.trials import Trial

Objective = Callable[[Any], Any]


class Evaluation(NamedTuple):
    outcome: Outcome | Failure
    seconds: float | None
    cause: Exception | None = None


class Backend(Protocol):
    capacity: int  # how many trials it evaluates at once

    def submit(self, trials: list[Trial]) -> None: ...

    def collect(self) -> list[tuple[Trial, Evaluation]]:
        """Wait until at least one submitted trial has ended, and return all that have."""

    def close(self) -> None: ...


def evaluate(objective: Objective, x: Any) -> Evaluation:
    began = time.perf_counter()
    try:
        returned = objective(x)
    except Exception as error:
        return Evaluation(Failure(f"{type(error).__name__}: {error}"), time.perf_counter() - began, error)
    return Evaluation(outcome_of(returned), time.perf_counter() - began)
