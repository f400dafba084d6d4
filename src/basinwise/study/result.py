"""What a study has found."""

from __future__ import annotations

import math
from collections.abc import Iterable
from contextlib import closing
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from basinwise.errors import require as imported
from basinwise.space import Space
from basinwise.study import summary
from basinwise.study.file.store import StudyPath
from basinwise.study.file.stored import StoredRecord
from basinwise.study.noise import Comparison, Confirmation
from basinwise.study.record import Record
from basinwise.study.related import Relative, relatives
from basinwise.study.settings import Settings
from basinwise.study.stopping import budget_spent
from basinwise.trials import VALUE, Goal, Trial
from basinwise.trials.front import balanced
from basinwise.trials.goal import Goals, Limits
from basinwise.trials.shelf import held

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """What a study has found, under its goal.

    Attributes:
        x: The best point; with several goals, the front's balanced one. None while no trial has given a
            usable value that meets the constraints and limits.
        fun: Its value, of the first goal; NaN while there is none. If the objective is noisy, this estimates
            the true value: the mean of `repeats` evaluations made after the point was chosen or, where there
            are none, a regression on the trials around it.
        nfev: How many trials have finished.
        spent: What they cost, in whole runs: less than `nfev` if some were stopped early.
        message: Why the run ended.
        trials: All but the `forgotten`, in the order that they were asked.
        best: The trial behind `x`.
        front: The trials that no other beats on every goal, best first on the first. With one, `best`.
        interval: Under noise, 95% for the true value at `x`.
        comparison: Under noise, if the user gave one start: whether `x` is really better than that.
        estimates: Under noise, the goals' estimated true values for each trial of the front, by its id.
        closest: If no trial met the constraints and limits, the one that broke them least.
    """

    x: Any
    fun: float
    nfev: int
    message: str
    trials: list[Trial]
    best: Trial | None
    space: Space
    settings: Settings
    path: Path | None
    lost_constraints: int  # functions that the study was made with, and that a file cannot hold
    goal: Goal
    spent: float
    front: list[Trial]
    forgotten: list[Trial] = field(default_factory=list)
    noisy: bool = False
    interval: tuple[float, float] | None = None
    repeats: int = 0
    closest: Trial | None = None
    comparison: Comparison | None = None
    estimates: dict[int, tuple[float, ...]] = field(default_factory=dict)

    @property
    def units(self) -> dict[str, str]:
        """Of the metrics that have one."""
        return {name: unit for name, unit in self.settings.units.items() if unit}

    @cached_property
    def related(self) -> list[Relative]:
        """The earlier studies that guided the search, each with how much it has resembled this job."""
        return relatives(self)

    @property
    def metric_names(self) -> list[str]:
        """The goals first, then every other metric that a trial has."""
        return metric_names(self.trials, self.goal)

    def under(self, goal: Goals = None, require: Limits = None) -> Result:
        """The same trials under another goal or other limits. What is left out stays as it is.

        A bare name keeps the direction that it has in the goal, or else takes that of the study's call.
        """
        if goal is None and require is None:
            return self
        record = copy_of(self)
        record.aim(Settings(goal=goal, require=require), resuming=False)
        return replace(result_of(record), path=self.path, lost_constraints=self.lost_constraints)

    def to_dataframe(self) -> pandas.DataFrame:
        """A row for each trial. A name that would clash gets "x." or "metric." before it."""
        own = ("id", "state", "value", "error", "seconds", *["cost"] * bool(self.settings.steps))
        shown = [name for name in self.metric_names if name != VALUE or self.goal.names[0] != VALUE]
        taken = {*own, *self.space.scalars}
        metrics = {name: f"metric.{name}" if name in taken else name for name in shown}
        rows = [
            {column: getattr(trial, column) for column in own}
            | {column: trial.metrics.get(name) for name, column in metrics.items()}
            | {f"x.{name}" if name in own else name: v for name, v in trial.space.flatten(trial.x).items()}
            for trial in self.trials
        ]
        return imported("pandas", "pandas").DataFrame(rows, columns=None if rows else own)

    @property
    def headline(self) -> str:
        """What was found, in a sentence without its full stop."""
        return summary.headline(self)

    def __repr__(self) -> str:
        return summary.in_full(self)


def metric_names(trials: Iterable[Trial], goal: Goal) -> list[str]:
    names = dict.fromkeys(() if goal.open else goal.names)
    for trial in trials:
        names |= held(trial.metrics)
    return list(names or goal.names)


def result_of(record: Record) -> Result:
    done = record.done()
    best = record.best or next((trial for trial in done if trial.feasible), None)
    if front := record.front.trials if record.front else []:
        best = balanced(front, record.goal)
    fun = math.nan if best is None or best.value is None else best.value
    standing = budget_spent(record.settings) if record.is_spent else "the study is not finished"
    result = Result(
        x=best and best.x,
        fun=fun,
        nfev=record.finished,
        message=record.settings.message or standing,
        trials=[copy(trial) if trial.state == "pending" else trial for trial in record.trials],
        best=best,
        space=record.space,
        settings=copy(record.settings),
        path=record.path,
        lost_constraints=record.lost_constraints,
        goal=record.goal,
        spent=round(record.spent, 9),
        front=front or ([best] if best else []),
        forgotten=[trial for trial in record.log if trial.state == "forgotten"],
        noisy=record.noise.noisy,
        closest=None if best else min(done, key=lambda trial: trial.violation, default=None),
    )
    return _through_noise(result, record) if result.noisy else result


def _through_noise(result: Result, record: Record) -> Result:
    """With estimates in place of single values."""
    confirmation, goal = Confirmation(record), record.goal
    if not (found := confirmation.conclusion()):
        breaking = [t for t in result.trials if t.space is record.space and not t.feasible]
        if not (result.best and any(np.array_equal(t.numbers, result.best.numbers) for t in breaking)):
            return result
        closest = min(breaking, key=lambda trial: trial.violation)  # the best met its limits by luck
        return replace(result, x=None, fun=math.nan, best=None, front=[], closest=closest)
    best, fun = found.winner.trial, record.sign * found.loss.value
    low, high = sorted(record.sign * end for end in (found.loss.low, found.loss.high))
    front = sorted(found.front, key=lambda each: each.mean) if record.front else [found.winner]
    estimates = {each.trial.id: each.values(goal) for each in front}
    return replace(
        result,
        x=best.x,
        fun=fun,
        best=best,
        front=[each.trial for each in front],
        interval=(low, high) if high - low < math.inf else None,
        repeats=found.repeats,
        comparison=confirmation.comparison(found.winner),
        estimates=estimates | {best.id: (fun, *estimates[best.id][1:])},
    )


def copy_of(result: Result) -> Record:
    """A record in memory, with trials of its own."""
    log = sorted(map(copy, [*result.trials, *result.forgotten]), key=lambda trial: trial.id)
    return Record(result.space, copy(result.settings), log)


def load(path: StudyPath, goal: Goals = None, require: Limits = None) -> Result:
    """Read a stored study, finished or still running, without disturbing it.

    Args:
        path: The study's file.
        goal: Another goal under which to see its trials, as for `minimize`.
        require: Other limits.
    """
    with closing(StoredRecord(path)) as record:
        record.aim(Settings(goal=goal, require=require), resuming=False)
        return result_of(record)
