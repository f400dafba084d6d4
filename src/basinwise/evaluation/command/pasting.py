"""A trial as lines for a person to read, or to paste into a shell."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from basinwise.cmdline.secrets import MASK, pasted, stand_ins
from basinwise.evaluation.command.placeholders import STDOUT, Filling
from basinwise.evaluation.command.recipe import Recipe

PASTED_TMP = "basinwise-tmp"  # never ".": the command may empty its scratch folder
MOST_LINES = 40  # of a template, in a preview


def pasted_line(command: Recipe, x: Mapping[str, Any], trial: Any) -> str:
    """Templates need the folder in which the trial was kept, since only there are they filled in."""
    kept = Path(command.kept, str(trial.id)) if command.templates and command.kept and trial else None
    filled = kept is not None and kept.is_dir()
    tmp = os.path.relpath(str(kept), command.folder) if filled else PASTED_TMP
    filling = Filling(command, x, trial, tmp=tmp, build=f"{tmp}/build", **stand_ins(command.secrets))
    stages = [stage for stage in ("build", "prepare", "command") if stage in command.lines]
    line = " && ".join(pasted(filling.arguments(stage)) for stage in stages)
    if "build" in stages or PASTED_TMP in line:
        line = f"mkdir -p {shlex.quote(tmp + '/build' * ('build' in stages))} && {line}"
    missing = "" if filled else ", ".join(Path(path).name for path in command.templates)
    return line + f"  # with {missing} filled in" * bool(missing)


def preview(command: Recipe, x: Mapping[str, Any], trial: Any) -> list[str]:
    """Each stage's command line, and the lines of each template that filling it changes."""
    folders = {"tmp": "TMP", "build": "BUILD", "stdout": f"TMP/{STDOUT}"}
    filling = Filling(command, x, trial, **folders, **stand_ins(command.secrets))
    lines = [f"  {stage}: {pasted(filling.arguments(stage))}" for stage in command.lines]
    for name, text in (
        Filling(command, x, trial, **folders, **dict.fromkeys(command.secrets, MASK)).files().items()
    ):
        shown = list(enumerate(text.splitlines(), 1))
        if len(shown) > MOST_LINES:
            unchanged = set(command.template_texts[name].splitlines())
            shown = [(number, line) for number, line in shown if line not in unchanged][:MOST_LINES]
        lines += [f"  {name}:", *(f"  {number:>5} | {line}" for number, line in shown)]
    return lines
