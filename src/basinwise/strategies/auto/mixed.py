"""The plan for mixed spaces."""

from basinwise.strategies.protocol import Plan, Task
from basinwise.strategies.searches.surrogate import Surrogate


def plan(task: Task) -> Plan:
    search = Surrogate(task)
    while True:
        if search.done:
            search = Surrogate(task, task.history.size)
        yield search.step()
