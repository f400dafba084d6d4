"""What a run shows on standard error while it goes on."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Protocol

from basinwise.study.record import Record
from basinwise.trials import Trial


class Observer(Protocol):
    def __call__(self, trial: Trial, /) -> Any: ...


@contextmanager
def showing(record: Record, total: int | None, progress: bool | None) -> Iterator[list[Observer]]:
    """A bar on a terminal. Elsewhere nothing, unless asked for: then a line for each new best."""
    if progress is not False and sys.stderr is not None and sys.stderr.isatty():
        with _bar(record, total) as advance:
            yield [advance]
    elif progress:
        yield [partial(_log, record, total)]
    else:
        yield []


def _standing(record: Record) -> str:
    # Under noise, the best single value is partly luck; the result has the honest estimate.
    best = "best draw" if record.noise.noisy else "best"
    parts = [f"{best} {record.best.value:.8g}"] if record.best else []
    return ", ".join(parts + [f"{record.failures:,} failed"] * bool(record.failures))


def _log(record: Record, total: int | None, trial: Trial) -> None:
    if trial is record.best:
        print(f"{record.finished}{f'/{total}' if total else ''}: {_standing(record)}", file=sys.stderr)


@contextmanager
def _bar(record: Record, total: int | None) -> Iterator[Observer]:
    from rich import progress
    from rich.console import Console

    columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn()
    with progress.Progress(
        *columns,
        progress.TimeRemainingColumn(),
        "{task.description}",
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=4,
        speed_estimate_period=24 * 3600,  # an evaluation may take longer than the default 30 s
        redirect_stdout=sys.stdout.isatty(),  # or what the objective prints would miss its pipe
    ) as bar:
        task = bar.add_task(_standing(record), total=total, completed=record.finished)
        yield lambda _: bar.update(task, completed=record.finished, description=_standing(record))
