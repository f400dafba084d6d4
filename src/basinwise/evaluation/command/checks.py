"""What can be found wrong with a command before it has cost an evaluation."""

from __future__ import annotations

import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from basinwise.cmdline.secrets import variable_for
from basinwise.errors import InputError, StudyError, unknown
from basinwise.evaluation.command.placeholders import BUILT_IN, Filling, parts_of
from basinwise.evaluation.command.recipe import Recipe
from basinwise.evaluation.command.template import ALL_FLAGS, fill, names_in
from basinwise.space import Space
from basinwise.space.expression import Expression

IN_ONE_PIECE = "; a command in one piece needs a shell: sh -c '...'"


def defaults_of(space: Space) -> dict[str, Any]:
    return {name: value for name, value in _usual(space).items() if space.layout.slots[name].needs}


def check_placeholders(command: Recipe, space: Space) -> None:
    own, instances = _own_names(command, space), bool(command.instances)
    usual = _usual(space)
    parts = {part: name for name, value in usual.items() for part in parts_of(name, value)}
    known = [*own, *parts, *BUILT_IN, *["build"] * ("build" in command.stages), *["instance"] * instances]
    texts = [text for line in command.lines.values() for text in line]
    texts += [metric.file for metric in command.readers.values()]
    for name in sorted({name for text in texts for name in names_in(text, unsure=False)}.difference(known)):
        remedy = {"build": "a build stage", "instance": "--instance"}.get(
            name, f"-p {name}=... or --set {name}=..."
        )
        raise InputError(
            f"the command has the placeholder {{{name}}}, but {unknown('variable', name, known)}\n"
            f"Give it with {remedy}; for the braces themselves, write {{{{{name}}}}}."
        )
    used = {parts.get(name, name) for name in command.placeholders}
    used |= set(command.flags) if ALL_FLAGS in used - set(space.variables) else set()
    used |= {parent.name for slot in space.layout.slots.values() for parent in slot.needs}
    for name, text in reversed(command.derived.items()):
        formula = Expression(text, [*own[: own.index(name)], *parts])
        used |= {parts.get(each, each) for each in formula.names if name in used}
    for name in [*own, *["instance"] * instances]:
        if name not in used:
            where = f"{{{ALL_FLAGS}}} or {{{name}}}" if name in command.flags else f"{{{name}}}"
            raise InputError(f"{name!r} would have no effect: the command has no {where}")
    if command.templates and {"tmp", "build"}.isdisjoint(name for text in texts for name in names_in(text)):
        name = next(iter(command.template_texts))
        raise InputError(
            f"the template {name} would have no effect: the command must read it as {{tmp}}/{name}"
        )
    _check_formats(command, usual)


def check_programs(command: Recipe, space: Space) -> None:
    if not Path(command.folder).is_dir():
        raise StudyError(f"the command runs in {command.folder}, which is not there")
    for name in (name for name, value in command.secrets.items() if value is None):
        raise InputError(
            f"the study does not store {name}; put it in the environment as {variable_for(name)}"
        )
    for path in (path for path in command.templates if not Path(path).is_file()):
        raise InputError(f"cannot find the template {path}")
    fixed = {"job_dir": command.job_dir} | command.constants
    for number, (program, *_) in enumerate(command.lines.values()):
        if names_in(program := fill(program, fixed)):
            if " " in program and shutil.which(program.partition(" ")[0]):
                raise InputError(f"cannot find the program {program!r}{IN_ONE_PIECE}")
        elif number == 0 or Path(program).name == program:  # an earlier stage may make it
            _check_program(program, command.folder)


def _check_program(program: str, folder: str) -> None:
    path, bare = Path(folder, program), Path(program).name == program
    if shutil.which(program if bare else path):
        return
    if path.is_file():
        remedy = f"write ./{program}" if shutil.which(path) else "name its interpreter first"
        raise InputError(f"cannot run the file {program!r} as a program; {remedy}")
    raise InputError(f"cannot find the program {program!r}{IN_ONE_PIECE * (' ' in program)}")


def _own_names(command: Recipe, space: Space) -> list[str]:
    kinds: dict[str, str] = {"build": "the build's folder"} if "build" in command.stages else {}
    given: dict[str, Mapping[str, Any]] = {
        "a variable": space.variables,
        "a constant": command.constants | command.secrets,
        "derived": command.derived,
    }
    for kind, names in given.items():
        for name in names:
            if kinds.setdefault(name, kind) != kind:
                raise InputError(f"{name!r} is both {kinds[name]} and {kind}")
    return [name for names in given.values() for name in names]


def _check_formats(command: Recipe, x: dict[str, Any]) -> None:
    filling = None
    with suppress(ValueError):  # a derived value may be undefined here, and fine elsewhere
        filling = Filling(command, x, None, tmp=".")
    try:
        if filling:
            filling.files(), list(map(filling.arguments, command.lines))
    except ValueError as error:
        raise InputError(str(error)) from None


def _usual(space: Space) -> dict[str, Any]:
    return {
        name: slot.variable.value(space.defaults[slot.place]) for name, slot in space.layout.slots.items()
    }
