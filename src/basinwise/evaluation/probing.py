"""Evaluates chosen points as trials of a study, outside its search and its budget."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from basinwise.evaluation.backend import Job, Objective
from basinwise.evaluation.lock import sole_loop
from basinwise.evaluation.loop import Loop
from basinwise.evaluation.progress import showing
from basinwise.evaluation.schedule import Callback
from basinwise.space import Array
from basinwise.study import Study
from basinwise.trials import Trial


@contextmanager
def probing(
    study: Study,
    objective: Objective,
    *,
    budget: int | None = None,
    callback: Callable[[Trial], object] | None = None,
    progress: bool | None = None,
    **means: Any,
) -> Iterator[Callable[[Iterable[Array]], list[Trial]]]:
    """Gives a function from points, as `numbers` that the space allows, to their finished trials in order.

    It gives fewer trials than points once the callback has asked to stop. `budget` is only the length of the
    progress bar. `means` are `workers`, `executor`, `timeout` and `vectorized`.
    """
    record, watcher = study.record, Callback(callback)

    interrupted = {trial.numbers.tobytes(): trial for trial in study.pending if trial.origin == "given"}

    def begin(numbers: Array) -> Trial:
        """A probe that an earlier run left pending is taken over, or a resumed search would run it again."""
        trial = interrupted.pop(numbers.astype(study.space.dtype).tobytes(), None)
        if trial and trial.space is study.space and trial.state == "pending":
            return trial
        return record.begin([numbers], "given")[0]

    def evaluate(points: Iterable[Array]) -> list[Trial]:
        waiting, trials = deque(points), list[Trial]()

        def source(count: int, _running: int) -> Job:
            if watcher.stopped or not waiting:
                return []
            with record.writing():
                job = [begin(waiting.popleft()) for _ in range(min(count, len(waiting)))]
            trials.extend(job)
            return job

        loop.run(study, source, [*observers, watcher.observe])
        return trials

    with (
        Loop(objective, **means) as loop,
        sole_loop(study.path),
        showing(record, budget and record.finished + budget, progress) as observers,
    ):
        yield evaluate
