"""Evaluates chosen points as trials of a study, outside its search and its budget."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from basinwise.evaluation.backend import Job, Objective
from basinwise.evaluation.instances import Instances, listed, revived
from basinwise.evaluation.loop import Loop
from basinwise.evaluation.progress import showing
from basinwise.evaluation.schedule import Callback, taken_over
from basinwise.space import Array
from basinwise.study import Result, Study
from basinwise.study.file.locks import sole_run
from basinwise.trials import Trial


def study_for(source: object, result: Result, own_goal: bool) -> AbstractContextManager[Study]:
    """That to which probes of the source's result are added: the caller's, if it is one, which stays open."""
    return nullcontext(source) if isinstance(source, Study) and own_goal else Study.continuing(result)


@contextmanager
def probing(
    study: Study,
    objective: Objective,
    *,
    budget: int | None = None,
    callback: Callable[[Trial], object] | None = None,
    progress: bool | None = None,
    instances: Any = None,
    **means: Any,
) -> Iterator[Callable[[Iterable[Array]], list[Trial]]]:
    """Gives a function from points, as `numbers` that the space allows, to their finished trials in order.

    It gives fewer trials than points once the callback has asked to stop. `budget` is only the length of the
    progress bar. `means` are `workers`, `executor`, `timeout` and `vectorized`. Each trial runs whole, on the
    study's `instances` unless they are given. An exception in the block gets the trials as its `result`.
    """
    record, watcher = study.record, Callback(callback)

    settings = record.settings
    items = listed(instances) if instances is not None else revived(settings.instances or ())
    record.orphans()

    def evaluate(points: Iterable[Array]) -> list[Trial]:
        waiting, trials = deque(points), list[Trial]()

        def source(count: int, _running: int) -> Job:
            if watcher.stopped or not waiting:
                return []
            job: Job = []
            while waiting and len(job) < count:
                job.append(trial := taken_over(record, waiting.popleft(), "given"))
                trial.hand = record.hand  # or a batch would take it over twice
            trials.extend(job)
            return job

        loop.run(study, source, [*observers, watcher.observe])
        return trials

    with (
        Loop(objective, **means) as loop,
        sole_run(study.path),
        showing(record, budget and record.finished + budget, progress) as observers,
    ):
        if items:
            loop.instances = Instances(
                items, settings.mean == "geometric", settings.seed or 0, shares_seeds=False
            )
        try:
            yield evaluate
        except BaseException as error:  # without a file, the trials are nowhere else
            vars(error)["result"] = study.result()
            raise
