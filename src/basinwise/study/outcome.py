"""What an evaluation gave, made out of whatever the objective returned."""

import math
import reprlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

NO_CONSTRAINTS = ()


class Outcome(NamedTuple):
    """A value, with constraints that only the evaluation reveals. Each is met if it is at most 0."""

    value: float
    constraints: Any = NO_CONSTRAINTS


class Failure(NamedTuple):
    reason: str


def outcome_of(returned: Any) -> Outcome | Failure:
    """An outcome of plain floats, or a failure that names what was returned."""
    if type(returned) is Outcome and returned.constraints is NO_CONSTRAINTS:
        returned = returned.value
    if isinstance(returned, float) and not math.isnan(returned):
        return Outcome(float(returned))
    if isinstance(returned, Failure):
        return returned
    value, constraints = returned if isinstance(returned, Outcome) else (returned, ())
    if (number := _number(value)) is None:
        return Failure(f"the objective returned {reprlib.repr(value)} ({type(value).__name__}), not a number")
    if math.isnan(number):
        return Failure("the objective returned NaN")
    listed = list(constraints.values()) if isinstance(constraints, Mapping) else constraints
    margins = []
    for entry in np.array(listed, dtype=object).ravel():
        margin = _number(entry)
        if margin is None or math.isnan(margin) or isinstance(entry, bool | np.bool_):
            return Failure(f"the objective returned {number!r} with the constraint {entry!r}, not a number")
        margins.append(margin)
    return Outcome(number, tuple(margins))


def _number(value: Any) -> float | None:
    if isinstance(value, np.ndarray) and np.ma.is_masked(value):  # its item would be 0
        return None
    try:
        value = value.item() if hasattr(value, "item") else value
        return None if isinstance(value, str | bytes) else float(value)
    except (TypeError, ValueError, OverflowError, RuntimeError):
        return None
