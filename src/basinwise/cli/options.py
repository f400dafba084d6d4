"""Options that several commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from basinwise.errors import InputError, require

StudyFile = Annotated[Path, Argument(metavar="STUDY", help="The study's file.", show_default=False)]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]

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
Budget = Annotated[
    int | None, Option("--budget", metavar="N", help="The most trials, earlier ones included.")
]
Seed = Annotated[int | None, Option("--seed", metavar="N", help="Makes a serial run repeatable.")]
StrategyName = Annotated[
    str | None, Option("--strategy", metavar="NAME", help="auto, racos, sac, es, one-plus-one or random.")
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
