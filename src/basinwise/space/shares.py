"""The arithmetic of a mixture. Shares are counted in whole grains, so that their sum is exact."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import cached_property

import numpy as np

from basinwise.errors import InputError
from basinwise.space.axes import Array, Ranges
from basinwise.space.blocks import Tie

FINEST = 1e10  # grains in the total, at least, if a share has no step; a spreadsheet keeps all their digits
MOST_SUMS = 1_000_000  # that are tabulated where steps differ


class Shares(Tie):
    """Internally, each free share is the grains that it has above its lowest value."""

    def __init__(self, ranges: Ranges, total: float) -> None:
        self._ranges, self._free = ranges, ranges.low < ranges.high
        stepped = ranges.step > 0
        written = [total, *ranges.step[stepped], *ranges.low[stepped]]
        self._per_unit = float(math.lcm(*(_fraction(float(number)).denominator for number in written)))
        if not stepped.all():
            self._per_unit *= 10.0 ** max(0, math.ceil(math.log10(FINEST / (total * self._per_unit))))
        low, high, step = (np.round(column * self._per_unit, 3) for column in ranges[:3])
        low, step = np.where(self._free, np.ceil(low), np.rint(low)), np.rint(step)
        high = np.where(self._free, np.floor(high), low)
        self._spare = round(total * self._per_unit) - low.sum()
        if not 0 <= self._spare <= (high - low).sum():
            least, most = ranges.low.sum(), ranges.high.sum()
            raise InputError(f"the shares can add up to between {least:g} and {most:g}, but not to {total:g}")
        self._low, self._room, self._step = (
            low[self._free],
            (high - low)[self._free],
            np.maximum(step, 1)[self._free],
        )
        # The shares with the common step can make up any remainder in their reach. The others are coarse.
        self._grain = float(math.gcd(*map(int, self._step)) or 1)
        self._fine = self._step == self._grain
        self._coarse = np.flatnonzero(~self._fine)
        self._coarse_grain = float(math.gcd(*map(int, self._step[self._coarse])) or 1)
        if self._spare % self._grain or (len(self._coarse) and not self._completable[0][0]):
            raise InputError(f"on their steps, the shares cannot add up to {total:g}")

    def limits(self) -> tuple[Array, Array]:
        """The range that the total leaves to each share, held ones too."""
        least = np.ceil(np.maximum(0, self._spare - self._room.sum() + self._room) / self._step) * self._step
        most = np.minimum(self._room, self._spare // self._step * self._step)
        low, high = self._ranges.low.copy(), self._ranges.high.copy()
        low[self._free], high[self._free] = self._numbers(least), self._numbers(most)
        return low, high

    @cached_property
    def count(self) -> float:
        if not self._ranges.step[self._free].all() or self._spare / self._grain > MOST_SUMS:
            return math.inf
        ways = np.zeros(int(self._spare / self._grain) + 1)  # to make each sum, counted from the total down
        ways[-1] = 1
        for step, room in zip(self._step / self._grain, self._room / self._grain, strict=True):
            ways = _window_sums(ways, int(step), int(room))
        return float(ways[0])

    def listing(self) -> Array:
        rows = np.zeros((1, 0))
        for part, step in enumerate(self._step):
            left = self._spare - rows.sum(axis=1)
            first = np.ceil(np.maximum(0, left - self._room[part + 1 :].sum()) / step)
            counts = np.maximum(0, np.minimum(left, self._room[part]) // step - first + 1).astype(int)
            levels = np.arange(counts.sum()) + np.repeat(first - np.cumsum(counts) + counts, counts)
            rows = np.column_stack([np.repeat(rows, counts, axis=0), levels * step])
        return self._numbers(rows)

    def snap(self, numbers: Array) -> Array:
        left = np.full(len(numbers), self._spare)
        grains = _projected(numbers * self._per_unit - self._low, self._room, left)
        for turn, part in enumerate(self._coarse):
            grains[:, part] = self._coarse_share(turn, grains[:, part], self._spare - left)
            left -= grains[:, part]
        if (fine := self._fine).any():
            wanted = _projected(grains[:, fine], self._room[fine], left) if len(self._coarse) else grains
            grains[:, fine] = self._grain * _apportioned(wanted / self._grain, left / self._grain)
        return self._numbers(grains)

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        """Uniform on the simplex above the lowest values, or on that below the highest if it is smaller."""
        weights, excess = rng.dirichlet(np.ones(len(self._low)), count), self._room.sum() - self._spare
        return self._numbers(
            weights * self._spare if self._spare <= excess else self._room - weights * excess
        )

    def neighbours(self, rng: np.random.Generator, rows: Array, reach: Array) -> Array:
        """One share gives to another."""
        each, grains = np.arange(len(rows)), rows * self._per_unit - self._low
        giver = (rng.random(grains.shape) * (grains > 0.5)).argmax(axis=1)
        able = (grains < self._room - 0.5) & (np.arange(len(self._low)) != giver[:, None])
        taker = (rng.random(grains.shape) * able).argmax(axis=1)
        amount = np.maximum(self._spare * reach, np.lcm(*self._step[[giver, taker]].astype(np.int64)))
        amount = np.minimum(amount, np.minimum(grains[each, giver], (self._room - grains)[each, taker]))
        grains[each, giver] -= amount
        grains[each, taker] += amount
        return self._numbers(grains)

    def moved(self, row: Array, index: int, number: float) -> Array:
        """The others keep their proportions, as far as their ranges allow (Piepel's direction)."""
        grains, others = row * self._per_unit - self._low, np.arange(len(row)) != index
        grains[index] = number * self._per_unit - self._low[index]
        if others.any():
            left = self._spare - grains[[index]]
            scaled = grains[None, others] * left / max(grains[others].sum(), 1)
            grains[others] = _projected(scaled, self._room[others], left)[0]
        return self._numbers(grains)

    def _numbers(self, grains: Array) -> Array:
        return (self._low + grains) / self._per_unit

    @cached_property
    def _completable(self) -> list[Array]:
        """Before each coarse share and after the last: which sums so far can still be made the total."""
        if (sums := self._spare // self._coarse_grain) > MOST_SUMS:
            raise InputError(f"where the shares' steps differ, the total may be at most {MOST_SUMS:,} steps")
        left = self._spare - self._coarse_grain * np.arange(sums + 1)
        tables = [left <= self._room[self._fine].sum()]
        for part in self._coarse[::-1]:
            step, room = (int(column[part] / self._coarse_grain) for column in (self._step, self._room))
            tables.append(_window_sums(tables[-1], step, room) > 0)
        return tables[::-1]

    def _coarse_share(self, turn: int, wanted: Array, spent: Array) -> Array:
        """The nearest on its steps that leaves a remainder which the later shares can make up."""
        part, table = self._coarse[turn], self._completable[turn + 1]
        shares = np.empty(len(wanted))
        levels = np.arange(0, self._room[part] + 1, self._step[part])
        for so_far in np.unique(spent):
            sums = ((so_far + levels) / self._coarse_grain).astype(int)
            valid, rows = levels[np.flatnonzero(table[sums[sums < len(table)]])], spent == so_far
            shares[rows] = valid[np.searchsorted((valid[1:] + valid[:-1]) / 2, wanted[rows])]
        return shares


def _fraction(number: float) -> Fraction:
    """What a user meant by it: 0.1 is a tenth, and 0.3333333333333333 a third."""
    short = f"{number:.12g}"
    return Fraction(short) if float(short) == number else Fraction(number).limit_denominator(10**6)


def _projected(rows: Array, room: Array, sums: Array) -> Array:
    """The nearest rows between 0 and `room` with these sums: each is lowered by one amount, and clipped."""
    kinks = np.concatenate([rows - room, rows], axis=1)  # where a share leaves its top, and reaches 0
    order = np.argsort(kinks, axis=1, kind="stable")
    kinks, each = np.take_along_axis(kinks, order, axis=1), np.arange(len(rows))
    falling = np.cumsum(np.where(order < len(room), 1, -1), axis=1)  # shares, just past each kink
    lost = np.cumsum(falling[:, :-1] * np.diff(kinks, axis=1), axis=1)
    excess = (room.sum() - sums)[:, None] - np.pad(lost, ((0, 0), (1, 0)))
    last = np.maximum((excess > 0).sum(axis=1) - 1, 0)
    lowered = kinks[each, last] + excess[each, last] / np.maximum(falling[each, last], 1)
    return np.clip(rows - lowered[:, None], 0, room)


def _apportioned(rows: Array, sums: Array) -> Array:
    """Whole numbers with these sums, by largest remainders."""
    whole = np.floor(rows)
    ranks = np.argsort(np.argsort(whole - rows, axis=1, kind="stable"), axis=1)
    return whole + (ranks < (sums - whole.sum(axis=1))[:, None])


def _window_sums(table: Array, step: int, room: int) -> Array:
    """For each entry, the sum of it and of every `step`th after it, as far as `room` on."""
    padded = np.pad(table.astype(float), (0, room + step + -len(table) % step))
    onwards = np.cumsum(padded.reshape(-1, step)[::-1], axis=0)[::-1].ravel()
    return onwards[: len(table)] - onwards[room + step :][: len(table)]
