"""The plan for floats spaces."""

from basinwise.strategies.protocol import Plan, Task
from basinwise.strategies.simple import OnePlusOne


def plan(task: Task) -> Plan:
    search = OnePlusOne().start(task)
    while True:
        yield search.step()
