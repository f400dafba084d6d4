"""The one loop: ask, evaluate, tell, with no barrier between them."""

from __future__ import annotations

import math
import numbers
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Self

from basinwise.errors import InputError, StudyError, whole_number
from basinwise.evaluation.backend import Backend, Evaluation, Job, Objective, Outcomes
from basinwise.evaluation.command import Command
from basinwise.evaluation.in_process import InProcess
from basinwise.evaluation.progress import Observer
from basinwise.evaluation.signals import Interrupts
from basinwise.evaluation.vectorized import Vectorized, batch_size, stacked
from basinwise.study import Failure, Study
from basinwise.trials import Trial

MOST_WORKERS = 10_000
# Given how many trials are wanted and how many are running, gives the next. The loop ends when it gives
# none and none are running.
Source = Callable[[int, int], Job]


class Loop:
    """An objective with the means to evaluate it. Its workers live until it is closed."""

    def __init__(
        self,
        objective: Objective,
        *,
        workers: int | None = None,
        executor: Any = None,
        timeout: float | None = None,
        vectorized: bool | int = False,
    ) -> None:
        if not callable(objective):
            raise InputError(f"the objective must be a function of the point, not {objective!r}")
        if workers is not None and (workers := whole_number("workers", workers)) > MOST_WORKERS:
            raise InputError(f"workers is {workers:,}; the limit is {MOST_WORKERS:,}")
        if timeout is not None and not (isinstance(timeout, numbers.Real) and 0 < timeout < math.inf):
            raise InputError(f"timeout must be a number of seconds above 0, not {timeout!r}")
        if not isinstance(vectorized, bool):
            vectorized = whole_number("vectorized, if not True or False,", vectorized)
        self.first_failure: tuple[Trial, BaseException | None] | None = None
        self._vectorized, self._interrupts = vectorized, Interrupts()
        self._backend = self._choose(
            Vectorized(objective) if vectorized else objective, workers, executor, timeout
        )

    def _choose(self, objective: Objective, workers: int | None, executor: Any, timeout: Any) -> Backend:
        if isinstance(objective, Command) and (workers > 1 if workers else executor is not None):
            objective.check_side_by_side()
        if executor is None and timeout is None and workers in (None, 1) and type(objective) is not Command:
            return InProcess(objective, self._interrupts)
        from basinwise.evaluation.parallel import Workers, on_executor

        if executor is None:
            return Workers(objective, workers or 1, timeout)
        return on_executor(objective, executor, workers, timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._backend.close()

    def run(self, study: Study, source: Source, observers: Sequence[Observer] = ()) -> None:
        """Whatever exception ends it, each value that has come in is recorded first."""
        with self._interrupts as interrupts:
            try:
                self._cycle(study, source, observers)
            except BaseException:
                interrupts.held = True
                try:
                    self._salvage(study)
                finally:
                    self._backend.close()
                self._salvage(study)
                raise

    def _cycle(self, study: Study, source: Source, observers: Sequence[Observer]) -> None:
        backend, ended, interrupts = self._backend, self._backend.ended, self._interrupts
        size = batch_size(study.space) if self._vectorized is True else self._vectorized or 1
        jobs = running = 0
        while True:
            while not ended and jobs < backend.capacity and (job := source(size, running)):
                interrupts.held = True
                backend.submit(job, stacked(job) if self._vectorized else job[0].x)
                interrupts.release()
                jobs, running = jobs + 1, running + len(job)
            if not jobs:
                return
            if not ended:
                backend.wait()
            while ended:
                interrupts.held = True
                told = self._tell(study, *ended[0])
                ended.popleft()
                interrupts.release()
                jobs, running = jobs - 1, running - len(told)
                for trial in told:
                    for observer in observers:
                        observer(trial)

    def _salvage(self, study: Study) -> None:
        while self._backend.ended:
            job, evaluation = self._backend.ended.popleft()
            # The signal may be what made an evaluation fail, so that one is left to be run again.
            if not (self._interrupts.received and isinstance(evaluation.outcome, Failure)):
                with suppress(StudyError):  # the file is what failed, and that error is on its way
                    self._tell(study, job, evaluation)

    def _tell(self, study: Study, job: Job, evaluation: Evaluation) -> list[Trial]:
        outcome, seconds = evaluation.outcome, evaluation.seconds and evaluation.seconds / len(job)
        record = study.record
        told: list[Trial] = []
        with record.writing():
            for asked in job:
                trial = record.trials[asked.id]
                own = outcome[len(told)] if isinstance(outcome, Outcomes) else outcome
                if trial.state == "pending":
                    record.finish(trial, own, seconds)
                else:  # told by hand in the meantime; both values are kept
                    trial = record.add(trial.numbers, own, seconds)
                told.append(trial)
        if record.failures and self.first_failure is None:
            self._show_failure(told, evaluation)
        return told

    def _show_failure(self, told: list[Trial], evaluation: Evaluation) -> None:
        if failed := next((trial for trial in told if trial.error is not None), None):
            self.first_failure = failed, evaluation.cause
            print(f"basinwise: trial {failed.id} failed: {failed.error}", file=sys.stderr, flush=True)
