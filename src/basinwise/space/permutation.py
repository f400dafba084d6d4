"""An order of items. Its numbers are the items' positions, and any keys become positions by their ranks
(Bean, Genetic algorithms and random keys for sequencing and optimization, 1994)."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from basinwise.errors import InputError
from basinwise.space.axes import Array, Ranges
from basinwise.space.blocks import Tie
from basinwise.space.choices import Choice
from basinwise.space.intervals import Int
from basinwise.space.variables import Variable

MOST_ITEMS = 1000
SWAPS, REVERSALS = 0.3, 0.15  # shares of the moves; the others insert one item elsewhere


@dataclass(frozen=True, eq=False, repr=False)
class Permutation(Variable):
    """An order of `items`, which may be any distinct objects. The objective gets them as a list."""

    items: Iterable[Any]

    @cached_property
    def choice(self) -> Choice:
        """Of one of its items."""
        if isinstance(self.items, str | bytes) or not isinstance(self.items, Iterable):
            raise InputError(
                f"items must be a list, such as ['cut', 'drill'] or range(9), not {self.items!r}"
            )
        items = self.items if isinstance(self.items, Collection) else list(self.items)
        if not 1 <= len(items) <= MOST_ITEMS:
            raise InputError(f"an order has 1 to {MOST_ITEMS:,} items, not {len(items):,}")
        return Choice(items)

    @cached_property
    def dims(self) -> tuple[int, ...]:
        return (len(self.choice.labels),)

    def ranges(self) -> Ranges:
        start = self.start if self.start is ... else self.numbers(self.start)
        return Int(1, self.dims[0], shape=self.dims, start=start).ranges()

    def tie(self, ranges: Ranges) -> Tie:
        held = ranges.low[ranges.low == ranges.high]
        return Positions(np.setdiff1d(np.arange(1.0, self.dims[0] + 1), held))

    def scalars(self, name: str) -> dict[str, Variable]:
        items = zip(self.choice.values, self.choice.labels, strict=True)
        keys = (item if isinstance(item, str) else f"item {label}" for item, label in items)
        return dict.fromkeys((f"{name}[{key}]" for key in keys), Int(1, self.dims[0]))

    def value(self, numbers: Any) -> list[Any]:
        return [self.choice.value(index) for index in np.argsort(numbers).tolist()]

    def numbers(self, value: Any) -> Array:
        if isinstance(value, str | bytes | set | dict) or not isinstance(value, Iterable):
            raise InputError(f"an order must be a list of the items, not {value!r}")
        indices = [self.choice.index(item) for item in value]
        for index, times in enumerate(np.bincount(indices, minlength=self.dims[0])):
            if times != 1:
                raise InputError(
                    f"an order has each item once, but has {self.choice.labels[index]} {times} times"
                )
        return np.argsort(indices) + 1.0

    def parts(self, value: Any) -> list[Any]:
        return self.numbers(value).astype(int).tolist()

    def stored(self) -> dict[str, Any]:
        start = {} if self.start is ... else {"start": np.argsort(self.numbers(self.start)).tolist()}
        return {"items": self.choice.stored()} | start

    @classmethod
    def restored(cls, entry: dict[str, Any], when: Any) -> Self:
        items = Choice.restored(entry["items"], None).values
        return cls(items, start=[items[i] for i in entry["start"]] if "start" in entry else ..., when=when)

    def inherited(self, old: Variable, numbers: Any) -> Any:
        value = super().inherited(old, numbers)
        if not isinstance(old, Permutation):
            return value
        return [self.choice.inherited(old.choice, index) for index in np.argsort(numbers)]


class Positions(Tie):
    """Each of the `free` positions is taken once."""

    is_order = True

    def __init__(self, free: Array) -> None:
        self._free = free

    @property
    def count(self) -> float:
        return math.prod(map(float, range(1, len(self._free) + 1)))

    def listing(self) -> Array:
        return np.array(list(itertools.permutations(self._free.tolist())))

    def snap(self, numbers: Array) -> Array:
        return self._free[np.argsort(np.argsort(numbers, kind="stable"))]

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        return self.snap(rng.random((count, len(self._free))))

    def neighbours(self, rng: np.random.Generator, rows: Array, reach: Array) -> Array:
        (count, size), each, moved = rows.shape, np.arange(len(rows)), rows.copy()
        item = rng.integers(size, size=count)
        other = (item + 1 + rng.integers(max(1, size - 1), size=count)) % size
        here, there, kind = rows[each, item], rows[each, other], rng.random(len(rows))
        moved[each, item] = there + np.sign(there - here) / 2
        moved[each, other] = np.where(kind < SWAPS, here, there)
        low, high = np.minimum(here, there)[:, None], np.maximum(here, there)[:, None]
        reversed_ = np.where((low <= rows) & (rows <= high), low + high - rows, rows)
        return np.where(kind[:, None] < 1 - REVERSALS, moved, reversed_)

    def moved(self, row: Array, index: int, number: float) -> Array:
        return np.where(np.arange(len(row)) == index, number + np.sign(number - row[index]) / 2, row)
