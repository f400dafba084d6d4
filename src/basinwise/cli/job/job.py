"""A job's settings, its variables and its command."""

from __future__ import annotations

import glob
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from basinwise.cli.job import file, lines
from basinwise.cli.job.aims import metric_options
from basinwise.cli.options import goal_of
from basinwise.cli.parameters import declared, named_flag, pair, started
from basinwise.cli.spelling import ENDS_IN_ZERO, NUMBER, VERSION, check_no_versions, conditioned, spelt_out
from basinwise.cmdline.secrets import is_secret
from basinwise.errors import InputError, unknown, whole_number
from basinwise.evaluation.command import Command, Flag
from basinwise.evaluation.command.template import fill, text_of
from basinwise.space import Space, Variable
from basinwise.space.layout import about
from basinwise.trials import VALUE

OPTIONS = {"parameters": "-p", "start": "--start", "set": "--set", "derived": "--derived"}
LARGEST_TEMPLATE = 64 << 20  # bytes


class Job:
    """Options, named as the file's keys are, add to its lists and tables and override the rest.

    `extra_keys` are those of another command than `tune`, each with its kind. Without `as_typed`, the file is
    read as 0.1 read it, with 3.10 as 3.1 and no backslash kept, which a study that 0.1 began still needs.
    """

    def __init__(
        self,
        path: Path | None,
        options: Mapping[str, Any],
        extra_keys: Mapping[str, str] | None = None,
        as_typed: bool = True,
    ) -> None:
        self.path, self._options, self._extra_keys, self._as_typed = path, options, extra_keys, as_typed
        keys = file.KEYS | dict(extra_keys or {})
        self.settings = file.read(path, keys, as_typed) if path else {}
        self.folder = path.absolute().parent if path else Path.cwd()
        for key in ("templates", "related"):
            self.settings[key] = [
                name if "://" in name else str(self.located(name)) for name in self.listed(key)
            ]
        for key, kind in keys.items():
            if options.get(key) is not None:
                self._take(key, kind, options[key])
        self.flags: dict[str, Flag] = {}
        self.variables = self._variables()
        self.space = Space(self.variables, list(map(self._underived, self.listed("constraints"))))

    @classmethod
    def given(
        cls, words: list[str] | None, options: dict[str, Any], extra_keys: Mapping[str, str] | None = None
    ) -> Job:
        """From `[JOB.toml] [-- COMMAND...]`, and a command's own options by their names."""
        words = words or []
        varies = options.get("parameters") or options.get("flags")
        is_file = bool(words) and (words[0].lower().endswith(".toml") or not (varies or words[1:]))
        named = {"command": words[is_file:] or None, "set": options.get("constants")}
        return cls(Path(words[0]) if is_file else None, options | named, extra_keys)

    def as_first_read(self) -> Job:
        return Job(self.path, self._options, self._extra_keys, as_typed=False)

    def listed(self, key: str) -> list[str]:
        value = self.settings.get(key, [])
        return [value] if isinstance(value, str) else value

    def chosen(self, *keys: str) -> dict[str, Any]:
        return {key: self.settings[key] for key in keys if key in self.settings}

    def located(self, name: str) -> Path:
        """A file that the job names: beside the job, or failing that in the current folder."""
        path = Path(fill(name, {"job_dir": str(self.folder)})).expanduser()
        return path.absolute() if path.exists() and not (self.folder / path).exists() else self.folder / path

    def aims(self) -> dict[str, Any]:
        """`goal` and `require` as a study takes them; None leaves either as the study has it."""
        goal = self.settings.get("goal")
        texts = (
            [f"{name}={way}" for name, way in goal.items()] if isinstance(goal, dict) else self.listed("goal")
        )
        require = self.listed("require") if "require" in self.settings else None
        return {"goal": goal_of(texts, self.direction), "require": require}

    def instances(self) -> list[str]:
        """A pattern such as data/*.txt stands for its files, in the current folder or else beside the job."""
        instances = []
        for text in (fill(each, {"job_dir": str(self.folder)}) for each in self.listed("instances")):
            found = [text] if Path(text).exists() or not re.search(r"[*?]", text) else []
            for pattern in (text, str(Path(glob.escape(str(self.folder)), text))):
                found = found or sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207 - it may be absolute
            if not found:
                raise InputError(f"in instances, no file matches {text}")
            instances += found
        return instances

    @property
    def direction(self) -> str:
        return "maximize" if self.settings.get("maximize") else "minimize"

    @property
    def constants(self) -> dict[str, str]:
        return {
            name: text_of(spelt_out(value, ENDS_IN_ZERO))
            for name, value in self.settings.get("set", {}).items()
        }

    def arguments(self) -> list[str]:
        command, script = self.settings.get("command"), self.settings.get("shell")
        if command and script:
            raise InputError("the job has both a command and a shell script; keep one")
        if isinstance(command, str):
            command = lines.command_of(command, self._as_typed)
        if not (command or script):
            raise InputError("there is no command; put it after --, or in the job file")
        return command or lines.script_of(str(script))

    def command(self, **reading: Any) -> Command:
        """`reading` are the `Command`'s arguments that say what it measures."""
        stages = {
            stage: lines.stage_of(line) if isinstance(line, str) else line
            for stage, line in self.chosen("build", "prepare", "check", "cleanup").items()
        }
        reading.setdefault("metric", None if "metrics" in reading else self.settings.get("metric", "last"))
        command = Command(
            self.arguments(),
            **reading,
            constants=self.constants,
            flags=self.flags,
            stages={stage: line for stage, line in stages.items() if line},
            templates=self._templates(),
            instances=self.instances(),
            derived={name: str(text) for name, text in self.settings.get("derived", {}).items()},
            job_dir=str(self.folder),
            warmup=whole_number("warmup", self.settings.get("warmup", 0), least=0),
            repeat=whole_number("repeat", self.settings.get("repeat", 1)),
            alone=self.settings.get("alone"),
        )
        command.fit(self.space)
        command.check_program(self.space)
        return command

    def _take(self, key: str, kind: str, value: Any) -> None:
        if key == "metric":
            unnamed, named = metric_options([value] if isinstance(value, str) else value)
            self.settings["metrics"] = self.settings.get("metrics", {}) | file.table("metrics", named)
            if unnamed:
                self.settings["metric"] = unnamed
                if "goal" in self.settings and VALUE not in self.listed("goal"):
                    self.settings["goal"] = VALUE
        elif kind == file.TABLE:
            self.settings[key] = self.settings.get(key, {}) | file.table(
                key, (pair(OPTIONS[key], each) for each in value)
            )
        else:
            self.settings[key] = self.listed(key) + value if kind == file.TEXTS else value

    def _variables(self) -> dict[str, Variable]:
        parameters = [*self.settings.get("parameters", {}).items(), *map(named_flag, self.listed("flags"))]
        if not parameters:
            raise InputError(
                "there is nothing to vary; give -p NAME=VALUES, --flag, or a job with [parameters]"
            )
        sums = [
            *self.listed("constraints"),
            *self.listed("require"),
            *self.settings.get("derived", {}).values(),
        ]
        counted = set(re.findall(r"[\w.]+", " ".join(map(str, sums))))  # numbers, however they are spelt
        kept = ENDS_IN_ZERO if self.chosen("command", "shell") else VERSION
        variables, starts = {}, dict(self.settings.get("start", {}))
        for name, declaration in file.table("parameters", parameters).items():
            with about(name):
                variable, flag = declared(declaration, None if name in counted else kept)
                if name in counted:
                    check_no_versions(declaration)
                dotted = [key for key in starts if variable.dims and key.startswith(f"{name}.")]
                shares = {key.removeprefix(f"{name}."): starts.pop(key) for key in dotted}
                variables[name] = (
                    started(variable, starts.pop(name, shares)) if name in starts or shares else variable
                )
                if flag:
                    self.flags[name] = flag
                    lines.split(f"{flag.on} {flag.off}")
        for name in starts:
            raise InputError(f"in start, {unknown('variable', name, variables)}")
        return {name: conditioned(variable, variables) for name, variable in variables.items()}

    def _underived(self, rule: str) -> str:
        """With derived values and constants written out, since a rule sees only the variables."""
        numbers = {
            name: text
            for name, text in self.constants.items()
            if re.fullmatch(NUMBER, text) and not is_secret(name)
        }
        for name, formula in reversed((numbers | self.settings.get("derived", {})).items()):
            rule = re.sub(
                rf"""(?<![\w.'"]){re.escape(name)}(?![\w.'"])""", f"({formula})".replace("\\", r"\\"), rule
            )
        return rule

    def _templates(self) -> list[str]:
        paths = [Path(name).absolute() for name in self.listed("templates")]
        file.table("templates", ((path.name, path) for path in paths))
        for path in paths:
            if not path.is_file():
                raise InputError(f"cannot find the template {path}")
            if path.stat().st_size > LARGEST_TEMPLATE:
                raise InputError(
                    f"{path} is too large for a template; the limit is {LARGEST_TEMPLATE >> 20} MB"
                )
        return list(map(str, paths))
