"""`minimize` and `maximize`."""

from typing import Any

from basinwise.evaluation.backend import Objective
from basinwise.evaluation.in_process import InProcess
from basinwise.evaluation.loop import run
from basinwise.space import Variables
from basinwise.study import Result, Stopping, Study


def minimize(
    objective: Objective,
    space: Variables,
    *,
    study: Any = None,
    target: float | None = None,
    patience: int | None = None,
    max_time: float | None = None,
    callback: Any = None,
    direction: str = "minimize",
    **settings: Any,
) -> Result:
    stopping = Stopping(target, patience, max_time)
    with Study(space, study, direction=direction, **settings) as opened:
        return run(opened, InProcess(objective), stopping, [callback] if callback else [])


def maximize(objective: Objective, space: Variables, **options: Any) -> Result:
    return minimize(objective, space, direction="maximize", **options)
