"""The fewest changes to the user's baseline that keep nearly all of the gain."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from basinwise.errors import InputError
from basinwise.landscape.effects import Survey
from basinwise.landscape.evidence import CENTRE, Evidence, Moves
from basinwise.landscape.findings import Simplest
from basinwise.landscape.prober import Prober
from basinwise.space import Array, Space

SLACK = 0.05  # the share of the gain that may be given up
LEAST_REPEATS = 3  # under noise, for a point to be believed
MOST_PAIRED = 8  # changes among which pairs are undone together


def baseline_numbers(space: Space, baseline: Any) -> Array:
    """A variable that the baseline leaves out takes its start."""
    if isinstance(baseline, Mapping) and not space.lone:
        starts = {
            name: v.start
            for name, v in space.variables.items()
            if v.start is not ... and name not in baseline
        }
        shapes = {name: space.variables[name].dims for name in starts}
        baseline = {
            name: np.broadcast_to(v, shapes[name]) if shapes[name] else v for name, v in starts.items()
        } | dict(baseline)
    try:
        numbers = space.encode(baseline)
    except InputError as error:
        raise InputError(f"in baseline, {error}") from None
    if not space.allows(numbers):
        raise InputError(f"the baseline {baseline!r} breaks a constraint")
    return numbers


class Reverts:
    """The ways back from the centre to the baseline. A variable that only the centre has follows its parent."""

    def __init__(self, evidence: Evidence, baseline: Array) -> None:
        self._evidence, self._baseline = evidence, baseline
        point = evidence.space.points(baseline)
        differs = evidence.space.active(point) & (point != evidence.centre)
        self._places = {int(index): float(point[index]) for index in np.flatnonzero(differs)}
        self._riders = {index for index in self._places if not evidence.active[index]}
        self.differing = [index for index in self._places if index not in self._riders]

    def moves(self, undone: set[int] | list[int]) -> Moves:
        return {index: self._places[index] for index in (*undone, *self._riders)}

    def change(self, undone: set[int] | list[int]) -> float:
        """NaN if it has not been evaluated, and infinite if it is forbidden."""
        if (row := self._evidence.row_of(self.moves(undone))) is None:
            return math.nan if self._evidence.allows(self.moves(undone)) else math.inf
        return float(self._evidence.changes[row])

    def slack(self, threshold: float) -> float:
        gain = self.change(self.differing)
        return max(SLACK * gain, 0) if math.isfinite(gain) else threshold

    def _margin(self, row: int) -> float:
        """What noise may add to a row's change."""
        counts = self._evidence.table.counts
        return (
            1.5 * self._evidence.noise * math.sqrt(1 / max(counts[row], 1) + 1 / counts[CENTRE])
            if self._evidence.noisy
            else 0
        )

    def best_known(self, slack: float) -> tuple[int, set[int]]:
        """The row that undoes most within the slack, and what it undoes."""
        evidence, table = self._evidence, self._evidence.table
        target = evidence.centre.copy()
        target[list(self._places)] = list(self._places.values())
        between = (~table.moved | (table.points == target)).all(axis=1)
        believed = table.counts >= (LEAST_REPEATS if evidence.noisy else 1)
        rows = [
            r
            for r in np.flatnonzero(between & believed)
            if evidence.changes[r] <= max(slack, self._margin(r))
        ]
        undone = table.moved[:, self.differing]
        row = min([CENTRE, *rows], key=lambda row: (-undone[row].sum(), evidence.changes[row]))
        return row, set(itertools.compress(self.differing, undone[row]))

    def simplest(self, threshold: float) -> Simplest:
        evidence, space, slack = self._evidence, self._evidence.space, self.slack(threshold)
        row, undone = self.best_known(slack)
        x = space.decode(evidence.numbers(evidence.moves_of(row)))
        before, after = space.flatten(space.decode(self._baseline)), space.flatten(x)
        costs = {
            i: self.change(undone | {i})
            for i in self.differing
            if i not in undone and space.names[i] in after
        }
        names = [space.names[i] for i in sorted(costs, key=lambda i: -np.nan_to_num(costs[i]))]
        gain, best = self.change(self.differing), evidence.table.losses[CENTRE]
        kept = (
            1 - evidence.changes[row] / gain
            if 0 < gain < math.inf
            else 1.0
            if gain <= 0 or row == CENTRE
            else math.nan
        )
        return Simplest(
            x,
            {name: (before[name], after[name]) for name in names},
            float(evidence.sign * evidence.table.losses[row]),
            float(evidence.sign * (best + gain)),
            float(np.minimum(kept, 1)),
            len(self.differing),
            all(cost > slack for cost in costs.values()),
        )

    def probe(self, prober: Prober, survey: Survey) -> None:
        """Undo whole groups, the cheapest first, and halve those that cost too much."""
        evidence, self._prober = self._evidence, prober
        self._repeats = LEAST_REPEATS if evidence.noisy else 1
        self._measure(set(self.differing), math.inf)
        slack = self.slack(survey.threshold)
        if evidence.noisy and slack > 0:
            affordable = prober.left // (
                4 * math.ceil(math.log2(len(self.differing) + 2)) + len(self.differing) // 4
            )
            self._repeats = max(LEAST_REPEATS, min(math.ceil((3 * evidence.noise / slack) ** 2), affordable))
            prober.repeat([{}] * max(0, 2 * self._repeats - evidence.table.counts[CENTRE]))
        costs = {i: _cost(survey, i, self._places[i]) for i in self.differing}
        order = sorted(self.differing, key=lambda i: np.nan_to_num(costs[i], nan=slack))
        self._dear = {i for i in order if costs[i] > 2 * slack}
        self._undone = self.best_known(slack / 10)[1]
        # What costs next to nothing goes first, so that the slack is not spent on one change in place of many.
        for limit in (slack / 10, slack) if np.isnan(list(costs.values())).any() else (slack,):
            self._undo([i for i in order if i not in self._undone], limit)
        while prober.left:
            left = [i for i in order if i not in self._undone]
            pairs = itertools.combinations(left, 2) if len(left) <= MOST_PAIRED and not evidence.noisy else ()
            if not any(self._try(set(group), slack) for group in (*([i] for i in left), *pairs)):
                break

    def _undo(self, group: list[int], limit: float) -> None:
        if not group or not self._prober.left:
            return
        if (self._dear.intersection(group) or not self._try(set(group), limit)) and len(group) > 1:
            self._undo(group[: len(group) // 2], limit)
            self._undo(group[len(group) // 2 :], limit)

    def _try(self, group: set[int], limit: float) -> bool:
        row = self._measure(self._undone | group, limit)
        if accepted := row is not None and self._evidence.changes[row] <= max(limit, self._margin(row)):
            self._undone |= group
        return bool(accepted)

    def _measure(self, undone: set[int], limit: float) -> int | None:
        """Under noise, a point is repeated unless its first value already rules it out."""
        evidence, moves = self._evidence, self.moves(undone)
        self._prober.visit([moves])
        if (row := evidence.row_of(moves)) is not None and evidence.changes[row] < limit + 2 * self._margin(
            row
        ):
            self._prober.repeat([moves] * max(0, self._repeats - evidence.table.counts[row]))
        return row


def _cost(survey: Survey, index: int, place: float) -> float:
    """Of undoing this change alone, if it is known well."""
    line = survey.lines.get(index)
    if line is None or not (line.certain or survey.verdict(line) == "negligible"):
        return math.nan
    return float(np.interp(place, line.places, np.where(np.isinf(line.change), math.nan, line.change)))
