"""`basinwise compare`: whether a study's best point really beats the usual settings."""

from __future__ import annotations

from collections.abc import Container
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from basinwise.cli import options
from basinwise.cli.printing import print_json
from basinwise.errors import InputError, unknown

if TYPE_CHECKING:
    from basinwise.comparison import Comparison
    from basinwise.evaluation.command import Command
    from basinwise.space import Space


def compare(
    study: options.StudyFile,
    baseline: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="Your usual value; by default the start, and flags off."),
    ] = None,
    budget: Annotated[int, Option(metavar="N", help="Runs in all, half of them at each point.")] = 30,
    trial: Annotated[
        int | None, Option(metavar="ID", help="Put this trial's point to the test, in place of the best.")
    ] = None,
    goal: Annotated[
        str | None, Option(metavar="METRIC", help="Pick the best, and state the gain, by this.")
    ] = None,
    workers: options.Workers = None,
    timeout: options.Timeout = None,
    dask: options.Dask = None,
    as_json: options.AsJson = False,
) -> None:
    """Say whether the best settings really beat the usual ones.

    Both are run afresh, in turn. With no baseline and no start, the study's typical trial stands in.
    """
    from basinwise import comparison
    from basinwise.evaluation.command import Command
    from basinwise.study import load

    result = load(study, goal=goal)
    if (command := Command.of(result)) is None:
        raise InputError(
            f"{study} holds no command to run; call basinwise.compare(path, objective) in Python"
        )
    command.check_program(result.space)
    points = {each.id: each for each in result.trials}
    if trial is not None and trial not in points:
        raise InputError(f"{study} has no trial {trial}")
    all_off = command.flags and not _lacking(result.space, command.flags) and not result.settings.start
    with options.means_of(result, workers, timeout, dask) as means:
        found = comparison.compare(
            result,
            command,
            baseline=baseline_of(baseline or [], result.space, command) if baseline or all_off else None,
            budget=budget,
            x=None if trial is None else points[trial].x,
            **means,
        )
    if as_json:
        print_json(comparison_data(found))
    else:
        print(f"{found}\n  tested:  {command.line(found.x)}\n  against: {command.line(found.baseline)}")


def comparison_data(found: Comparison) -> dict[str, Any]:
    return {name: value for name, value in vars(found).items() if name != "trials"}


def baseline_of(texts: list[str], space: Space, command: Command | None) -> Any:
    """The point that `--baseline` gives, once the starts fill it in."""
    from basinwise.cli.parameters import pair, started
    from basinwise.space.layout import about

    flags = command.flags if command else ()
    values = {name: False for name in flags if space.variables[name].start is ...}
    for name, text in (pair("--baseline", each) for each in texts):
        if name not in space.variables:
            raise InputError(f"in baseline, {unknown('variable', name, space.variables)}")
        with about(name):
            values[name] = started(space.variables[name], text).start
    for name in _lacking(space, values):
        raise InputError(f"the baseline has no value for variable {name!r}; give --baseline {name}=VALUE")
    return values.get("x", space.variables["x"].start) if space.lone else values


def _lacking(space: Space, given: Container[str]) -> list[str]:
    variables = space.variables.items()
    return [name for name, each in variables if name not in given and each.start is ... and not each.when]
