"""basinwise as a method of `scipy.optimize.minimize`."""

from __future__ import annotations

import inspect
import math
import numbers
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import OptimizeResult

from basinwise.errors import InputError, unknown, whole_number
from basinwise.evaluation.optimize import minimize
from basinwise.integrations.scipy_problem import Margins, limits, margins_of
from basinwise.integrations.scipy_projection import Projecting, nearest_allowed
from basinwise.landscape import explain
from basinwise.space import Array, Float, Space
from basinwise.strategies import registry
from basinwise.study import Result
from basinwise.study.capacity import largest_default
from basinwise.trials import Trial

PASSED_ON = ("seed", "strategy", "noisy", "workers", "executor", "timeout", "target", "max_time", "study")
EVALUATIONS_PER_VARIABLE = 500  # unless maxfev says otherwise
DEFAULT_TOL = 1e-8
# The status codes are Nelder-Mead's.
CONVERGED, OUT_OF_EVALUATIONS, OUT_OF_ITERATIONS, STOPPED = 0, 1, 2, 99


def scipy_method(
    fun: Callable[..., Any],
    x0: Array,
    args: tuple[Any, ...] = (),
    *,
    jac: Any = None,
    hess: Any = None,
    hessp: Any = None,
    bounds: Any = None,
    constraints: Any = (),
    callback: Callable[..., Any] | None = None,
    tol: float | None = None,
    maxfev: int | None = None,
    maxiter: int | None = None,
    disp: bool = False,
    **options: Any,
) -> OptimizeResult:
    """For `scipy.optimize.minimize(f, x0, method=scipy_method)`.

    It stops when the best value has long stayed within `tol`; given `maxfev` and no `tol`, it spends all of
    `maxfev`. An iteration is an evaluation that improves on the best. docs/migrating.md lists the options.
    """
    for name in options.keys() - PASSED_ON:
        raise InputError(unknown("option", name, ("maxfev", "maxiter", "tol", "disp", *PASSED_ON)))
    if any(derivative is not None for derivative in (jac, hess, hessp)):
        warnings.warn("basinwise does not use derivatives (jac, hess, hessp)", RuntimeWarning, stacklevel=3)
    size = len(x0)
    watch = _Watch(callback, DEFAULT_TOL if tol is None and maxfev is None else tol, maxiter, size)
    low, high = limits(bounds, size)
    variable = Float(low, high, start=np.clip(x0, low, high))
    if maxfev is None:
        budget = min(EVALUATIONS_PER_VARIABLE * size, largest_default(Space(variable)))
    else:
        budget = whole_number("maxfev", maxfev)
    if margins := margins_of(constraints):
        variable = _starting_inside(variable, margins)
        options["strategy"] = Projecting(registry.resolve(options.get("strategy", "auto")), margins)
        options["constraints"] = lambda x: margins(x) >= 0
    result = minimize(
        lambda x: fun(x, *args), variable, budget=budget, callback=watch, progress=bool(disp), **options
    )
    status, message = watch.ending or (CONVERGED, result.message)
    if not watch.ending and watch.tol is not None and result.nfev >= budget:
        status, message = OUT_OF_EVALUATIONS, f"{message} before the value settled; raise maxfev or tol"
    return OptimizeResult(
        x=result.x,
        fun=result.fun,
        nfev=result.nfev,
        nit=watch.iterations,
        success=status == CONVERGED,
        status=status,
        message=message,
        **_inverse_hessian(result),
    )


class _Watch:
    """Sees each finished trial, calls back at each new best, and says when to stop."""

    def __init__(self, callback: Any, tol: float | None, maxiter: int | None, size: int) -> None:
        if tol is not None and not (isinstance(tol, numbers.Real) and tol >= 0):
            raise InputError(f"tol must be a number, 0 or more, not {tol!r}")
        self.tol, self.iterations = tol, 0
        self.ending: tuple[int, str] | None = None
        if not (callback is None or callable(callback)):
            raise InputError(f"callback must be a function, not {callback!r}")
        self._callback = callback
        self._maxiter = math.inf if maxiter is None else whole_number("maxiter", maxiter)
        self._patience = 30 + 15 * size  # time for the search to try another kind of move
        self._best = self._settled = math.inf
        self._idle = 0

    def __call__(self, trial: Trial) -> bool:
        loss = trial.loss(1)
        self._idle += math.isfinite(self._best)
        if loss < self._best:
            self._best, self.iterations = loss, self.iterations + 1
            # Relative, but absolute below 1, as SciPy's own ftol is.
            if self._settled - loss > (self.tol or 0) * max(1, abs(loss)):
                self._settled, self._idle = loss, 0
            self._call_back(trial)
        if self.tol is not None and self._idle >= self._patience:
            self._end(CONVERGED, f"the best value moved by less than tol in {self._patience} evaluations")
        if self.iterations >= self._maxiter:
            self._end(OUT_OF_ITERATIONS, "the best value has improved maxiter times")
        return self.ending is not None

    def _call_back(self, trial: Trial) -> None:
        if self._callback is None:
            return
        try:
            if _takes_result(self._callback):
                self._callback(intermediate_result=OptimizeResult(x=trial.x, fun=trial.value))
            else:
                self._callback(trial.x)
        except StopIteration:
            self._end(STOPPED, "the callback raised StopIteration")

    def _end(self, status: int, message: str) -> None:
        self.ending = self.ending or (status, message)


def _takes_result(callback: Callable[..., Any]) -> bool:
    try:
        return set(inspect.signature(callback).parameters) == {"intermediate_result"}
    except ValueError:  # a built-in, such as print
        return False


def _starting_inside(variable: Float, margins: Margins) -> Float:
    """SciPy lets x0 break the constraints."""
    if (margins(variable.start) >= 0).all():
        return variable
    space = Space(variable)
    start = space.numbers(nearest_allowed(space, margins, space.points(space.defaults)))
    if not (margins(start) >= 0).all():
        raise InputError("no point was found that meets the constraints; if you know one, give it as x0")
    # A start on an edge at zero says nothing of the scale, but the way there does.
    scale = np.maximum(np.abs(start), np.abs(variable.start))
    return replace(variable, start=start, scale=np.where(variable.start == 0, np.maximum(scale, 1), scale))


def _inverse_hessian(result: Result) -> dict[str, Array]:
    """Only where the trials show the curvature well, in every variable."""
    if result.nfev < math.comb(len(result.x) + 2, 2):  # the coefficients of a quadratic
        return {}
    landscape = explain(result)
    if landscape.hessian is None or landscape.quality.grade != "good" or len(landscape.names) < len(result.x):
        return {}
    return {"hess_inv": np.linalg.inv(landscape.hessian)}
