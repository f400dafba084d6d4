"""Which trials a search runs next, and when it stops."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable

import numpy as np

from basinwise.errors import InputError, StudyFinished
from basinwise.evaluation.backend import Job
from basinwise.study import Stopping, Study
from basinwise.study.record import Record
from basinwise.study.settings import MOST_TRIALS
from basinwise.trials import Trial

MOST_FAILURES = 20  # with no success, the objective is taken to be broken
CALLBACK_STOPPED = "the callback asked to stop"


def only_failures(record: Record) -> bool:
    return 0 < record.failures == record.finished


class Callback:
    """The caller's function, which sees each finished trial and may stop the run."""

    def __init__(self, function: Callable[[Trial], object] | None) -> None:
        if not (function is None or callable(function)):
            raise InputError(f"callback must be a function of the trial, not {function!r}")
        self._function, self.stopped = function, False

    def observe(self, trial: Trial) -> None:
        # Not any true value: a callback that ends in file.write returns a count.
        if self._function is not None and ((answer := self._function(trial)) is True or answer is np.True_):
            self.stopped = True


class Schedule:
    """First the trials that an earlier run left pending, then new ones. Those running may always finish."""

    def __init__(self, study: Study, stopping: Stopping, callback: Callback) -> None:
        self.message: str | None = None
        self._study, self._stopping, self._callback = study, stopping, callback
        self._interrupted = deque(trial for trial in study.pending if trial.space is study.space)
        self._most_failures = (study.record.failures // MOST_FAILURES + 1) * MOST_FAILURES

    def next(self, count: int, running: int) -> Job:
        record = self._study.record
        if self._callback.stopped:
            self.message = CALLBACK_STOPPED
        self.message = self.message or self._stopping.reason(record)
        if self.message:
            return []
        most = record.settings.budget or MOST_TRIALS
        if only_failures(record):
            most = min(most, self._most_failures)
        if (count := min(count, most - record.finished - running)) <= 0:
            return []
        job: Job = []
        while self._interrupted and len(job) < count:
            if (trial := self._interrupted.popleft()).state == "pending":
                job.append(trial)
        try:
            return job or self._study.ask_many(count)
        except StudyFinished as finished:
            # A value that is still to come may give the search more to try.
            self.message = None if running else str(finished)
            return []
