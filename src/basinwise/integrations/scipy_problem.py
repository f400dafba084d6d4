"""SciPy's ways to write bounds and constraints, as a variable and a measure of violation."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, NonlinearConstraint

from basinwise.errors import InputError
from basinwise.space import Array

Margins = Callable[[Array], Array]  # each entry is at least 0 where its constraint is met

NO_EQUALITIES = (
    "equality constraints are not supported: solve each for one variable, or allow a band around it"
)


def limits(bounds: Any, size: int) -> tuple[Array, Array]:
    """From a Bounds object, pairs in which None is no bound, or None."""
    if bounds is None:
        bounds = Bounds()
    try:
        if not isinstance(bounds, Bounds):
            pairs = [(-np.inf if a is None else a, np.inf if b is None else b) for a, b in bounds]
            bounds = Bounds(*np.array(pairs, dtype=float).reshape(-1, 2).T)
        return np.broadcast_to(bounds.lb, size).astype(float), np.broadcast_to(bounds.ub, size).astype(float)
    except (TypeError, ValueError):
        raise InputError(
            f"bounds must be a Bounds object or a (low, high) pair for each of the {size} variables, "
            f"not {bounds!r}"
        ) from None


def margins_of(constraints: Any) -> Margins | None:
    listed = constraints if isinstance(constraints, list | tuple) else [constraints]
    parts = [_margins(constraint) for constraint in listed if constraint is not None]
    return (lambda x: np.concatenate([np.ravel(part(x.copy())) for part in parts])) if parts else None


def _margins(constraint: Any) -> Margins:
    if isinstance(constraint, Mapping) and callable(constraint.get("fun")):
        kind = str(constraint.get("type")).lower()
        if kind != "ineq":
            raise InputError(
                NO_EQUALITIES if kind == "eq" else f"a constraint's type is 'ineq', not {kind!r}"
            )
        return lambda x: constraint["fun"](x, *constraint.get("args", ()))
    if not isinstance(constraint, LinearConstraint | NonlinearConstraint):
        raise InputError(
            "a constraint must be a LinearConstraint, a NonlinearConstraint, or a dict with 'type' and "
            f"'fun', not {constraint!r}"
        )
    if np.any(np.equal(constraint.lb, constraint.ub)):
        raise InputError(NO_EQUALITIES)

    def margins(x: Array) -> Array:
        values = constraint.A @ x if isinstance(constraint, LinearConstraint) else constraint.fun(x)
        values, low, high = np.broadcast_arrays(np.ravel(values), constraint.lb, constraint.ub)
        above, below = np.isfinite(low), np.isfinite(high)
        return np.concatenate([values[above] - low[above], high[below] - values[below]])

    return margins
