"""`minimize` and `maximize`."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from typing import Any, Concatenate, ParamSpec

from basinwise.errors import InputError
from basinwise.evaluation.backend import Objective
from basinwise.evaluation.calls import takes_trial
from basinwise.evaluation.command import Command
from basinwise.evaluation.instances import Instances, label_of, listed
from basinwise.evaluation.loop import Loop
from basinwise.evaluation.run import Run
from basinwise.evaluation.schedule import Callback
from basinwise.evaluation.signals import result_shown_if_interrupted
from basinwise.space import Constraint, Variables
from basinwise.strategies.protocol import Strategy
from basinwise.study import Result, Stopping, Study, StudyPath
from basinwise.study.file.locks import sole_run
from basinwise.trials import Goal, Trial
from basinwise.trials.goal import Goals, Limits

Keywords = ParamSpec("Keywords")


def optimize(
    direction: str,
    objective: Objective,
    space: Variables,
    *,
    budget: int | None = None,
    goal: Goals = None,
    require: Limits = None,
    seed: int | None = None,
    strategy: str | Strategy = "auto",
    start: Any = None,
    constraints: Constraint | Iterable[Constraint] = (),
    noisy: bool | None = None,
    steps: int | None = None,
    instances: Iterable[Any] | None = None,
    mean: str | None = None,
    cap: float | None = None,
    related: Any = (),
    workers: int | None = None,
    executor: Any = None,
    timeout: float | None = None,
    vectorized: bool | int = False,
    target: float | None = None,
    patience: int | None = None,
    max_time: float | None = None,
    study: StudyPath | None = None,
    join: bool = False,
    trust: bool = False,
    callback: Callable[[Trial], object] | None = None,
    progress: bool | None = None,
) -> Result:
    """Find the point of `space` at which `objective` is best, in as few evaluations as possible.

    Args:
        objective: Gets a point, and returns a number, a dict of metrics or an `Outcome`; or yields one at
            each step. An `Exception`, or NaN for a goal, fails that trial. A second parameter named
            `trial` gets `id`, `seed`, `worker`, `instance` and `report(value)`.
        space: A dict of variables, and the objective gets a dict; or one variable, and it gets the value.
        budget: The most trials, resumed ones included. With no other rule to stop by, it defaults to that
            of the stored study, or else to 25 for each variable and at least 100.
        goal: The metric to optimise; a list of two to four, for a front; or a dict that gives each a
            direction. It may change on resume, at no cost.
        require: Limits on metrics, such as "ms <= 60". A trial that breaks one cannot win.
        seed: Makes a serial run repeatable.
        strategy: "auto", "racos", "sac", "es", "one-plus-one", "random", or a configured object.
        start: A point, or a list of points, to evaluate first.
        constraints: Functions of a point, or text such as "a + b <= 4", true where it may be evaluated.
        noisy: Whether the same point gives varying values. By default, a repeat or two find out.
        steps: The length of a whole run. Hopeless trials are then stopped early, and the budget counts whole
            runs.
        instances: Inputs to tune for. The objective is called for each, and the value is their mean.
        mean: Over the instances: "arithmetic", the default, or "geometric".
        cap: Ends a timed command once it has taken so many times as long as the best.
        related: Earlier studies of a similar job, to guide the search: results, files, sheets, Optuna's.
        workers: How many evaluations run at once, each in a process of its own.
        executor: A `concurrent.futures.Executor` or a Dask `Client` to evaluate on. It is left open.
        timeout: Seconds after which an evaluation is killed, with all that it started, and fails.
        vectorized: The objective gets a batch, with one more axis in front of each value, and returns a
            value for each point. A number sets the size of the batch.
        target: Stop at a value as good as this.
        patience: Stop after so many evaluations with nothing better.
        max_time: Begin no evaluation after so many seconds.
        study: A file that keeps every trial. If it exists, the run goes on from it.
        join: Work on the study beside another run on this machine, within one budget.
        trust: Resume without checking that an edited objective gives the values that are stored.
        callback: Gets each finished trial, and may return True to stop.
        progress: By default, a bar on a terminal and nothing elsewhere. True logs each new best there.

    Raises:
        InputError: An argument cannot be used. Nothing has been evaluated.
        StudyError: The file is no study, is in use, or measures something else.
        ObjectiveError: No evaluation succeeded, of 20 or of the whole budget; the objective has stopped
            working; or what it returns does not fit the goal.

    Any exception that ends the search, Ctrl-C included, has what was found so far as its `result`.
    """
    stopping, watcher = Stopping(target, patience, max_time), Callback(callback)
    stopping.check(Goal(goal, direction, require))
    if join and study is None:
        raise InputError("join needs the study to join")
    settings: dict[str, Any] = {"seed": seed, "strategy": strategy, "start": start, "noisy": noisy}
    settings |= {"goal": goal, "require": require, "related": related, "join": join}
    settings |= objective.stored(timeout) if hasattr(type(objective), "stored") else {}  # type: ignore[attr-defined]
    items = [] if instances is None else listed(instances)
    settings |= _steps(objective, steps, items, mean, bool(vectorized), cap)
    with (
        Loop(
            objective, workers=workers, executor=executor, timeout=timeout, vectorized=vectorized, cap=cap
        ) as loop,
        nullcontext() if join else sole_run(study),
        Study(
            space, study, direction=direction, budget=budget, constraints=constraints, **settings
        ) as opened,
    ):
        stored = opened.record.settings
        stopping.check(opened.record.goal)
        if stored.instances and not items:
            raise InputError("the study was made with instances; give them again")
        loop.instances = Instances(items, stored.mean == "geometric", stored.seed or 0) if items else None
        run = Run(opened, loop, stopping, watcher, progress, {"": objective, "instances": items}, join)
        return run.result(trust)


def _steps(
    objective: Objective,
    steps: int | None,
    items: list[Any],
    mean: str | None,
    vectorized: bool,
    cap: float | None,
) -> dict[str, Any]:
    """The study's settings for what a whole run is."""
    if vectorized and (steps or items):
        raise InputError("a vectorized objective cannot have steps or instances")
    if not items:
        if mean is not None:
            raise InputError("mean is taken over instances, and there are none")
        return {"steps": steps}
    if steps is not None:
        raise InputError("give steps or instances, not both: each instance is a step")
    if cap and mean == "geometric":
        raise InputError("cap cannot bound a geometric mean; use timeout")
    if not (isinstance(objective, Command) or takes_trial(objective)):
        raise InputError(
            "with instances, the objective needs a second parameter, trial, to read trial.instance"
        )
    return {"steps": len(items), "instances": list(map(label_of, items)), "mean": mean}


def _towards(direction: str, run: Callable[Concatenate[str, Keywords], Result]) -> Callable[Keywords, Result]:
    """`minimize` and `maximize` share one signature and one description."""

    def search(*arguments: Keywords.args, **keywords: Keywords.kwargs) -> Result:
        with result_shown_if_interrupted():
            return run(direction, *arguments, **keywords)

    signature = inspect.signature(run)
    vars(search)["__signature__"] = signature.replace(parameters=list(signature.parameters.values())[1:])
    search.__name__ = search.__qualname__ = direction
    search.__doc__ = (run.__doc__ or "").replace(
        "is best", f"is {'least' if 'min' in direction else 'greatest'}"
    )
    return search


minimize = _towards("minimize", optimize)
maximize = _towards("maximize", optimize)
