"""The user's function or command, as an objective that returns its residuals and their sum of squares."""

from __future__ import annotations

import re
import reprlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from basinwise.errors import InputError, ObjectiveError
from basinwise.evaluation.calls import WithTrial, takes_trial
from basinwise.evaluation.command import Command
from basinwise.fitting.data import Data
from basinwise.fitting.loading import NOTE
from basinwise.fitting.search import LeastSquares
from basinwise.fitting.search.observations import COUNT, RESIDUALS
from basinwise.phrases import counted
from basinwise.study import Result
from basinwise.study.record import Record
from basinwise.tables import Table
from basinwise.trials import VALUE, Failure, Measurement, Running, Trial

PREDICTIONS = "predictions"  # a command's metric, which is text
MISMATCH = "mismatch"  # a note that stops the run
LONG_OUTPUT = 1000  # lines, from which plain numbers are worth a reader that is 30 times faster
MOST_RESIDUALS = 10_000_000


@dataclass(frozen=True)
class Setup:
    """What a study keeps of a fit besides its trials. `column` is that of a command's output."""

    data: Data | None = None
    absolute_sigma: bool = False
    loss: str = "linear"
    loss_scale: float | None = None
    column: str | None = None
    noisy: bool | None = None

    @classmethod
    def of(cls, result: Result | Record) -> Setup:
        note = result.settings.notes[NOTE]
        return cls(**note | {"data": note["data"] and Data.of(**note["data"])})

    def search(self) -> LeastSquares:
        return LeastSquares(self.loss, self.loss_scale, self.noisy)

    def told(self, value: Any) -> Any:
        """The metrics of what is told by hand. A mistake is refused, so that it can be told again."""
        if isinstance(metrics := self.metrics(value), Measurement):
            raise InputError(str(metrics.error))
        return metrics

    def objective(self, function: Callable[..., Any], vectorized: bool = False) -> Callable[..., Any]:
        if isinstance(function, _Function | _Command):
            return function
        if isinstance(function, Command):
            command = _Command(function.arguments)
            vars(command).update(vars(function), finish=self._read, setup=self)
            return command
        if not callable(function):
            raise InputError(f"the model must be a function of the point, not {function!r}")
        return _Function(WithTrial(function, takes_trial(function)), self, vectorized)

    def stored(self, theirs: dict[str, Any]) -> dict[str, Any]:
        """Arguments for a Study, with those that a command has."""
        measured = {"data": self.data.digest if self.data else "in the objective"}
        measured |= {"column of predictions": self.column} if self.column else {}
        note = vars(self) | {"data": self.data and self.data.plain()}
        return {
            "objective": theirs.get("objective", {}) | measured,
            "notes": theirs.get("notes", {}) | {NOTE: note},
        }

    def metrics(self, returned: Any) -> Any:
        """A dict may hold other metrics beside the residuals or the predictions."""
        kind, others = PREDICTIONS if self.data else RESIDUALS, {}
        if isinstance(returned, Mapping) and kind in returned:
            returned, others = returned[kind], {name: each for name, each in returned.items() if name != kind}
        if isinstance(returned, Failure):
            return returned
        values = _flat(returned)
        if values is None:
            return Failure(f"the model returned {reprlib.repr(returned)}, not an array of {kind}")
        if values.size and not np.isfinite(values).any():
            return Failure(f"the {kind} are all NaN or infinite")
        if problem := self._mismatch(values, np.ndim(returned) == 0 if values.size == 1 else False):
            return Measurement({MISMATCH: problem}, error=problem)
        residuals = self.data.residuals(values) if self.data else values
        if bad := np.count_nonzero(~np.isfinite(residuals)):
            return Failure(f"{bad:,} of the {len(residuals):,} {kind} are NaN or infinite")
        with np.errstate(over="ignore"):
            return others | {VALUE: float(residuals @ residuals), COUNT: len(residuals), RESIDUALS: residuals}

    def _mismatch(self, values: np.ndarray, bare: bool) -> str | None:
        if self.data and len(values) != len(self.data.observed):
            rows = counted(len(self.data.observed), "row")
            return f"the model gave {counted(len(values), 'prediction')}, but the data have {rows}"
        if bare and not self.data:
            return "the model returned one number; return the array of residuals, or use minimize"
        if not 0 < len(values) <= MOST_RESIDUALS:
            return f"the model gave {len(values):,} residuals; a fit takes from 1 to {MOST_RESIDUALS:,}"
        return None

    def _read(self, metrics: dict[str, Any]) -> Any:
        """From a command's table: the column that is named, or named as the observed one is, or the last."""
        if not self.column and metrics[PREDICTIONS].count("\n") > LONG_OUTPUT:
            with suppress(ValueError):
                return self.metrics(np.loadtxt(metrics[PREDICTIONS].splitlines(), ndmin=2)[:, -1])
        observed = self.data.labels.get("observed") if self.data else None
        expected = [name for name in (self.column or observed,) if name]
        try:
            table = Table.of_text(_up_to_last_row(metrics[PREDICTIONS]), "the command's output", expected)
            named = self.column or (
                observed if observed and not observed.isdigit() and table.has(observed) else None
            )
            columns = [table.numbers(named)] if named else list(table.numeric().values())
        except InputError as error:
            return Failure(str(error))
        if not columns:
            return Failure(f"the command gave no column of numbers, but {reprlib.repr(metrics[PREDICTIONS])}")
        return self.metrics([column[0] for column in columns] if len(table) == 1 else columns[-1])


@dataclass(frozen=True)
class _Function:
    function: WithTrial
    setup: Setup
    vectorized: bool

    def __call__(self, x: Any, trial: Running) -> Any:
        returned = self.function(x, trial)
        if not self.vectorized:
            return self.setup.metrics(returned)
        rows = [
            each if isinstance(each, dict) else getattr(each, "metrics", {})
            for each in map(self.setup.metrics, returned)
        ]
        return {
            name: [row.get(name) for row in rows]
            for name in {VALUE: None} | {k: None for row in rows for k in row}
        }

    def stored(self, timeout: float | None) -> dict[str, Any]:
        return self.setup.stored({})


@dataclass
class _Command(Command):
    setup: Setup = Setup()

    def stored(self, timeout: float | None) -> dict[str, Any]:
        return self.setup.stored(super().stored(timeout))


@dataclass
class CountWatch:
    """A callback that stops the run once the residuals are not as many as they must be."""

    count: float | None
    callback: Callable[[Trial], object] | None

    def __call__(self, trial: Trial) -> object:
        problem, count = trial.metrics.get(MISMATCH), trial.metrics.get(COUNT)
        if trial.state == "done":
            self.count = self.count or count
            if count != self.count:
                problem = (
                    f"the model gave {counted(int(count or 0), 'residual')}, but {self.count:,.0f} before"
                )
        if isinstance(problem, str):
            raise ObjectiveError(f"{problem} (trial {trial.id}, at {trial.x!r})")
        return self.callback and self.callback(trial)


def _up_to_last_row(text: str) -> str:
    """Without a closing remark such as "done in 3 s": a line that begins with a word, unlike most rows."""
    lines = [line for line in text.splitlines() if line.strip()]
    worded = [
        bool(re.match(r"[^\w]*(?!(?i:nan|inf))[^\W\d]|[^\w]*$", line)) and "**" not in line for line in lines
    ]
    rows = [number for number, has_word in enumerate(worded) if not has_word]
    is_remark = rows and len(lines) - rows[-1] - 1 < len(rows)
    return "\n".join(lines[: rows[-1] + 1]) if is_remark else text


def _flat(returned: Any) -> np.ndarray | None:
    """Lists and dicts of arrays are joined, and a complex number counts as its two parts."""
    parts = list(returned.values()) if isinstance(returned, Mapping) else returned
    if isinstance(parts, list | tuple) and parts and not np.isscalar(parts[0]):
        pieces = [each for each in map(_flat, parts) if each is not None]
        return np.concatenate(pieces) if len(pieces) == len(parts) else None
    try:
        array = np.ma.array(parts) if np.ma.isMA(parts) else np.asarray(parts)
    except (TypeError, ValueError):
        return None
    if array.dtype.kind not in "iufc":
        return None
    return (
        np.ma.filled(array.astype(complex if array.dtype.kind == "c" else float), np.nan).ravel().view(float)
    )
