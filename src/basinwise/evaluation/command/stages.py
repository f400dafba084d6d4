"""One trial of a command: build, then prepare, run and check as often as asked, then clean up."""

from __future__ import annotations

import math
import tempfile
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

from basinwise.cmdline.secrets import Mask
from basinwise.evaluation.command import keeping
from basinwise.evaluation.command.builds import builds_of
from basinwise.evaluation.command.placeholders import STDOUT, Filling
from basinwise.evaluation.command.reader import Reader, Stamp, Steps, averaged, stamp
from basinwise.evaluation.command.reading.numbers import Unreadable
from basinwise.evaluation.command.reading.units import Reading
from basinwise.evaluation.command.recipe import Recipe
from basinwise.evaluation.command.run import Run
from basinwise.evaluation.command.turns import spell, turn
from basinwise.evaluation.processes import Children
from basinwise.trials import Measurement, Running

LEAST_CAP = 0.1  # seconds; a shorter delay may be the machine's
LAST_CLEANUP = 10.0  # seconds that an interrupted run waits for it


class Failed(Exception):
    pass


class Interrupted(Failed):
    """The whole run is over, as after Ctrl-C."""


class Stopped(Exception):
    """The run was ended as hopeless."""


class Stages:
    def __init__(self, command: Recipe, trial: Running, children: Children, timeout: float | None) -> None:
        self._command, self._trial, self._children, self._timeout = command, trial, children, timeout
        self._mask = Mask(command.secrets.values())
        self._metrics: dict[str, Any] = {}
        self._seconds = 0.0
        self._built: set[Stamp] = set()
        self._shown: Run | None = None  # whose output is kept: the command's, or that of a stage that failed

    def measure(self, x: Any) -> Measurement:
        error, stopped = None, False
        with tempfile.TemporaryDirectory(prefix="basinwise-", ignore_cleanup_errors=True) as scratch:
            self._scratch = Path(scratch)
            try:
                self._filling = Filling(self._command, x, self._trial, tmp=scratch)
                with ExitStack() as held:
                    self._take_turn(held)
                    self._run_all(held.enter_context(ExitStack()))
            except Stopped:
                stopped = True
            except Failed as failure:
                error = self._mask(str(failure))
            except (OSError, ValueError) as problem:
                error = self._mask(f"the command could not start: {problem}")
            if self._command.keeps and self._shown:
                with suppress(OSError):  # a full disk must not cost the value
                    keeping.keep(self._command, self._trial, self._scratch, self._shown)
        return Measurement(self._metrics, error, self._seconds, stopped)

    def _take_turn(self, held: ExitStack) -> None:
        """With the build made. One that is made in place lasts only until the next, and bars all others."""
        command = self._command
        if command.builds_in_place:
            held.enter_context(turn(command.checksum, alone=True))
        if "build" in command.stages:
            key = self._filling.build_key
            key = spell(command.checksum, key) if command.builds_in_place else key
            self._filling.values["build"] = str(builds_of(command.id).folder(key))
            self._built = held.enter_context(builds_of(command.id).using(key, self._build))
        self._filling.write_templates(self._scratch)
        if not command.builds_in_place:
            confirming = self._trial.origin == "confirming" and command.alone is not False
            held.enter_context(turn(command.checksum, alone=confirming or command.runs_alone))

    def _build(self, folder: Path) -> set[Stamp]:
        """What it wrote."""
        command, reader = self._command, Reader(self._command, self._filling.values, set())
        for place in (folder, self._scratch):
            self._filling.write_templates(place)
        with ExitStack() as held:
            if not command.builds_in_place:
                held.enter_context(turn(command.checksum, alone=False))
            self._run("build")
        return reader.written() | set(map(stamp, folder.rglob("*")))

    def _run_all(self, prepared: ExitStack) -> None:
        command, readings = self._command, []
        try:
            for number in range(-command.warmup, command.repeat):
                reader = Reader(command, self._filling.values, self._built)
                prepared.close()
                self._run("prepare", lasting=prepared)
                run = self._run_command(measured=number >= 0)
                if number >= 0:
                    self._run("check")
                    readings.append(self._read(reader, run))
            self._metrics = averaged(readings)
        except (Failed, Stopped, Unreadable) as ending:
            with suppress(Failed):
                self._clean_up()
            raise Failed(f"the command {ending}") if isinstance(ending, Unreadable) else ending from None
        self._clean_up()

    def _clean_up(self) -> None:
        try:
            self._run("cleanup")
        except Interrupted:
            self._children, self._timeout = Children(), LAST_CLEANUP
            with closing(self._children):
                self._run("cleanup")

    def _run_command(self, measured: bool) -> Run:
        command, trial = self._command, self._trial
        has_steps = measured and trial.steps and trial.instance is None
        steps = Steps(command.readers[command.needed[0]], trial) if has_steps else None
        cap = max(trial.cap, LEAST_CAP) if measured and trial.cap is not None else math.inf
        limit = min(cap, self._timeout or math.inf)
        patterns = [each.pattern for each in command.readers.values() if each.pattern and not each.file]
        with ExitStack() as files:
            wanted = "stdout" in command.placeholders
            copy = files.enter_context((self._scratch / STDOUT).open("wb")) if wanted else None
            run = self._start("command", patterns=patterns, metered=command.metered, watch=steps, copy=copy)
            run.wait(limit if limit < math.inf else None)
            run.close()
        self._shown = run
        self._seconds += run.seconds
        if steps and trial.stopped:
            raise Stopped
        if run.cut_short and limit == cap and command.timed:
            self._metrics = {command.timed: Reading(cap, "s")}
            raise Stopped
        self._judge("command", run)
        return run

    def _run(self, stage: str, lasting: ExitStack | None = None) -> None:
        """Its background jobs, such as a server, may be `lasting`."""
        if stage not in self._command.stages:
            return
        run = self._start(stage)
        run.wait(self._timeout)
        self._seconds += run.seconds
        if lasting and not (run.fault or run.cut_short):
            lasting.callback(run.close, patience=0)
        else:
            run.close()
            self._judge(stage, run)

    def _start(self, stage: str, **options: Any) -> Run:
        try:
            return Run(self._filling.arguments(stage), self._command.folder, self._children, **options)
        except InterruptedError as error:
            raise Interrupted(error) from None
        except (OSError, ValueError) as error:
            raise Failed(f"{_named(stage)} could not start: {error}") from None

    def _judge(self, stage: str, run: Run) -> None:
        if run.cut_short or run.fault:
            self._shown = self._shown or run
        if run.cut_short:
            which = f"{_named(stage)} " * bool(self._command.stages)
            raise Failed(f"{which}timed out after {self._timeout:g} s")
        if run.fault:
            raise Failed(f"{_named(stage)} {run.fault}{run.quote(self._mask)}")

    def _read(self, reader: Reader, run: Run) -> dict[str, Any]:
        metrics, problem = reader.read_all(run, self._mask)
        if problem:
            self._metrics = metrics
            raise Failed(f"the command {problem}{run.quote(self._mask)}")
        return metrics


def _named(stage: str) -> str:
    return "the command" if stage == "command" else f"the {stage} stage"
