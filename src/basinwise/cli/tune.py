"""`basinwise tune`: search for a command's best settings."""

from __future__ import annotations

import json
import sys
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from basinwise.cli import options
from basinwise.cli.show import print_result
from basinwise.errors import InputError, StudyError

if TYPE_CHECKING:
    from basinwise.cli.job import Job
    from basinwise.evaluation.command import Command

PASSED_ON = ("budget", "seed", "strategy", "noisy", "workers", "timeout", "target", "patience", "max_time")


def tune(
    words: Annotated[list[str] | None, Argument(metavar="[JOB.toml] [-- COMMAND...]", hidden=True)] = None,
    parameters: options.Parameters = None,
    flags: Annotated[
        list[str] | None,
        Option(
            "--flag", metavar="FLAG", help="A flag to put in {flags} or leave out: --flag=-funroll-loops."
        ),
    ] = None,
    constants: Annotated[
        list[str] | None, Option("--set", metavar="NAME=TEXT", help="Fixed text for a placeholder.")
    ] = None,
    start: options.Starts = None,
    constraints: options.Constraints = None,
    metric: Annotated[
        str | None,
        Option(
            metavar="KIND", help="last (number printed; the default), time, regex:RE, json:KEY or size:FILE."
        ),
    ] = None,
    require: Annotated[
        list[str] | None, Option(metavar="LIMIT", help="A limit on the JSON output, as in 'memory <= 512'.")
    ] = None,
    maximize: options.Maximize = None,
    budget: options.Budget = None,
    target: Annotated[float | None, Option(metavar="VALUE", help="Stop at a value as good as this.")] = None,
    patience: Annotated[int | None, Option(metavar="N", help="Stop after N trials with none better.")] = None,
    max_time: Annotated[float | None, Option(metavar="SECONDS", help="Begin no trial after this.")] = None,
    study: Annotated[
        str | None, Option(metavar="FILE", help="Where trials are kept. By default, named after the job.")
    ] = None,
    seed: options.Seed = None,
    strategy: options.StrategyName = None,
    noisy: options.Noisy = None,
    workers: options.Workers = None,
    timeout: options.Timeout = None,
    dask: options.Dask = None,
    progress: Annotated[
        bool | None,
        Option("--progress/--quiet", help="By default, a bar on a terminal only.", show_default=False),
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Find a command's best settings.

    Each {name} in the command is filled with a variable's value. Run the same line again to resume.

    \b
    basinwise tune -p lc=0..4 -p mode=fast,normal -- sh -c 'xz -c --lzma2=lc={lc},mode={mode} data | wc -c'
    basinwise tune job.toml
    """
    given = locals() | {"set": constants}
    from basinwise.cli.job import KEYS, Job
    from basinwise.evaluation.optimize import optimize

    words = words or []
    is_job = words and (words[0].lower().endswith(".toml") or not (parameters or flags or words[1:]))
    given["command"] = words[bool(is_job) :] or None
    job = Job(Path(words[0]) if is_job else None, {key: given.get(key) for key in KEYS})
    command = job.command()
    direction = "maximize" if job.settings.get("maximize") else "minimize"
    if job.settings.get("study") == "":
        raise InputError("the study's file has no name")
    path = Path(job.settings.get("study") or _default_study(job, command, direction)).expanduser()
    _look_back(path, command, progress)
    keywords: dict[str, Any] = job.chosen(*PASSED_ON) | {
        "constraints": job.space.constraints,
        "study": path,
        "progress": progress,
    }
    keywords.setdefault("noisy", True if command.measures == "time" else None)
    with options.executor_at(job.settings.get("dask")) as executor:
        try:
            result = optimize(direction, command, job.variables, executor=executor, **keywords)
        except (KeyboardInterrupt, SystemExit) as interrupt:
            if hasattr(interrupt, "result"):
                print_result(interrupt.result, as_json)
            raise
    print_result(result, as_json)


def _look_back(path: Path, command: Command, progress: bool | None) -> None:
    from basinwise.evaluation.command import Command
    from basinwise.study import load

    try:
        result = load(path)
    except StudyError:  # opening it for the run will create it, or say what is wrong
        return
    if (earlier := Command.of(result)) and earlier.measured == command.measured:
        command.check_flags(earlier)
        if progress is not False:  # values from an earlier day must not pass for fresh ones
            print(f"basinwise: resuming {path}, which has {result.nfev:,} evaluations", file=sys.stderr)


def _default_study(job: Job, command: Command, direction: str) -> str:
    """Named by what is measured, so that the same line resumes and another does not collide with it."""
    if job.path and not command.constants:
        return f"{job.path.stem}.db"
    stem = job.path.stem if job.path else "basinwise"
    measured = json.dumps([command.measured, direction], sort_keys=True)
    return f"{stem}-{zlib.crc32(measured.encode()):08x}.db"
