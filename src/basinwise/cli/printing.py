"""Findings as JSON, for scripts."""

import json
import math
from dataclasses import is_dataclass
from typing import Any


def print_json(data: dict[str, Any]) -> None:
    print(json.dumps(_plain(data), default=repr), flush=True)


def _plain(value: Any) -> Any:
    """As JSON can hold it: null for what is unknown or unbounded."""
    from basinwise.space.options import StoredObject

    if hasattr(value, "tolist"):
        value = value.tolist()
    elif is_dataclass(value) and not isinstance(value, StoredObject):
        value = vars(value)
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
