"""A centre, the trials around it, and the model of the residuals that they give."""

from __future__ import annotations

import numpy as np

from basinwise.fitting.models import Prior, ResidualModel
from basinwise.fitting.search.observations import Observations, fitted_axes
from basinwise.models.walls import Walls
from basinwise.space import Array, Space

LEAST_LENGTH = 0.3  # of the length at the start: a parameter may pass through zero
BALANCE, MOST_STRETCH = 0.5, 3.0  # a parameter of little effect gets a longer length, by this power
MOST_LAG = 10  # of a length behind its parameter's size
MOST_EFFECT = 30  # times the others': a peak's position says nothing of its width
SHAPE = 0.5  # the region follows the model's inverse squared length scales by this power
NEAREST, FARTHEST = 1e-8, 1e4  # lengths, outside which a trial says nothing of the slopes
NEAR = 2.5  # of the shortest useful step
BETWEEN_JUMPS = 1e-3  # lengths
SETTLING = 6  # models, from which a prior is learnt anew


def magnitudes(space: Space, point: Array) -> Array:
    """How far each coordinate must move to change its parameter by its own size."""
    numbers = space.axes.numbers(point)
    return np.abs(numbers) / space.axes.slopes(numbers)


def first_lengths(space: Space, point: Array) -> Array:
    """A parameter's size; or half its range, or its `scale`, if that says more."""
    sizes = magnitudes(space, point)
    return np.where((sizes > 1e-12) & np.isnan(space.ranges.scale), np.minimum(sizes, _longest(space)), 0.5)


def _longest(space: Space) -> Array:
    return np.where(np.isfinite(space.ranges.high - space.ranges.low), 0.5, np.inf)


class Vicinity:
    """Only the `free` coordinates vary, and only trials that differ in no other count."""

    def __init__(self, observations: Observations, row: int) -> None:
        self.observations, self.row, space = observations, row, observations.space
        moving = fitted_axes(space) & space.active(self.centre)
        self.free, self._held = np.flatnonzero(moving), np.flatnonzero(~moving)
        self.size = len(self.free)
        self.grains = np.where(space.floats, 0, np.abs(self._next_level() - self.centre))[self.free]
        here, origin = (first_lengths(space, observations.history.points[each]) for each in (row, 0))
        self.first_lengths = np.maximum(np.maximum(here, origin / MOST_EFFECT)[self.free], 2 * self.grains)
        self.lengths = self.first_lengths
        self.prior, self._shortest = Prior.of(np.zeros(self.size)), 1.0
        self.noisy = self.jumpy = False
        self.rows: list[int] = []  # of the latest model

    @property
    def centre(self) -> Array:
        return self.observations.history.points[self.row]

    @property
    def units(self) -> Array:
        """The axes of a region in which the model is about equally good in all directions."""
        logs = self.prior.logs[: self.size]
        return self.lengths * np.exp(SHAPE * (logs.mean() - logs))

    def point(self, step: Array) -> Array:
        point = self.centre.copy()
        point[self.free] += step
        return point

    def bounds(self) -> Walls:
        space, axes = self.observations.space, np.eye(self.size)
        room = np.append((space.upper - self.centre)[self.free], (self.centre - space.lower)[self.free])
        return Walls(np.vstack([axes, -axes]), np.maximum(room, 0))

    def offsets(self, rows: Array | list[int]) -> Array:
        return (self.observations.history.points[rows] - self.centre)[:, self.free]

    def alike(self, since: int = 0) -> Array:
        """The rows, from this one on, that differ from the centre only in the free coordinates."""
        held = self.observations.history.points[since:, self._held]
        return since + np.flatnonzero((held == self.centre[self._held]).all(axis=1))

    def model(self) -> ResidualModel:
        """A new one, from which the prior then learns."""
        return self.model_beside([])[0]

    def model_beside(self, others: list[int]) -> tuple[ResidualModel, Array]:
        """With the rises at other rows, in the model's own coordinates."""
        wanted = (
            2 * self.size + 12 if not self.noisy else max(2 * self.size + 12, min(12 * self.size + 40, 160))
        )
        self.rows = self._thinned(self.nearest(2 * wanted))[:wanted] if self.jumpy else self.nearest(wanted)
        if self.noisy:  # near trials no longer outweigh far ones, of which the series says too little
            near = np.linalg.norm(self.offsets(self.rows) / self.lengths, axis=1) < NEAR * self._shortest
            self.rows = self.rows[: max(near.sum(), 2 * self.size + 6)]
        vectors = self.observations.vectors([self.row, *self.rows, *others], wanted + 2)
        offsets = self.offsets(self.rows)
        rises, beside = np.split(vectors[1:] - vectors[0], [len(offsets)])
        misfit = float(np.linalg.norm(vectors[0]))
        if not self.prior.slopes.any() and self.rows:
            self.prior.slopes = self._first_slopes(offsets, rises)
            self.lengths = self._wanted_lengths(misfit)
        for _ in range(2):  # so that the model has the length scales that its newest trial teaches
            self.lengths = np.sqrt(self.lengths * self._wanted_lengths(misfit))
            model = ResidualModel(self.prior, self.lengths, vectors[0], offsets, rises)
            self.prior, self._shortest = model.posterior(), model.shortest
        return model, beside

    def allow_for(self, noise: float, jumpy: bool = False) -> None:
        """The prior starts anew: what it has learnt so far, it has learnt from noise."""
        self.prior, self._shortest = Prior.of(np.zeros(self.size), noise), 1.0
        self.noisy, self.jumpy = noise > 0, jumpy

    def settled(self) -> ResidualModel:
        """A model that owes nothing to the order in which the trials came."""
        for _ in range(SETTLING):
            model = self.smoothed(self.model())
        return model

    def smoothed(self, model: ResidualModel) -> ResidualModel:
        """Under noise, move to the trial that the model takes for the best, and not to the luckiest."""
        if not self.noisy or not self.rows:
            return model
        loss = self.observations.loss
        values = list(map(loss, model.smoothed()))
        if min(values) >= loss(model.centre):
            return model
        self.row = self.rows[int(np.argmin(values))]
        return self.model()

    def nearest(self, count: int) -> list[int]:
        rows = self.alike()
        rows = rows[self.observations.usable()[rows] & (rows != self.row)]
        distances = np.linalg.norm(self.offsets(rows) / self.units, axis=1)
        useful = (distances < FARTHEST) & ((distances > NEAREST) | self.noisy)
        return rows[useful][np.argsort(distances[useful], kind="stable")[:count]].tolist()

    def _first_slopes(self, offsets: Array, rises: Array) -> Array:
        """By a linear regression, in which the nearest trials that rise above the noise count most."""
        steps, sizes = offsets / self.lengths, np.linalg.norm(rises, axis=1) + 1e-100
        weights = (sizes**2 / (sizes**2 + 30 * self.prior.noise)) ** 8
        weights /= np.maximum(np.sum(steps**2, axis=1), 1e-10)
        slopes = np.linalg.lstsq(steps * weights[:, None], rises * weights[:, None])[0]
        return np.linalg.norm(slopes, axis=1) / self.lengths

    def _thinned(self, rows: list[int]) -> list[int]:
        """Trials between the same two jumps agree so well that they would hide the noise."""
        places, kept = self.offsets([self.row, *rows]) / self.lengths, [0]
        for index, place in enumerate(places):
            if np.linalg.norm(places[kept] - place, axis=1).min() > min(BETWEEN_JUMPS, self._shortest / 3):
                kept.append(index)
        return [rows[index - 1] for index in kept[1:]]

    def _wanted_lengths(self, misfit: float) -> Array:
        """Lengths follow the parameters' sizes, but lag as those grow, lest one run away."""
        space, first = self.observations.space, self.first_lengths
        sizes = np.where(np.isnan(space.ranges.scale), magnitudes(space, self.centre), 0.5)[self.free]
        sizes = np.minimum(np.maximum(sizes, LEAST_LENGTH * first), _longest(space)[self.free])
        sizes = np.minimum(sizes, np.maximum(np.sqrt(sizes * first), sizes / MOST_LAG))
        effects = self.prior.slopes * sizes + 1e-100
        typical = max(np.quantile(effects[effects > 1e-9 * effects.max()], 0.5, method="lower"), misfit)
        excess = np.maximum(effects / (MOST_EFFECT * typical), 1)
        sizes, effects = np.maximum(sizes / excess, 2 * self.grains), effects / excess
        stretch = np.clip((np.sqrt(np.mean(effects**2)) / effects) ** BALANCE, 1, MOST_STRETCH)
        return sizes * stretch

    def _next_level(self) -> Array:
        axes = self.observations.space.axes
        above = axes.shifted(self.centre, 1)
        return np.where(above == self.centre, axes.shifted(self.centre, -1), above)
