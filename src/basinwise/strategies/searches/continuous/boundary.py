"""Follows the boundary of the constraints, with quadratic models of the objective and of revealed margins.

This is sequential quadratic programming without derivatives, as in COBYQA (Ragonneau, "Model-Based
Derivative-Free Optimization Methods and Software", 2022), on the trust region's polynomials. It departs from
that by aiming inside each constraint by the model's recent error, since only a feasible point can be
returned.
"""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from basinwise.models import quadratic
from basinwise.models.polynomial import Polynomial
from basinwise.models.programme import Programme
from basinwise.models.radius import resizing
from basinwise.models.walls import Walls
from basinwise.space import Array
from basinwise.strategies.protocol import Part, Step, Task, Until
from basinwise.strategies.searches.continuous.hyperplanes import Hyperplanes
from basinwise.trials import key_of

FIRST_RADIUS, LEAST_RADIUS, MOST_RADIUS = 0.15, 1e-9, 0.5  # as shares of each range
POISED = 0.1  # the least spread of the near points in any direction, in radii
MOST_FLOATS = 60  # a step's algebra is cubic in them, for each constraint
RIGID = 1e-9  # the spread of a known constraint, which must not give way to a revealed one
SAME_PLACE = 0.02  # in the unit cube
HEAD_START = 4  # evaluations a variable, in which the other searches settle the discrete ones
FIRST_PAUSE = 0.5  # for each evaluation that a descent took; it doubles when no constraint proves to bind


class BoundaryWatch:
    """Starts a descent along the boundary whenever the best point presses on a constraint in a new place."""

    def __init__(self, task: Task) -> None:
        self._finished: list[Array] = []
        self._due, self._pause = 0 if task.space.floats.all() else HEAD_START * task.space.size, FIRST_PAUSE

    @staticmethod
    def suits(task: Task) -> bool:
        # Under noise, the search that ignores it has a watch of its own for the known constraints.
        constrained = task.history.revealed or (task.space.constraints and not task.noisy)
        return bool(constrained and 0 < task.space.floats.sum() <= MOST_FLOATS)

    def __call__(self, task: Task) -> Step:
        history = task.history
        if history.size < self._due or history.best < 0:
            return
        start, began = history.points[history.best].copy(), history.size
        if all(np.abs(start - end).max() > SAME_PLACE for end in self._finished) and _presses(task, start):
            yield Until(search := Boundary(task), lambda: search.done)
            if search.converged:
                self._finished += [start, search.centre.copy()]
            else:
                self._pause *= 2
        self._due = history.size + max(1, history.size // 20, int(self._pause * (history.size - began)))


def _presses(task: Task, best: Array) -> bool:
    """Whether a constraint is broken as near to the best point as the latest trials are."""
    history, recent = task.history, slice(-task.space.size - 4, None)
    if history.revealed and (history.revealed.margins[recent] > 0).any():
        return True
    return not all(map(task.allows, np.where(task.space.floats, 2 * best - history.points[recent], best)))


class Boundary:
    """Moves the floats of the history's best point. It is `done` when converged, or no constraint binds."""

    def __init__(self, task: Task) -> None:
        self.task, self._revealed, space = task, task.history.revealed, task.space
        self._row = task.history.best
        self._free = np.flatnonzero(space.floats & space.active(self.centre))
        self.size = len(self._free)
        self._radius = FIRST_RADIUS
        self._rules = Hyperplanes(task, self._free)
        self._models: dict[int, Polynomial] = {}
        self._safety = np.zeros(0)
        self._leading, self._unbound = False, 0
        self._ranks: deque[tuple[float, float]] = deque(maxlen=4 * self.size + 12)
        self.done = self.size == 0

    @property
    def centre(self) -> Array:
        return self.task.history.points[self._row]

    @property
    def converged(self) -> bool:
        """Whether it ended on the boundary, rather than by leaving it."""
        return self._unbound <= self.size + 3

    def step(self) -> Step:
        self._rules.move(self.centre, self._radius)
        rows, steps = self._near()
        distances = np.linalg.norm(steps, axis=1)
        weighted = steps / np.maximum(1, distances / 2)[:, None] ** 2
        spreads, axes = quadratic.eigh(weighted.T @ weighted)
        if len(rows) <= self.size or spreads[0] < 1e-8:
            yield from self._probe(axes[:, 0])
        else:
            here = self._table([self._row])[0]
            models = self._fitted(here, steps, self._table(rows) - here)
            if len(self._safety) != len(here) - 1:
                self._safety = np.zeros(len(here) - 1)
            step, bound = self._best_step(models)
            if self._leading:  # another worker has that step, so explore around it
                yield from self._try(
                    self._allowed(step + max(np.abs(step).max(), 0.2) * self._direction() / 2)
                )
                return
            self._unbound = 0 if bound else self._unbound + 1
            yield from self._lead(step, models(step), axes[:, 0] if spreads[0] < POISED**2 else None)
        ranks = self._ranks
        ranks.append(self._rank(self._row))
        stalled = len(ranks) == ranks.maxlen and ranks[0] == ranks[-1]
        self.done = self.done or stalled or self._radius < LEAST_RADIUS or not self.converged

    def _best_step(self, models: Programme) -> tuple[Array, bool]:
        """With whether any constraint binds it. Known ones join the revealed ones as tangent planes."""
        spreads, bound = self._revealed.spreads if self._revealed else np.zeros(0), False

        def within(planes: Walls) -> Array:
            nonlocal bound
            more = (0, len(planes.room))
            step, bound = models.within(-planes.room, planes.normals).lowest(
                *self._box(), np.pad(self._safety, more), np.pad(spreads, more, constant_values=RIGID)
            )
            return step

        step, pulled = self._rules.lowest(within, lambda step: models.levels[0] - models(step)[0])
        return step, bound or pulled

    def _allowed(self, step: Array) -> Array:
        return self._rules.pulled(np.clip(step, *self._box()))

    def _lead(self, step: Array, predicted: Array, unexplored: Array | None) -> Step:
        """Take the models' step, and suit the safety margins and the radius to how it turns out."""
        before, length = self._row, float(np.abs(step).max())
        self._leading = True
        row = (yield from self._try(step)) if length > 1e-3 else None
        self._leading = False
        self._safety *= 0.2
        if row is not None and len(found := self._table([row])[0]) == len(predicted):
            self._safety = np.maximum(self._safety, 1.5 * (found - predicted)[1:])
        gained = self._row != before  # a step may trade value for feasibility, so there is no finer ratio
        self._radius = min(MOST_RADIUS, self._radius * resizing(length, float(gained)))
        if not gained and unexplored is not None:
            yield from self._probe(unexplored)

    def _direction(self) -> Array:
        direction = self.task.rng.standard_normal(self.size)
        return direction / np.linalg.norm(direction)

    def _probe(self, direction: Array) -> Step:
        """Along a direction that the near points say little of, on the side with more room."""
        direction = self._direction() if self.task.in_flight else direction
        both = [self._allowed(sign * direction) for sign in self.task.rng.permutation([1, -1])]
        if (yield from self._try(max(both, key=lambda step: round(abs(float(step @ direction)), 6)))) is None:
            self._radius *= 0.8

    def _try(self, step: Array) -> Part[int | None]:
        """Gives the point's row, unless it failed."""
        history, point = self.task.history, self.centre.astype(float)
        point[self._free] += self._radius * step
        yield point
        row = history.row_of(key_of(self.task.space.snap(point)))
        if row is None or history.values[row] == math.inf:
            return None
        if self._rank(row) < self._rank(self._row):
            self._row = row
        return row

    def _rank(self, row: int) -> tuple[float, float]:
        """Feasibility comes first."""
        if not self._revealed:
            return 0.0, float(self.task.history.values[row])
        broken = np.maximum(self._revealed.margins[row], 0)
        return float((broken / self._revealed.spreads).max()), float(self._revealed.objective[row])

    def _table(self, rows: Array | list[int]) -> Array:
        """The objective, then the margins. One that was not given is met, but counts as barely so."""
        if not self._revealed:
            return self.task.history.values[rows, None]
        margins = self._revealed.margins[rows]
        return np.column_stack([self._revealed.objective[rows], np.where(margins > -math.inf, margins, 0)])

    def _near(self) -> tuple[Array, Array]:
        """The nearest rows that differ from the centre only in floats, and the steps to them in radii."""
        history = self.task.history
        first = max(0, history.size - 50 * self.size - 200)
        offsets = history.points[first:] - self.centre
        distances = np.linalg.norm(offsets[:, self._free], axis=1)
        usable = np.isfinite(history.values[first:]) & (distances > 1e-6 * self._radius)
        rows = np.flatnonzero(usable & ~np.delete(offsets, self._free, axis=1).any(axis=1))
        rows = rows[
            np.argsort(distances[rows])[: min((self.size + 1) * (self.size + 2) // 2 + 1, 6 * self.size)]
        ]
        return first + rows, offsets[rows][:, self._free] / self._radius

    def _fitted(self, here: Array, steps: Array, rises: Array) -> Programme:
        models = []
        for which, column in enumerate(rises.T):
            model = self._models.setdefault(which, Polynomial())
            model.fit(steps, column, None, np.eye(self.size))
            models.append(model.quadratic())
        gradients, hessians = zip(*((model.gradient, model.hessian) for model in models), strict=True)
        return Programme(here, np.array(gradients), np.array(hessians))

    def _box(self) -> tuple[Array, Array]:
        space, here = self.task.space, self.centre
        low, high = ((side - here)[self._free] / self._radius for side in (space.lower, space.upper))
        return np.clip(low, -1, 0), np.clip(high, 0, 1)
