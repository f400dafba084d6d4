"""`basinwise show`: what a study has found."""

from __future__ import annotations

import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

from basinwise.cli import options
from basinwise.cli.printing import print_json
from basinwise.phrases import sentence

if TYPE_CHECKING:
    from basinwise.evaluation.command import Command
    from basinwise.study import Result


def show(study: options.StudyFile, as_json: options.AsJson = False) -> None:
    """Print a study's best settings, even while it runs."""
    from basinwise.study import load

    print_result(load(study), as_json)


def print_result(result: Result, as_json: bool) -> None:
    from basinwise.evaluation.command import Command

    command = Command.of(result)
    if as_json:
        print_json(_data(result, command))
    else:
        print(_text(result, command), flush=True)


def _text(result: Result, command: Command | None) -> str:
    pending = sum(trial.state == "pending" for trial in result.trials)
    where = f"The study is in {_near(result.path)}" + f", with {pending:,} pending" * bool(pending) + "."
    if command is None or result.best is None:
        return f"{result}\n{where}"
    from basinwise.evaluation.command.template import text_of

    shown = {name: text_of(value) for name, value in result.x.items() if name not in command.flags}
    if command.flags:
        chosen = (
            flag.on if result.x[name] else flag.off
            for name, flag in command.flags.items()
            if name in result.x
        )
        shown["flags"] = " ".join(filter(None, chosen)) or "(none)"
    width = max(map(len, shown), default=0)
    lines = [f"{result.headline}:", *(f"  {name:<{width}} = {text}" for name, text in shown.items())]
    lines.append(f"{sentence(result.message)} {where}")
    move = f"cd {shlex.quote(command.folder)} && " * (Path(command.folder) != Path.cwd())
    return "\n".join([*lines, "", move + command.line(result.x)])


def _data(result: Result, command: Command | None) -> dict[str, Any]:
    return {
        "x": result.x,
        "fun": result.fun,
        "nfev": result.nfev,
        "message": result.message,
        "failed": sum(trial.state == "failed" for trial in result.trials),
        "pending": sum(trial.state == "pending" for trial in result.trials),
        "direction": result.settings.direction,
        "noisy": result.noisy,
        "interval": result.interval,
        "command": command.line(result.x) if command and result.best else None,
        "study": str(result.path),
    }


def _near(path: Any) -> str:
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)
