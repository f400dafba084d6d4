"""A fit's trust region: its radius, and the bounds, failures and rules that wall it in."""

from __future__ import annotations

import math

import numpy as np

from basinwise.fitting.models import ResidualModel
from basinwise.fitting.search.steps import Move, lowest
from basinwise.fitting.search.vicinity import Vicinity, magnitudes
from basinwise.models.radius import MISS, POOR, resizing
from basinwise.models.walls import Walls, wall_between
from basinwise.space import Array
from basinwise.strategies.protocol import Task
from basinwise.strategies.searches.continuous.hyperplanes import Hyperplanes

RADIUS = 0.6  # at first, in lengths along each axis
DARING = 5.0  # the squared error in the residuals that a step may risk, beside the loss
# A region far larger than its steps bounds nothing. So it falls to so many times the length of a step that
# gained, and below that of one that lost, but at once to no less than this share of itself.
SPAN, COLLAPSE = 2.5, 0.2
TOWARDS_ZERO = 0.9  # of its size, a parameter may move in one step: models often break where a sign changes
NEAR_ZERO = 0.1  # of its first length, from where it may cross


class Region:
    """With `caution` above 1, it begins smaller and its steps risk less."""

    def __init__(self, task: Task, vicinity: Vicinity, caution: float) -> None:
        self._task, self._vicinity, self._caution = task, vicinity, caution
        self.radius = RADIUS / caution * math.sqrt(vicinity.size)
        self._rules = Hyperplanes(task, vicinity.free)

    @property
    def reach(self) -> Array:
        return self.radius * self._vicinity.units

    def length(self, step: Array) -> float:
        return float(np.linalg.norm(step / self._vicinity.units))

    def move(self, model: ResidualModel) -> Move:
        walls, loss = self._walls(), self._vicinity.observations.loss
        move = self._lowest(model, walls)
        for _ in range(4):
            if model.error(move.step) <= DARING / self._caution**3 * loss(model.centre) + 2 * model.noise:
                break
            self.radius = 0.6 * self.length(move.step)
            move = self._lowest(model, walls)
        return move

    def learn(self, length: float, ratio: float) -> None:
        """From a step of this length, which gained this share of what the model promised."""
        most = max((SPAN if ratio > POOR else MISS) * length, COLLAPSE * self.radius)
        self.radius = min(self.radius * resizing(length / self.radius, ratio), most)

    def inside(self, step: Array, origin: Array) -> Array:
        """From the origin, the step or else its opposite, whichever keeps more within the walls."""
        walls, vicinity = self._walls(), self._vicinity
        main = np.abs(step / vicinity.units).argmax()  # a step below its grain would be rounded away
        both = origin + np.outer([1, -1], step * max(1, vicinity.grains[main] / (abs(step[main]) or 1)))
        sizes = np.linalg.norm(walls.normals * vicinity.units, axis=1)
        excess = np.maximum(both @ walls.normals.T - walls.room, 0) @ (1 / sizes)
        for each in both[np.argsort(excess, kind="stable")]:
            if self._allows(each):
                return each
        radii = self.length(both[0]) * vicinity.units
        self._rules.move(vicinity.centre, radii)
        return radii * self._rules.pulled(both[0] / radii)

    def _lowest(self, model: ResidualModel, walls: Walls) -> Move:
        vicinity, loss = self._vicinity, self._vicinity.observations.loss
        move = self._within_rules(model, walls)
        if not vicinity.grains.any():
            return move
        # The floats make up for the others' rounding.
        rounded = (self._task.space.snap(vicinity.point(move.step)) - vicinity.centre)[vicinity.free]
        floats = self.reach * (vicinity.grains == 0)
        moves = [lowest(model, loss, floats, walls, origin) for origin in (rounded, 0 * rounded)]
        return max(moves, key=lambda each: (self._allows(each.step), each.gain))

    def _within_rules(self, model: ResidualModel, walls: Walls) -> Move:
        loss = self._vicinity.observations.loss
        move = lowest(model, loss, self.reach, walls)
        if self._allows(move.step):
            return move
        radii = self.length(move.step) * self._vicinity.units
        self._rules.move(self._vicinity.centre, radii)

        def within(planes: Walls) -> Array:
            return (
                lowest(model, loss, self.reach, walls.joined(planes.normals / radii, planes.room)).step
                / radii
            )

        def gain(step: Array) -> float:
            return loss(model.centre) - loss(model(radii * step)[0])

        step = self._rules.lowest(within, gain)[0]
        return Move(radii * step, *model(radii * step), gain(step))

    def _allows(self, step: Array) -> bool:
        return self._task.allows(self._vicinity.point(step))

    def _walls(self) -> Walls:
        vicinity, space = self._vicinity, self._task.space
        sizes = magnitudes(space, vicinity.centre)[vicinity.free]
        signs = (np.sign(space.axes.numbers(vicinity.centre)) * ~space.ranges.log)[vicinity.free]
        signs *= sizes > NEAR_ZERO / self._caution**3 * vicinity.first_lengths
        normals, room = vicinity.bounds()
        walls = Walls(
            normals, np.where(normals @ signs < 0, np.minimum(room, TOWARDS_ZERO * np.tile(sizes, 2)), room)
        )
        # One failure may be chance, and so is soon forgotten.
        lately = vicinity.alike(max(0, self._task.history.size - 4 * vicinity.size - 12))
        if len(failed := lately[~vicinity.observations.usable()[lately]]) > 1:
            successes = vicinity.offsets([vicinity.row, *vicinity.rows]) / self.reach
            if wall := wall_between(successes, vicinity.offsets(failed) / self.reach):
                return walls.joined(wall[0] / self.reach, wall[1])
        return walls
