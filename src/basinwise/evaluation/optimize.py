"""`minimize` and `maximize`."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Iterable
from typing import Any, Concatenate, ParamSpec

from basinwise.errors import ObjectiveError
from basinwise.evaluation.backend import Objective
from basinwise.evaluation.command import Command
from basinwise.evaluation.lock import sole_loop
from basinwise.evaluation.loop import Loop
from basinwise.evaluation.mending import GIVEN_UP, INTERRUPTED, start_anew_if_mended
from basinwise.evaluation.progress import showing
from basinwise.evaluation.schedule import Callback, Schedule, only_failures
from basinwise.evaluation.signals import Terminated
from basinwise.space import Constraint, Variables
from basinwise.strategies.protocol import Strategy
from basinwise.study import Result, Stopping, Study
from basinwise.study.capacity import largest_default
from basinwise.study.store import StudyPath
from basinwise.study.stored import StoredRecord
from basinwise.trials import Trial

Keywords = ParamSpec("Keywords")

# With no rule to stop by: enough for a model of a small space, and for a few sweeps of a large one.
LEAST_DEFAULT_BUDGET = 100
DEFAULT_BUDGET_PER_VARIABLE = 25


def optimize(
    direction: str,
    objective: Objective,
    space: Variables,
    *,
    budget: int | None = None,
    seed: int | None = None,
    strategy: str | Strategy = "auto",
    start: Any = None,
    constraints: Constraint | Iterable[Constraint] = (),
    noisy: bool | None = None,
    workers: int | None = None,
    executor: Any = None,
    timeout: float | None = None,
    vectorized: bool | int = False,
    target: float | None = None,
    patience: int | None = None,
    max_time: float | None = None,
    study: StudyPath | None = None,
    callback: Callable[[Trial], object] | None = None,
    progress: bool | None = None,
) -> Result:
    """Find the point of `space` at which `objective` is best, in as few evaluations as possible.

    Args:
        objective: Gets a point and returns a number, or an `Outcome`. An `Exception` or NaN fails that trial.
        space: A dict of variables, and the objective gets a dict; or one variable, and it gets the value.
        budget: The most trials, resumed ones included. With no other rule to stop by, it defaults to that
            of the stored study, or else to 25 for each variable and at least 100.
        seed: Makes a serial run repeatable.
        strategy: "auto", "racos", "sac", "es", "one-plus-one", "random", or a configured object.
        start: A point, or a list of points, to evaluate first.
        constraints: Functions of a point, or text such as "a + b <= 4", true where it may be evaluated.
        noisy: Whether the same point gives varying values. By default, at most two repeats find out.
        workers: How many evaluations run at once, each in a process of its own.
        executor: A `concurrent.futures.Executor` or a Dask `Client` to evaluate on. It is left open.
        timeout: Seconds after which an evaluation is killed, with all that it started, and fails.
        vectorized: The objective gets a batch, with one more axis in front of each value, and returns a
            value for each point. A number sets the size of the batch.
        target: Stop at a value as good as this.
        patience: Stop after so many evaluations with nothing better.
        max_time: Begin no evaluation after so many seconds.
        study: A file that keeps every trial. If it exists, the run goes on from it.
        callback: Gets each finished trial, and may return True to stop.
        progress: By default, a bar on a terminal and nothing elsewhere. True logs each new best there.

    Raises:
        InputError: An argument cannot be used. Nothing has been evaluated.
        StudyError: The file is no study, is in use, or measures something else.
        ObjectiveError: No evaluation succeeded, of 20 or of the whole budget.

    Any exception that ends the search, Ctrl-C included, has what was found so far as its `result`.
    """
    stopping, watcher = Stopping(target, patience, max_time), Callback(callback)
    settings: dict[str, Any] = {"seed": seed, "strategy": strategy, "start": start, "noisy": noisy}
    settings |= objective.stored(timeout) if isinstance(objective, Command) else {}
    with (
        Loop(objective, workers=workers, executor=executor, timeout=timeout, vectorized=vectorized) as loop,
        sole_loop(study),
        Study(
            space, study, direction=direction, budget=budget, constraints=constraints, **settings
        ) as opened,
    ):
        if opened.budget is None and not stopping.given:
            opened.budget = _default_budget(opened)
        try:
            start_anew_if_mended(opened, loop, watcher.observe)
            return _search(opened, loop, stopping, watcher, progress)
        except BaseException as error:
            # Before the search begins, the message is still that of the last run, which mending goes by.
            if isinstance(error, KeyboardInterrupt | Terminated) and not opened.record.settings.message:
                how = " by SIGTERM" * isinstance(error, Terminated)
                opened.record.update(message=INTERRUPTED + how + "; it can be resumed" * bool(study))
            vars(error)["result"] = opened.result()
            raise


def _default_budget(study: Study) -> int:
    if isinstance(study.record, StoredRecord) and study.record.earlier_budget:
        return study.record.earlier_budget
    default = max(LEAST_DEFAULT_BUDGET, DEFAULT_BUDGET_PER_VARIABLE * study.space.size)
    return min(default, largest_default(study.space))


def _search(study: Study, loop: Loop, stopping: Stopping, watcher: Callback, progress: bool | None) -> Result:
    record, schedule = study.record, Schedule(study, stopping, watcher)
    record.update(message="")
    with showing(record, study.budget, progress) as observers:
        loop.run(study, schedule.next, [*observers, watcher.observe])
    if only_failures(record) and not watcher.stopped:
        record.update(message=GIVEN_UP)
        first, cause = loop.first_failure or (next(t for t in record.trials if t.state == "failed"), None)
        which = "the only evaluation" if record.failures == 1 else f"all {record.failures:,} evaluations"
        raise ObjectiveError(f"{which} failed; trial {first.id}, at {first.x!r}: {first.error}") from cause
    record.update(message=schedule.message)
    return study.result()


def _towards(direction: str, run: Callable[Concatenate[str, Keywords], Result]) -> Callable[Keywords, Result]:
    """`minimize` and `maximize` share one signature and one description."""

    def search(*arguments: Keywords.args, **keywords: Keywords.kwargs) -> Result:
        try:
            return run(direction, *arguments, **keywords)
        except (KeyboardInterrupt, Terminated) as interrupt:
            if result := getattr(interrupt, "result", None):
                print(f"\n{result}", file=sys.stderr, flush=True)
            raise

    signature = inspect.signature(run)
    vars(search)["__signature__"] = signature.replace(parameters=list(signature.parameters.values())[1:])
    search.__name__ = search.__qualname__ = direction
    search.__doc__ = (run.__doc__ or "").replace(
        "is best", f"is {'least' if 'min' in direction else 'greatest'}"
    )
    return search


minimize = _towards("minimize", optimize)
maximize = _towards("maximize", optimize)
