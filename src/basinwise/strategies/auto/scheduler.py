"""Picks the plan that suits the space, and hands out its steps."""

from dataclasses import dataclass
from typing import ClassVar

from basinwise.strategies.auto import bits, by_turns, constrained, floats, mixed, noisy, wide
from basinwise.strategies.protocol import Plan, Planned, Search, Task


@dataclass(frozen=True)
class Auto:
    """Model-based searches, scheduled by what the evaluations show. docs/search.md explains them."""

    in_ratios: ClassVar[bool] = True  # positive quantities mostly act by their products and ratios

    def start(self, task: Task) -> Search:
        plan = noisy.plan(task, self) if task.noisy else _plan(task)
        return Planned(constrained.plan(task, plan))


def _plan(task: Task) -> Plan:
    space = task.space
    if space.bits.all():
        return bits.plan(task)
    if space.floats.all():
        return (wide if space.size > wide.MOST_NARROW else floats).plan(task)
    if by_turns.steady_floats(space).sum() >= by_turns.LEAST_FLOATS:
        return by_turns.plan(task, _plan)
    return mixed.plan(task)
