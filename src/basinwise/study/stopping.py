"""The rules that end a run, each with its reason in plain words."""

import math
import numbers
import time
from dataclasses import dataclass, field

from basinwise.errors import InputError, whole_number
from basinwise.study.record import Record


@dataclass
class Stopping:
    target: float | None = None
    patience: int | None = None
    max_time: float | None = None  # seconds, for this run alone
    began: float = field(default_factory=time.monotonic, init=False)

    def __post_init__(self) -> None:
        if self.patience is not None:
            self.patience = whole_number("patience", self.patience)
        if self.target is not None and not (
            isinstance(self.target, numbers.Real) and math.isfinite(self.target)
        ):
            raise InputError(f"target must be a finite number, not {self.target!r}")
        if self.max_time is not None and not (isinstance(self.max_time, numbers.Real) and self.max_time > 0):
            raise InputError(f"max_time must be a number of seconds above 0, not {self.max_time!r}")

    @property
    def given(self) -> bool:
        return (self.target, self.patience, self.max_time) != (None, None, None)

    def reason(self, record: Record) -> str | None:
        """Why no further trial should begin."""
        if self.target is not None and record.best_loss <= record.settings.sign * self.target:
            return f"the target of {self.target:g} was reached"
        if (budget := record.settings.budget) and record.finished >= budget:
            return budget_spent(budget)
        if self.patience and record.since_best >= self.patience:
            return (
                f"nothing better was found in the last {self.patience:,} evaluations; raise patience to go on"
            )
        if self.max_time and time.monotonic() - self.began >= self.max_time:
            return f"the time limit of {self.max_time:g} s was reached"
        return None


def budget_spent(budget: int) -> str:
    return f"the budget of {budget:,} evaluation{'s' * (budget != 1)} is spent"
