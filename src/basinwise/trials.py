"""A trial, as users see it, and the history, as searches see it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from basinwise.space import Array, Space

State = Literal["pending", "done", "failed"]
# Who chose the point: the search; the user, to be evaluated or with its value; or the study itself, to
# measure noise and compare rivals, or to measure the winner.
Origin = Literal["planned", "given", "added", "repeated", "confirming"]
# A value of greater size is a penalty, such as 1e308, and no measurement: its square would overflow.
LARGEST_VALUE = 1e100


@dataclass(slots=True, eq=False, repr=False)
class Trial:
    """One evaluation. `value` is in the objective's own sign, and None unless the trial is done."""

    id: int
    space: Space
    numbers: Array
    origin: Origin = "planned"

    # What it takes to play the study again: the budget at the time, whether the search was started anew for
    # this trial, and the ticks of the study's clock at which it was asked and finished.
    budget: int | None = None
    fresh: bool = False
    asked: int = 0
    finished: int | None = None

    state: State = "pending"
    value: float | None = None
    error: str | None = None
    seconds: float | None = None
    constraints: tuple[float, ...] = ()  # as the evaluation revealed them: each is met if at most 0

    @property
    def x(self) -> Any:
        return self.space.decode(self.numbers)

    @property
    def feasible(self) -> bool:
        return not self.constraints or max(self.constraints) <= 0

    @property
    def violation(self) -> float:
        """By how much the worst of the revealed constraints is broken."""
        return max((0.0, *self.constraints))

    def loss(self, sign: int) -> float:
        """The value to minimise. Failures and broken constraints rank worst."""
        return math.inf if self.value is None or not self.feasible else sign * self.value

    def __repr__(self) -> str:
        outcome = {"pending": "", "done": f", value={self.value!r}", "failed": f", error={self.error!r}"}
        return f"Trial(id={self.id}, x={self.x!r}, state={self.state!r}{outcome[self.state]})"


def finished_in(trials: Iterable[Trial], space: Space) -> list[Trial]:
    """The trial behind each row of a history."""
    usable = [trial for trial in trials if trial.state != "pending" and trial.space is space]
    return sorted(usable, key=lambda trial: trial.finished or 0)


def tamed(value: float) -> float:
    """Beyond the largest value, only the order is kept."""
    if -LARGEST_VALUE <= value <= LARGEST_VALUE:
        return value
    return math.copysign(LARGEST_VALUE * (1 + math.log(abs(value) / LARGEST_VALUE)), value)


def key_of(point: Array) -> int:
    """Equal for equal snapped points. A 64-bit hash, since the bytes would double the history's memory."""
    return hash(np.asarray(point, float).tobytes())


class Revealed:
    """The objective and the constraints' margins, for each row of a history. A margin not given is -inf."""

    def __init__(self) -> None:
        self._size, self._table = 0, np.empty((16, 1))
        self.spreads = np.zeros(0)  # of each margin, by which to compare violations

    @property
    def objective(self) -> Array:
        return self._table[: self._size, 0]

    @property
    def margins(self) -> Array:
        return self._table[: self._size, 1:]

    def append(self, objective: float, margins: Sequence[float]) -> None:
        if self._size == len(self._table):
            self._table = _doubled(self._table)
        if (missing := 1 + len(margins) - self._table.shape[1]) > 0:
            self._table = np.pad(self._table, ((0, 0), (0, missing)), constant_values=-math.inf)
        self._table[self._size] = -math.inf
        self._table[self._size, : 1 + len(margins)] = (objective, *margins)
        self._size += 1


class History:
    """Finished points in the order that they finished, always minimising, with failures at infinity."""

    def __init__(self, space: Space) -> None:
        self.size = 0
        self.best = -1  # the row of the lowest value, the earliest of equals; -1 while none is finite
        self.best_value = math.inf
        self._points = np.empty((16, space.size), dtype=np.float32 if space.bits.all() else float)
        self._values = np.empty(16)
        self._rows: dict[int, int] = {}
        self.firsts: list[int] = []  # for each row, the row at which its point was first evaluated
        self.revealed: Revealed | None = None  # if so, `values` weigh the objective against the constraints

    @classmethod
    def of(cls, trials: Iterable[Trial], space: Space, sign: int) -> History:
        """The history of those trials that are finished and lie in the space."""
        history = cls(space)
        if rows := finished_in(trials, space):
            points = space.points(np.array([trial.numbers for trial in rows]))
            for point, trial in zip(points, rows, strict=True):
                history.append(point, trial.loss(sign))
        return history

    @property
    def points(self) -> Array:
        return self._points[: self.size]

    @property
    def values(self) -> Array:
        return self._values[: self.size]

    @property
    def distinct(self) -> int:
        return len(self._rows)

    def append(self, point: Array, value: float, key: int | None = None) -> None:
        row = self.size
        if row == len(self._values):
            self._points, self._values = _doubled(self._points), _doubled(self._values)
        self._points[row] = point
        self._values[row] = value
        self.firsts.append(self._rows.setdefault(key_of(point) if key is None else key, row))
        if value < self.best_value:
            self.best, self.best_value = row, value
        self.size = row + 1

    def rescore(self, values: Array) -> None:
        """Replace every value; at least one must be finite."""
        self._values[: self.size] = values
        self.best = int(values.argmin())
        self.best_value = float(values[self.best])

    def at(self, row: int) -> tuple[Array, float]:
        return self._points[row], self._values.item(row)

    def row_of(self, key: int) -> int | None:
        """Where the point with this key was first evaluated."""
        return self._rows.get(key)

    def ranked(self) -> Array:
        """Rows from best to worst: failures last, and the earlier of equals first."""
        return np.argsort(self.values, kind="stable")


def _doubled(rows: Array) -> Array:
    longer = np.empty((2 * len(rows), *rows.shape[1:]), dtype=rows.dtype)
    longer[: len(rows)] = rows
    return longer
