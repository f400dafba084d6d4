"""What a study has found."""

from __future__ import annotations

import math
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from basinwise.errors import require
from basinwise.phrases import counted, sentence
from basinwise.space import Space
from basinwise.study.confirmation import Confirmation
from basinwise.study.record import Record
from basinwise.study.settings import Settings
from basinwise.study.stopping import budget_spent
from basinwise.study.store import StudyPath
from basinwise.study.stored import StoredRecord
from basinwise.trials import Trial

if TYPE_CHECKING:
    import pandas

MOST_SHOWN = 20  # variables in the summary


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """`x` is None, and `fun` NaN, while no trial has given a usable value that meets the constraints.

    If the objective is noisy, `x` is the point believed best, `best` is one of its trials, and `fun`
    estimates its true value: the mean of `repeats` evaluations made after it was chosen or, where there are
    none, a regression on the trials around it.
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
    noisy: bool = False
    interval: tuple[float, float] | None = None  # 95%, for the true value at x
    repeats: int = 0
    closest: Trial | None = None  # if no trial met the revealed constraints, the one that broke them least

    def to_dataframe(self) -> pandas.DataFrame:
        """A row for each trial. A variable named like one of the trial's own columns gets "x." before it."""
        own = ("id", "state", "value", "error", "seconds")
        rows = [
            {column: getattr(trial, column) for column in own}
            | {
                f"x.{name}" if name in own else name: value
                for name, value in trial.space.flatten(trial.x).items()
            }
            for trial in self.trials
        ]
        return require("pandas", "pandas").DataFrame(rows, columns=None if rows else own)

    @property
    def headline(self) -> str:
        """What was found, in a sentence without its full stop."""
        failed = sum(trial.state == "failed" for trial in self.trials)
        count = counted(self.nfev, "evaluation") + f" ({failed:,} failed)" * bool(failed)
        if self.closest:
            return (
                f"No point met the constraints in {count}; trial {self.closest.id} came closest, "
                f"breaking one by {self.closest.violation:.6g}"
            )
        if self.best is None:
            outside = sum(trial.space is not self.space for trial in self.trials)
            return f"No usable value in {count}" + f", with {outside:,} outside the present space" * bool(
                outside
            )
        if self.interval is None:
            return f"Best value {self.fun:.10g}, from trial {self.best.id} of {count}"
        low, high = self.interval
        fun, least, most = (_rounded(value, high - low) for value in (self.fun, low, high))
        basis = (
            f"the mean of {self.repeats} fresh repeats" if self.repeats else "not yet confirmed by repeats"
        )
        return (
            f"The objective is noisy. The point believed best after {count} has an estimated value of {fun} "
            f"(95% interval {least} to {most}; {basis})"
        )

    def __repr__(self) -> str:
        ending = sentence(self.message)
        if self.best is None:
            return f"{self.headline}.\n{ending}"
        values = {"x": self.x} if self.space.lone else self.x
        shown = list(values)[:MOST_SHOWN]
        width = max(map(len, shown), default=0)
        lines = [f"  {name:<{width}} = {_brief(values[name])}" for name in shown]
        lines += [f"  ... and {len(values) - len(shown):,} more in .x"] * (len(values) > len(shown))
        return "\n".join([f"{self.headline}:", *lines, ending])


def _rounded(value: float, width: float) -> str:
    """With the digits that an interval of this width can vouch for."""
    if not (value and 0 < width < math.inf):
        return f"{value:.10g}"
    digits = math.floor(math.log10(abs(value))) - math.floor(math.log10(width)) + 2
    return f"{float(f'{value:.{max(digits, 1)}g}'):.15g}"


def _brief(value: Any) -> str:
    if isinstance(value, np.ndarray):
        plain = value.astype(int) if value.dtype == bool else value
        return np.array2string(plain, precision=6, threshold=100, max_line_width=100, prefix="  x = ")
    return f"{value:.6g}" if type(value) is float else repr(value)


def result_of(record: Record) -> Result:
    done = [trial for trial in record.trials if trial.state == "done" and trial.space is record.space]
    best = record.best or next((trial for trial in done if trial.feasible), None)
    fun = math.nan if best is None or best.value is None else best.value
    interval, repeats = None, 0
    if record.noise.noisy and (verdict := Confirmation(record).verdict()):
        best, fun, repeats = verdict.trial, record.sign * verdict.mean, verdict.repeats
        interval = (fun - verdict.reach, fun + verdict.reach)
    budget = record.settings.budget
    standing = budget_spent(budget) if budget and record.finished >= budget else "the study is not finished"
    return Result(
        x=best and best.x,
        fun=fun,
        nfev=record.finished,
        message=record.settings.message or standing,
        trials=[replace(trial) if trial.state == "pending" else trial for trial in record.trials],
        best=best,
        space=record.space,
        settings=replace(record.settings),
        path=record.path,
        lost_constraints=record.lost_constraints,
        noisy=record.noise.noisy,
        interval=interval,
        repeats=repeats,
        closest=None if best else min(done, key=lambda trial: trial.violation, default=None),
    )


def load(path: StudyPath) -> Result:
    """Read a stored study, finished or still running, without disturbing it."""
    with closing(StoredRecord(path)) as record:
        return result_of(record)
