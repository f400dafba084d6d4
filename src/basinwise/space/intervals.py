"""The variables that range over numbers: Float and Int."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from basinwise.errors import InputError
from basinwise.space.axes import FARTHEST, Array, Grid, Ranges
from basinwise.space.variables import Shape, Variable, dims_of, flat, floats_of, shaped

LARGEST_INTEGER = 2**53  # beyond it, a float64 skips integers
# A value that arithmetic has left so near a bound, or a step, is taken to be on it.
NEAR_A_BOUND = 1e-14  # of the bound
NEAR_A_STEP = 1e-6  # steps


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
            return dims_of(self.shape)
        parts = {"low": self.low, "high": self.high, "start": 0 if self.start is ... else self.start}
        return max((floats_of(name, part).shape for name, part in parts.items()), key=len)

    @cached_property
    def _limits(self) -> tuple[Array, Array, float]:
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
        step = floats_of("step", self.step)
        if step.ndim or not 0 < step < math.inf:
            raise InputError(f"step must be one number above 0, not {self.step!r}")
        bounded = np.isfinite(low) & np.isfinite(high)
        grid = Grid(low[bounded], np.full(bounded.sum(), step))
        high[bounded] = grid.at(np.floor((high - low)[bounded] / step + 1e-9))
        return low, high, float(step)

    @cached_property
    def _grid(self) -> Grid:
        low, high, step = self._limits
        start = np.zeros(len(low)) if self.start is ... else self._spread("start", self.start)
        return Grid.within(low, high, np.full(len(low), step), start)

    def ranges(self) -> Ranges:
        low, high, step = self._limits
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
        low, high, step = self._limits
        given = flat(value, self.dims)
        numbers = np.minimum(np.maximum(given, np.maximum(low, -FARTHEST)), np.minimum(high, FARTHEST))
        slack = NEAR_A_BOUND * np.abs(numbers) + NEAR_A_STEP * step
        if (wrong := np.abs(given - numbers) > slack).any():
            i = int(wrong.argmax())
            raise InputError(f"{given[i]:.15g} is outside the range {low[i]:.15g} to {high[i]:.15g}")
        if step:
            numbers = self._grid.at(self._grid.index(numbers))
            if (wrong := np.abs(given - numbers) > slack).any():
                raise InputError(f"{given[wrong][0]:.15g} falls between two steps of {step:g}")
        return numbers

    def _spread(self, name: str, part: Any) -> Array:
        numbers = floats_of(name, part)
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
        return shaped(numbers.astype(float), self.dims) if self.dims else float(numbers)


@dataclass(frozen=True, eq=False, repr=False)
class Int(_Interval):
    """A whole number from `low` to `high`, both included. It takes the arguments of Float."""

    _: KW_ONLY
    step: float | None = 1

    def ranges(self) -> Ranges:
        for name in ("low", "high", "step", "start"):
            if (part := getattr(self, name)) is ...:
                continue
            numbers = floats_of(name, part)
            if (numbers != np.rint(numbers)).any():
                raise InputError(f"{name} must be a whole number, not {part!r}; use Float for fractions")
            if (np.isfinite(numbers) & (np.abs(numbers) > LARGEST_INTEGER)).any():
                raise InputError(f"{name} must lie within ±2**53, not {part!r}")
        return super().ranges()

    def value(self, numbers: Any) -> Any:
        return shaped(numbers.astype(np.int64), self.dims) if self.dims else int(numbers)
