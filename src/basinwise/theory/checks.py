"""Argument checks shared by the theory's functions."""

from __future__ import annotations

import math

import numpy as np

from basinwise.errors import InputError, whole_number

Seed = int | np.random.Generator | None


def whole(name: str, value: float, low: int = 1, high: float = math.inf) -> int:
    if (number := whole_number(name, value, low)) > high:
        raise InputError(f"{name} must be a whole number from {low} to {high:g}, not {value!r}")
    return number


def probability(name: str, value: float) -> None:
    if not 0 < value < 1:
        raise InputError(f"{name} must lie strictly between 0 and 1, not {value!r}")


def positive(name: str, value: float) -> None:
    if not 0 < value < math.inf:
        raise InputError(f"{name} must be positive and finite, not {value!r}")


def not_negative(name: str, value: float) -> None:
    if not value >= 0:
        raise InputError(f"{name} must be 0 or more, not {value!r}")
