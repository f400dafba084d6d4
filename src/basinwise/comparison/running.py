"""`compare`."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from basinwise.comparison.baseline import baseline_numbers, default_baseline
from basinwise.errors import InputError, ObjectiveError, whole_number
from basinwise.evaluation.backend import Objective
from basinwise.evaluation.probing import probing, study_for
from basinwise.fitting import Fit, as_fit
from basinwise.space import Array, Choice
from basinwise.space.options import StoredObject
from basinwise.study import Result, Study, StudyPath, load
from basinwise.study.noise import Comparison, compared
from basinwise.study.noise.comparison import is_baselines_turn
from basinwise.study.noise.paired import FEWEST_PAIRS
from basinwise.study.noise.ranking import alike
from basinwise.study.settings import checked_budget
from basinwise.trials import Trial
from basinwise.trials.goal import Goals, Limits
from basinwise.trials.trial import seed_of


def compare(
    result: Result | Study | StudyPath,
    objective: Objective,
    *,
    baseline: Any = None,
    budget: int = 30,
    x: Any = None,
    goal: Goals = None,
    require: Limits = None,
    instances: Any = None,
    workers: int | None = None,
    executor: Any = None,
    timeout: float | None = None,
    vectorized: bool | int = False,
    callback: Callable[[Trial], object] | None = None,
    progress: bool | None = None,
) -> Comparison:
    """Say whether a study's best point really beats a baseline, from fresh runs of both in turn.

    Each run has a new `trial.seed`, and becomes a trial of the study's file, if it has one.

    Args:
        result: What `minimize` returned, a `Study`, or the path of one.
        objective: The study's own. Of a fit, its model or residuals; the gain is then in the sum of squares.
        baseline: Your usual settings, as a point of the space. A variable left out takes its start. By
            default the study's start, or else its typical trial.
        budget: How many runs to make, half of them at each point.
        x: The point to put to the test, if not the best: another of the front, say.
        goal: Another goal under which to pick the best point. The gain is in the first goal.
        require: Other limits.
        instances: The study's own, if they are objects that its file holds only by name.

    The other arguments are those of `minimize`. An exception that ends the runs, Ctrl-C included, has the
    study's trials so far as its `result`.
    """
    if not callable(objective):
        raise InputError(f"the objective must be a function of the point, not {objective!r}")
    runs = checked_budget(whole_number("budget", budget, least=2 * FEWEST_PAIRS)) // 2 * 2
    source = as_fit(_result_of(result))
    objective = source.objective(objective) if isinstance(source, Fit) else objective
    given = source.under(goal, require)
    if x is None and given.best is None:
        raise ObjectiveError(f"there is no best point to compare. {given.headline}")
    with ExitStack() as stack:
        study = stack.enter_context(study_for(result, given, goal is None and require is None))
        usual, against = (
            default_baseline(study)
            if baseline is None
            else (baseline_numbers(study.space, baseline), "the baseline")
        )
        tested = given.best.numbers if x is None and given.best else baseline_numbers(study.space, x, "x")
        sides = [_checked_point(study, numbers) for numbers in (tested, usual)]
        seed, trials = seed_of(given.settings.seed or 0, len(study.record.log)), []
        if not alike(*sides):
            means = {"workers": workers, "executor": executor, "timeout": timeout, "vectorized": vectorized}
            evaluate = stack.enter_context(
                probing(
                    study,
                    objective,
                    budget=runs,
                    callback=callback,
                    progress=progress,
                    instances=instances,
                    **means,
                )
            )
            trials = evaluate(sides[is_baselines_turn(seed, run)].numbers for run in range(runs))
        if trials and all(trial.state == "failed" for trial in trials):
            raise ObjectiveError(
                f"all {len(trials)} runs failed; the first, at {trials[0].x!r}: {trials[0].error}"
            )
        return compared(sides[0], sides[1], trials, study.record.goal, against, study.record.settings.units)


def _result_of(source: object) -> Result:
    if isinstance(source, str | os.PathLike):
        return load(source)
    if isinstance(source, Study):
        return source.result()
    if not isinstance(source, Result):
        raise InputError(f"compare takes a result, a study or a study's path, not {source!r}")
    return source


def _checked_point(study: Study, numbers: Array) -> Trial:
    """As a trial that is never run, to stand for the point."""
    point = Trial(-1, study.space, numbers)
    values = study.space.flatten(point.x)
    for name, variable in study.space.scalars.items():
        if isinstance(variable, Choice) and isinstance(values.get(name), StoredObject):
            raise InputError(
                f"the options of {name!r} are objects, which a study's file holds only by name; "
                "compare the result of minimize, or Study(space, path)"
            )
    return point
