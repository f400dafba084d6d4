"""`explain`: check the arguments, spend the budget, and gather the findings."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Any

import numpy as np

from basinwise.comparison.baseline import baseline_numbers
from basinwise.errors import InputError, ObjectiveError, whole_number
from basinwise.evaluation.backend import Objective
from basinwise.evaluation.probing import probing, study_for
from basinwise.fitting import Fit, as_fit
from basinwise.landscape.analysis.evidence import Evidence
from basinwise.landscape.analysis.patch import Patch
from basinwise.landscape.analysis.simplest import Reverts
from basinwise.landscape.analysis.surrogate import Surrogate
from basinwise.landscape.analysis.survey import Survey
from basinwise.landscape.conclusions import concluded
from basinwise.landscape.landscape import Landscape
from basinwise.landscape.memo import Memo
from basinwise.landscape.probes.plan import Plan, default_budget
from basinwise.landscape.probes.prober import Prober
from basinwise.space import Array, Choice
from basinwise.space.options import StoredObject
from basinwise.study import Result
from basinwise.study.sources import optuna, result_from
from basinwise.study.threads import OneThread
from basinwise.trials import Trial
from basinwise.trials.goal import Goals, Limits


def explain(
    result: Any,
    objective: Objective | None = None,
    *,
    goal: Goals = None,
    require: Limits = None,
    variables: Iterable[str] | None = None,
    budget: int | None = None,
    baseline: Any = None,
    ranks_only: bool = False,
    threshold: float | None = None,
    workers: int | None = None,
    executor: Any = None,
    timeout: float | None = None,
    vectorized: bool | int = False,
    instances: Any = None,
    callback: Callable[[Trial], object] | None = None,
    progress: bool | None = None,
) -> Landscape:
    """Say what matters around the best point, what interacts, and how the objective curves there.

    Args:
        result: What `minimize` or `maximize` returned, a study, an Optuna study, or a DataFrame; or the
            path of a study, of Optuna's database, or of a sheet of past runs.
        objective: The function that was searched. Without it, only the trials already made are used.
        goal: Another metric to explain, around its own best point. The study keeps its goal.
        require: Other limits to explain it under.
        variables: The columns of a sheet that are settings. By default, those before the goal's.
        budget: The most further evaluations; fewer are made if the answer needs no more. They join the
            study's trials. The default is 30, and 10 for each parameter; or half the search, up to 1,000.
        baseline: Your usual settings, to find the fewest changes to them that keep 95% of the gain.
        ranks_only: Use only the order of the values. The Hessian is then known up to a factor.
        threshold: The change in the objective below which you do not care. The default is 1% of the
            largest effect or of the search's gain, whichever is less.

    The other arguments are those of `minimize`. An exception that ends the probing, Ctrl-C included, has
    the trials so far, probes among them, as its `result`.
    """
    given = _explainable(result_from(result, goal=goal, require=require, variables=variables))
    budget = _checked_budget(budget, objective, given)
    if threshold is not None and not (isinstance(threshold, numbers.Real) and 0 <= threshold < math.inf):
        raise InputError(f"threshold must be a finite number, 0 or more, not {threshold!r}")
    base = None if baseline is None else baseline_numbers(given.space, baseline).tolist()

    with ExitStack() as stack:
        study, before = None, given
        if objective is not None and budget:
            _check_options(given)
            objective = _as_evaluated(objective, result, given)
            study = stack.enter_context(study_for(result, given, goal is None and require is None))
            means = {"workers": workers, "executor": executor, "timeout": timeout, "vectorized": vectorized}
            means["instances"] = instances
            evaluate = stack.enter_context(
                probing(study, objective, budget=budget, callback=callback, progress=progress, **means)
            )
            before = as_fit(study.result()) if study.path else given
        memo = Memo.of(before, given, probing=study is not None)
        memo.baseline = memo.baseline if base is None else base
        memo.threshold = memo.threshold if threshold is None else float(threshold)
        threads = stack.enter_context(ExitStack())
        threads.enter_context(OneThread())

        def evaluate_with_own_threads(points: list[Array]) -> list[Trial]:
            threads.close()
            trials = evaluate(points)
            threads.enter_context(OneThread())
            return trials

        centre = memo.centre_in(before)
        assert centre
        evidence = Evidence(before, centre, memo.since, bool(ranks_only))
        reverts = None if memo.baseline is None else Reverts(evidence, np.array(memo.baseline))
        patch, prober = Patch(evidence), None
        if study:
            memo.save(study)
            prober = Prober(evidence, evaluate_with_own_threads, budget, before.settings.seed or 0)
            patch = Plan(prober, memo.threshold, reverts).spend()
        surrogate = Surrogate(evidence)
        survey = Survey(evidence, memo.threshold, surrogate)
        if study:
            memo.negligible = 0.0 if ranks_only else evidence.unit * float(survey.threshold)
            memo.save(study)
        after = as_fit(study.result()) if study else before
        return concluded(after, centre, survey, surrogate, patch, reverts, prober)


def _explainable(result: Result) -> Result:
    if result.closest:
        raise ObjectiveError(f"there is nothing to explain. {result.headline}")
    if result.best is None or not math.isfinite(result.fun):
        raise ObjectiveError("there is nothing to explain, since no trial has given a usable value")
    return as_fit(result)


def _as_evaluated(objective: Objective, source: Any, result: Result) -> Objective:
    if isinstance(result, Fit):
        return result.objective(objective)
    return optuna.objective_of(source, objective) if optuna.is_study(source) else objective


def _check_options(result: Result) -> None:
    for name, variable in result.space.variables.items():
        if isinstance(variable, Choice) and any(isinstance(each, StoredObject) for each in variable.values):
            raise InputError(
                f"the options of {name!r} are objects, which a study's file holds only by name; "
                "explain the result of minimize, or Study(space, path)"
            )


def _checked_budget(budget: object, objective: object, result: Result) -> int:
    if objective is not None and not callable(objective):
        raise InputError(f"the objective must be a function of the point, not {objective!r}")
    if budget is None:
        return default_budget(result.space.size, result.nfev)
    if (whole := whole_number("budget", budget, least=0)) and objective is None:
        raise InputError("a budget can only be spent on an objective: explain(result, objective, budget=...)")
    return whole
