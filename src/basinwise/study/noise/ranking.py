"""Which of the points tried are truly the best: within the limits beyond doubt, and not good by luck."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from basinwise.models.repeats import Repeats
from basinwise.space import Array, Space
from basinwise.study.noise.detection import most_measurements
from basinwise.study.noise.estimates import Estimates, contending, estimated
from basinwise.study.noise.front import surely_undominated
from basinwise.study.noise.interval import CAUTION
from basinwise.trials import Goal, History, Trial
from basinwise.trials.front import balanced

MOST_RANKED = 300
SAFETY = 2.0  # errors of its estimate, by which a noisy limit must be met
FINE_ENOUGH = 0.005  # a standard error, as a share of the gain over an ordinary point
SLIGHT = 0.03  # or as a share of the value


class Candidate(NamedTuple):
    """A point's estimates. Each array has the goals, to be minimised, and then the margins."""

    trial: Trial
    means: Array
    errors: Array
    noises: Array
    tail: float  # of the first goal's noise
    excess: float

    @property
    def mean(self) -> float:
        return float(self.means[0])

    @property
    def error(self) -> float:
        return float(self.errors[0])

    @property
    def noise(self) -> float:
        return float(self.noises[0])

    def values(self, goal: Goal) -> tuple[float, ...]:
        """Of the goals, in their own signs."""
        return tuple(sign * float(mean) for sign, mean in zip(goal.signs, self.means, strict=False))


def alike(one: Trial, other: Trial) -> bool:
    """Whether two trials are at the same point."""
    return one.space is other.space and np.array_equal(one.numbers, other.numbers)


def table_of(trials: Sequence[Trial], goal: Goal) -> Array:
    """A row of losses and margins for each trial, all infinite if it failed. A margin not given is -inf."""
    goals = len(goal.names)
    table = np.full((len(trials), goals + max((len(t.constraints) for t in trials), default=0)), -math.inf)
    for row, trial in zip(table, trials, strict=True):
        row[: goals + len(trial.constraints)] = (*goal.losses(trial), *trial.constraints)
    table[(table == math.inf).any(axis=1)] = math.inf
    return table


class Evidence:
    """Finished trials, with the repeats of each point gathered. Those stopped early are left out."""

    def __init__(self, trials: Sequence[Trial], space: Space, goal: Goal) -> None:
        self.spent = sum(trial.cost for trial in trials)
        self._space, self._goal, self._goals = space, goal, len(goal.names)
        self._trials = [trial for trial in trials if trial.space is space and trial.state != "stopped"]
        self._table = table_of(self._trials, goal)
        self._history = History.of(self._trials, space, goal.signs[0])
        losses = self._table[self._table[:, 0] < math.inf, 0]
        self.one_signed = bool((losses > 0).all() or (losses < 0).all())
        self._margins = [
            Repeats(self._history, _floored(column), steady=True) for column in self._table.T[self._goals :]
        ]
        self._usable = (
            Repeats(self._history, self._table[:, 0]).means < math.inf if len(losses) else np.zeros(1, bool)
        )
        self._seem_met = (
            np.all([self._usable, *(each.means <= 0 for each in self._margins)], axis=0)
            if len(losses)
            else self._usable
        )

    def measurements(self) -> int:
        """How many the winner needs: few where the noise is slight."""
        if not self._seem_met.any():
            return 0
        first, most = self._losses(0, self._seem_met), most_measurements(self.spent)
        if not first.freedom or any(each.squares.any() for each in self._margins):
            return most
        fine = FINE_ENOUGH * first.signal
        if self.one_signed:  # noise that is a factor is never slight beside the value itself
            fine = min(fine, SLIGHT * abs(first.means[first.best]))
        if first.noise >= fine * math.sqrt(most):
            return most if first.noise else 2
        return min(most, max(2 if first.noise < fine / 10 else 3, math.ceil((first.noise / fine) ** 2)))

    @cached_property
    def ranked(self) -> list[Candidate]:
        """The points that may be the best, likeliest first. Or a front, its balanced one first."""
        if not self._seem_met.any():
            return []
        space, goals, first = self._space, self._goals, self._losses(0, self._seem_met)
        margins = [_margin(each, space, _centre(first, self._seem_met)) for each in self._margins]
        allowed, losses = _safest(margins, self._usable, self._seem_met), []
        for column in range(goals):
            repeats = self._losses(column, allowed)
            wanted = contending(repeats, repeats.means[repeats.best]) if goals == 1 else self._usable
            losses.append(estimated(repeats, space, wanted, _centre(repeats, allowed & wanted)))
        means, errors, noises = (
            np.column_stack([each[part] for each in (*losses, *margins)]) for part in range(3)
        )
        chosen = np.flatnonzero(allowed & wanted)
        if goals == 1:
            cautious = means[chosen, 0] + CAUTION * errors[chosen, 0]
            chosen = chosen[np.lexsort((first.means[chosen], cautious))[:MOST_RANKED]]
        else:
            chosen = chosen[surely_undominated(means[chosen, :goals], errors[chosen, :goals])]
        typical, shape = self._typical(first, means[:, 0]), (losses[0].tail, losses[0].excess)
        found = [Candidate(typical[k], means[k], errors[k], noises[k], *shape) for k in chosen.tolist()]
        return found if goals == 1 else self._balanced_first(found)

    def _losses(self, column: int, among: Array) -> Repeats:
        return Repeats(self._history, self._table[:, column], among)

    def _typical(self, first: Repeats, means: Array) -> dict[int, Trial]:
        """For each point, the trial nearest its estimate, of those that met the limits."""
        apart = np.abs(first.values - np.where(self._usable, means, 0)[first.groups])
        worst_first = np.lexsort((apart, (self._table[:, self._goals :] > 0).any(axis=1)))[::-1]
        return {first.groups[row]: self._trials[row] for row in worst_first}

    def _balanced_first(self, front: list[Candidate]) -> list[Candidate]:
        estimates = [replace(each.trial, values=each.values(self._goal)) for each in front]
        middle = balanced(estimates, self._goal).id
        return sorted(front, key=lambda each: each.trial.id != middle)


def _floored(margins: Array) -> Array:
    """One that was not given is as far inside as any."""
    return np.maximum(margins, margins[np.isfinite(margins)].min(initial=0))


def _centre(repeats: Repeats, among: Array) -> Array:
    """The middle one of the leading points: the lowest may be a fluke, far from where the search settled."""
    means, points = repeats.means[among], repeats.points[among]
    leaders = points[np.argsort(means)[: 1 + len(means) // 10]]
    return leaders[((leaders - leaders.mean(axis=0)) ** 2).sum(axis=1).argmin()]


def _margin(repeats: Repeats, space: Space, centre: Array) -> Estimates:
    """One that has never varied is exact. One that is never below 0 is a flag, with no distance to model."""
    if (repeats.freedom and not repeats.squares.any()) or repeats.values.min() >= 0:
        return Estimates(repeats.means, *np.zeros((2, len(repeats.means))))
    return estimated(repeats, space, contending(repeats, 0), centre)


def _safest(margins: list[Estimates], usable: Array, seem_met: Array) -> Array:
    """A mask of the points that meet every limit beyond doubt or, if there are none, come nearest to that."""
    for safety in (SAFETY, SAFETY / 2, SAFETY / 10):
        safe = np.all([usable, *(each.means + safety * each.errors <= 0 for each in margins)], axis=0)
        if safe.any():
            return safe
    return seem_met
