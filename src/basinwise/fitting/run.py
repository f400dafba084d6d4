"""`fit`: checks its arguments, and runs `minimize` with the least-squares search."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from basinwise.errors import InputError, StudyError, unknown
from basinwise.evaluation.optimize import optimize
from basinwise.evaluation.signals import result_shown_if_interrupted
from basinwise.fitting.data import Data
from basinwise.fitting.models import LOSSES
from basinwise.fitting.objective import CountWatch, Setup
from basinwise.fitting.result import Fit, fit_of
from basinwise.fitting.search.observations import COUNT
from basinwise.space import Float, Variable
from basinwise.study import StudyPath, load
from basinwise.trials import VALUE

NOT_FOR_FITS = ("goal", "steps", "instances", "mean", "cap")


def fit(
    model: Callable[..., Any],
    space: Any,
    *,
    observed: Any = None,
    sigma: Any = None,
    against: Any = None,
    absolute_sigma: bool = False,
    loss: str = "linear",
    loss_scale: float | None = None,
    **keywords: Any,
) -> Fit:
    """Find the parameters with the least sum of squared residuals, and their error bars.

    Args:
        model: Gets a point, and returns an array of residuals; or of predictions, if `observed` is given.
            An `Exception`, or NaN among them, fails that trial.
        space: As for `minimize`. A plain number or array stands for `Float(start=...)`.
        observed: What the predictions should be. NaN marks an observation that is missing.
        sigma: The deviation of each observation, or one for all. Each residual is divided by it.
        against: What the report plots the observations against, such as time.
        absolute_sigma: The residuals are in true standard deviations. By default, as in SciPy, the error
            bars are scaled by the reduced chi-square.
        loss: "linear" for the sum of squares; or "huber", "soft_l1" or "cauchy", which resist outliers.
        loss_scale: The size of residual from which a robust loss gives way, as SciPy's `f_scale`. By
            default it follows the residuals' own spread.
        keywords: Those of `minimize`, such as `budget`, `seed`, `study`, `workers`, `timeout` and
            `constraints`. The run ends before the budget once the fit has converged.

    Raises:
        ObjectiveError: The residuals are not as many as the data, or as before. Also as `minimize` does.
    """
    if observed is None and (sigma is not None or against is not None):
        raise InputError("sigma and against describe the observations, so give observed too")
    data = None if observed is None else Data.of(observed, sigma, against)
    with result_shown_if_interrupted():
        return run_fit(model, _variables(space), Setup(data, absolute_sigma, loss, loss_scale), **keywords)


def run_fit(model: Callable[..., Any], space: Any, setup: Setup, **keywords: Any) -> Fit:
    _check(setup, keywords)
    # The search finds and averages noise itself, from the residuals, which say more than their sum does.
    if (noisy := keywords.pop("noisy", None)) is not None:
        setup = replace(setup, noisy=bool(noisy))
    if keywords.get("strategy", "auto") == "auto":
        keywords["strategy"] = setup.search()
    keywords["callback"] = CountWatch(_stored_count(keywords.get("study")), keywords.get("callback"))
    objective = setup.objective(model, bool(keywords.get("vectorized")))
    try:
        return fit_of(optimize("minimize", objective, space, goal=VALUE, noisy=False, **keywords))
    except BaseException as error:
        if "result" in vars(error):
            vars(error)["result"] = fit_of(vars(error)["result"])
        raise


def _check(setup: Setup, keywords: dict[str, Any]) -> None:
    for name in NOT_FOR_FITS:
        if keywords.pop(name, None) is not None:
            raise InputError(f"a fit takes no {name}: it minimises the sum of squares of whole runs")
    if setup.loss not in LOSSES:
        raise InputError(unknown("loss", setup.loss, LOSSES))
    if not (
        (scale := setup.loss_scale) is None or (isinstance(scale, numbers.Real) and 0 < scale < math.inf)
    ):
        raise InputError(f"loss_scale must be a number above 0, not {scale!r}")
    if setup.absolute_sigma not in (True, False):
        raise InputError(f"absolute_sigma must be True or False, not {setup.absolute_sigma!r}")
    if keywords.get("noisy") not in (None, True, False):
        raise InputError(f"noisy must be True, False or None, not {keywords['noisy']!r}")
    if not ((callback := keywords.get("callback")) is None or callable(callback)):
        raise InputError(f"callback must be a function of the trial, not {callback!r}")


def _variables(space: Any) -> Any:
    if isinstance(space, Mapping):
        return {
            name: each if isinstance(each, Variable) else Float(start=each) for name, each in space.items()
        }
    return space if isinstance(space, Variable) else Float(start=space)


def _stored_count(study: StudyPath | None) -> float | None:
    try:
        done = [trial for trial in load(study).trials if trial.state == "done"] if study else []
    except StudyError:  # opening it for the run will create it, or say what is wrong
        return None
    if done and COUNT not in done[0].metrics:
        raise StudyError(f"{study} is not a fit: its trials have no residuals; use another study file")
    return done[0].metrics[COUNT] if done else None
