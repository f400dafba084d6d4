"""What an evaluation measured, made out of whatever the objective returned."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from basinwise.trials.shelf import held

VALUE = "value"  # the metric that a bare number is
LONGEST_NOTE = 500  # characters
# Pairs of a step, counted from 1, and the value that was reported there.
Curve = Sequence[tuple[int, float]]


class Outcome(NamedTuple):
    """A value or a dict of metrics, with constraints that only the evaluation reveals, each met if <= 0."""

    value: Any
    constraints: Any = ()


class Failure(NamedTuple):
    reason: str


class Quantity(float):
    """A number with a unit. A study keeps each metric in the unit of its first reading."""

    unit: str

    def __new__(cls, number: float, unit: str = "") -> Self:
        quantity = super().__new__(cls, number)
        quantity.unit = unit
        return quantity

    def to(self, unit: str) -> Quantity:
        """Raises ValueError, naming both units, unless a subclass knows how to convert."""
        if unit != self.unit:
            raise ValueError(f"{self.unit!r} cannot be compared with {unit!r}")
        return self


@dataclass(slots=True, eq=False)
class Measurement:
    """It knows nothing of goals. A metric is a float, a note in text, or an array of floats."""

    metrics: Mapping[str, Any] = field(default_factory=dict)
    error: str | None = None  # if the evaluation itself failed
    seconds: float | None = None
    stopped: bool = False  # cut short as hopeless; the metrics are then those of its last step
    margins: tuple[float, ...] = ()  # an Outcome's
    curve: Curve = ()
    curve_of: str = ""  # the metric that was reported
    cost: float = 1.0  # as a share of a whole run

    @property
    def numbers(self) -> list[str]:
        """The names of the metrics that could be a goal."""
        return [name for name, value in held(self.metrics).items() if isinstance(value, float)]

    def same_as(self, other: Measurement) -> bool:
        ours, theirs = self.metrics, other.metrics
        return (self.error, self.margins, set(ours)) == (other.error, other.margins, set(theirs)) and all(
            ours[name] == theirs[name]
            if isinstance(ours[name], str) or isinstance(theirs[name], str)
            else np.array_equal(ours[name], theirs[name], equal_nan=True)
            for name in ours
        )


def measurement_of(returned: Any) -> Measurement:
    if type(returned) is float:
        return Measurement({VALUE: returned})
    if isinstance(returned, Measurement):
        return returned
    if isinstance(returned, Failure):
        return Measurement(error=returned.reason)
    value, constraints = returned if isinstance(returned, Outcome) else (returned, ())
    if isinstance(value, Mapping) or hasattr(value, "_asdict"):  # a named tuple
        metrics = dict(_flattened(value if isinstance(value, Mapping) else value._asdict(), ""))
    elif value is None or (isinstance(metric := _metric(value), str) and not isinstance(value, tuple | list)):
        kind = type(value).__name__
        return Measurement(error=f"the objective returned {reprlib.repr(value)} ({kind}), not a number")
    else:
        metrics = {VALUE: metric.item() if isinstance(metric, np.ndarray) and metric.size == 1 else metric}
    margins = []
    for entry in _entries(constraints):
        margin = _number(entry)
        if margin is None or math.isnan(margin) or isinstance(entry, bool | np.bool_):
            return Measurement(metrics, f"the objective returned the constraint {entry!r}, not a number")
        margins.append(margin)
    return Measurement(metrics, margins=tuple(margins))


def _flattened(metrics: Mapping[Any, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in metrics.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", _metric(value)


def _metric(value: Any) -> Any:
    if value is None:
        return math.nan
    if isinstance(value, str):
        return str(value)[:LONGEST_NOTE]
    if (number := _number(value)) is not None:
        return number
    try:
        array = np.ma.array(value)
        if array.dtype.kind in "biuf":
            return np.ma.filled(array.astype(float), math.nan) if array.ndim else math.nan
    except (TypeError, ValueError, RuntimeError):
        pass
    return reprlib.repr(value)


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
    if isinstance(value, Quantity):
        return value
    if isinstance(value, np.ndarray) and np.ma.is_masked(value):  # its item would be 0
        return math.nan if value.size == 1 else None
    try:
        value = value.item() if hasattr(value, "item") else value
        return None if isinstance(value, str | bytes) else float(value)
    except (TypeError, ValueError, OverflowError, RuntimeError):
        return None
