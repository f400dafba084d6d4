"""Runs a job: finds its study, makes its command, keeps the winner's files, and prints the result."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from basinwise.cli import options
from basinwise.cli.job import Job
from basinwise.cli.job.aims import aims_of
from basinwise.cli.job.studies import begun_by_first_release, study_of
from basinwise.cli.show import print_result
from basinwise.errors import InputError
from basinwise.evaluation.command import Command
from basinwise.evaluation.command.keeping import POLICIES, Keeper
from basinwise.evaluation.command.pasting import preview
from basinwise.evaluation.optimize import optimize
from basinwise.fitting.loading import NOTE
from basinwise.phrases import say
from basinwise.study import Result, Study
from basinwise.trials import Goal, Running, Trial

PASSED_ON = ("budget", "seed", "strategy", "noisy", "workers", "timeout", "target", "patience", "max_time")
PREVIEWED = 3  # trials


def run_job(
    job: Job,
    typed: dict[str, Any],
    run: Callable[..., Result] | None = None,
    command: Command | None = None,
    **keywords: Any,
) -> None:
    """`run(command, variables, **keywords)` is the search; by default the job's, on the job's own command.

    `typed` has the job options, for those that no job file can hold.
    """
    progress, as_json, keywords["trust"] = typed["progress"], typed["as_json"], typed["trust"]
    path, earlier = study_of(job)
    before = Command.of(earlier) if earlier else None
    if earlier and NOTE in earlier.settings.notes and run is None:
        raise InputError(
            f"{path} is a fit; go on with `basinwise fit --study {path}`, or use another --study"
        )
    job = job.as_first_read() if earlier and begun_by_first_release(earlier) else job
    keywords |= job.chosen(*PASSED_ON) | {"constraints": job.space.constraints, "study": path}
    goal = Goal()
    if command is None:
        command, goal, aimed = _command(job, earlier, before)
        keywords |= aimed
    if (keep := job.settings.get("keep", "best").lower()) not in POLICIES:
        raise InputError(f"keep must be one of {', '.join(POLICIES)}, not {keep!r}")
    crowded = job.settings.get("workers", 1) != 1 or "dask" in job.settings
    kept = f"{path.absolute().with_suffix('')}.files"
    command = replace(command, keep=keep, kept=kept, keeps=keep != "none", crowded=crowded)
    command = command.following(earlier) if earlier else command
    if keywords.get("join"):
        command.check_side_by_side()
    if typed["dry_run"]:
        return _preview(job, command)
    beaten: list[Trial] = []
    if earlier and before and before.measured == command.measured:
        beaten = _winners(earlier) if before.keep != "all" else []
        if progress is not False:  # values from an earlier day must not pass for fresh ones
            say(f"resuming {path}, which has {earlier.nfev:,} evaluations")
    keeper = Keeper(command, goal, beaten)
    with options.executor_at(job.settings.get("dask")) as executor:
        keywords |= {"executor": executor, "progress": progress, "callback": keeper.see}
        try:
            result = (run or partial(optimize, job.direction))(command, job.variables, **keywords)
        except BaseException as error:
            if found := getattr(error, "result", None):
                keeper.finish(_winners(found))
                if isinstance(error, KeyboardInterrupt | SystemExit):
                    print_result(found, as_json)
            raise
    keeper.finish(_winners(result))
    return print_result(result, as_json)


def _command(
    job: Job, earlier: Result | None, before: Command | None
) -> tuple[Command, Goal, dict[str, Any]]:
    """With the goal that the study will have, and the keywords that follow."""
    aims = aims_of(job, earlier)
    reading: dict[str, Any] = {name: getattr(aims, name) for name in ("metric", "metrics", "needed", "units")}
    if earlier and before and begun_by_first_release(earlier):
        reading |= {"convert": False, "require": before.require}
        for limit in set(before.require).difference(job.listed("require") or before.require):
            raise InputError(f"the study was begun by basinwise 0.1, and must keep its limit {limit!r}")
    command = job.command(**reading)
    keywords = aims.keywords | job.chosen("steps", "mean", "cap")
    keywords |= {"related": job.listed("related"), "instances": job.instances() or None}
    if {"time", "cpu"} & {command.readers[name].kind for name in aims.needed}:
        keywords["noisy"] = job.settings.get("noisy", True)
    has_steps = keywords.get("steps") or (
        earlier and earlier.settings.steps and not earlier.settings.instances
    )
    if has_steps and not command.readers[aims.needed[0]].by_line:
        raise InputError("steps are lines of the output, so the goal's metric must be last, regex: or json:")
    if has_steps and command.repeat > 1:
        raise InputError("a run that is stopped by its steps cannot be repeated; give steps or repeat")
    return command, aims.goal, keywords


def _winners(result: Result) -> list[Trial]:
    return list(result.front) if len(result.goal.names) > 1 else [result.best] if result.best else []


def _preview(job: Job, command: Command) -> None:
    """The first trials of a new study, which is held in memory."""
    settings = job.chosen("seed", "strategy", "budget")
    with Study(job.variables, constraints=job.space.constraints, **settings) as study:
        for trial in study.ask_many(PREVIEWED):
            running = Running(trial.id, trial.seed, instance=next(iter(job.instances()), None))
            print(f"Trial {trial.id}", *preview(command, trial.x, running), sep="\n")
    folders = bool(command.placeholders & {"tmp", "build", "stdout"})
    print("Nothing was run." + " TMP and BUILD stand for new folders." * folders)
