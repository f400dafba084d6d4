"""The ask-and-tell interface."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Self

import numpy as np

from basinwise.errors import BasinwiseError, InputError, StudyError, StudyFinished, whole_number
from basinwise.space import Array, Constraint, Space, Variables
from basinwise.strategies import registry
from basinwise.strategies.protocol import Strategy
from basinwise.strategies.untried import LISTABLE
from basinwise.study.capacity import check_fits, most_trials
from basinwise.study.outcome import Failure, outcome_of
from basinwise.study.planner import Planner
from basinwise.study.record import Record, outcome_in
from basinwise.study.result import Result, result_of
from basinwise.study.settings import Settings, checked_budget
from basinwise.study.stopping import budget_spent
from basinwise.study.store import StudyPath
from basinwise.study.stored import StoredRecord
from basinwise.study.threads import OneThread
from basinwise.trials import Trial


class Study:
    """A search that you drive: `ask` for a trial, evaluate `trial.x`, and `tell` the value.

    Any number of trials may be pending, and told in any order. With a `path`, each is on the disk before
    the call returns, and an existing study is resumed. `objective` says what is measured, and must match
    on resume; `notes` are stored for the caller. The other arguments are those of `minimize`.
    """

    def __init__(
        self,
        space: Variables,
        path: StudyPath | None = None,
        *,
        seed: int | None = None,
        strategy: str | Strategy = "auto",
        direction: str | None = None,
        budget: int | None = None,
        start: Any = None,
        constraints: Constraint | Iterable[Constraint] = (),
        noisy: bool | None = None,
        objective: dict[str, Any] | None = None,
        notes: dict[str, Any] | None = None,
    ) -> None:
        checked, chosen = Space(space, constraints, start), registry.resolve(strategy)
        starts = [] if start is None else [numbers.tolist() for numbers in checked.starts]
        name = registry.name_of(chosen)
        settings = Settings(direction, seed, name, noisy, budget, starts, objective or {}, notes or {})
        check_fits(checked, settings.budget, most_trials(checked))
        if path is None:
            settings.follow(None)
        self._attach(
            Record(checked, settings) if path is None else StoredRecord(path, (checked, settings)), chosen
        )

    @classmethod
    def load(cls, path: StudyPath) -> Self:
        """Go on with a stored study, in its own space and with its own settings."""
        record = StoredRecord(path)
        if record.lost_constraints:
            record.close()
            raise StudyError(
                f"{path} was made with constraints that are Python functions, which a study cannot store; "
                "open it with Study(space, path, constraints=...)"
            )
        return cls._around(record)

    @classmethod
    def continuing(cls, result: Result) -> Self:
        """Go on from a result: in its file if it has one, and otherwise in memory."""
        if result.path is None:
            record = Record(result.space, Settings(**vars(result.settings)))
            record.copy_from(result.trials)
        elif result.lost_constraints:
            return cls.load(result.path)
        else:
            record = StoredRecord(result.path, (result.space, Settings(**vars(result.settings))))
        return cls._around(record)

    @classmethod
    def _around(cls, record: Record) -> Self:
        study, name = cls.__new__(cls), record.settings.strategy
        study._attach(record, registry.resolve(name if name in registry.CLASSES else "auto"))
        return study

    def _attach(self, record: Record, strategy: Strategy) -> None:
        self.record, self._strategy = record, strategy
        self.capacity = most_trials(record.space)  # where a study without a budget ends
        self._planner: Planner | None = None
        # Limiting the threads would cost a search without linear algebra a tenth of its time.
        self._threads = OneThread() if getattr(strategy, "uses_algebra", True) else nullcontext()
        # The variables' own starts are only for a study with nothing to go on.
        own = [] if record.trials else record.space.starts
        self._starts = deque(map(np.array, record.settings.start or own))

    @property
    def space(self) -> Space:
        return self.record.space

    @property
    def path(self) -> Path | None:
        return self.record.path

    @property
    def trials(self) -> list[Trial]:
        return list(self.record.trials)

    @property
    def pending(self) -> list[Trial]:
        return list(self.record.pending.values())

    @property
    def budget(self) -> int | None:
        """The most trials that `ask` lets the study hold. Knowing it helps the search to plan."""
        return self.record.settings.budget

    @budget.setter
    def budget(self, budget: int | None) -> None:
        checked = None if budget is None else checked_budget(budget)
        check_fits(self.space, checked, self.capacity)
        self.record.update(budget=checked)

    def ask(self) -> Trial:
        """A new pending trial. Raises StudyFinished if the budget is spent or no new point is left."""
        return self.ask_many(1)[0]

    def ask_many(self, count: int) -> list[Trial]:
        """So many trials to evaluate side by side, or as many as the budget and the space have left."""
        count, record = whole_number("count", count), self.record
        with record.writing(), self._threads:
            budget = record.settings.budget
            if (count := min(count, (budget or self.capacity) - len(record.trials))) <= 0:
                full = f"a study of this space can hold no more than {self.capacity:,} trials on this machine"
                raise StudyFinished(budget_spent(budget) if budget else full)
            # Should the search be interrupted, the next ask rebuilds it from the record.
            planner, self._planner = self._planner or Planner(record, self._strategy), None
            trials = self._ask_starts(planner, count) if self._starts else []
            trials += planner.ask(count - len(trials))
        self._planner = planner
        if not trials:
            raise self._nothing_left()
        return trials

    def _nothing_left(self) -> BasinwiseError:
        space = self.space
        if not space.constraints:
            return StudyFinished("every point of the space has been tried")
        if not any(trial.space is space for trial in self.record.trials):
            return InputError(
                "no point was found that meets the constraints; if you know one, give it as the start"
            )
        if space.count > LISTABLE:
            return StudyFinished("no further point was found that meets the constraints")
        return StudyFinished("every allowed point of the space has been tried")

    def _ask_starts(self, planner: Planner, count: int) -> list[Trial]:
        trials: list[Trial] = []
        while len(trials) < count and self._starts:
            if not planner.has(numbers := self._starts.popleft()):
                trials += self.record.begin([numbers], "given")
        return trials

    def tell(self, trial: Trial | int, value: Any, *, seconds: float | None = None) -> Trial:
        """Record what a trial gave. NaN, or anything that is not a number, fails it."""
        outcome, seconds = outcome_of(value), _checked_seconds(seconds)
        with self.record.writing():
            own = self._own(trial)
            if own.state == "pending":
                self.record.finish(own, outcome, seconds)
            elif outcome_in(own) != self.record.judged(outcome):
                was = f"failed ({own.error})" if own.value is None else f"been told {own.value!r}"
                raise InputError(f"trial {own.id} has already {was}; to record a repeat, use add")
        return own

    def fail(self, trial: Trial | int, reason: object = "failed", *, seconds: float | None = None) -> Trial:
        """Record that a trial gave no value. It ranks worst, and the search learns to keep away."""
        return self.tell(trial, Failure(str(reason)), seconds=seconds)

    def add(self, x: Any, value: Any, *, seconds: float | None = None) -> Trial:
        """Record a point that was evaluated elsewhere."""
        numbers, outcome, seconds = self._allowed(x), outcome_of(value), _checked_seconds(seconds)
        with self.record.writing():
            return self.record.add(numbers, outcome, seconds)

    def result(self) -> Result:
        with self.record.writing():
            return result_of(self.record)

    def close(self) -> None:
        self.record.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _own(self, trial: Trial | int) -> Trial:
        trials = self.record.trials
        number = trial.id if isinstance(trial, Trial) else whole_number("a trial's id", trial, least=0)
        if number >= len(trials):
            raise InputError(f"the study has no trial {number}")
        own = trials[number]
        if own is not trial and isinstance(trial, Trial) and not np.array_equal(own.numbers, trial.numbers):
            raise InputError(f"trial {number} of this study is another point; tell the study that was asked")
        return own

    def _allowed(self, x: Any) -> Array:
        numbers = self.space.encode(x)
        if not self.space.allows(numbers):
            raise InputError(f"the point {x!r} breaks a constraint")
        return numbers


def _checked_seconds(seconds: Any) -> float | None:
    try:
        return None if seconds is None else float(seconds)
    except (TypeError, ValueError):
        raise InputError(f"seconds must be a number, not {seconds!r}") from None
