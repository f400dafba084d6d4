"""`basinwise tune`: search for a command's best settings."""

from typing import Annotated, Any

from typer import Option

from basinwise.cli import options
from basinwise.cli.job_options import with_job_options
from basinwise.cli.options import valued

METRIC = (
    "What to measure: last (number printed; the default), regex:RE, json:KEY, column:NAME, time, cpu, "
    "memory, size:FILE or file:FILE:HOW. Name each of several, as in wall=time."
)
Texts = list[str] | None


@with_job_options
def tune(
    flags: options.Flags = None,
    derived: Annotated[
        Texts, valued("derived", "NAME=FORMULA", "A placeholder, as in 'width=ratio*length'.")
    ] = None,
    metric: Annotated[Texts, valued("metric", "[NAME=]HOW", METRIC)] = None,
    goal: options.Goals = None,
    require: options.Requires = None,
    maximize: options.Maximize = None,
    build: Annotated[str | None, valued("build", "COMMAND", "Makes {build}, once for each filling.")] = None,
    prepare: Annotated[str | None, valued("prepare", "COMMAND", "Runs before each run.")] = None,
    check: Annotated[str | None, valued("check", "COMMAND", "Runs after each run, and can fail it.")] = None,
    cleanup: Annotated[str | None, valued("cleanup", "COMMAND", "Runs after a trial's last run.")] = None,
    warmup: Annotated[int | None, valued("warmup", "N", "Runs in each trial that are not measured.")] = None,
    repeat: Annotated[int | None, valued("repeat", "N", "Runs in each trial, whose mean is taken.")] = None,
    alone: Annotated[
        bool | None,
        Option(
            "--alone/--not-alone",
            help="With workers, time one run at a time. By default, if there is a build.",
            show_default=False,
        ),
    ] = None,
    keep: Annotated[
        str | None, valued("keep", "WHOSE", "Output and files: best (the default), failed, all or none.")
    ] = None,
    steps: Annotated[
        int | None, valued("steps", "N", "A whole run prints N values; stop hopeless ones early.")
    ] = None,
    instances: Annotated[
        Texts, valued("instance", "INPUT", "An input for {instance}, or a pattern for many.")
    ] = None,
    mean: Annotated[
        str | None, valued("mean", "KIND", "Over the instances: arithmetic or geometric.")
    ] = None,
    cap: Annotated[
        float | None, valued("cap", "FACTOR", "End a timed run at so many times the best.")
    ] = None,
    related: Annotated[
        Texts, valued("related", "STUDY", "An earlier study or sheet, to guide the search.")
    ] = None,
    target: Annotated[
        str | None, valued("target", "VALUE", "Stop at a value as good as this: 0.5, 900ms.")
    ] = None,
    patience: Annotated[int | None, valued("patience", "N", "Stop after N trials with none better.")] = None,
    join: Annotated[bool, Option("--join", help="Work on the study beside a run that has it open.")] = False,
    strategy: options.StrategyName = None,
    **shared: Any,
) -> None:
    """Find a command's best settings.

    Each {name} in the command is filled with a variable's value. Run the same line again to resume.

    \b
    basinwise tune -p lc=0..4 -p mode=fast,normal -- sh -c 'xz -c --lzma2=lc={lc},mode={mode} data | wc -c'
    basinwise tune job.toml
    basinwise tune --study job.db --budget 200
    """
    given = locals() | shared
    from basinwise.cli.job.studies import job_of
    from basinwise.cli.running import run_job

    run_job(job_of(given), shared, join=join)
