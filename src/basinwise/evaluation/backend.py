"""What the loop needs from whatever evaluates trials."""

from __future__ import annotations

import time
import traceback
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from basinwise.study import Failure, Outcome, outcome_of
from basinwise.trials import Trial

Objective = Callable[[Any], Any]
# Trials that one call of the objective evaluates: just one, unless it is vectorized.
Job = list[Trial]


class Outcomes(list[Outcome | Failure]):
    """One for each trial of a job."""


@dataclass(slots=True)
class Evaluation:
    outcome: Outcome | Failure | Outcomes
    seconds: float | None = None
    cause: BaseException | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickling drops an error's traceback, and many errors do not survive it at all."""
        if self.cause is None:
            return Evaluation, (self.outcome, self.seconds)
        import cloudpickle

        try:
            pickled = cloudpickle.dumps(self.cause)
        except Exception:
            pickled = b""
        return _arrived, (self.outcome, self.seconds, pickled, traceback.format_exception(self.cause))


def _arrived(outcome: Failure, seconds: float, pickled: bytes, lines: list[str]) -> Evaluation:
    import cloudpickle

    try:
        cause = cloudpickle.loads(pickled)
    except Exception:
        cause = RuntimeError(outcome.reason)
    cause.add_note(f"\nIn the worker:\n{''.join(lines)}")
    return Evaluation(outcome, seconds, cause)


class Backend(Protocol):
    ended: deque[tuple[Job, Evaluation]]  # the loop removes each once it is recorded

    @property
    def capacity(self) -> int:
        """How many jobs it evaluates at once."""

    def submit(self, job: Job, x: Any) -> None: ...

    def wait(self) -> None:
        """Return when a job has ended, or the capacity may have changed."""

    def close(self) -> None:
        """End what is still running. Nothing joins `ended` afterwards."""


def evaluate(objective: Objective, x: Any) -> Evaluation:
    began = time.perf_counter()
    try:
        returned = objective(x)
    except Exception as error:
        reason = "".join(traceback.format_exception_only(error)).strip()
        return Evaluation(Failure(reason), time.perf_counter() - began, error)
    seconds = time.perf_counter() - began
    return Evaluation(returned if type(returned) is Outcomes else outcome_of(returned), seconds)


def timed_out(timeout: float) -> Evaluation:
    reason = f"timed out after {timeout:g} s"
    return Evaluation(Failure(reason), timeout, TimeoutError(reason))
