"""What a benchmark problem is, and how problems group into suites."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

Objective = Callable[[Sequence[float]], float]
Case = tuple[int | str, int, int]  # function, number of variables, instance


@dataclass(frozen=True)
class Variable:
    """One coordinate. A choice takes the labels 0..high, which have no order."""

    kind: str  # bit, float, int or choice
    low: float
    high: float
    log: bool = False
    when: tuple[int, tuple[int, ...]] | None = None  # an earlier choice, and its labels that activate this
    start: float | None = None


@dataclass(frozen=True)
class Problem:
    """A function to minimise, and the values (descending) that count as progress."""

    function: Objective
    variables: list[Variable]
    targets: np.ndarray
    goals: int = 1  # with several, the function gives a value for each
    score: Callable[[Any], float] = float  # makes each result in turn a number, to compare with the targets


@dataclass(frozen=True)
class Suite:
    """A family of problems: pairs of a function and a size, some of them held out from tuning."""

    build: Callable[..., Problem]
    problems: Sequence[tuple[int | str, int]]
    checkpoints: Sequence[int]
    peers: Sequence[str]
    held_out: Sequence[tuple[int | str, int]] = ()
    per_variable: bool = True  # whether budgets and checkpoints are in evaluations per variable

    def label(self, budget: int) -> str:
        return f"{budget}n" if self.per_variable else str(budget)


def box(variables: list[Variable]) -> tuple[np.ndarray, np.ndarray]:
    return np.array([v.low for v in variables], float), np.array([v.high for v in variables], float)
