"""Checks what a caller says of a study's trials, and records it: steps, results and corrections."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from basinwise.errors import InputError, ObjectiveError, unknown, whole_number
from basinwise.space import Array
from basinwise.study.record import Record
from basinwise.study.result import metric_names
from basinwise.trials import VALUE, Failure, Measurement, Outcome, Running, Trial, measurement_of


class Teller:
    """Its methods are those of `Study`. `running` gives a pending trial as its objective sees it."""

    def __init__(self, record: Record, running: Callable[[Trial], Running]) -> None:
        self._record, self._running = record, running
        self._reporting: dict[int, Running] = {}

    def report(self, trial: Trial | int, value: Any, step: int | None) -> bool:
        if (own := self._own(trial)).state != "pending":
            return True
        if own.id not in self._reporting:
            self._reporting[own.id] = self._running(own)
        if ended := self._reporting[own.id].report(value, step):
            self.tell(own, ..., None)
        return ended

    def tell(self, trial: Trial | int, value: Any, seconds: float | None) -> Trial:
        seconds = _checked_seconds(seconds)
        with self._record.writing():
            own = self._own(trial)
            running = self._reporting.get(own.id)
            if value is ... and not running:
                if own.measured.curve:  # its last report has told it
                    return own
                raise InputError(f"trial {own.id} has reported nothing, so tell needs its value")
            measured = (
                running.measurement(None if value is ... else value) if running else measurement_of(value)
            )
            if own.state == "pending":
                self._record.finish(own, measured, seconds)
                self._record.update(message="")  # of a run that this goes beyond
            elif own.state != "stopped" and not own.measured.same_as(measured):
                was = {"done": f"been told {own.value!r}", "failed": f"failed ({own.error})"}
                raise InputError(
                    f"trial {own.id} has already {was.get(own.state, 'been forgotten')}; "
                    "to correct it, use amend, and to record a repeat, use add"
                )
        self._reporting.pop(own.id, None)
        return self._fitting(own)

    def add(self, numbers: Array, value: Any, seconds: float | None) -> Trial:
        seconds = _checked_seconds(seconds)
        with self._record.writing():
            trial = self._record.add(numbers, value, seconds)
        return self._fitting(trial)

    def amend(self, trial: Trial | int, value: Any) -> Trial:
        with self._record.writing():
            if (own := self._own(trial)).finished is None:
                raise InputError(f"trial {own.id} has no result to amend; tell it one")
            self._record.amend(own, _amended(own, value, self._record))
        return self._fitting(own)

    def forget(self, trial: Trial | int) -> Trial:
        with self._record.writing():
            if (own := self._own(trial)).state != "forgotten":
                self._record.forget([own])
                self._record.update(message="")
        return own

    def _fitting(self, trial: Trial) -> Trial:
        misfit, self._record.misfit = self._record.misfit, None
        if misfit:
            raise ObjectiveError(f"{misfit}. Trial {trial.id} is kept")
        return trial

    def _own(self, trial: Trial | int) -> Trial:
        log = self._record.log
        number = trial.id if isinstance(trial, Trial) else whole_number("a trial's id", trial, least=0)
        if number >= len(log):
            raise InputError(f"the study has no trial {number}")
        own = log[number]
        if own is not trial and isinstance(trial, Trial) and not np.array_equal(own.numbers, trial.numbers):
            raise InputError(f"trial {number} of this study is another point; tell the study that was asked")
        return own


def _checked_seconds(seconds: Any) -> float | None:
    try:
        return None if seconds is None else float(seconds)
    except (TypeError, ValueError):
        raise InputError(f"seconds must be a number, not {seconds!r}") from None


def _amended(trial: Trial, given: Any, record: Record) -> Measurement:
    """What the correction does not name stays as it was measured."""
    new, goals = measurement_of(given), record.goal.names
    if isinstance(given, Failure):
        return replace(trial.measured, error=new.error)
    if new.error:
        raise InputError(f"a trial is amended with a number or a dict of metrics, not {given!r}")
    metrics = dict(new.metrics)
    if not isinstance(given.value if isinstance(given, Outcome) else given, Mapping):
        if len(goals) > 1:
            raise InputError(
                f"the study has several goals; say which to amend, as in {{{goals[0]!r}: {given!r}}}"
            )
        metrics = {goals[0]: metrics[VALUE]}
    known = metric_names(record.log, record.goal)
    for name in metrics.keys() - {*known, *(name for limit in record.goal.limits for name in limit.names)}:
        raise InputError(unknown("metric", name, known))
    margins = new.margins if isinstance(given, Outcome) else trial.measured.margins
    return replace(
        trial.measured, metrics={**trial.metrics, **metrics}, margins=margins, error=None, stopped=False
    )
