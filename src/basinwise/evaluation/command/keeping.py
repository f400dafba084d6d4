"""The output and files of trials, each in a folder named by the trial's id."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from basinwise.cmdline.secrets import MASK, Mask
from basinwise.evaluation.command.builds import builds_of
from basinwise.evaluation.command.placeholders import STDERR, STDOUT, Filling
from basinwise.evaluation.command.recipe import Recipe
from basinwise.evaluation.command.run import Run
from basinwise.trials import Goal, Running, Trial

POLICIES = ("best", "failed", "all", "none")
RIVALS = 5  # under noise the winner need not have the best value, so a trial stays until so many beat it
LARGEST_MASKED = 16 << 20  # bytes


def keep(command: Recipe, trial: Running, scratch: Path, run: Run) -> None:
    """Done for every trial, wherever it runs; the `Keeper` then removes those that are not wanted."""
    assert command.kept
    folder = Path(command.kept, str(trial.id))
    if trial.instance is not None:
        folder /= re.sub(r"[^\w.-]+|^\.+", "_", str(trial.instance))[-200:]
    mask = Mask(command.secrets.values(), eager=False)
    for file in scratch.rglob("*") if mask.hidden else ():
        if not file.is_symlink() and file.is_file() and file.stat().st_size <= LARGEST_MASKED:
            content = file.read_bytes().decode(errors="surrogateescape")
            if (masked := mask(content)) != content:
                file.write_bytes(masked.encode(errors="surrogateescape"))
    for name, output in {STDOUT: run.out, STDERR: run.errors}.items():
        if (text := output.text) and not (scratch / name).exists():
            (scratch / name).write_text(Mask(command.secrets.values())(text), "utf-8")
    shutil.rmtree(folder, ignore_errors=True)
    folder.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(scratch, folder)


class Keeper:
    """Removes only what this run made, and the `earlier` winners that it has beaten."""

    def __init__(self, command: Recipe, goal: Goal, earlier: Iterable[Trial]) -> None:
        assert command.kept
        self._command, self._root, self._policy, self._goal = command, Path(command.kept), command.keep, goal
        self._held = list(earlier) if self._policy != "all" else []

    def see(self, trial: Trial) -> None:
        if self._policy in ("all", "none") or (self._policy == "failed" and trial.state == "failed"):
            return
        self._held.append(trial)
        done = [each for each in self._held if each.state == "done"]
        latest = list({each.numbers.tobytes(): each for each in done}.values())
        ranks = np.array(list(map(self._rank, latest))).reshape(len(latest), 1 + len(self._goal.names))
        no_worse = (ranks[:, None] <= ranks).all(axis=-1)
        beaten = (no_worse & ~np.tril(no_worse.T)).sum(axis=0)  # of equals, the earlier wins
        staying = zip(latest, beaten < RIVALS, strict=True)
        self._hold([each for each, stays in staying if stays or each.origin == "confirming"])

    def finish(self, winners: list[Trial]) -> None:
        """Leave the winners' folders, with their templates filled in and their builds."""
        if not self._command.keeps:
            return
        for winner in winners:
            twin = next(
                (each for each in self._held if each.numbers.tobytes() == winner.numbers.tobytes()), None
            )
            with suppress(OSError, ValueError):
                if twin and not self._folder(winner).exists():
                    self._folder(twin).rename(self._folder(winner))
                self._write_out(winner)
        self._hold(winners)
        with suppress(OSError):
            self._root.rmdir()  # if it is empty

    def _write_out(self, trial: Trial) -> None:
        command, folder = self._command, self._folder(trial)
        hidden = dict.fromkeys(command.secrets, MASK)
        filling = Filling(command, trial.x, trial, tmp=str(folder), build=str(folder / "build"), **hidden)
        if "build" in command.stages and not command.secrets:  # which might be compiled into it
            built = builds_of(command.id).folder(Filling(command, trial.x, trial, tmp=".").build_key)
            if built.is_dir():
                shutil.copytree(built, folder / "build", symlinks=True, dirs_exist_ok=True)
        for place in (
            [folder, folder / "build"][: 1 + ("build" in command.stages)] if command.templates else ()
        ):
            place.mkdir(parents=True, exist_ok=True)
            filling.write_templates(place)

    def _hold(self, trials: list[Trial]) -> None:
        wanted = {trial.id for trial in trials}
        for trial in self._held:
            if trial.id not in wanted:
                shutil.rmtree(self._folder(trial), ignore_errors=True)
        self._held = trials

    def _rank(self, trial: Trial) -> tuple[float, ...]:
        """From its metrics, since an earlier winner's values may be those of another goal."""
        values = (trial.metrics.get(name) for name in self._goal.names)
        signed = zip(self._goal.signs, values, strict=True)
        return trial.violation, *(sign * each if isinstance(each, float) else np.inf for sign, each in signed)

    def _folder(self, trial: Trial) -> Path:
        return self._root / str(trial.id)
