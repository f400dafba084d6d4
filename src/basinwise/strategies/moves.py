"""Random changes to a point that suit each kind of variable."""

import numpy as np

from basinwise.space import Array, Space
from basinwise.strategies.protocol import Task

SWAP_TRIES = 25  # partners that are tried for a move which a constraint forbids


def mutated(
    space: Space, rng: np.random.Generator, points: Array, where: Array, spread: Array | float
) -> Array:
    """Snapped neighbours of a point or a stack of them, in which the coordinates in `where` have moved.

    A float takes a normal step of deviation `spread`. So does an integer, but it moves at least one level.
    A bit flips, and a choice takes another option. An order or a mixture makes one move of its own.
    """
    if space.bits.all() and not space.layout.conditional:
        return np.where(where, 1 - points, points)
    steps, free = spread * rng.standard_normal(points.shape), where & ~space.tied
    moved = np.where(free, _stepped(space, rng, points, steps), points) if free.any() else points
    for block in space.blocks:
        if (due := where[..., block.axes].any(axis=-1, keepdims=True)).any():
            others = block.neighbours(rng, np.atleast_2d(moved), np.abs(steps[..., block.axes[0]]))
            moved = np.where(due, others.reshape(moved.shape), moved)
    return space.snap(moved) if free.any() or space.layout.conditional else moved


def _stepped(space: Space, rng: np.random.Generator, points: Array, steps: Array) -> Array:
    moved = reflected(space, points + steps)
    if not space.floats.all():
        levels = np.maximum(space.levels, 2)
        other = (points + (1 + np.floor(rng.random(points.shape) * (levels - 1))) / levels) % 1
        moved = np.where(space.choices, other, np.where(space.bits, 1 - points, moved))
    if space.integers.any():
        here = space.axes.shifted(points, 0)
        ahead, back = (space.axes.shifted(points, sign * np.sign(steps)) for sign in (1, -1))
        stayed = space.integers & (space.axes.shifted(moved, 0) == here)
        moved = np.where(stayed, np.where(ahead == here, back, ahead), moved)
    return moved


def allowed_move(task: Task, point: Array, axis: int, partners: Array) -> Array | None:
    """The point with one coordinate changed or, if a constraint forbids that, a partner too; or else None."""
    space, rng, where = task.space, task.rng, np.arange(task.space.size) == axis
    if task.allows(child := mutated(space, rng, point, where, 0.3 * rng.random() ** 4)):
        return child
    others = rng.permutation(partners[partners != axis])
    unlike = point[others] != point[axis]  # a swap keeps a count as it is
    for other in [*others[unlike][:SWAP_TRIES], *others[~unlike][: SWAP_TRIES // 4]]:
        if task.allows(both := mutated(space, rng, child, np.arange(space.size) == other, 1e-9)):
            return both
    return None


def reflected(space: Space, points: Array) -> Array:
    """Bounce off the bounds, so that steps do not pile up on them."""
    points = np.where(points < space.lower, 2 * space.lower - points, points)
    return np.clip(np.where(points > space.upper, 2 * space.upper - points, points), space.lower, space.upper)


def some_coordinates(rng: np.random.Generator, count: int, size: int, expected: Array | float = 1.0) -> Array:
    """`count` masks that each pick about `expected` of `size` coordinates, and never none."""
    masks = rng.random((count, size)) < np.reshape(expected, (-1, 1)) / size
    empty = np.flatnonzero(~masks.any(axis=1))
    masks[empty, rng.integers(size, size=len(empty))] = True
    return masks
