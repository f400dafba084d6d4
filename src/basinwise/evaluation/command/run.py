"""One run of a command."""

from __future__ import annotations

import math
import re
import subprocess
import threading
import time
from pathlib import Path

from basinwise.evaluation.command import metrics
from basinwise.evaluation.command.metrics import Metric, Unreadable
from basinwise.evaluation.command.output import Output
from basinwise.evaluation.processes import GRACE, Children, how_it_ended

CUT_OFF = 141  # the status of a pipeline whose reader, such as head, had read enough
COUNTS_BYTES = re.compile(r"\|\s*wc\s+(-c|--bytes)\s*$")


class Run:
    """A command that has run to its end, or been killed."""

    def __init__(
        self,
        arguments: list[str],
        folder: str,
        metric: Metric,
        sized: Path | None,
        children: Children,
        timeout: float | None,
    ) -> None:
        self._metric, self._sized, self._before = metric, sized, _stamp(sized)
        self._arguments = arguments
        self._matched: str | None = None
        self.expired = False
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
        process, began = children.start(arguments, cwd=folder, **pipes)
        assert process.stdout and process.stderr
        self.out = Output(process.stdout, self._scan if metric.pattern else None)
        self.errors = Output(process.stderr)
        # A timer, since waiting with a timeout polls, which would blur the time measured.
        timer = threading.Timer(timeout, self._expire, [children, process]) if timeout else None
        if timer:
            timer.start()
        self._status = process.wait()
        self.seconds = time.perf_counter() - began
        if timer:
            timer.cancel()
            timer.join()
        self.out.join(GRACE)  # a background job may keep the pipe open for ever
        children.release(process)
        self.out.join(GRACE)
        self.errors.join(GRACE)

    def value(self) -> float:
        metric = self._metric
        if self._status and not (self._status == CUT_OFF and "pipefail" in self._arguments):
            raise Unreadable(how_it_ended(self._status))
        if metric.kind == "time":
            return self.seconds
        if self._sized:
            if _stamp(self._sized) in (None, self._before):  # an earlier trial's file would be a wrong value
                raise Unreadable(f"did not write {self._sized}")
            return self._sized.stat().st_size
        if metric.kind == "json":
            value = metrics.json_number(metrics.json_value(self.out.text, metric.argument), metric.argument)
        elif metric.pattern:
            self._scan(self.out.text)
            if (text := self._matched or metrics.last_match(metric.pattern, self.errors.text)) is None:
                raise Unreadable(f"printed nothing that matches {metric.argument!r}")
            value = metrics.last_number(text)
        else:
            value = metrics.last_number(self.out.text)
            # The shell reports only wc's status, and no size could beat that of a program that failed.
            if value == 0 and self.errors.text and COUNTS_BYTES.search(self._arguments[-1]):
                raise Unreadable("gave wc nothing to count")
        if math.isnan(value):
            raise Unreadable("printed NaN")
        return value

    def quote(self) -> str:
        streams = {"output": self.out.quote(), "error output": self.errors.quote()}
        return "".join(f"; its {name} ends {text}" for name, text in streams.items() if text)

    def _scan(self, text: str) -> None:
        assert self._metric.pattern
        self._matched = metrics.last_match(self._metric.pattern, text) or self._matched

    def _expire(self, children: Children, process: subprocess.Popen) -> None:
        self.expired = True
        children.kill(process)


def _stamp(path: Path | None) -> tuple[int, ...] | None:
    if path is None or not path.is_file():
        return None
    status = path.stat()
    return status.st_ino, status.st_size, status.st_ctime_ns, status.st_mtime_ns
