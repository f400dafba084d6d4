"""The table of trials, cut down where a browser could not hold it all."""

from __future__ import annotations

import math
import numbers
from typing import Any

import numpy as np

from basinwise.report import words
from basinwise.report.content import Cell, Section, Table
from basinwise.report.subject import Subject
from basinwise.trials import Trial

MOST_PARAMETERS = 30
SHORTEST_TIMED = 1e-3  # seconds an evaluation; below it, the times are of no interest
MOST_CELLS = 25_000  # a browser sorts and lays out so many at once


def trials(subject: Subject) -> Section | None:
    result, names = subject.result, list(subject.parameters)
    if not result.trials:
        return None
    cuts = []
    if len(names) > MOST_PARAMETERS:
        cuts.append(f"the {MOST_PARAMETERS} parameters of {len(names):,} with the largest effects")
        names = subject.ranked_names[:MOST_PARAMETERS]
    timed = subject.course.seconds > SHORTEST_TIMED * result.nfev
    columns = ["Trial", "Value", "State", *["Seconds"] * timed, *map(words.printable, names)]
    shown = _best_first(subject, MOST_CELLS // len(columns))
    if len(shown) < len(result.trials):
        cuts.append(f"{len(shown):,} trials of {len(result.trials):,}: the best, and a sample of the rest")
    rows = []
    for trial in shown:
        values, state = trial.space.flatten(trial.x), _state(subject, trial)
        seconds = math.nan if trial.seconds is None else trial.seconds
        rows.append(
            [
                Cell(str(trial.id), trial.id),
                Cell("") if trial.value is None else Cell(subject.course.value(trial.value), trial.value),
                Cell(state, tone=state),
                *[Cell(words.rough(seconds), trial.seconds)] * timed,
                *(_cell(subject, name, values[name]) if name in values else Cell("") for name in names),
            ]
        )
    note = f"This shows {', and '.join(cuts)}. For all, use basinwise export or to_dataframe()."
    return Section(
        "Trials", "The best values come first.", [Table(columns, rows, note * bool(cuts), brief=5)]
    )


def _best_first(subject: Subject, most: int) -> list[Trial]:
    course = subject.course
    order = np.argsort(course.losses, kind="stable")
    if len(order) > most:
        order = np.concatenate(
            [order[: most // 2], order[np.linspace(most // 2, len(order) - 1, most // 2, dtype=int)]]
        )
    pending = [trial for trial in subject.result.trials if trial.state == "pending"]
    return [course.trials[row] for row in order] + pending[: most // 2]


def _state(subject: Subject, trial: Trial) -> str:
    if trial.space is not subject.result.space:
        return "outside"
    best = subject.result.best
    return "best" if best and trial.id == best.id else trial.state if trial.feasible else "infeasible"


def _cell(subject: Subject, name: str, value: Any) -> Cell:
    numeric = isinstance(value, numbers.Real) and not isinstance(value, bool)
    return Cell(subject.parameters[name].text(value), float(value) if numeric else None)
