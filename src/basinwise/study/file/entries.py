"""Measurements as the JSON of the log's entries."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from basinwise.space import Array
from basinwise.trials import Measurement
from basinwise.trials.shelf import Shelved, held
from basinwise.trials.trial import NOTHING


@dataclass(frozen=True)
class StoredArray:
    read: Callable[[int], Array]
    number: int

    def __call__(self) -> Array:
        return self.read(self.number)


def encoded(measured: Measurement) -> dict[str, Any]:
    """Without what is as usual."""
    names = ("error", "seconds", "stopped", "margins", "curve", "curve_of", "cost")
    data = {name: own for name in names if (own := getattr(measured, name)) != getattr(NOTHING, name)}
    return {"metrics": {name: _plain(value) for name, value in held(measured.metrics).items()}} | data


def decoded(data: dict[str, Any], read: Callable[[int], Array]) -> Measurement:
    measured = Measurement(**data)
    measured.margins = tuple(measured.margins)
    if measured.curve:
        measured.curve = [(step, value) for step, value in measured.curve]
    if not all(type(value) is float for value in measured.metrics.values()):
        metrics = {name: _revived(value, read) for name, value in measured.metrics.items()}
        measured.metrics = Shelved(metrics) if any(map(callable, metrics.values())) else metrics
    return measured


def _plain(value: Any) -> Any:
    if isinstance(value, StoredArray):
        return {"array": value.number}
    return value.tolist() if isinstance(value, np.ndarray) else value


def _revived(value: Any, read: Callable[[int], Array]) -> Any:
    if isinstance(value, dict):
        return StoredArray(read, value["array"])
    return np.array(value, dtype=float) if isinstance(value, list) else value
