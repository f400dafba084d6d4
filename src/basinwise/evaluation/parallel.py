"""Back ends that evaluate several jobs at once: workers of our own, a caller's executor, and Dask."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections import deque
from concurrent.futures import BrokenExecutor, CancelledError, Executor, ThreadPoolExecutor
from contextlib import closing, suppress
from functools import cached_property, partial
from queue import Empty, SimpleQueue
from typing import Any

import cloudpickle

from basinwise.errors import BasinwiseError, InputError
from basinwise.evaluation.backend import Evaluation, Job, Objective, evaluate
from basinwise.evaluation.command import Command
from basinwise.evaluation.processes import kill_marked, new_mark
from basinwise.evaluation.supervisor import Supervisor
from basinwise.evaluation.worker import pickled
from basinwise.study import Failure

LOOK_AGAIN = 0.5  # seconds; a cluster may have grown, and a signal may have gone to another thread


class Parallel(ABC):
    def __init__(self) -> None:
        self.ended: deque[tuple[Job, Evaluation]] = deque()
        self._futures: set[Any] = set()
        self._news: SimpleQueue[None] = SimpleQueue()  # unlike an Event, safe to interrupt
        self._fatal: BaseException | None = None
        self._closed = False

    @property
    @abstractmethod
    def capacity(self) -> int: ...

    @abstractmethod
    def _start(self, x: Any) -> Any:
        """A future of the evaluation."""

    def _judge(self, error: BaseException) -> Evaluation:
        """What an error from around the objective means for its trial. By default it ends the run."""
        raise error

    def submit(self, job: Job, x: Any) -> None:
        try:
            future = self._start(x)
        except BrokenExecutor as error:
            self.ended.append((job, self._judge(error)))
        else:
            self._futures.add(future)
            future.add_done_callback(partial(self._finished, job))

    def wait(self) -> None:
        if not self._fatal:
            with suppress(Empty):
                self._news.get(timeout=LOOK_AGAIN)
        if self._fatal:
            raise self._fatal

    def close(self) -> None:
        self._closed = True
        for future in list(self._futures):
            future.cancel()

    def _finished(self, job: Job, future: Any) -> None:
        self._futures.discard(future)
        if self._closed:
            return
        try:
            try:
                evaluation = future.result()
            except Exception as error:
                evaluation = self._judge(error)
            self.ended.append((job, evaluation))
        except BaseException as error:
            self._fatal = self._fatal or error
        self._news.put(None)


class Workers(Parallel):
    """Each thread waits on one child process."""

    def __init__(self, objective: Objective, count: int, timeout: float | None) -> None:
        super().__init__()
        self._count, self._supervisor = count, Supervisor(objective, timeout)
        self._threads = ThreadPoolExecutor(count, "basinwise")

    @property
    def capacity(self) -> int:
        return self._count

    def _start(self, x: Any) -> Any:
        return self._threads.submit(self._supervisor.evaluate, x)

    def close(self) -> None:
        super().close()
        self._supervisor.close()
        self._threads.shutdown()


class OnExecutor(Parallel):
    """The executor is the caller's, and is left open."""

    def __init__(self, objective: Objective, executor: Any, count: int | None, timeout: float | None) -> None:
        super().__init__()
        self._executor, self._count, self._timeout = executor, count, timeout
        self._objective: Any = Parcel(objective)
        self._mark = new_mark()
        if timeout or not isinstance(executor, ThreadPoolExecutor):
            self._objective.payload  # noqa: B018 - refuses, before any evaluation, what cannot be sent

    @property
    def capacity(self) -> int:
        # The standard executors have no public way to tell their size.
        return self._count or getattr(self._executor, "_max_workers", None) or os.cpu_count() or 1

    def _start(self, x: Any) -> Any:
        # The last mark sets repeats apart, for an executor that would merge equal calls.
        return self._executor.submit(_task, self._objective, Parcel(x), self._timeout, self._mark, new_mark())

    def _judge(self, error: BaseException) -> Evaluation:
        if isinstance(error, BrokenExecutor | CancelledError):
            raise BasinwiseError(
                f"the executor stopped working ({error!r}), and its trials are left pending; "
                "workers=N, without an executor, survives a process that dies"
            ) from error
        raise error

    def close(self) -> None:
        running = bool(self._futures)
        super().close()
        if running:
            self._kill_running()

    def _kill_running(self) -> None:
        kill_marked(self._mark)


class OnDask(OnExecutor):
    """Dask runs again the tasks of a worker that is lost, and gives up on one that keeps killing workers."""

    def __init__(self, objective: Objective, client: Any, count: int | None, timeout: float | None) -> None:
        super().__init__(objective, client, count, timeout)
        self._threads = 0
        # Sent once; and as a task, since scattered data is lost with the worker that holds it.
        self._objective = client.submit(_unchanged, self._objective, pure=False)

    @property
    def capacity(self) -> int:
        # One task is out even with no workers, which tells an adaptive cluster to start some.
        self._threads = self._count or self._threads or sum(self._executor.nthreads().values()) or 1
        return self._threads

    def wait(self) -> None:
        super().wait()
        self._threads = 0

    def _judge(self, error: BaseException) -> Evaluation:
        from distributed import KilledWorker

        if isinstance(error, KilledWorker):
            return Evaluation(Failure("each Dask worker that tried it died"), None, error)
        return super()._judge(error)

    def _kill_running(self) -> None:
        with suppress(OSError, RuntimeError):  # the cluster may be gone
            self._executor.run(kill_marked, self._mark, on_error="ignore")


def on_executor(objective: Objective, executor: Any, count: int | None, timeout: float | None) -> OnExecutor:
    if isinstance(executor, Executor):
        return OnExecutor(objective, executor, count, timeout)
    if hasattr(executor, "nthreads") and hasattr(executor, "submit"):
        return OnDask(objective, executor, count, timeout)
    raise InputError(f"executor must be a concurrent.futures.Executor or a Dask Client, not {executor!r}")


class Parcel:
    """Lets lambdas through any executor's pickle, and keeps Dask from reading a point as a graph."""

    def __init__(self, content: Any) -> None:
        self.content = content

    @cached_property
    def payload(self) -> bytes:
        return pickled(self.content)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpacked, (self.payload,)


def _unpacked(payload: bytes) -> Parcel:
    return Parcel(cloudpickle.loads(payload))


def _unchanged(parcel: Parcel) -> Parcel:
    return parcel


def _task(objective: Parcel, x: Parcel, timeout: float | None, *marks: str) -> Evaluation:
    if timeout is None and not isinstance(objective.content, Command):
        return evaluate(objective.content, x.content)
    with closing(Supervisor(objective.content, timeout, *marks)) as supervisor:
        return supervisor.evaluate(x.content)
