"""Shorthand for the ranges a user would declare."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from benchmarks.problem import Objective, Variable

Task = tuple[Objective, list[Variable]]
When = tuple[int, tuple[int, ...]] | None


def real(low: float, high: float, log: bool = False, when: When = None) -> Variable:
    return Variable("float", float(low), float(high), log, when)


def whole(low: int, high: int, log: bool = False, when: When = None) -> Variable:
    return Variable("int", low, high, log, when)


def choice(options: int) -> Variable:
    return Variable("choice", 0, options - 1)


SWITCH = Variable("bit", 0, 1)


def guessed(rng: Generator, value: float, factor: float) -> Variable:
    """The range of someone who knows a positive value to within a factor, and errs more on one side."""
    below, above = factor ** rng.uniform(0.3, 1, 2)
    return real(value / below, value * above, log=factor >= 10)


def varied(rng: Generator, values: object, spread: float = 0.15) -> np.ndarray:
    """The constants of one instance: each within some percent of its textbook value."""
    return np.asarray(values) * rng.lognormal(0, spread, np.shape(values))
