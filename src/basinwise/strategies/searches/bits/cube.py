"""What the searches on bits share. They hold a point as a Boolean array, and never change one in place."""

from __future__ import annotations

from collections.abc import Callable, Generator

import numpy as np

from basinwise.space import Array
from basinwise.strategies.protocol import Plan, Step, Task

# Gives work to a worker that would otherwise wait for another's value.
Spare = Callable[[], Step]
SWAP_TRIES = 20
PARTS = 5


def point_of(bits: Array) -> Array:
    return 0.25 + 0.5 * bits


def flipped(bits: Array, where: Array | list[int] | int) -> Array:
    bits = bits.copy()
    bits[where] ^= True
    return bits


def best_bits(task: Task) -> Array:
    return task.history.points[task.history.best] > 0.5


def allowed_move(task: Task, bits: Array, bit: int) -> list[int]:
    """The bit alone or, if a constraint forbids that, with a partner. Empty if no partner helps."""
    if not task.space.constraints or task.allows(point_of(flipped(bits, bit))):
        return [bit]
    order = task.rng.permutation(len(bits))
    swaps, alike = order[bits[order] != bits[bit]], order[bits[order] == bits[bit]]
    for other in [*swaps[:SWAP_TRIES], *alike[: SWAP_TRIES // 4]]:
        if other != bit and task.allows(point_of(flipped(bits, [bit, other]))):
            return [bit, other]
    return []


def random_parts(task: Task) -> list[Array]:
    """The bits in a few parts. An odd size keeps equal effects of opposite signs from cancelling."""
    length = max(1, (task.space.size // PARTS - 1) | 1)
    return np.split(task.rng.permutation(task.space.size), length * np.arange(1, PARTS))


def rounding(*values: float) -> float:
    """How far apart two sums of these values may lie and still be equal."""
    return 1e-9 * (max(values) - min(values)) + 1e-14 * max(map(abs, values))


def visit(bits: Array) -> Step:
    yield point_of(bits)


def draw(task: Task) -> Step:
    return visit(task.rng.random(task.space.size) < 0.5)


def waiting(task: Task, done: Callable[[], bool], spare: Spare) -> Plan:
    """Spare steps until `done`, but not for ever: a trial may never be told."""
    for _ in range(4 * len(task.in_flight)):
        if done():
            return
        yield spare()


def values_at(task: Task, points: list[Array], spare: Spare) -> Generator[Step, None, Array]:
    """Evaluate the points side by side. A value that does not come counts as a failure."""
    values: dict[int, float] = {}

    def step(index: int) -> Step:
        values[index] = yield point_of(points[index])

    yield from map(step, range(len(points)))
    yield from waiting(task, lambda: len(values) == len(points), spare)
    return np.array([values.get(index, np.inf) for index in range(len(points))])
