"""`basinwise explain`: what matters around a study's best point."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from basinwise.cli import options
from basinwise.cli.compare import baseline_of
from basinwise.cli.printing import print_json
from basinwise.errors import InputError

if TYPE_CHECKING:
    from basinwise.landscape import Landscape


def explain(
    source: Annotated[
        Path, Argument(metavar="STUDY", help="A study's file, Optuna's database, or a sheet of past runs.")
    ],
    goal: options.Goals = None,
    require: options.Requires = None,
    variables: Annotated[
        list[str] | None,
        Option("--variable", metavar="COLUMN", help="A sheet's setting; by default, those before the goal."),
    ] = None,
    budget: Annotated[
        int | None, Option(metavar="N", help="Run the study's command up to so many more times.")
    ] = None,
    simplest: Annotated[
        bool, Option("--simplest", help="Find the fewest changes to the baseline that keep the gain.")
    ] = False,
    baseline: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=VALUE", help="Your usual value; by default the start, or off. Implies --simplest."
        ),
    ] = None,
    threshold: Annotated[
        float | None, Option(metavar="CHANGE", help="The change in the value below which you do not care.")
    ] = None,
    ranks_only: Annotated[bool, Option("--ranks-only", help="Use only the order of the values.")] = False,
    workers: options.Workers = None,
    timeout: options.Timeout = None,
    dask: options.Dask = None,
    as_json: options.AsJson = False,
) -> None:
    """Say which settings matter, which interact, and how sure that is.

    Without --budget it runs nothing, and uses the trials that the study has.
    """
    from basinwise import landscape
    from basinwise.evaluation.command import Command
    from basinwise.study.sources import result_from

    result = result_from(source, goal=options.goal_of(goal), require=require, variables=variables)
    command = Command.of(result)
    if budget and command is None:
        raise InputError(
            f"{source} holds no command to run; leave out --budget, "
            "or call basinwise.explain(path, objective, budget=...) in Python"
        )
    if budget and command:
        command.check_program(result.space)
    usual = baseline_of(baseline or [], result.space, command) if baseline or simplest else None
    with options.means_of(result, workers, timeout, dask if budget else None) as means:
        found = landscape.explain(
            result,
            command if budget else None,
            budget=budget,
            baseline=usual,
            threshold=threshold,
            ranks_only=ranks_only,
            **means,
        )
    if as_json:
        print_json(_data(found))
    else:
        _print(found)


def _print(found: Landscape) -> None:
    from rich.console import Console

    from basinwise.report import Report

    Console().print(Report(found), crop=False)  # a line to paste stays whole


def _data(found: Landscape) -> dict[str, Any]:
    fields: tuple[str, ...] = ("x", "fun", "nfev", "improved", "noise", "threshold", "simplest", "notes")
    fields += ("gain", "roughness", "drift", "spikes", "optima", "limits")
    curvature = ("names", "hessian", "hessian_error", "quality", "directions")
    return {name: getattr(found, name) for name in (*fields, *curvature)} | {
        "best": {"x": found.result.x, "fun": found.result.fun},
        "goal": found.result.goal.names[0],
        "effects": found.effects,
        "interactions": list(found.interactions.values()),
    }
