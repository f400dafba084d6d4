"""Turns Ctrl-C and SIGTERM into exceptions that wait while a result is being recorded."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

DEFAULT_HANDLERS: dict[int, Any] = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_DFL}


class Terminated(SystemExit):
    """SIGTERM has come. Uncaught, it ends the program with the status that a shell would report."""

    def __init__(self) -> None:
        super().__init__(128 + signal.SIGTERM)


class Interrupts:
    """A signal for which the program has a handler of its own is left to that."""

    def __init__(self) -> None:
        self.held = False
        self.received: BaseException | None = None
        self._pid = os.getpid()

    def __enter__(self) -> Self:
        self.held, self.received = False, None
        main = threading.current_thread() is threading.main_thread()
        self._taken = [
            n for n, default in DEFAULT_HANDLERS.items() if main and signal.getsignal(n) is default
        ]
        for number in self._taken:
            signal.signal(number, self._handle)
        return self

    def __exit__(self, *_: object) -> None:
        for number in self._taken:
            if signal.getsignal(number) == self._handle:
                signal.signal(number, DEFAULT_HANDLERS[number])

    def release(self) -> None:
        """Stop holding signals back, and raise any that has come."""
        self.held = False
        if self.received:
            raise self.received

    def _handle(self, number: int, _frame: Any) -> None:
        if os.getpid() != self._pid:  # a process that the objective forked
            self.__exit__()
            signal.raise_signal(number)
        self.received = KeyboardInterrupt() if number == signal.SIGINT else Terminated()
        if not self.held:
            raise self.received


@contextmanager
def result_shown_if_interrupted() -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, Terminated) as interrupt:
        if result := getattr(interrupt, "result", None):
            print(f"\n{result}", file=sys.stderr, flush=True)
        raise
