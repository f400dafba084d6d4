"""The plan for bits spaces."""

from basinwise.strategies.protocol import Plan, Task
from basinwise.strategies.searches.annealing import Annealing
from basinwise.strategies.searches.walk import Walk


def plan(task: Task) -> Plan:
    walk = Walk(task)
    yield from walk.begin()
    yield from walk.sweep(task.rng.permutation(task.space.size))
    annealing, length = Annealing(walk), 3
    while True:
        yield from annealing.cool(length * task.space.size)
        length *= 2
