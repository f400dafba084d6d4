"""A command as it was declared, and what follows from that."""

from __future__ import annotations

import json
import uuid
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from basinwise.cmdline import secrets
from basinwise.evaluation.command.reading.metrics import Metric
from basinwise.evaluation.command.template import Flag, names_in
from basinwise.evaluation.processes import POSIX
from basinwise.trials import VALUE

STAGES = ("build", "prepare", "command", "check", "cleanup")


@dataclass
class Recipe:
    """What a job runs, and what it measures.

    Attributes:
        arguments: The command that is measured, with placeholders.
        metric: How the metric `value` is read, if there is one; `metrics` says so for the named ones.
        require: The limits of a study begun by 0.1, whose trials hold their margins and not their metrics.
        convert: Whether units are converted, which they were not in such a study.
        units: The unit that a metric must be given in, since a target or limit was typed in it.
        needed: The metrics of the goal and then of the limits. By default, all.
        stages: The arguments of build, prepare, check and cleanup.
        instances: What fills {instance}. Those that are files count towards the fingerprint.
        defaults: What stands in where an inactive variable's placeholder cannot be left out.
        alone: Whether the command never runs beside another trial's stages. By default, see `runs_alone`.
        crowded: Whether other trials are under way in the same process.
        kept: The folder for trials' output and files, and `keep` says whose stay there.
        keeps: Whether each trial leaves them there, as it does while a `Keeper` looks after the folder.
        finish: Turns the metrics of a good run into what the objective returns.
    """

    arguments: list[str]
    metric: str | None = "last"
    require: list[str] = field(default_factory=list)
    constants: dict[str, str] = field(default_factory=dict)
    flags: dict[str, Flag] = field(default_factory=dict)
    metrics: dict[str, str] = field(default_factory=dict)
    convert: bool = True
    units: dict[str, str] = field(default_factory=dict)
    needed: list[str] = field(default_factory=list)
    stages: dict[str, list[str]] = field(default_factory=dict)
    templates: list[str] = field(default_factory=list)
    instances: list[str] = field(default_factory=list)
    derived: dict[str, str] = field(default_factory=dict)
    secrets: dict[str, Any] = field(default_factory=dict, repr=False)
    defaults: dict[str, Any] = field(default_factory=dict)
    folder: str = field(default_factory=lambda: str(Path.cwd()))
    job_dir: str = "."
    warmup: int = 0
    repeat: int = 1
    alone: bool | None = None
    crowded: bool = False
    kept: str | None = None
    keep: str = "none"
    keeps: bool = False
    finish: Callable[[dict[str, Any]], Any] | None = None
    id: str = field(default_factory=lambda: uuid.uuid4().hex, compare=False)

    def __post_init__(self) -> None:
        self.secrets = dict(self.secrets)
        self.constants = secrets.sifted(self.constants, self.secrets)
        self.arguments = secrets.lifted(self.arguments, self.secrets)
        self.stages = {stage: secrets.lifted(each, self.secrets) for stage, each in self.stages.items()}
        keys = {name: f"json:{name}" for name in map(_key, self.require)}
        hows = ({VALUE: self.metric} if self.metric else {}) | keys | self.metrics
        self.readers = {name: Metric(how, self.convert) for name, how in hows.items()}
        self.needed = (
            [name for name in self.needed if name in hows] + list(keys) if self.needed else list(hows)
        )

    @property
    def measured(self) -> dict[str, Any]:
        """What must be the same on resume."""
        always = {name: getattr(self, name) for name in ("metric", "require", "constants")}
        if_any = {stage: self.stages.get(stage) for stage in ("build", "check")} | {"derived": self.derived}
        return {"command": self.arguments} | always | {name: each for name, each in if_any.items() if each}

    @property
    def timed(self) -> str | None:
        """The name of the metric that is its wall time."""
        return next((name for name, metric in self.readers.items() if metric.kind == "time"), None)

    @property
    def runs_alone(self) -> bool:
        """By default, a job with a build is a benchmark, unless it only measures sizes."""
        if self.alone is not None:
            return self.alone
        return "build" in self.stages and any(metric.kind != "size" for metric in self.readers.values())

    @property
    def builds_in_place(self) -> bool:
        names = (name for argument in self.stages.get("build", ()) for name in names_in(argument))
        return "build" in self.stages and {"build", "tmp"}.isdisjoint(names)

    @property
    def metered(self) -> bool:
        """Our own threads cannot time a run well while one of them plans the next trial."""
        kinds = {metric.kind for metric in self.readers.values()}
        return bool(kinds & {"cpu", "memory"}) or (POSIX and self.crowded and "time" in kinds)

    @property
    def lines(self) -> dict[str, list[str]]:
        """The arguments of each stage that there is, in order."""
        lines = self.stages | {"command": self.arguments}
        return {stage: lines[stage] for stage in STAGES if stage in lines}

    @cached_property
    def template_texts(self) -> dict[str, str]:
        """Read once, so that an edit in mid-run cannot mix two objectives. `show` does without them."""
        contents = {
            path.name: path.read_bytes() if path.is_file() else b"" for path in map(Path, self.templates)
        }
        return {name: content.decode(errors="surrogateescape") for name, content in contents.items()}

    @cached_property
    def placeholders(self) -> set[str]:
        texts = [
            *(argument for line in self.lines.values() for argument in line),
            *self.template_texts.values(),
        ]
        return {name for text in texts for name in names_in(text)}

    @property
    def implied(self) -> list[str]:
        """The keys of its JSON that are metrics only because a limit names them."""
        return [name for name in self.needed[1:] if self.metrics.get(name) == f"json:{name}"]

    @cached_property
    def checksum(self) -> str:
        return f"{zlib.crc32(json.dumps([self.measured, self.folder]).encode()):08x}"


def _key(requirement: str) -> str:
    return requirement.replace(">", "<").partition("<")[0].strip()
