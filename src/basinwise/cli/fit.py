"""`basinwise fit`: fit a command's predictions to a sheet of observations."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from basinwise.cli import options
from basinwise.cli.job_options import with_job_options
from basinwise.errors import InputError
from basinwise.phrases import say

if TYPE_CHECKING:
    from basinwise.cli.job import Job
    from basinwise.fitting.objective import Setup

NOT_FOR_FITS = (
    "metric",
    "metrics",
    "goal",
    "require",
    "maximize",
    "steps",
    "instances",
    "mean",
    "cap",
    "related",
)


@with_job_options
def fit(
    data: Annotated[
        str | None,
        options.valued("data", "SHEET", "The observations. Without it, the command gives residuals."),
    ] = None,
    observed: Annotated[
        str | None, options.valued("observed", "COLUMN", "The sheet's column of observations.")
    ] = None,
    sigma: Annotated[
        str | None, options.valued("sigma", "COLUMN", "Their deviations: a column, or one number.")
    ] = None,
    against: Annotated[
        str | None, options.valued("against", "COLUMN", "What the report plots them against.")
    ] = None,
    predictions: Annotated[
        str | None,
        options.valued("predictions", "FILE", "Where the command writes them. By default, it prints them."),
    ] = None,
    column: Annotated[
        str | None,
        options.valued("column", "COLUMN", "Of the predictions. By default the observed one, or the last."),
    ] = None,
    absolute_sigma: Annotated[
        bool | None,
        Option(
            "--absolute-sigma/--scaled-sigma",
            help="Trust the deviations. By default, bars are scaled by the reduced chi-square.",
            show_default=False,
        ),
    ] = None,
    loss: Annotated[
        str | None, options.valued("loss", "NAME", "Against outliers: huber, soft_l1 or cauchy.")
    ] = None,
    loss_scale: Annotated[
        float | None, options.valued("loss-scale", "SIZE", "The residual from which the loss gives way.")
    ] = None,
    **shared: Any,
) -> None:
    """Fit a command's predictions to data, with error bars.

    The command prints or writes a column with a prediction for each row of the data. Run the same line again
    to resume.

    \b
    basinwise fit -p height=0.0..20 -p rate=0.01..10:log --data measured.csv -- ./model {height} {rate}
    basinwise fit job.toml --data measured.csv
    basinwise fit --study job.db --budget 200
    """
    given = locals() | shared
    from basinwise.cli.job import NUMBER, SWITCH, TEXT
    from basinwise.cli.job.file import AMOUNT
    from basinwise.cli.job.studies import StoredJob, job_of
    from basinwise.cli.running import run_job
    from basinwise.fitting.loading import NOTE
    from basinwise.fitting.objective import PREDICTIONS, Setup
    from basinwise.fitting.run import run_fit

    keys = dict.fromkeys(["data", "observed", "against", "predictions", "column", "loss"], TEXT)
    job = job_of(given, keys | {"sigma": AMOUNT, "loss_scale": NUMBER, "absolute_sigma": SWITCH})
    stored = job.result if isinstance(job, StoredJob) else None
    if stored and NOTE not in stored.settings.notes:
        study = shared["study"]
        raise InputError(f"{study} is no fit; go on with `basinwise tune --study {study}`")
    _check(job)
    written = job.settings.get("predictions")
    metrics = {PREDICTIONS: f"file:{written}:text" if written else "text"}
    command = job.command() if stored and not written else job.command(metrics=metrics)
    run = partial(run_fit, setup=_setup(job, data, Setup.of(stored) if stored else Setup()))
    run_job(job, shared, run, command)


def _check(job: "Job") -> None:
    from basinwise.space import Int

    for key in NOT_FOR_FITS:
        if job.settings.get(key):
            raise InputError(f"a fit takes no {key}: it minimises the misfit of the command's predictions")
    whole = [name for name, variable in job.variables.items() if isinstance(variable, Int)]
    advice = "for a real number, write a decimal point, as in 0.0..5.0"
    if len(whole) == len(job.variables):
        raise InputError(
            f"every parameter takes only whole numbers; {advice}, or else list them, as in 1,2,3"
        )
    if whole:
        say(f"only whole numbers are tried for {', '.join(whole)}; {advice}")


def _setup(job: "Job", typed: str | None, usual: "Setup") -> "Setup":
    """A sheet that is `typed` on the command line is not looked for beside the job."""
    from basinwise.fitting.sheet import read_data

    setup = replace(usual, **job.chosen("absolute_sigma", "loss", "loss_scale", "column"))
    columns = job.chosen("observed", "sigma", "against")
    if "data" in job.settings:
        return replace(setup, data=read_data(typed or job.located(job.settings["data"]), **columns))
    for key in columns:
        raise InputError(f"{key} names a column of the observations, so give --data too")
    return setup
