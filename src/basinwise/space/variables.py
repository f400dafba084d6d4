"""The kinds of variable. Each is checked when it joins a space, which knows its name for the error."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from basinwise.errors import InputError, unknown, whole_number
from basinwise.space.axes import FARTHEST, Array, Ranges, last_level
from basinwise.space.options import distinct_labels, label, revive

Shape = int | tuple[int, ...] | None
LARGEST_INTEGER = 2**53  # beyond it, a float64 skips integers


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Variable(ABC):
    """`start` is the value to try first. `when` maps other variables to the value, or list of values,
    that they must have for this one to be in the point."""

    start: Any = ...
    when: Mapping[str, Any] | None = None

    @property
    def dims(self) -> tuple[int, ...]:
        """The shape of the value; () for a scalar."""
        return ()

    @abstractmethod
    def ranges(self) -> Ranges:
        """The variable's coordinates, checked."""

    @abstractmethod
    def value(self, numbers: Any) -> Any:
        """What the objective gets for this number, or these numbers."""

    @abstractmethod
    def numbers(self, value: Any) -> Array:
        """The inverse of `value`, flat. Refuses a value that the variable cannot take."""

    def given(self) -> dict[str, Any]:
        """The arguments that differ from their defaults."""
        return {f.name: value for f in fields(self) if (value := getattr(self, f.name)) is not f.default}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in self.given().items())})"


@dataclass(frozen=True, eq=False, repr=False)
class _Interval(Variable):
    low: ArrayLike = -math.inf
    high: ArrayLike = math.inf
    _: KW_ONLY
    log: bool = False
    step: float | None = None
    shape: Shape = None
    scale: ArrayLike | None = None

    @cached_property
    def dims(self) -> tuple[int, ...]:
        if self.shape is not None:
            return _dims(self.shape)
        parts = {"low": self.low, "high": self.high, "start": 0 if self.start is ... else self.start}
        return max((_floats(name, part).shape for name, part in parts.items()), key=len)

    @cached_property
    def _grid(self) -> tuple[Array, Array, float]:
        """Low, the highest value that can be taken, and the step, which is 0 if there is none."""
        low, high = self._spread("low", self.low), self._spread("high", self.high)
        if (wrong := (low > high) | (low == math.inf) | (high == -math.inf)).any():
            raise InputError(f"low ({low[wrong][0]:g}) must be below high ({high[wrong][0]:g})")
        if any((np.isfinite(end) & (np.abs(end) > FARTHEST)).any() for end in (low, high)):
            raise InputError(f"a bound must lie within ±{FARTHEST:g}; for no bound, use math.inf and a start")
        if self.log and (low <= 0).any():
            raise InputError(f"a log scale needs low above 0, not {low.min():g}")
        if self.step is None:
            return low, high, 0.0
        step = _floats("step", self.step)
        if step.ndim or not 0 < step < math.inf:
            raise InputError(f"step must be one number above 0, not {self.step!r}")
        bounded = np.isfinite(low) & np.isfinite(high)
        high[bounded] = last_level(low[bounded], high[bounded], float(step))
        return low, high, float(step)

    def ranges(self) -> Ranges:
        low, high, step = self._grid
        missing = np.full(len(low), np.nan)
        if self.start is ... and not np.isfinite([low, high]).all():
            raise InputError("an infinite bound needs a start, which sets where to search and on what scale")
        start = missing if self.start is ... else self.numbers(self._spread("start", self.start))
        scale = missing if self.scale is None else self._spread("scale", self.scale)
        if (scale <= 0).any() or np.isinf(scale).any():
            raise InputError(f"scale must be a finite number above 0, not {self.scale!r}")
        steps, logs, ordered = (np.full(len(low), each) for each in (step, bool(self.log), True))
        return Ranges(low, high, steps, logs, ordered, start, scale)

    def numbers(self, value: Any) -> Array:
        low, high, step = self._grid
        numbers = _flat(value, self.dims)
        if (wrong := (numbers < low) | (numbers > high) | np.isinf(numbers)).any():
            i = int(wrong.argmax())
            raise InputError(f"{numbers[i]:.15g} is outside the range {low[i]:.15g} to {high[i]:.15g}")
        if step:
            first = 0.0 if self.start is ... else self._spread("start", self.start)
            steps = (
                numbers - np.where(np.isfinite(low), low, np.where(np.isfinite(high), high, first))
            ) / step
            if (wrong := np.abs(steps - np.rint(steps)) > 1e-6).any():
                raise InputError(f"{numbers[wrong][0]:.15g} falls between two steps of {step:g}")
        return numbers

    def _spread(self, name: str, part: Any) -> Array:
        numbers = _floats(name, part)
        try:
            return np.broadcast_to(numbers, self.dims).flatten()
        except ValueError:
            raise InputError(f"{name} has shape {numbers.shape}, but the variable has {self.dims}") from None


@dataclass(frozen=True, eq=False, repr=False)
class Float(_Interval):
    """A real number from `low` to `high`, both included; an array, given `shape` or arrays as bounds.

    A bound may be infinite, given a start. The first moves are then a fraction of `scale`, which
    defaults to the size of the start.
    """

    def value(self, numbers: Any) -> Any:
        return numbers.astype(float).reshape(self.dims) if self.dims else float(numbers)


@dataclass(frozen=True, eq=False, repr=False)
class Int(_Interval):
    """A whole number from `low` to `high`, both included. It takes the arguments of Float."""

    _: KW_ONLY
    step: float | None = 1

    def ranges(self) -> Ranges:
        for name in ("low", "high", "step", "start"):
            if (part := getattr(self, name)) is ...:
                continue
            numbers = _floats(name, part)
            if (numbers != np.rint(numbers)).any():
                raise InputError(f"{name} must be a whole number, not {part!r}; use Float for fractions")
            if (np.isfinite(numbers) & (np.abs(numbers) > LARGEST_INTEGER)).any():
                raise InputError(f"{name} must lie within ±2**53, not {part!r}")
        return super().ranges()

    def value(self, numbers: Any) -> Any:
        return numbers.astype(np.int64).reshape(self.dims) if self.dims else int(numbers)


@dataclass(frozen=True, eq=False, repr=False)
class Bool(Variable):
    """True or False; an array of them, given `shape`."""

    shape: Shape = None

    @cached_property
    def dims(self) -> tuple[int, ...]:
        return () if self.shape is None else _dims(self.shape)

    def ranges(self) -> Ranges:
        ranges = Int(0, 1, shape=self.shape, start=self.start).ranges()
        return ranges._replace(ordered=~ranges.ordered)

    def value(self, numbers: Any) -> Any:
        return numbers.astype(bool).reshape(self.dims) if self.dims else bool(numbers)

    def numbers(self, value: Any) -> Array:
        numbers = _flat(value, self.dims)
        if (wrong := (numbers != 0) & (numbers != 1)).any():
            raise InputError(f"{numbers[wrong][0]:g} is neither True nor False")
        return numbers


@dataclass(frozen=True, eq=False, repr=False)
class Choice(Variable):
    """One of `options`, which may be any objects. Set `ordered` if neighbours are alike, as sizes are."""

    options: Iterable[Any]
    _: KW_ONLY
    ordered: bool = False

    @cached_property
    def values(self) -> list[Any]:
        if isinstance(self.options, str | bytes) or not isinstance(self.options, Iterable):
            raise InputError(f"options must be a list, not {self.options!r}")
        if isinstance(self.options, set | frozenset):  # a set's order changes between processes
            return sorted(self.options, key=label)
        return self.options.tolist() if isinstance(self.options, np.ndarray) else list(self.options)

    @cached_property
    def labels(self) -> list[str]:
        """The options as a study stores them."""
        return distinct_labels(self.values)

    def ranges(self) -> Ranges:
        if not self.labels:
            raise InputError("there are no options to choose from")
        start = self.start if self.start is ... else self.index(self.start)
        ranges = Int(0, len(self.values) - 1, start=start).ranges()
        return ranges._replace(ordered=np.array([bool(self.ordered)]))

    def value(self, numbers: Any) -> Any:
        return self.values[int(numbers)]

    def numbers(self, value: Any) -> Array:
        return np.array([self.index(value)], dtype=float)

    def index(self, value: Any) -> int:
        """The option that is this object, or else that prints as it does, or else that equals it."""
        for i, option in enumerate(self.values):
            if option is value:
                return i
        if (text := label(value)) in self.labels:
            return self.labels.index(text)
        plain = revive(text)
        for i, stored in enumerate(self.labels):
            if revive(stored) == plain:
                return i
        raise InputError(unknown("option", value, map(str, self.values)))


def _dims(shape: Any) -> tuple[int, ...]:
    return tuple(whole_number("shape", n) for n in (shape if isinstance(shape, tuple | list) else [shape]))


def _floats(name: str, value: Any) -> Array:
    try:
        numbers = np.array(value, dtype=float)
    except (TypeError, ValueError, OverflowError):
        numbers = np.array(np.nan)
    if isinstance(value, str) or np.isnan(numbers).any():
        raise InputError(f"{name} must be a number, not {value!r}")
    return numbers


def _flat(value: Any, dims: tuple[int, ...]) -> Array:
    numbers = _floats("the value", value)
    if numbers.shape not in (dims, (math.prod(dims),)):
        raise InputError(f"the value has shape {numbers.shape}, but the variable has {dims}")
    return numbers.ravel()
