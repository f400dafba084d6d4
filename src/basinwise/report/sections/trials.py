"""The table of trials, cut down where a browser could not hold it all."""

from __future__ import annotations

import math
import numbers
import sys
from typing import Any

import numpy as np

from basinwise.report import words
from basinwise.report.content import Cell, Section, Table
from basinwise.report.metrics import MOST_COLUMNS
from basinwise.report.sections.failures import MOST_CAUSES, cause_anchor
from basinwise.report.subject import Subject
from basinwise.trials import Trial

TITLE = "Trials"
SHORTEST_TIMED = 1e-3  # seconds an evaluation; below it, the times are of no interest
MOST_PENDING = 200
LONGEST_ERROR = 200


def trials(subject: Subject) -> Section | None:
    result, course, metrics = subject.result, subject.course, subject.metrics
    if not result.trials:
        return None
    best_first = subject.shown[np.argsort(course.losses[subject.shown], kind="stable")]
    shown = [course.trials[row] for row in best_first] + course.pending[:MOST_PENDING]
    names, others = subject.columns(subject.tabled_names), metrics.others[:MOST_COLUMNS]
    timed = course.seconds > SHORTEST_TIMED * result.nfev
    stepped = any(trial.curve for trial in shown)
    causes = {trial.id: cause_anchor(group) for group in course.causes[:MOST_CAUSES] for trial in group}
    on_front = {trial.id for trial in result.front}
    shown.sort(key=lambda trial: trial.id not in on_front)
    rows = []
    for trial in shown:
        state, step = _state(subject, trial, on_front), trial.curve[-1][0] if trial.curve else None
        seconds = math.nan if trial.seconds is None else trial.seconds
        rows.append(
            [
                Cell(str(trial.id), trial.id, anchor=f"trial-{trial.id}"),
                _value(subject, trial),
                *(metrics.cell(trial, name) for name in metrics.goals[1:]),
                Cell(state, tone=state, link=causes.get(trial.id, "")),
                *(metrics.cell(trial, name) for name in others),
                *[Cell(f"{step:,}" if step else "", step)] * stepped,
                *[Cell(words.rough(seconds), trial.seconds)] * timed,
                *setting_cells(subject, trial, names),
                *[Cell(words.printable(" ".join((trial.error or "").split()), LONGEST_ERROR))] * bool(causes),
            ]
        )
    columns = ["Trial", *map(metrics.title, metrics.goals), "State", *map(metrics.title, others)]
    columns += [
        *["Steps"] * stepped,
        *["Seconds"] * timed,
        *map(words.printable, names),
        *["Cause"] * bool(causes),
    ]
    return Section(TITLE, "The best come first.", [Table(columns, rows, _cuts(subject, len(shown)), brief=5)])


def trial_hints(sections: list[Section]) -> dict[int, str]:
    """Each listed trial in a few lines, for a notebook, where no script can read them from the table."""
    return {
        int(row[0].text): "\n".join(
            f"{title}: {cell.text}" for title, cell in zip(table.columns, row, strict=True) if cell.text
        )
        for section in sections
        if section.title == TITLE
        for table in section.tables
        for row in table.rows
    }


def setting_cells(subject: Subject, trial: Trial, names: list[str]) -> list[Cell]:
    values, orders = trial.space.flatten(x := trial.x), set(subject.orders.values())
    return [
        _cell(subject, name, values[name])
        if name in values
        else Cell(subject.order_text(name, x) if name in orders else "")
        for name in names
    ]


def _cuts(subject: Subject, shown: int) -> str:
    cuts, names, count = [], len(subject.tabled_names), len(subject.result.trials)
    if names < len(subject.parameters):
        which = " with the largest effects" * bool(subject.effects)
        cuts.append(f"{names} parameters of {len(subject.parameters):,}{which}")
    if len(others := subject.metrics.others) > MOST_COLUMNS:
        cuts.append(f"{MOST_COLUMNS} other metrics of {len(others):,}")
    if shown < count:
        cuts.append(
            f"{shown:,} trials of {count:,}, as the charts do: the best, the latest and a sample of the rest"
        )
    return f"This shows {', and '.join(cuts)}. For all, use basinwise export or to_dataframe()." * bool(cuts)


def _value(subject: Subject, trial: Trial) -> Cell:
    """A stopped trial's last value is no result, so it stands in brackets and sorts as none."""
    if trial.state == "stopped":
        last = subject.metrics.cell(trial, subject.metrics.goals[0]).text
        return Cell(last and f"({last})", math.nan, "quiet")
    return Cell("") if trial.value is None else Cell(subject.course.number(trial.value), trial.value)


def _state(subject: Subject, trial: Trial, on_front: set[int]) -> str:
    if trial.space is not subject.result.space:
        return "outside"
    if trial.id in on_front:
        return "front" if len(subject.metrics.goals) > 1 else "best"
    return trial.state if trial.feasible else "infeasible"


def _cell(subject: Subject, name: str, value: Any) -> Cell:
    numeric = isinstance(value, numbers.Real) and not isinstance(value, bool)
    key = float(value) if numeric and abs(value) <= sys.float_info.max else None
    return Cell(subject.parameters[name].text(value), key)
