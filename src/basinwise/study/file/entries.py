"""What happens to a trial, as an entry of the file's log, and back."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from basinwise.space import Array
from basinwise.study.file.spaces import Spaces
from basinwise.study.file.store import Row
from basinwise.study.record import Change
from basinwise.trials import Measurement, Trial
from basinwise.trials.shelf import Shelved, held
from basinwise.trials.trial import NOTHING, seed_of


@dataclass(frozen=True)
class StoredArray:
    read: Callable[[int], Array]
    number: int

    def __call__(self) -> Array:
        return self.read(self.number)


def entry(change: Change, trial: Trial, first: Trial, spaces: Spaces) -> Row:
    """`first` is that of the trial's batch."""
    data: dict[str, Any] = {}
    if change == "asked":
        data = {"space": spaces.id_of(trial.space), "with": first.id}
        data |= {name: getattr(trial, name) for name in ("origin", "seed", "budget", "fresh")}
    elif change == "started":
        data = {"hand": trial.hand, "worker": trial.worker, "time": trial.started}
    elif change == "reported":
        data = {"curve": trial.curve[-1:]}
    elif change in ("measured", "amended"):
        data = _encoded(trial.measured)
    numbers = trial.numbers.tobytes() if change == "asked" else None
    return change, trial.id, json.dumps(data, separators=(",", ":")), numbers


def asked_trial(number: int, numbers: Any, data: dict[str, Any], spaces: Spaces, study_seed: int) -> Trial:
    """In the space that it was made in."""
    space = spaces.with_id(data["space"])
    seed = data["seed"] if "seed" in data else seed_of(study_seed, number)
    own = np.frombuffer(numbers, space.dtype, space.layout.size)
    return Trial(number, space, own, data["origin"], seed, data["budget"], data["fresh"])


def apply(change: str, trial: Trial, data: dict[str, Any], read: Callable[[int], Array]) -> None:
    """Any change but "asked"."""
    if change == "started":
        trial.hand, trial.worker, trial.started = data["hand"], data["worker"], data["time"]
        trial.measured = Measurement()
    elif change == "reported":
        trial.measured = Measurement(curve=[*trial.curve, *map(tuple, data["curve"])])
    elif change == "measured":
        trial.measured = _decoded(data, read)
    else:
        trial.state = "forgotten" if change == "forgotten" else "pending"
        if change == "amended":
            trial.earlier, trial.measured = (*trial.earlier, trial.measured), _decoded(data, read)


def _encoded(measured: Measurement) -> dict[str, Any]:
    """Without what is as usual."""
    names = ("error", "seconds", "stopped", "margins", "curve", "curve_of", "cost")
    data = {name: own for name in names if (own := getattr(measured, name)) != getattr(NOTHING, name)}
    return {"metrics": {name: _plain(value) for name, value in held(measured.metrics).items()}} | data


def _decoded(data: dict[str, Any], read: Callable[[int], Array]) -> Measurement:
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
