"""Options that several commands share."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from basinwise.errors import InputError, require

if TYPE_CHECKING:
    from basinwise.study import Result


def valued(name: str, metavar: str, text: str) -> Any:
    return Option(f"--{name}", metavar=metavar, help=text)


StudyFile = Annotated[Path, Argument(metavar="STUDY", help="The study's file.", show_default=False)]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]

Words = Annotated[list[str] | None, Argument(metavar="[JOB.toml] [-- COMMAND...]", hidden=True)]
Flags = Annotated[
    list[str] | None,
    Option("--flag", metavar="FLAG", help="A flag to put in {flags} or leave out: --flag=-funroll-loops."),
]
Constants = Annotated[
    list[str] | None, Option("--set", metavar="NAME=TEXT", help="Fixed text for a placeholder.")
]
Templates = Annotated[
    list[str] | None, Option("--template", metavar="FILE", help="A file to fill in, and write to {tmp}.")
]
StudyOption = Annotated[
    str | None,
    Option("--study", metavar="FILE", help="Where trials are kept. By default, named after the job."),
]
Progress = Annotated[
    bool | None,
    Option("--progress/--quiet", help="By default, a bar on a terminal only.", show_default=False),
]
DryRun = Annotated[bool, Option("--dry-run", help="Show the first command lines and files, and run nothing.")]
Trust = Annotated[
    bool, Option("--trust", help="Resume without checking that an edited script gives the same values.")
]

Parameters = Annotated[
    list[str] | None,
    Option(
        "--parameter",
        "-p",
        metavar="NAME=VALUES",
        help="A variable: n=0..4, rate=1e-4..1:log, x=0.0..1:step=0.1, mode=fast,slow or fuse=true,false.",
    ),
]
Starts = Annotated[list[str] | None, Option("--start", metavar="NAME=VALUE", help="A value to try first.")]
Constraints = Annotated[
    list[str] | None,
    Option("--constraint", metavar="RULE", help="What a point must meet, as in 'a + b <= 4'."),
]
Maximize = Annotated[
    bool | None,
    Option("--maximize/--minimize", help="Which way is better.  [default: minimize]", show_default=False),
]
Goals = Annotated[
    list[str] | None,
    Option(
        "--goal",
        metavar="METRIC",
        help="A metric to optimise, as in loss or accuracy=maximize. Several give their trade-offs.",
    ),
]
Requires = Annotated[
    list[str] | None, Option("--require", metavar="LIMIT", help="A limit on a metric, as in 'ms <= 60'.")
]
Budget = Annotated[
    int | None, Option("--budget", metavar="N", help="The most trials, earlier ones included.")
]
MaxTime = Annotated[float | None, valued("max-time", "SECONDS", "Begin no trial after this.")]
Seed = Annotated[int | None, Option("--seed", metavar="N", help="Makes a serial run repeatable.")]
StrategyName = Annotated[
    str | None,
    Option("--strategy", metavar="NAME", help="auto, racos, sac, es, one-plus-one, random or grid."),
]
Noisy = Annotated[
    bool | None,
    Option("--noisy/--not-noisy", help="Whether values vary. By default, repeats tell.", show_default=False),
]

Workers = Annotated[int | None, Option("--workers", "-j", metavar="N", help="Evaluations at once.")]
Timeout = Annotated[
    float | None, Option("--timeout", metavar="SECONDS", help="Kill an evaluation that takes longer.")
]
Dask = Annotated[str | None, Option("--dask", metavar="ADDRESS", help="Evaluate on this Dask scheduler.")]

DIRECTIONS = {
    word: f"{stem}imize" for stem in ("min", "max") for word in (stem, f"{stem}imize", f"{stem}imise")
}


def goal_of(texts: list[str] | None, direction: str = "minimize") -> list[str] | dict[str, str] | None:
    """What `goal=` takes, from each `--goal`. Among names with directions, a bare one takes `direction`."""
    goal: dict[str, str | None] = {}
    for text in (part for each in texts or () for part in each.split(",")):
        name, *said = (word.strip() for word in re.split("[=:]", text, maxsplit=1))
        if not name or (said and said[0].lower() not in DIRECTIONS):
            raise InputError(f"a goal is NAME, NAME=minimize or NAME=maximize, not {text!r}")
        if name in goal:
            raise InputError(f"the goal {name!r} is given twice")
        goal[name] = DIRECTIONS[said[0].lower()] if said else None
    if any(goal.values()):
        return {name: own or direction for name, own in goal.items()}
    return list(goal) or None


@contextmanager
def executor_at(address: str | None) -> Iterator[Any]:
    if address is None:
        yield None
        return
    distributed = require("distributed", "dask")
    try:
        distributed.comm.resolve_address(address)  # a Client would hang on one that is malformed
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        yield client


@contextmanager
def means_of(
    result: "Result", workers: int | None, timeout: float | None, dask: str | None
) -> Iterator[dict[str, Any]]:
    """Keywords for more runs of a study's command, by default with the timeout that it had."""
    with executor_at(dask) as executor:
        timeout = result.settings.notes.get("timeout") if timeout is None else timeout
        yield {"workers": workers, "timeout": timeout, "executor": executor}
