"""An external command as an objective, and what a study stores of it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from basinwise.cmdline import secrets
from basinwise.errors import InputError, StudyError
from basinwise.evaluation.command import checks
from basinwise.evaluation.command.fingerprint import Inputs
from basinwise.evaluation.command.pasting import pasted_line
from basinwise.evaluation.command.recipe import Recipe
from basinwise.evaluation.command.stages import Stages
from basinwise.evaluation.command.template import Flag, fill, names_in
from basinwise.evaluation.processes import Children
from basinwise.space import Space
from basinwise.space.inequality import Inequality
from basinwise.study import Result
from basinwise.trials import Measurement, Running, measurement_of

# What may change when a study resumes, or is checked here and not by the study.
NOTED = ("metrics", "flags", "stages", "templates", "folder", "job_dir", "defaults", "convert")
RUNNING = ("warmup", "repeat", "alone", "kept", "keep")


class Command(Recipe):
    _stored_as: dict[str, Any] | None = None  # the spelling of `measured` in a study that goes on

    @classmethod
    def of(cls, result: Result) -> Command | None:
        """The command that a study tuned, if it was one. Its secrets come from the environment."""
        if (notes := result.settings.notes.get("command")) is None:
            return None
        stored = {"convert": False} | result.settings.objective | notes
        known = {name: stored[name] for name in stored.keys() & cls.__dataclass_fields__.keys()}
        known["flags"] = {name: Flag(*texts) for name, texts in notes["flags"].items()}
        known["secrets"] = secrets.from_environment(notes.get("secrets", ()))
        named = notes.get("metrics", ())
        limited = [name for limit in result.goal.limits for name in limit.names_among(named)]
        return cls(stored["command"], **known, needed=[*result.goal.names, *limited])

    def stored(self, timeout: float | None) -> dict[str, Any]:
        """Arguments for a Study."""
        notes = {name: getattr(self, name) for name in NOTED + RUNNING} | {"secrets": [*self.secrets]}
        return {
            "objective": self._stored_as or self.measured,
            "notes": {"command": notes, "timeout": timeout},
        }

    def following(self, result: Result) -> Command:
        """As it goes on with a study. More flags and metrics may come, but none may change its sense."""
        earlier = Command.of(result)
        if earlier is None or earlier.measured != self.measured:
            return self  # the study will say what differs
        if any(trial.state == "done" for trial in result.trials):
            _check_unchanged("flag", earlier.flags, self.flags)
            _check_unchanged("metric", earlier.metrics, self.metrics)
        command = replace(self, metrics=earlier.metrics | self.metrics)
        command._stored_as = result.settings.objective
        return command

    def fingerprint(self) -> dict[str, str]:
        """A part changes when a program, script, template or input that the command names is edited."""
        place = os.path.relpath(self.job_dir, self.folder) if "job_dir" in self.placeholders else ""
        return self._inputs.digests() | {"": ascii([self.stages.get("prepare"), place])}

    def fit(self, space: Space) -> None:
        """Refuse placeholders without a variable, and variables that would have no effect."""
        checks.check_placeholders(self, space)
        self.defaults = checks.defaults_of(space)

    def check_program(self, space: Space) -> None:
        """Refuse a program that is not there, unless the point chooses it, or a secret that is not known."""
        checks.check_programs(self, space)

    def check_side_by_side(self) -> None:
        for metric in () if self.runs_alone else self.readers.values():
            if metric.file and set(names_in(metric.file)) <= {"job_dir", *self.constants}:
                raise InputError(
                    f"commands that run at once would all write {metric.file}; "
                    "put the file in {tmp}, a new folder for each, in both the command and the metric"
                )

    def line(self, x: Mapping[str, Any], trial: Any = None) -> str:
        """The command at this point, after its build and preparation, to paste into a shell."""
        return pasted_line(self, x, trial)

    def __call__(self, x: Mapping[str, Any], trial: Running | None = None) -> Measurement:
        with closing(Children()) as children:
            return self.run(x, trial or Running(), children, None)

    def run(
        self, x: Mapping[str, Any], trial: Running, children: Children, timeout: float | None
    ) -> Measurement:
        measured = Stages(self, trial, children, timeout).measure(x)
        metrics = dict(measured.metrics)
        for name in self.units.keys() & metrics.keys():
            try:
                metrics[name] = metrics[name].to(self.units[name])
            except (AttributeError, ValueError):
                return replace(measured, error=f"the command's {name} cannot be given in {self.units[name]}")
        if measured.error or measured.stopped:
            return replace(measured, metrics=metrics)
        if self.finish:
            finished = measurement_of(self.finish(metrics))
            error = finished.error and secrets.Mask(self.secrets.values())(finished.error)
            return replace(finished, error=error, seconds=measured.seconds)
        margins = tuple(
            margin for limit in map(Inequality, self.require) for margin in limit.margins(metrics)
        )
        return replace(measured, metrics=metrics, margins=margins)

    @cached_property
    def _inputs(self) -> Inputs:
        fixed = {"job_dir": self.job_dir} | self.constants
        lines = [[fill(argument, fixed) for argument in line] for line in self.lines.values()]
        return Inputs(lines, map(Path, self.templates), self.instances, Path(self.folder))


def _check_unchanged(kind: str, was: Mapping[str, object], now: Mapping[str, object]) -> None:
    for name in was.keys() & now.keys():
        if was[name] != now[name]:
            raise StudyError(
                f"the study's {kind} {name!r} is {was[name]!r}, not {now[name]!r}; use another file"
            )
