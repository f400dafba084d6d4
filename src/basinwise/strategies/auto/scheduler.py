"""Picks the plan that suits the space, and hands out its steps."""

from dataclasses import dataclass

from basinwise.strategies.auto import bits, floats, mixed, noisy
from basinwise.strategies.protocol import Plan, Planned, Search, Task


@dataclass(frozen=True)
class Auto:
    """Model-based searches, scheduled by what the evaluations show. docs/search.md explains them."""

    def start(self, task: Task) -> Search:
        return Planned(_plan(task))


def _plan(task: Task) -> Plan:
    space = task.space
    if task.noisy:
        return noisy.plan(task)
    if space.bits.all():
        return bits.plan(task)
    if space.floats.all():
        return floats.plan(task)
    return mixed.plan(task)
