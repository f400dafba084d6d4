"""Keeps a trust region's steps within the known constraints, which say only yes or no, but cost nothing.

Veinott, "The Supporting Hyperplane Method for Unimodal Programming", 1967. It departs from that in that each
normal comes from bisections along nearby rays, and a plane is dropped when the centre leaves it behind.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from basinwise.models.walls import Walls
from basinwise.space import Array
from basinwise.strategies.protocol import Task

NUDGE = 1e-4  # radii, for the differences that give a normal
BRACKET = 3e-3  # the share of a ray's length by which a nudge can move its crossing
KEPT_WITHIN = 3  # radii: a plane from further away may not hold here
ANCHOR_WITHIN = 2  # radii, since only the boundary nearby matters
LATELY = 10  # evaluations a variable, whose mean is the first anchor
# Halvings of a ray: to centre the anchor roughly, to land on the boundary, and to resolve a nudge.
CENTRING, LANDING, RESOLVING = 4, 24, 14
ENOUGH = 0.5  # of the promised gain: a step that keeps it on being pulled inside needs no further plane


class Hyperplanes:
    """Along the coordinates in `free`. Steps are from the centre of the latest `move`, in its radii."""

    def __init__(self, task: Task, free: Array) -> None:
        self._task, self._free = task, free
        self._inside = task.history.points[-LATELY * len(free) :, free].mean(axis=0)
        self._planes: list[tuple[Array, Array]] = []  # a point and the outward normal, in the unit cube

    def move(self, centre: Array, radii: Array | float) -> None:
        """Keep the planes that still hold, and find an anchor well inside from which to cast rays."""
        self._centre, self._radii, space = centre.astype(float), radii, self._task.space
        if not space.constraints:
            return
        here = self._centre[self._free]
        self._planes = [plane for plane in self._planes if self._holds(*self._seen(*plane))]
        anchor = (self._inside - here) / radii
        anchor /= max(1.0, float(np.abs(anchor).max()))
        anchor *= self.allows(anchor)
        sides = (np.array([space.lower, space.upper])[:, self._free] - here) / radii
        for axis in self._task.rng.permutation(len(here)):
            ends = (sides.clip(-ANCHOR_WITHIN, ANCHOR_WITHIN) - anchor) * (np.arange(len(here)) == axis)
            middle = anchor + sum(end * self._share(anchor, end, 0, 1, CENTRING) for end in ends) / 2
            anchor = middle if self.allows(middle) else anchor
        self._anchor, self._inside = anchor, here + radii * anchor

    def allows(self, step: Array) -> bool:
        point = self._centre.copy()
        point[self._free] += self._radii * step
        return self._task.allows(point)

    def pulled(self, step: Array) -> Array:
        """The step if it is allowed, and otherwise the last allowed point on the way to it."""
        if self.allows(step):
            return step
        ray = step - self._anchor
        return self._anchor + ray * self._share(self._anchor, ray, 0, 1, LANDING)

    def lowest(self, within: Callable[[Walls], Array], gain: Callable[[Array], float]) -> tuple[Array, bool]:
        """An allowed step, and whether it was pulled in. `within` gives a model's best step behind walls."""
        for _ in range(len(self._free) + 2):
            pulled = self.pulled(step := within(self._walls()))
            if pulled is step or gain(step) - gain(pulled) <= (1 - ENOUGH) * abs(gain(step)):
                break
            self._cut(pulled)
        return pulled, pulled is not step

    def _cut(self, crossing: Array) -> None:
        """Add the tangent plane at a step on the boundary, from how nearby rays fall short or go further."""
        rays = crossing - self._anchor + NUDGE * np.eye(len(crossing))
        shares = np.array(
            [self._share(self._anchor, ray, 1 - BRACKET, 1 + BRACKET, RESOLVING) for ray in rays]
        )
        if (shares != 1).any():
            self._planes.append(
                (self._centre[self._free] + self._radii * crossing, (1 - shares) / self._radii)
            )

    def _walls(self) -> Walls:
        crossings, normals = np.reshape(
            [self._seen(*plane) for plane in self._planes], (-1, 2, len(self._free))
        ).swapaxes(0, 1)
        return Walls(normals, np.maximum(np.vecdot(crossings, normals), 0))

    def _seen(self, point: Array, normal: Array) -> tuple[Array, Array]:
        """A plane as a step to it, and a unit normal."""
        normal = normal * self._radii
        return (point - self._centre[self._free]) / self._radii, normal / np.linalg.norm(normal)

    def _holds(self, crossing: Array, normal: Array) -> bool:
        """A boundary that curves away leaves room beyond its tangent."""
        room = crossing @ normal
        near = np.abs(crossing).max() < KEPT_WITHIN and room > -BRACKET
        return bool(near and not self.allows((room + BRACKET) * normal))

    def _share(self, start: Array, ray: Array, least: float, most: float, halvings: int) -> float:
        """How much of the ray is allowed."""
        if self.allows(start + most * ray):
            return most
        for _ in range(halvings):
            middle = (least + most) / 2
            least, most = (middle, most) if self.allows(start + middle * ray) else (least, middle)
        return least
