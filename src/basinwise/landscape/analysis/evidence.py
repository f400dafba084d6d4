"""The trials, seen from the centre: which parameters each point moves, and what that changes.

Every finding is worked out from this alone, so a study that is opened later gives the same explanation.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from basinwise.landscape.analysis.excerpt import excerpt
from basinwise.landscape.analysis.frame import Frame, Moves
from basinwise.landscape.analysis.scatter import Scatter
from basinwise.models.groups import grouped
from basinwise.space import Array
from basinwise.study import Result
from basinwise.study.noise import ROUNDING
from basinwise.trials import LARGEST_VALUE, Trial, key_of

CENTRE = 0  # its row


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


class Evidence(Frame):
    """`since` is the first trial after the centre was chosen. With `ranked`, only order counts."""

    def __init__(self, result: Result, centre: Trial, since: int, ranked: bool) -> None:
        trials = [
            trial for trial in result.trials if trial.state != "pending" and trial.space is result.space
        ]
        super().__init__(result.space, centre, [t for t in trials if t.id < since], result.settings.sign)
        self.ranked, self._declared_noisy, self._since = ranked, result.settings.noisy, since
        self.first_losses = np.array([trial.loss(self.sign) for trial in trials[: 10 + 2 * self.space.size]])
        # A value that is worse by more stands for a failure, and its square would overflow.
        self._ceiling = math.inf if ranked else abs(centre.loss(self.sign)) * 2 + LARGEST_VALUE
        self._rows = {self.key(centre.numbers): CENTRE}
        self._points = [self.centre]
        self._trial_rows: list[int] = []
        self._trial_losses: list[float] = []
        self._trial_fresh: list[bool] = []
        self.add(excerpt(trials, centre, since, self.sign))

    def add(self, trials: Sequence[Trial]) -> None:
        if not trials:
            return
        points = self.space.points(np.array([trial.numbers for trial in trials]))
        filled = np.where(self.space.active(points), points, self.centre)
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
        (rows, losses, _), fair, points = self.samples, self._fair, np.array(self._points)
        counts, means, squares = grouped(rows[fair], losses[fair], len(points))
        failures = np.bincount(rows[~np.isfinite(losses)], minlength=len(points))
        return Table(points, points != self.centre, means, counts, squares, failures)

    @property
    def centre_value(self) -> float:
        """In the objective's own sign and units, even if only ranks count."""
        rows, losses = self.samples[0][self._fair], np.array(self._trial_losses)[self._fair]
        return self.sign * float(grouped(rows, losses, len(self._points))[1][CENTRE])

    @property
    def _fair(self) -> Array:
        """The centre was chosen for its low values, so under noise only later ones are fair."""
        rows, losses, fresh = self.samples
        return np.isfinite(losses) & ((rows != CENTRE) | fresh | (not self._has_fresh_centre))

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
        counts, means, squares = grouped(rows[finite], losses[finite], len(self._points))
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
            everywhere = np.ones(len(table.losses))
            return everywhere * (0 if self.noise == 0 else math.inf), everywhere * 1e3
        counts = np.maximum(table.counts, 1)
        variances, freedom = np.full(len(counts), math.inf), np.ones(len(counts))
        near = np.flatnonzero((table.moved.sum(axis=1) <= 2) | self.fresh_rows)
        variances[near], freedom[near] = self.scatter.at(np.nan_to_num(self.changes[near], posinf=0))
        # A point that scatters more than the others, as one outlier makes it, is taken at its word.
        variances = np.maximum(variances, table.squares / np.maximum(counts - 1, 1)) / counts
        if not self._has_fresh_centre:  # the least of N values lies up to √(2 ln N) deviations too low
            variances[CENTRE] *= 1 + math.log(len(counts))
        return variances, freedom

    @cached_property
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
