"""Runs a command at a point, and reads its value."""

from __future__ import annotations

import shlex
import shutil
import sys
import tempfile
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from basinwise.errors import InputError, StudyError, unknown
from basinwise.evaluation.backend import Evaluation, timed_out
from basinwise.evaluation.command.metrics import Metric, Requirement, Unreadable
from basinwise.evaluation.command.run import Run
from basinwise.evaluation.command.template import ALL_FLAGS, Flag, fill, names_in, render, text_of
from basinwise.evaluation.processes import Children
from basinwise.space import Space
from basinwise.study import Failure, Outcome, Result, outcome_of

BUILT_IN = (ALL_FLAGS, "tmp", "python", "job_dir")
IN_ONE_PIECE = "; a command in one piece needs a shell: sh -c '...'"
PASTED_TMP = "basinwise-tmp"  # never ".": the command may empty its scratch folder


@dataclass
class Command:
    """An objective. `defaults` stand in where an inactive variable's placeholder cannot be left out."""

    arguments: list[str]
    metric: str = "last"
    require: list[str] = field(default_factory=list)
    constants: dict[str, str] = field(default_factory=dict)
    flags: dict[str, Flag] = field(default_factory=dict)
    folder: str = field(default_factory=lambda: str(Path.cwd()))
    job_dir: str = "."
    defaults: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._metric, self._requirements = Metric(self.metric), list(map(Requirement, self.require))

    @classmethod
    def of(cls, result: Result) -> Command | None:
        """The command that a study tuned, if it was one."""
        measured, notes = dict(result.settings.objective), result.settings.notes.get("command")
        if notes is None:
            return None
        flags = {name: Flag(*texts) for name, texts in notes["flags"].items()}
        return cls(measured.pop("command"), **measured, **notes | {"flags": flags})

    @property
    def measured(self) -> dict[str, Any]:
        """What must be the same on resume."""
        rest = {name: getattr(self, name) for name in ("metric", "require", "constants")}
        return {"command": self.arguments} | rest

    def stored(self, timeout: float | None) -> dict[str, Any]:
        """Arguments for a Study. Flags are among the notes, since more may be added to the space."""
        notes = {name: getattr(self, name) for name in ("flags", "folder", "job_dir", "defaults")}
        return {"objective": self.measured, "notes": {"command": notes, "timeout": timeout}}

    def check_flags(self, earlier: Command) -> None:
        for name in self.flags.keys() & earlier.flags.keys():
            if (was := earlier.flags[name]) != (now := self.flags[name]):
                raise StudyError(f"the study's flag {name!r} is {was}, not {now}; use another study file")

    def fit(self, space: Space) -> None:
        """Refuse placeholders without a variable, and variables that would have no effect."""
        for name in self.constants.keys() & space.variables.keys():
            raise InputError(f"{name!r} is both a variable and a constant")
        sized = [self._metric.argument] * (self.measures == "size")
        used = {name for text in self.arguments for name in names_in(text)}
        known = [*space.variables, *self.constants, *BUILT_IN]
        for name in sorted(used.union(*map(names_in, sized)).difference(known)):
            raise InputError(
                f"the command has the placeholder {{{name}}}, but {unknown('variable', name, known)}\n"
                f"Give it with -p {name}=... or --set {name}=...; "
                f"for the braces themselves, write {{{{{name}}}}}."
            )
        used |= set(self.flags) if ALL_FLAGS in used - set(space.variables) else set()
        used |= {parent for variable in space.variables.values() for parent in variable.when or ()}
        for name in [*space.variables, *self.constants]:
            if name not in used:
                where = f"{{{ALL_FLAGS}}} or {{{name}}}" if name in self.flags else f"{{{name}}}"
                raise InputError(f"{name!r} would have no effect: the command has no {where}")
        self.defaults = {
            name: text_of(slot.variable.value(space.defaults[slot.place]))
            for name, slot in space.layout.slots.items()
            if slot.needs
        }

    def check_program(self, space: Space) -> None:
        """Refuse a program that is not there, unless the point chooses it."""
        if not Path(self.folder).is_dir():
            raise StudyError(f"the command runs in {self.folder}, which is not there")
        if {ALL_FLAGS, *space.variables}.isdisjoint(names_in(self.arguments[0])):
            program = fill(self.arguments[0], self._words({}, "."))
            path, bare = Path(self.folder, program), Path(program).name == program
            if shutil.which(program if bare else path):
                return
            if path.is_file():
                remedy = f"write ./{program}" if shutil.which(path) else "name its interpreter first"
                raise InputError(f"cannot run the file {program!r} as a program; {remedy}")
            raise InputError(f"cannot find the program {program!r}{IN_ONE_PIECE * (' ' in program)}")
        if " " in self.arguments[0] and shutil.which(self.arguments[0].partition(" ")[0]):
            raise InputError(f"cannot find the program {self.arguments[0]!r}{IN_ONE_PIECE}")

    def check_side_by_side(self) -> None:
        if self.measures == "size" and set(names_in(self._metric.argument)) <= {"job_dir", *self.constants}:
            raise InputError(
                f"commands that run at once would all write {self._metric.argument}; "
                "put the file in {tmp}, a new folder for each, in both the command and the metric"
            )

    def line(self, x: Mapping[str, Any]) -> str:
        """The command at this point, to paste into a shell."""
        line = shlex.join(self._rendered(x, self._words(x, PASTED_TMP)))
        return f"mkdir -p {PASTED_TMP} && {line}" if PASTED_TMP in line else line

    def __call__(self, x: Mapping[str, Any]) -> Any:
        with closing(Children()) as children:
            return self.evaluate(x, children, None).outcome

    def evaluate(self, x: Mapping[str, Any], children: Children, timeout: float | None) -> Evaluation:
        with tempfile.TemporaryDirectory(prefix="basinwise-", ignore_cleanup_errors=True) as scratch:
            words = self._words(x, scratch)
            sized = Path(self.folder, fill(self._metric.argument, words)) if self.measures == "size" else None
            try:
                run = Run(self._rendered(x, words), self.folder, self._metric, sized, children, timeout)
            except (OSError, ValueError) as error:
                return Evaluation(Failure(f"the command could not start: {error}"), None, error)
            if run.expired and timeout:
                return timed_out(timeout)
            try:
                value = run.value()
                margins = [m for each in self._requirements for m in each.margins(run.out.text)]
            except Unreadable as problem:
                return Evaluation(Failure(f"the command {problem}{run.quote()}"), run.seconds)
            return Evaluation(outcome_of(Outcome(value, margins)), run.seconds)

    @property
    def measures(self) -> str:
        """The kind of metric."""
        return self._metric.kind

    def _rendered(self, x: Mapping[str, Any], words: Mapping[str, list[str]]) -> list[str]:
        inactive = [name for name in self.defaults if name not in x and name not in self.flags]
        return render(self.arguments, words, inactive)

    def _words(self, x: Mapping[str, Any], scratch: str) -> dict[str, list[str]]:
        flags = {
            name: shlex.split(flag.on if x[name] else flag.off) if name in x else []
            for name, flag in self.flags.items()
        }
        apart = {name for text in self.arguments for name in names_in(text)}
        together = [word for name, words in flags.items() if name not in apart for word in words]
        texts = {"tmp": scratch, "python": sys.executable, "job_dir": self.job_dir}
        texts |= self.constants | self.defaults | {name: text_of(value) for name, value in x.items()}
        return {ALL_FLAGS: together} | {name: [text] for name, text in texts.items()} | flags
