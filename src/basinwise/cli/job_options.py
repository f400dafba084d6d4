"""The options of every command that runs a job. Typer reads options from a signature, so they join it."""

import inspect
from collections.abc import Callable

from basinwise.cli import options


def _what_varies(
    words: options.Words = None,
    parameters: options.Parameters = None,
    constants: options.Constants = None,
    start: options.Starts = None,
    constraints: options.Constraints = None,
    templates: options.Templates = None,
) -> None:
    """Listed before a command's own."""


def _how_it_runs(
    budget: options.Budget = None,
    max_time: options.MaxTime = None,
    study: options.StudyOption = None,
    trust: options.Trust = False,
    seed: options.Seed = None,
    noisy: options.Noisy = None,
    workers: options.Workers = None,
    timeout: options.Timeout = None,
    dask: options.Dask = None,
    dry_run: options.DryRun = False,
    progress: options.Progress = None,
    as_json: options.AsJson = False,
) -> None:
    """Listed after them."""


def with_job_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets them as its `**shared`."""
    parameters = [
        each
        for part in (_what_varies, command, _how_it_runs)
        for each in inspect.signature(part).parameters.values()
        if each.kind is not each.VAR_KEYWORD
    ]
    vars(command)["__signature__"] = inspect.Signature(parameters)
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command
