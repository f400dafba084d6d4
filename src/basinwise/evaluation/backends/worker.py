"""A Python process that evaluates an objective, and that can crash or be killed without harm to the run.

It is a new interpreter, and the objective comes by cloudpickle: nothing is forked, and the caller's script is
not run again. Unlike a pool of multiprocessing, it can also be started from within a Dask worker.
"""

from __future__ import annotations

import math
import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from multiprocessing import connection
from typing import Any, NamedTuple

import cloudpickle

from basinwise.errors import InputError
from basinwise.evaluation.backend import Evaluation, Objective, timed_out
from basinwise.evaluation.calls import IN_A_WORKER, evaluate
from basinwise.evaluation.processes import GRACE, Children, how_it_ended, python_running
from basinwise.trials import Failure, Running

STARTS = 3  # a worker that dies as it starts may have been killed from outside; so many in a row were not
POLL = 0.1  # seconds between looks at whether the worker lives: a child of its may keep the pipe open


def pickled(objective: Objective) -> bytes:
    try:
        return cloudpickle.dumps(objective)
    except Exception as error:
        raise InputError(
            f"the objective cannot be sent to another process ({error}); create what it needs inside it, "
            "or use threads: executor=concurrent.futures.ThreadPoolExecutor()"
        ) from error


class _Step(NamedTuple):
    """The latest of a curve, sent at once so that it outlives the worker."""

    place: int
    point: tuple[int, float]


class Worker:
    def __init__(self, objective: bytes, children: Children) -> None:
        self._children = children
        for _ in range(STARTS):
            self._start()
            try:
                self._send((sys.argv, objective))
                problem = self._receive(math.inf)
                break
            except (EOFError, OSError):
                problem = f"it {self._died()}"
        if problem:
            raise InputError(f"a worker could not load the objective: {problem}")

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def evaluate(self, x: Any, trial: Running, timeout: float | None) -> Evaluation:
        began = time.perf_counter()
        try:
            self._send((x, trial))
            while isinstance(reply := self._receive(began + (timeout or math.inf)), _Step):
                trial.curve[reply.place :] = [reply.point]
                if trial.on_report:
                    trial.on_report(trial.curve)
        except TimeoutError:
            self._kill()
            lost = timed_out(timeout or 0)
        except (EOFError, OSError):
            seconds = time.perf_counter() - began
            lost = Evaluation(Failure(f"the worker {self._died()}"), seconds)
        else:
            if isinstance(reply, BaseException):
                raise reply
            return reply
        return replace(lost, outcome=trial.measurement(lost.outcome))

    def dismiss(self) -> None:
        self._pipe.close()

    def wait(self) -> None:
        """Give it a moment to end as a program should, flushing its files."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(GRACE)

    def _start(self) -> None:
        self._pipe, far_end = connection.Pipe()
        with far_end:
            code = f"from {__name__} import serve; serve(int(argument))"
            command = python_running(code, far_end.fileno())
            self._process, _ = self._children.start(command, **_inheriting(far_end.fileno()))

    def _send(self, message: Any) -> None:
        self._pipe.send_bytes(cloudpickle.dumps(message))

    def _receive(self, deadline: float) -> Any:
        """A result that is waiting is taken however late it is; but steps alone keep no worker alive."""
        while not self._pipe.poll(max(0, min(POLL, deadline - time.perf_counter()))):
            if self._process.poll() is not None and not self._pipe.poll():
                raise EOFError
            if time.perf_counter() >= deadline:
                raise TimeoutError
        if isinstance(message := self._pipe.recv(), _Step) and time.perf_counter() >= deadline:
            raise TimeoutError
        return message

    def _died(self) -> str:
        self.wait()
        self._kill()
        return how_it_ended(self._process.returncode)

    def _kill(self) -> None:
        self._children.kill(self._process)
        self._pipe.close()


def serve(handle: int) -> None:
    """The worker's side."""
    if sys.platform == "win32":
        pipe = connection.PipeConnection(handle)
    else:
        os.set_inheritable(handle, False)
        pipe = connection.Connection(handle)
    with suppress(EOFError, BrokenPipeError):
        sys.argv, payload = pipe.recv()
        try:
            objective = cloudpickle.loads(payload)
        except Exception as error:
            pipe.send(f"{type(error).__name__}: {error}")
            return
        pipe.send(None)
        while True:
            x, trial = pipe.recv()
            trial.on_report = lambda curve: pipe.send(_Step(len(curve) - 1, curve[-1]))
            try:
                reply: Any = evaluate(objective, IN_A_WORKER, x, trial)
            except BaseException as error:
                reply = error
            sys.stdout.flush()
            pipe.send_bytes(cloudpickle.dumps(reply))


def _inheriting(handle: int) -> dict[str, Any]:
    if sys.platform == "win32":
        os.set_handle_inheritable(handle, True)
        return {"startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": [handle]})}
    return {"pass_fds": [handle]}
