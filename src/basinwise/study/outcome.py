"""What an evaluation gave, made out of whatever the objective returned."""

import math
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np


class Outcome(NamedTuple):
    """A value, with constraints that only the evaluation reveals. Each is met if it is at most 0."""

    value: float
    constraints: Any = ()


class Failure(NamedTuple):
    reason: str


def outcome_of(returned: Any) -> Outcome | Failure:
    """An outcome of plain floats, or a failure that names what was returned."""
    if isinstance(returned, float) and not math.isnan(returned):
        return Outcome(float(returned))
    if isinstance(returned, Failure):
        return returned
    value, constraints = returned if isinstance(returned, Outcome) else (returned, ())
    if (number := _number(value)) is None:
        return Failure(f"the objective returned {reprlib.repr(value)} ({type(value).__name__}), not a number")
    if math.isnan(number):
        return Failure("the objective returned NaN")
    margins = []
    for entry in _entries(constraints):
        margin = _number(entry)
        if margin is None or math.isnan(margin) or isinstance(entry, bool | np.bool_):
            return Failure(f"the objective returned {number!r} with the constraint {entry!r}, not a number")
        margins.append(margin)
    return Outcome(number, tuple(margins))


def _entries(constraints: Any) -> Iterator[Any]:
    """Lists, dicts and arrays may hold one another."""
    parts = constraints.values() if isinstance(constraints, Mapping) else constraints
    scalar = isinstance(parts, str | bytes) or getattr(parts, "ndim", None) == 0
    if isinstance(parts, Iterable) and not scalar:
        for part in np.ravel(parts) if isinstance(parts, np.ndarray) else parts:
            yield from _entries(part)
    else:
        yield parts


def _number(value: Any) -> float | None:
    if isinstance(value, np.ndarray) and np.ma.is_masked(value):  # its item would be 0
        return None
    try:
        value = value.item() if hasattr(value, "item") else value
        return None if isinstance(value, str | bytes) else float(value)
    except (TypeError, ValueError, OverflowError, RuntimeError):
        return None
