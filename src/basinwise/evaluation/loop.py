"""The one loop: ask, evaluate, tell, with no barrier between them."""

from collections.abc import Callable, Sequence

from basinwise.errors import StudyFinished
from basinwise.evaluation.backend import Backend
from basinwise.study import Result, Stopping, Study
from basinwise.trials import Trial


def run(
    study: Study, backend: Backend, stopping: Stopping, observers: Sequence[Callable[[Trial], object]] = ()
) -> Result:
    record = study.record
    record.update(message="")
    interrupted = [trial for trial in study.pending if trial.space is study.space]
    running, message = 0, None
    while True:
        message = message or stopping.reason(record)
        if not message and (free := backend.capacity - running):
            trials, interrupted = interrupted[:free], interrupted[free:]
            try:
                trials = trials or study.ask_many(free)
            except StudyFinished as finished:
                message = None if running else str(finished)
            backend.submit(trials)
            running += len(trials)
        if not running:
            break
        for trial, evaluation in backend.collect():
            running -= 1
            study.tell(trial, evaluation.outcome, seconds=evaluation.seconds)
            for observer in observers:
                if observer(trial) is True:
                    message = "the callback asked to stop"
    record.update(message=message)
    return study.result()
