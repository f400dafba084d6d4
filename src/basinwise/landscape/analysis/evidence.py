"""The trials, seen from the centre: which parameters each point moves, and what that changes.

Every finding is worked out from this alone, so a study that is opened later gives the same explanation.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from basinwise.landscape.analysis.parameters import parameters_of
from basinwise.landscape.analysis.scatter import Scatter
from basinwise.space import Array
from basinwise.study import Result
from basinwise.trials import Trial, key_of

# Where some coordinates go, in the unit cube. The others stay at the centre.
Moves = Mapping[int, float]

CENTRE = 0  # its row
ROUNDING = 1e-12  # a relative difference that the order of a sum can explain
MOST_TRIALS = 6000  # of a longer study, those that say most are kept
CHUNK = 5000
OVERFLOW = 1e100  # a value that is worse by more stands for a failure, and its square would overflow


class Table(NamedTuple):
    """A row for each distinct point."""

    points: Array  # with inactive coordinates at the centre's places
    moved: Array
    losses: Array  # the mean; infinite if every trial failed
    counts: Array  # of the values in that mean
    squares: Array  # of their deviations from it
    failures: Array


class Contrast(NamedTuple):
    """Weighted sums of rows' losses."""

    size: Array
    error: Array
    freedom: Array

    def margin(self, chance: float) -> Array:
        """The half-width of an interval that misses with this chance."""
        return self.error * stdtrit(self.freedom, 1 - chance / 2)


class Evidence:
    """`since` is the first trial after the centre was chosen. With `ranked`, only order counts."""

    def __init__(self, result: Result, centre: Trial, since: int, ranked: bool) -> None:
        self.space, self.sign, self.ranked = result.space, result.settings.sign, ranked
        self._declared_noisy, self._since = result.settings.noisy, since
        trials = [trial for trial in result.trials if trial.state != "pending" and trial.space is self.space]
        self.first_losses = np.array([trial.loss(self.sign) for trial in trials[: 10 + 2 * self.space.size]])
        self.active = self.space.active(self.space.points(centre.numbers))
        self._anchors: list[tuple[Array, Array]] = []
        self.anchor(filled := self._filled(centre, trials))
        self.centre = self.space.points(filled)
        self.parameters = parameters_of(self.space, self.centre, lambda i, place: self.allows({i: place}))

        self._ceiling = math.inf if ranked else abs(centre.loss(self.sign)) * 2 + OVERFLOW
        self._rows = {key_of(self.space.points(centre.numbers)): CENTRE}
        self._points = [self.centre]
        self._trial_rows: list[int] = []
        self._trial_losses: list[float] = []
        self._trial_fresh: list[bool] = []
        self.add(self._telling(trials, centre))

    def add(self, trials: Sequence[Trial]) -> None:
        if not trials:
            return
        points = self.space.points(np.array([trial.numbers for trial in trials]))
        filled = (
            np.where(self.space.active(points), points, self.centre)
            if self.space.layout.conditional
            else points
        )
        for trial, point, seen in zip(trials, points, filled, strict=True):
            row = self._rows.setdefault(key_of(point), len(self._points))
            if row == len(self._points):
                self._points.append(seen)
            self._trial_rows.append(row)
            self._trial_losses.append(loss if (loss := trial.loss(self.sign)) < self._ceiling else math.inf)
            self._trial_fresh.append(
                trial.id >= self._since or (trial.origin == "confirming" and row == CENTRE)
            )
        for name, member in vars(Evidence).items():
            if isinstance(member, cached_property):
                vars(self).pop(name, None)

    def numbers(self, moves: Moves) -> Array:
        point = self.centre.copy()
        point[list(moves)] = list(moves.values())
        numbers = self.space.numbers(point)
        active = self.space.layout.active(numbers)
        for rounded, exact in self._anchors:
            numbers = np.where((numbers == rounded) & active, exact, numbers)
        return numbers

    def anchor(self, numbers: Array) -> None:
        """Have these numbers come back bit for bit, which the unit cube would round."""
        self._anchors.append((self.space.numbers(self.space.points(numbers)), numbers))

    def allows(self, moves: Moves) -> bool:
        return not self.space.constraints or self.space.allows(self.numbers(moves))

    def key(self, numbers: Array) -> int:
        return key_of(self.space.points(numbers))

    def row_at(self, key: int) -> int | None:
        return self._rows.get(key)

    def row_of(self, moves: Moves) -> int | None:
        return self.row_at(self.key(self.numbers(moves)))

    def moves_of(self, row: int) -> dict[int, float]:
        return {int(i): float(self._points[row][i]) for i in np.flatnonzero(self._points[row] != self.centre)}

    @cached_property
    def samples(self) -> tuple[Array, Array, Array]:
        """Each trial's row and loss, and whether it came after the centre was chosen."""
        losses = np.array(self._trial_losses)
        if self.ranked:
            losses = np.where(
                np.isfinite(losses), np.searchsorted(np.sort(losses), losses) / len(losses), math.inf
            )
        return np.array(self._trial_rows), losses, np.array(self._trial_fresh)

    @cached_property
    def table(self) -> Table:
        rows, losses, fresh = self.samples
        finite = np.isfinite(losses)
        # The centre was chosen for its low values, so under noise only later ones are fair.
        fair = finite & ((rows != CENTRE) | fresh | (not self._has_fresh_centre))
        points = np.array(self._points)
        counts, means, squares = _grouped(rows[fair], losses[fair], len(points))
        failures = np.bincount(rows[~finite], minlength=len(points))
        return Table(points, points != self.centre, means, counts, squares, failures)

    @property
    def centre_value(self) -> float:
        """In the objective's own sign and units, even if only ranks count."""
        rows, _, fresh = self.samples
        losses = np.array(self._trial_losses)
        fair = (rows == CENTRE) & np.isfinite(losses) & (fresh | (not self._has_fresh_centre))
        return self.sign * float(_grouped(rows[fair], losses[fair], 1)[1][CENTRE])

    @cached_property
    def _has_fresh_centre(self) -> bool:
        rows, losses, fresh = self.samples
        return bool((fresh & (rows == CENTRE) & np.isfinite(losses)).any())

    @cached_property
    def changes(self) -> Array:
        return self.table.losses - self.table.losses[CENTRE]

    @cached_property
    def singles(self) -> list[dict[float, int]]:
        """For each coordinate, the row of each place that it has moved to alone."""
        singles: list[dict[float, int]] = [{} for _ in self.parameters]
        for row in np.flatnonzero(self.table.moved.sum(axis=1) == 1).tolist():
            ((index, place),) = self.moves_of(row).items()
            singles[index][place] = row
        return singles

    @cached_property
    def _repeats(self) -> tuple[Array, Array, Array]:
        """The mean, spare repeats and squared deviations of each point that was repeated."""
        rows, losses, _ = self.samples
        finite = np.isfinite(losses)
        counts, means, squares = _grouped(rows[finite], losses[finite], len(self._points))
        counts, means, squares = counts[counts > 1], means[counts > 1], squares[counts > 1]
        return means, counts - 1, np.where(np.sqrt(squares / counts) > ROUNDING * np.abs(means), squares, 0)

    @cached_property
    def scatter(self) -> Scatter | None:
        means, spares, squares = self._repeats
        return Scatter(means - self.table.losses[CENTRE], spares, squares) if squares.any() else None

    @cached_property
    def noise(self) -> float:
        """The standard deviation at the centre: 0 without noise, and NaN until repeats have shown which."""
        if self.scatter:
            return math.sqrt(self.scatter.at(np.zeros(1))[0][0])
        losses = self.table.losses[np.isfinite(self.table.losses) & ~self.fresh_rows]
        coarse = len(np.unique(losses)) < len(losses)  # so a noisy value could repeat by chance
        needed = {False: 0, None: 1 + coarse, True: 5}[self._declared_noisy]
        return 0.0 if self._repeats[1].sum() >= needed else math.nan

    @property
    def noisy(self) -> bool:
        return self.noise > 0

    @cached_property
    def _variances(self) -> tuple[Array, Array]:
        """Of each row's mean, with the degrees of freedom."""
        table = self.table
        if not self.scatter:
            return np.full(len(table.losses), 0.0 if self.noise == 0 else math.inf), np.full(
                len(table.losses), 1e3
            )
        counts = np.maximum(table.counts, 1)
        variances, freedom = np.full(len(counts), math.inf), np.ones(len(counts))
        near = np.flatnonzero((table.moved.sum(axis=1) <= 2) | self.fresh_rows)
        variances[near], freedom[near] = self.scatter.at(np.nan_to_num(self.changes[near], posinf=0))
        # A point that scatters more than the others, as one outlier makes it, is taken at its word.
        variances = np.maximum(variances, table.squares / np.maximum(counts - 1, 1)) / counts
        if not self._has_fresh_centre:  # the least of N values lies up to √(2 ln N) deviations too low
            variances[CENTRE] *= 1 + math.log(len(counts))
        return variances, freedom

    @property
    def fresh_rows(self) -> Array:
        rows, _, fresh = self.samples
        return np.bincount(rows[fresh], minlength=len(self._points)) > 0

    def contrast(self, rows: Array, weights: Iterable[float]) -> Contrast:
        """One sum for each line of `rows`, whose losses must be finite."""
        factors, (variances, freedom) = np.array(weights), self._variances
        losses = self.table.losses[rows]
        rounding = ROUNDING * np.abs(losses).max(axis=-1, initial=0)
        parts = variances[rows] * factors**2
        least_known = np.take_along_axis(freedom[rows], parts.argmax(axis=-1)[..., None], -1)[..., 0]
        return Contrast(losses @ factors, np.maximum(np.sqrt(parts.sum(axis=-1)), rounding), least_known)

    def _filled(self, centre: Trial, trials: list[Trial]) -> Array:
        """The centre's numbers, with each inactive variable as in the best trial that has it."""
        numbers = centre.numbers.astype(float)
        missing = ~self.space.layout.active(numbers)
        if missing.any():
            earlier = sorted((t for t in trials if t.id < self._since), key=lambda t: t.loss(self.sign))
            stack = np.array([trial.numbers for trial in earlier[:MOST_TRIALS]])
            active = self.space.layout.active(stack)
            best = stack[active.argmax(axis=0), np.arange(len(numbers))]
            numbers = np.where(missing & active.any(axis=0), best, numbers)
        return numbers

    def _telling(self, trials: list[Trial], centre: Trial) -> list[Trial]:
        """Of a long study: the probes, the centre's neighbours, the repeats, the best, and an even sample."""
        if len(trials) <= MOST_TRIALS:
            return trials
        chunks = (trials[first : first + CHUNK] for first in range(0, len(trials), CHUNK))
        moved = np.concatenate(
            [(np.array([t.numbers for t in c]) != centre.numbers).sum(axis=1) for c in chunks]
        )
        share = MOST_TRIALS // 4
        keep = np.array([trial.id >= self._since for trial in trials])
        keep[np.argsort(moved, kind="stable")[:share]] = True
        keep[np.argsort([trial.loss(self.sign) for trial in trials], kind="stable")[:share]] = True
        keep[:: len(trials) // share] = keep[:share] = True
        keys = np.array([hash(trial.numbers.tobytes()) for trial in trials])
        _, groups, counts = np.unique(keys, return_inverse=True, return_counts=True)
        keep[np.flatnonzero(counts[groups] > 1)[:share]] = True
        return [trial for trial, kept in zip(trials, keep, strict=True) if kept]


def _grouped(rows: Array, losses: Array, size: int) -> tuple[Array, Array, Array]:
    """Each row's count, mean and squared deviations. A mean of equal values is that value exactly."""
    counts, lowest = np.bincount(rows, minlength=size), np.full(size, math.inf)
    np.minimum.at(lowest, rows, losses)
    means = lowest + np.bincount(rows, losses - lowest[rows], size) / np.maximum(counts, 1)
    return counts, means, np.bincount(rows, np.minimum(np.abs(losses - means[rows]), 1e150) ** 2, size)
