"""What every kind of variable provides. Each is checked when it joins a space, which knows its name."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from basinwise.errors import InputError, whole_number
from basinwise.space.axes import Array, Ranges

Shape = int | tuple[int, ...] | None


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


def shaped(values: Array, dims: tuple[int, ...]) -> Array:
    return values if len(dims) == 1 else values.reshape(dims)


def dims_of(shape: Any) -> tuple[int, ...]:
    return tuple(whole_number("shape", n) for n in (shape if isinstance(shape, tuple | list) else [shape]))


def floats_of(name: str, value: Any) -> Array:
    try:
        numbers = np.array(value, dtype=float)
    except (TypeError, ValueError, OverflowError):
        numbers = np.array(np.nan)
    if isinstance(value, str) or np.isnan(numbers).any():
        raise InputError(f"{name} must be a number, not {value!r}")
    return numbers


def flat(value: Any, dims: tuple[int, ...]) -> Array:
    numbers = floats_of("the value", value)
    if numbers.shape not in (dims, (math.prod(dims),)):
        raise InputError(f"the value has shape {numbers.shape}, but the variable has {dims}")
    return numbers.ravel()
