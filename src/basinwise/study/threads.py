"""Keeps the optimiser's algebra on one core, leaving the rest to evaluations, and its sums repeatable."""

import sys
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


@cache
def _libraries(_with_scipy: bool) -> list[Any]:
    return ThreadpoolController().select(user_api="blas").lib_controllers


class OneThread:
    """threadpoolctl's own context manager would cost more than a step of a cheap search."""

    def __enter__(self) -> None:
        libraries = _libraries("scipy.linalg" in sys.modules)  # SciPy brings a BLAS of its own
        self._before = [(each, threads) for each in libraries if (threads := each.get_num_threads()) != 1]
        for library, _ in self._before:
            library.set_num_threads(1)

    def __exit__(self, *_: object) -> None:
        for library, threads in self._before:
            library.set_num_threads(threads)
