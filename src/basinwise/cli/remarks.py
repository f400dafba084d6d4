"""What a command's summary adds: where the winner's files are, and what a cap would have saved."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

from basinwise.evaluation.command import Command
from basinwise.study import Result

USUAL_CAP = 3
WORTH_CAPPING = 0.25, 2.0  # the share of the time, and the seconds, that it must have saved


def remarks(result: Result, command: Command) -> Iterator[str]:
    if result.best and command.kept and (folder := Path(command.kept, str(result.best.id))).is_dir():
        yield f"The output and files of trial {result.best.id} are in {os.path.relpath(folder)}."
    if result.goal.directions != {command.timed: "minimize"} or result.settings.mean == "geometric":
        return
    best, saved, spent = math.inf, 0.0, 0.0
    for trial in result.trials:
        spent += trial.seconds or 0
        if trial.value is not None:
            saved += max(0, trial.value - USUAL_CAP * best) * command.repeat * (result.settings.steps or 1)
            best = min(best, trial.value) if trial.feasible else best
        elif trial.state == "stopped" and not trial.measured.curve:  # it has a cap
            return
    if saved >= max(WORTH_CAPPING[0] * spent, WORTH_CAPPING[1]):
        yield (
            f"If the command is safe to kill, --cap {USUAL_CAP} ends runs that take {USUAL_CAP} times as "
            f"long as the best. It would have saved {saved:,.0f} of {spent:,.0f} s."
        )
