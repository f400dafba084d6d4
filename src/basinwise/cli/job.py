"""A job: what a TOML file and the command line's options say together."""

from __future__ import annotations

import shlex
import shutil
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from basinwise.cli.parameters import declared, named_flag, pair, started
from basinwise.errors import InputError, unknown
from basinwise.evaluation.command import Command, Flag
from basinwise.evaluation.command.template import text_of
from basinwise.space import Space, Variable
from basinwise.space.layout import about

LARGEST_FILE = 10 << 20  # bytes
TEXT, TEXTS, TABLE, NUMBER, SWITCH = (
    "text in quotes",
    "text or a list of texts",
    "a table",
    "a number",
    "true or false",
)
KEYS = {
    **dict.fromkeys(["shell", "metric", "strategy", "study", "dask"], TEXT),
    **dict.fromkeys(["command", "flags", "constraints", "require"], TEXTS),
    **dict.fromkeys(["parameters", "start", "set"], TABLE),
    **dict.fromkeys(["budget", "seed", "workers", "timeout", "target", "patience", "max_time"], NUMBER),
    **dict.fromkeys(["maximize", "noisy"], SWITCH),
}
TYPES = {TEXT: (str,), TEXTS: (str, list), TABLE: (dict,), NUMBER: (int, float), SWITCH: (bool,)}
OPTIONS = {"parameters": "-p", "start": "--start", "set": "--set"}


class Job:
    """Options, named as the file's keys are, add to its lists and tables and override the rest."""

    def __init__(self, path: Path | None, options: dict[str, Any]) -> None:
        self.path = path
        self.settings = _read(path) if path else {}
        for key, value in options.items():
            if value is None:
                continue
            if KEYS[key] == TABLE:
                value = self.settings.get(key, {}) | _table(key, [pair(OPTIONS[key], text) for text in value])
            elif KEYS[key] == TEXTS and key != "command":
                value = self.listed(key) + value
            self.settings[key] = value
        self.variables: dict[str, Variable] = {}
        self.flags: dict[str, Flag] = {}
        self._declare()
        self.space = Space(self.variables, self.listed("constraints"))

    def listed(self, key: str) -> list[str]:
        value = self.settings.get(key, [])
        return [value] if isinstance(value, str) else value

    def chosen(self, *keys: str) -> dict[str, Any]:
        return {key: self.settings[key] for key in keys if key in self.settings}

    def command(self) -> Command:
        constants = {name: text_of(value) for name, value in self.settings.get("set", {}).items()}
        job_dir = self.path.absolute().parent if self.path else Path.cwd()
        metric = self.settings.get("metric", "last")
        command = Command(
            self._arguments(), metric, self.listed("require"), constants, self.flags, job_dir=str(job_dir)
        )
        command.fit(self.space)
        command.check_program(self.space)
        return command

    def _declare(self) -> None:
        parameters = [*self.settings.get("parameters", {}).items(), *map(named_flag, self.listed("flags"))]
        if not parameters:
            raise InputError(
                "there is nothing to vary; give -p NAME=VALUES, --flag, or a job with [parameters]"
            )
        for name, declaration in _table("parameters", parameters).items():
            with about(name):
                self.variables[name], flag = declared(declaration)
                if flag:
                    self.flags[name] = flag
                    _split(f"{flag.on} {flag.off}")
        for name, value in self.settings.get("start", {}).items():
            if name not in self.variables:
                raise InputError(f"in start, {unknown('variable', name, self.variables)}")
            with about(name):
                self.variables[name] = started(self.variables[name], value)

    def _arguments(self) -> list[str]:
        command, script = self.settings.get("command"), self.settings.get("shell")
        if command and script:
            raise InputError("the job has both a command and a shell script; keep one")
        if any(isinstance(text, str) and "\N{NO-BREAK SPACE}" in text for text in (command, script)):
            raise InputError("the command has a no-break space, which does not part arguments; retype it")
        if isinstance(command, str):
            command = command.replace("\\\n", "")  # as a shell continues a line
            words = shlex.shlex(command, punctuation_chars=True)
            words.whitespace_split, words.commenters = True, ""
            command = _split(command)
            for operator in {"|", "||", "&&", ";", "<", ">", ">>", ">&"}.intersection(words):
                raise InputError(f"the command runs without a shell, so {operator} needs: shell = '...'")
        if not (command or script):
            raise InputError("there is no command; put it after --, or in the job file")
        # Without pipefail, a program that fails before a | would go unnoticed.
        shell = ["bash", "-o", "pipefail"] if shutil.which("bash") else ["sh"]
        return command or [*shell, "-c", script]


def _split(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise InputError(f"cannot split {text.strip()!r} into arguments: {str(error).lower()}") from None


def _table(key: str, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for name, value in pairs:
        if name in table:
            raise InputError(f"in {key}, {name!r} is given twice")
        table[name] = value
    return table


def _read(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"{path} is too large for a job file; the limit is {LARGEST_FILE >> 20} MB")
        document = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read the job file {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save the job file as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    settings = _table(str(path), [(key.lower().replace("-", "_"), value) for key, value in document.items()])
    for key, value in settings.items():
        if key not in KEYS:
            raise InputError(f"in {path}, {unknown('key', key, KEYS)}")
        if KEYS[key] == NUMBER and isinstance(value, str):
            with suppress(ValueError):
                settings[key] = value = int(value) if value.isdigit() else float(value)
        texts = value if isinstance(value, list) else []
        if type(value) not in TYPES[KEYS[key]] or not all(isinstance(text, str) for text in texts):
            raise InputError(f"in {path}, {key} must be {KEYS[key]}, not {value!r}")
    return settings
