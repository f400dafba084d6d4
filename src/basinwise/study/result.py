"""What a study has found."""

from __future__ import annotations

import math
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from basinwise.errors import require
from basinwise.space import Space
from basinwise.study.record import Record
from basinwise.study.settings import Settings
from basinwise.study.stored import StoredRecord, StudyPath
from basinwise.trials import History, Trial

if TYPE_CHECKING:
    import pandas

MOST_SHOWN = 20  # variables in the summary


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """`x` is None, and `fun` NaN, while no trial has given a usable value."""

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

    def history(self) -> History:
        """The finished trials as the models see them."""
        return History.of(self.trials, self.space, self.settings.sign)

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

    def __repr__(self) -> str:
        failed = sum(trial.state == "failed" for trial in self.trials)
        count = f"{self.nfev:,} evaluation{'s' * (self.nfev != 1)}" + f" ({failed:,} failed)" * bool(failed)
        ending = f"{self.message[:1].upper()}{self.message[1:]}."
        if self.best is None:
            return f"No usable value in {count}.\n{ending}"
        values = {"x": self.x} if self.space.lone else self.x
        shown = list(values)[:MOST_SHOWN]
        width = max(map(len, shown), default=0)
        lines = [f"  {name:<{width}} = {_brief(values[name])}" for name in shown]
        lines += [f"  ... and {len(values) - len(shown):,} more in .x"] * (len(values) > len(shown))
        return "\n".join(
            [f"Best value {self.fun:.10g}, from trial {self.best.id} of {count}:", *lines, ending]
        )


def _brief(value: Any) -> str:
    if isinstance(value, np.ndarray):
        plain = value.astype(int) if value.dtype == bool else value
        return np.array2string(plain, precision=6, threshold=100, max_line_width=100, prefix="  x = ")
    return f"{value:.6g}" if type(value) is float else repr(value)


def result_of(record: Record) -> Result:
    infinite = (t for t in record.trials if t.state == "done" and t.feasible and t.space is record.space)
    best = record.best or next(infinite, None)
    return Result(
        x=best and best.x,
        fun=math.nan if best is None or best.value is None else best.value,
        nfev=record.finished,
        message=record.settings.message or "the study is not finished",
        trials=[replace(trial) if trial.state == "pending" else trial for trial in record.trials],
        best=best,
        space=record.space,
        settings=replace(record.settings),
        path=record.path,
        lost_constraints=record.lost_constraints,
    )


def load(path: StudyPath) -> Result:
    """Read a stored study, finished or still running, without disturbing it."""
    with closing(StoredRecord(path)) as record:
        return result_of(record)
