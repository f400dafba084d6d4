"""Iterated local search of bits or of orders, in which a Gaussian process picks each move.

As in Lourenço, Martin and Stützle, "Iterated Local Search", 2003, it descends, and on stalling begins
again from the best point with a part of it changed. But a descent does not try its neighbours in turn. It
climbs their expected improvement for a few moves, as in Oh et al., "Combinatorial Bayesian Optimization using
the Graph Cartesian Product", 2019, and evaluates only where that ends. The other variables are held.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from basinwise.models.improvement import log_improvement
from basinwise.models.orders import Encoder, OrderProcess, Plateaus
from basinwise.models.priors import EXACT
from basinwise.models.process import GaussianProcess
from basinwise.models.warp import failures_as_worst
from basinwise.space import Array, Bool, Float, Space
from basinwise.strategies import blocks
from basinwise.strategies.moves import allowed_move, mutated
from basinwise.strategies.protocol import Step, Task
from basinwise.trials import key_of

MOST_BITS = 256  # beyond that, a model costs too much and sees too little
COUNT_WEIGHT = 0.15  # of the number of bits that are on, beside each bit
FIRST_POINTS = 10  # random ones, so that the model sees the trend over the whole block
WINDOW = 200  # the latest points, which the model knows
ROWS_A_STEP = 10  # a fit serves one step for so many rows, which spreads its cost
ROUNDS, BROOD = 2, 80  # moves in a row that make one step, and the neighbours scored for each
TOLL = 0.5  # off the log of a promise for each further move, since the doubt grows with distance alone
OPTIMISM = 1.25  # times the model's deviations, which rest on too smooth a view
TEMPERATURE = 0.05  # of the latest values' usual gap to the best: a descent may cross the smallest ridges
PATIENCE, LEAST_PATIENCE = 0.5, 10  # steps without a gain that end a descent: for each neighbour, at least
KICK, LEAST_KICK = 0.2, 2  # coordinates that change for a new descent: this share, and so many more
LIFETIME = 3000  # evaluations, after which it begins anew, so that a resumed study replays no more


@dataclass(frozen=True)
class Neighbourhood:
    """A block's coordinates, how many neighbours a point has in it, and what learns about them."""

    axes: Array
    size: int
    features: Callable[[Array], Array]  # of points, for the process
    process: GaussianProcess | OrderProcess
    plateaus: Plateaus | None = None


def among_bits(task: Task) -> GuidedSearch:
    """The process also sees how many bits are on, so that all share what is learnt about more or fewer."""
    axes = np.flatnonzero(blocks.bits(task))

    def features(points: Array) -> Array:
        bits = points[:, axes].astype(float)
        return np.column_stack([bits, COUNT_WEIGHT * bits.sum(axis=1)])

    space = Space({"bits": Bool(shape=len(axes)), "count": Float(0, 1)})
    process = GaussianProcess(space, EXACT._replace(bend=None, shear=None))
    return GuidedSearch(task, Neighbourhood(axes, len(axes), features, process))


def among_orders(task: Task) -> GuidedSearch:
    orders = [block.axes for block in task.space.blocks if block.tie.is_order]
    encoder, size = Encoder(orders), sum(len(axes) * (len(axes) - 1) for axes in orders)
    process = OrderProcess(encoder, task.noisy)
    return GuidedSearch(task, Neighbourhood(np.concatenate(orders), size, encoder, process, Plateaus()))


class GuidedSearch:
    def __init__(self, task: Task, neighbourhood: Neighbourhood) -> None:
        self._task, self._neighbourhood, self._belief = task, neighbourhood, _Belief(task, neighbourhood)
        self._best, self._stalled = -1, 0  # a row of the history, and the steps since the descent last gained
        self._end_of_life = task.history.size + LIFETIME

    def step(self) -> Step | None:
        task, history, rng = self._task, self._task.history, self._task.rng
        if history.size > self._end_of_life:
            task.retire()
        if not (best := task.best()):
            return _evaluation(task.space.sample(rng, 1)[0])
        if history.best != self._best:  # whichever search found it
            self._best, (self._point, self._value), self._stalled = history.best, best, 0
        if not len(axes := self._active(best[0])):
            return None
        self._belief.update()
        if history.size < min(FIRST_POINTS, task.budget // 4, task.space.count / 2):
            return self._try(self._changed(self._point, axes[rng.random(len(axes)) < 0.5]))
        patient = self._stalled < max(LEAST_PATIENCE, PATIENCE * self._neighbourhood.size)
        if not patient or (chosen := self._move()) is None:
            kicked = rng.permutation(axes)[: LEAST_KICK + int(KICK * len(axes))]
            self._point, self._value, self._stalled = self._changed(best[0], kicked), math.inf, 0
            chosen = self._move()
        return None if chosen is None else self._try(chosen)

    def _try(self, point: Array) -> Step:
        parent, before = self._point, self._value
        value = yield point
        if plateaus := self._neighbourhood.plateaus:
            plateaus.note(parent, point, value == before)
        self._stalled = 0 if value < self._value else self._stalled + 1
        slack = TEMPERATURE * self._belief.gap * self._task.rng.standard_exponential()
        if value < math.inf and value <= self._value + slack:
            self._point, self._value = point, value

    def _move(self) -> Array | None:
        """The most promising new point on a climb from the present one, which may cross forbidden ones."""
        task, pending = self._task, self._task.pending()
        out, promise = set(map(key_of, pending)), self._belief.promise(self._value, pending)
        chosen, most, parent = None, -math.inf, self._point
        for moves in range(ROUNDS):
            scores = promise(candidates := self._neighbours(parent)) - TOLL * moves
            if plateaus := self._neighbourhood.plateaus:
                scores += plateaus.log_worth(self._point, candidates)
            for index in np.argsort(-scores)[: np.count_nonzero(scores > most)]:
                point = candidates[index]
                if key_of(point) not in out and not task.known(point) and task.allows(point):
                    chosen, most = point, scores[index]
                    break
            parent = candidates[scores.argmax()] if chosen is None else chosen
        return chosen

    def _neighbours(self, point: Array) -> Array:
        task, count = self._task, min(BROOD, self._neighbourhood.size)
        axes = np.resize(task.rng.permutation(self._active(point)), (count, 1))
        return mutated(task.space, task.rng, np.tile(point, (count, 1)), np.arange(len(point)) == axes, 0)

    def _changed(self, point: Array, axes: Array) -> Array:
        for axis in axes:
            if (moved := allowed_move(self._task, point, axis, self._neighbourhood.axes)) is not None:
                point = moved
        return point

    def _active(self, point: Array) -> Array:
        space, axes = self._task.space, self._neighbourhood.axes
        return axes[space.active(point)[axes]] if space.layout.conditional else axes


def _evaluation(point: Array) -> Step:
    yield point


class _Belief:
    """The process, kept up with the trials that differ from the best one only within the block."""

    def __init__(self, task: Task, neighbourhood: Neighbourhood) -> None:
        self._history, self._features = task.history, neighbourhood.features
        self._process = self._model = neighbourhood.process
        self._held = np.setdiff1d(np.flatnonzero(blocks.live(task)), neighbourhood.axes)
        self._setting = np.zeros(0)  # of those, at the best point
        self._values: dict[int, float] = {}  # of rows, as they would be at that setting
        self._read, self._steps_left = max(0, task.history.size - WINDOW), 0
        self.gap = self._worst = 0.0  # in the latest fit: the median above the best value, and the worst

    def update(self) -> None:
        history = self._history
        setting = history.points[history.best, self._held]
        if self._values and (setting != self._setting).any():  # which is taken to shift every value alike
            expected = self._model.warp.inverse(self._model.predict(self._of([history.best]))[0])[0]
            self._values = {row: value + history.best_value - expected for row, value in self._values.items()}
            self._steps_left = 0
        alike = (history.points[self._read :, self._held] == setting).all(axis=1)
        new = (self._read + np.flatnonzero(alike)).tolist()
        self._values |= {row: history.values[row] for row in new}
        self._setting, self._read, self._steps_left = setting, history.size, self._steps_left - len(new)
        if self._steps_left <= 0:
            self._fit()
        elif new:
            self._model = self._model.expecting(self._of(new), np.minimum(history.values[new], self._worst))

    def promise(self, value: float, pending: Array) -> Callable[[Array], Array]:
        """The log of the improvement on `value` that is expected, if those pending turn out as predicted."""
        model = self._model.expecting(self._features(pending[-WINDOW:])) if len(pending) else self._model
        bar = model.warp(np.array(min(value, self._worst)))

        def score(points: Array) -> Array:
            mean, deviation = model.predict(self._features(points))
            return log_improvement(bar - mean, OPTIMISM * deviation)

        return score

    def _fit(self) -> None:
        history = self._history
        self._values = dict(list(self._values.items())[-WINDOW:]) | {history.best: history.best_value}
        values = failures_as_worst(np.fromiter(self._values.values(), float))
        self._process.fit(self._of(list(self._values)), values)
        self._model, self._steps_left = self._process, 1 + len(values) // ROWS_A_STEP
        self.gap, self._worst = np.sort(values)[len(values) // 2] - history.best_value, values.max()

    def _of(self, rows: list[int]) -> Array:
        return self._features(self._history.points[rows])
