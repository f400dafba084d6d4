"""`basinwise show`: what a study has found."""

from __future__ import annotations

import os
import shlex
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeGuard

from basinwise.cli import options
from basinwise.cli.printing import print_json
from basinwise.phrases import sentence

if TYPE_CHECKING:
    from basinwise.evaluation.command import Command
    from basinwise.fitting import Fit
    from basinwise.study import Result
    from basinwise.trials import Trial

COMPARED = ("verdict", "gain", "interval", "against", "baseline", "pairs", "unseen", "notes")
MOST_ON_FRONT, MOST_SETTINGS = 40, 10  # rows and columns


def show(
    study: options.StudyFile,
    goal: options.Goals = None,
    require: options.Requires = None,
    as_json: options.AsJson = False,
) -> None:
    """Print a study's best settings, or its front, even while it runs."""
    from basinwise.study import load

    print_result(load(study, options.goal_of(goal), require or None), as_json)


def print_result(result: Result, as_json: bool) -> None:
    from basinwise.evaluation.command import Command
    from basinwise.fitting import as_fit

    command, result = Command.of(result), as_fit(result)
    if as_json:
        print_json(_data(result, command) | (result.summary() if _is_fit(result) else {}))
    else:
        print(_text(result, command), flush=True)


def _is_fit(result: Result) -> TypeGuard[Fit]:
    """Without importing what only a fit needs."""
    return hasattr(type(result), "covariance")


def _text(result: Result, command: Command | None) -> str:
    from basinwise.cli.remarks import remarks

    pending = sum(trial.state == "pending" for trial in result.trials)
    where = f"The study is in {_near(result.path)}" + f", with {pending:,} pending" * bool(pending) + "."
    if result.best is None or _is_fit(result) or (command is None and len(result.front) < 2):
        lines = [str(result), where]
    else:
        lines = [f"{result.headline}:", *_aligned(_settings(result, command))]
        if measured := _measured(result, result.best):
            lines += [f"Trial {result.best.id} measured:", *_aligned(measured)]
        lines += _front(result) if len(result.front) > 1 else []
        lines += map(str, filter(None, [result.comparison, *result.related]))
        lines.append(f"{sentence(result.message)} {where}")
    if command and result.best:
        move = f"cd {shlex.quote(command.folder)} && " * (Path(command.folder) != Path.cwd())
        lines += [*remarks(result, command), "", move + command.line(result.x, result.best)]
    return "\n".join(lines)


def _aligned(texts: dict[str, str]) -> list[str]:
    width = max(map(len, texts), default=0)
    return [f"  {name:<{width}} = {text}" for name, text in texts.items()]


def _settings(result: Result, command: Command | None) -> dict[str, str]:
    """As the command gets them."""
    if command is None:
        return {name: repr(value) for name, value in result.space.flatten(result.x).items()}
    from basinwise.evaluation.command.template import text_of

    shown = {name: text_of(value) for name, value in result.x.items() if name not in command.flags}
    if command.flags:
        flags = ((flag, result.x[name]) for name, flag in command.flags.items() if name in result.x)
        shown["flags"] = (
            " ".join(filter(None, (flag.on if on else flag.off for flag, on in flags))) or "(none)"
        )
    return shown


def _measured(result: Result, trial: Trial) -> dict[str, str]:
    """But for a lone goal, which the headline has."""
    return {
        name: f"{value:.10g} {result.units.get(name, '')}".strip()
        if isinstance(value, float)
        else repr(value)
        for name, value in _metrics(trial).items()
        if (name,) != result.goal.names
    }


def _metrics(trial: Trial) -> dict[str, float | str]:
    from basinwise.trials.shelf import held

    return {name: value for name, value in held(trial.metrics).items() if isinstance(value, float | str)}


def _front(result: Result) -> list[str]:
    from basinwise.report.sections.front import front_table, what_changes
    from basinwise.report.subject import Subject
    from basinwise.report.terminal import plain
    from basinwise.report.trends import trends

    subject = Subject(result, None)
    changing = trends(subject)
    table = front_table(subject, changing, subject.along_front(MOST_ON_FRONT), MOST_SETTINGS)
    rest = f"{table.note} --json has everything. " * bool(table.note)
    rest += "The goals' values are estimates, with the noise discounted." * bool(result.estimates)
    return ["", *plain(table), "", *filter(None, [rest.strip(), what_changes(subject, changing)])]


def _data(result: Result, command: Command | None) -> dict[str, Any]:
    def entry(trial: Trial) -> dict[str, Any]:
        line = command.line(trial.x, trial) if command else None
        values = result.estimates.get(trial.id, trial.values)
        return {
            "trial": trial.id,
            "x": trial.x,
            "values": values,
            "metrics": _metrics(trial),
            "command": line,
        }

    states = Counter(trial.state for trial in result.trials)
    nothing: dict[str, Any] = {"trial": None, "x": None, "values": [], "metrics": {}, "command": None}
    return (entry(result.best) if result.best else nothing) | {
        "fun": result.fun,
        "nfev": result.nfev,
        "spent": result.spent,
        "message": result.message,
        **{state: states[state] for state in ("failed", "stopped", "pending")},
        "direction": result.settings.direction,
        "goal": result.goal.directions,
        "require": [limit.text for limit in result.goal.limits],
        "units": result.units,
        "noisy": result.noisy,
        "interval": result.interval,
        "comparison": result.comparison and {name: getattr(result.comparison, name) for name in COMPARED},
        "related": result.related,
        "front": list(map(entry, result.front)),
        "study": str(result.path),
    }


def _near(path: Any) -> str:
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)
