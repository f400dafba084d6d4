"""Options of a Choice as text, so that a study can store any of them without pickling."""

import ast
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from basinwise.errors import InputError


@dataclass(frozen=True)
class StoredObject:
    """Stands for an option, such as a function, that a study knows only by its label."""

    label: str

    def __repr__(self) -> str:
        return self.label


def label(option: Any) -> str:
    """Text that tells 1, True and 1.0 apart, and is the same in every process."""
    if isinstance(option, np.generic):
        option = option.item()
    if type(option) is str:
        return repr(option)
    if type(option) is frozenset and option:  # its order changes between processes
        return f"frozenset({{{', '.join(sorted(map(label, option)))}}})"
    if hasattr(option, "__qualname__"):
        return f"<{option.__qualname__}>"
    with np.printoptions(legacy="1.25"):  # NumPy scalars inside a tuple print as plain numbers
        return re.sub(r" at 0x[0-9a-fA-F]+(?=>)", "", repr(option))


def distinct_labels(options: Sequence[Any]) -> list[str]:
    """Objects that print alike, such as two lambdas, are numbered in order."""
    seen: Counter[str] = Counter()
    labels = []
    for text in map(label, options):
        seen[text] += 1
        if seen[text] > 1 and not isinstance(revive(text), StoredObject):
            raise InputError(f"the option {text} is listed twice")
        labels.append(text if seen[text] == 1 else f"{text} ({seen[text]})")
    return labels


def revive(text: str) -> Any:
    """The option that a label stands for, if it is a Python literal."""
    try:
        return float(text) if text in ("inf", "-inf", "nan") else ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return StoredObject(text)
