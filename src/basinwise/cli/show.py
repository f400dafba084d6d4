"""`basinwise show`: what a study has found."""

from __future__ import annotations

import json
import math
import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

from basinwise.cli import options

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
    print(
        json.dumps(_data(result, command), default=_plain) if as_json else _text(result, command), flush=True
    )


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
    lines.append(f"{result.message[:1].upper()}{result.message[1:]}. {where}")
    move = f"cd {shlex.quote(command.folder)} && " * (Path(command.folder) != Path.cwd())
    return "\n".join([*lines, "", move + command.line(result.x)])


def _data(result: Result, command: Command | None) -> dict[str, Any]:
    return {
        "x": result.x,
        "fun": result.fun if math.isfinite(result.fun) else None,
        "nfev": result.nfev,
        "message": result.message,
        "failed": sum(trial.state == "failed" for trial in result.trials),
        "pending": sum(trial.state == "pending" for trial in result.trials),
        "direction": result.settings.direction,
        "noisy": result.noisy,
        "interval": result.interval and [end if math.isfinite(end) else None for end in result.interval],
        "command": command.line(result.x) if command and result.best else None,
        "study": str(result.path),
    }


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else repr(value)


def _near(path: Any) -> str:
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)
