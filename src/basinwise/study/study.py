"""The ask-and-tell interface."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from basinwise.errors import (
    InputError,
    whole_number,
)
from basinwise.space import Array, Constraint, Space, Variables
from basinwise.strategies import registry
from basinwise.strategies.protocol import Strategy
from basinwise.study.asker import Asker
from basinwise.study.batches import Shared
from basinwise.study.capacity import check_fits, most_trials
from basinwise.study.file.resuming import loaded, resumed, seen_under
from basinwise.study.file.store import StudyPath
from basinwise.study.record import Record
from basinwise.study.related import read_related
from basinwise.study.result import Result, copy_of, result_of
from basinwise.study.settings import Settings, checked_budget
from basinwise.study.teller import Teller
from basinwise.trials import Failure, Trial
from basinwise.trials.goal import Goals, Limits


class Study:
    """A search that you drive: `ask` for a trial, evaluate `trial.x`, and `tell` what came of it.

    Any number of trials may be pending, and told in any order.

    Args:
        space: As for `minimize`, like all that is not listed here.
        path: A file that has each trial before the call returns. If it exists, the study is resumed.
        direction: "minimize" or "maximize", for the goal's bare names. By default, as stored.
        objective: Plain data that says what is measured. It must match on resume.
        notes: Plain data that is stored for the caller.
        instances: Labels of the instances over which each value is a `mean`. They must match on resume.
    """

    def __init__(
        self,
        space: Variables,
        path: StudyPath | None = None,
        *,
        seed: int | None = None,
        strategy: str | Strategy = "auto",
        direction: str | None = None,
        goal: Goals = None,
        require: Limits = None,
        budget: int | None = None,
        steps: int | None = None,
        start: Any = None,
        constraints: Constraint | Iterable[Constraint] = (),
        noisy: bool | None = None,
        related: Any = (),
        objective: dict[str, Any] | None = None,
        notes: dict[str, Any] | None = None,
        instances: list[Any] | None = None,
        mean: str | None = None,
        join: bool = False,
    ) -> None:
        checked, chosen = Space(space, constraints, start), registry.resolve(strategy)
        starts = [] if start is None else [numbers.tolist() for numbers in checked.starts]
        wanted = Settings(
            direction,
            seed,
            registry.name_of(chosen),
            noisy,
            budget,
            starts,
            objective or {},
            notes or {},
            goal=goal,
            require=require,
            steps=steps,
            instances=instances,
            mean=mean,
        )
        check_fits(checked, wanted.budget, most_trials(checked))
        wanted.related = read_related(related, checked, wanted.aim()) or None
        record = Record(checked, wanted.first()) if path is None else resumed(path, checked, wanted, join)
        self._attach(record, chosen)

    @classmethod
    def load(cls, path: StudyPath) -> Self:
        """Go on with a stored study, in its own space and with its own settings."""
        return cls._around(loaded(path))

    @classmethod
    def continuing(cls, result: Result) -> Self:
        """Go on from a result, under its goal: in its file if it has one, whose own goal stays."""
        if result.path is None:
            return cls._around(copy_of(result))
        if result.lost_constraints:
            return cls.load(result.path)
        return cls._around(seen_under(result.path, result.space, result.settings))

    @classmethod
    def _around(cls, record: Record) -> Self:
        study, name = cls.__new__(cls), record.settings.strategy
        study._attach(record, registry.resolve(name if name in registry.CLASSES else "auto"))
        return study

    def _attach(self, record: Record, strategy: Strategy) -> None:
        self.record, self.asker = record, Asker(record, strategy)
        self._teller = Teller(record, self.asker.running)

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
        """The most trials that `ask` lets the study hold, or whole runs' worth. It helps to plan."""
        return self.record.settings.budget

    @budget.setter
    def budget(self, budget: int | None) -> None:
        checked = None if budget is None else checked_budget(budget)
        check_fits(self.space, checked, self.asker.capacity)
        self.record.update(budget=checked)

    def aim(self, goal: Goals = None, require: Limits = None) -> None:
        """Change the goal or the limits, over the same metrics. Every trial is reused."""
        with (record := self.record).writing():
            stored = record.settings
            record.aim(Settings(goal=goal, require=require))
            record.settings, aimed = stored, record.settings
            record.update(direction=aimed.direction, goal=aimed.goal, require=aimed.require)

    def note(self, name: str, value: Any) -> None:
        """Keep plain data in the study's notes."""
        with self.record.writing():
            self.record.update(notes=self.record.settings.notes | {name: value})

    def ask(self) -> Trial:
        """A new pending trial. Raises StudyFinished if the budget is spent or no new point is left."""
        return self.ask_many(1)[0]

    def ask_many(self, count: int, share: Shared = None) -> list[Trial]:
        """So many trials to evaluate side by side, or as many as the budget and the space have left.

        `share` names variables that have one value in all of them, or is a dict that gives those values.
        """
        return self.asker.ask(whole_number("count", count), share)

    def begin(self, x: Any) -> Trial:
        """A pending trial at a point of your own. Tell it as any other."""
        numbers = self._allowed(x)
        with self.record.writing():
            return self.record.begin([numbers], "given")[0]

    def report(self, trial: Trial | int, value: Any, step: int | None = None) -> bool:
        """Note how a pending trial stands, as `trial.report` does. If True, it has been recorded."""
        return self._teller.report(trial, value, step)

    def tell(self, trial: Trial | int, value: Any = ..., *, seconds: float | None = None) -> Trial:
        """Record what a trial gave: a number, a dict of metrics or an `Outcome`; by default its last report.

        NaN, or anything else, fails it. A first result that does not fit the goal is kept, and raises.
        """
        return self._teller.tell(trial, value if value is ... else self._told(value), seconds)

    def fail(self, trial: Trial | int, reason: object = "failed", *, seconds: float | None = None) -> Trial:
        """Record that a trial gave no value. It ranks worst, and the search learns to keep away."""
        return self.tell(trial, Failure(str(reason)), seconds=seconds)

    def add(self, x: Any, value: Any, *, seconds: float | None = None) -> Trial:
        """Record a point that was evaluated elsewhere."""
        return self._teller.add(self._allowed(x), self._told(value), seconds)

    def amend(self, trial: Trial | int, value: Any) -> Trial:
        """Correct a finished trial, even a forgotten one. The log keeps what was there.

        A number replaces the goal's metric, a dict the metrics that it names, and NaN fails the trial.
        """
        return self._teller.amend(trial, value)

    def forget(self, trial: Trial | int) -> Trial:
        """Take a spoilt trial out of the study, and give it back to the budget. The log keeps it."""
        return self._teller.forget(trial)

    def result(self) -> Result:
        """What the study has found so far."""
        self.record.refresh()
        return result_of(self.record)

    def close(self) -> None:
        self.record.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _told(self, value: Any) -> Any:
        """What the objective would have returned. For a fit, that is more than its model does."""
        return value

    def _allowed(self, x: Any) -> Array:
        numbers = self.space.encode(x)
        if not self.space.allows(numbers):
            raise InputError(f"the point {x!r} breaks a constraint")
        return numbers
