"""Numbers, values and lists, as people read them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from basinwise.landscape import Estimate
from basinwise.space.options import label

DIGITS = 6
MOST_LISTED = 6


def printable(text: str, most: int = 300) -> str:
    """Users' text on one line. A control code is spelt out, since a terminal would obey it."""
    spelt = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[: most + 1])
    return spelt if len(spelt) <= most else spelt[: most - 1] + "…"


def number(value: float, digits: int = DIGITS) -> str:
    if math.isnan(value):
        return ""
    if 10**digits <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value + 0.0:,.{digits}g}"


def rough(value: float, dust: float = 0, digits: int = 3) -> str:
    """To the few digits that an estimate can claim. What is smaller than `dust` is 0."""
    return number(0 if abs(value) < dust else float(f"{value:.{digits}g}"))


def digits_for(largest: float, spread: float) -> int:
    """More than usual where numbers of this size differ only by so much."""
    ratio = abs(largest) / spread if spread > 0 else 0
    return min(15, max(DIGITS, 3 + math.ceil(math.log10(ratio)))) if 1 < ratio < math.inf else DIGITS


def setting(value: Any, digits: int = DIGITS) -> str:
    """A parameter's value."""
    if isinstance(value, float):
        return number(value, digits) or "nan"
    return printable(value if isinstance(value, str) and value.strip() else label(value), 80)


def size(estimate: Estimate, dust: float) -> str:
    return "fails" if estimate.size == math.inf else rough(estimate.size, dust)


def interval(estimate: Estimate, dust: float) -> str:
    low, high = math.isfinite(estimate.low), math.isfinite(estimate.high)
    if low and high:
        ends = rough(estimate.low, dust), rough(estimate.high, dust)
        return ends[0] if ends[0] == ends[1] else " to ".join(ends)
    return (
        f"{rough(estimate.low, dust)} or more"
        if low
        else f"{rough(estimate.high, dust)} or less"
        if high
        else ""
    )


def listed(items: Sequence[str], most: int = MOST_LISTED) -> str:
    shown = [printable(item, 80) for item in items[:most]]
    shown += [f"{len(items) - most:,} more"] * (len(items) > most)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def duration(seconds: float) -> str:
    units = {"days": 86_400, "h": 3600, "min": 60, "s": 1}
    unit = next((unit for unit, length in units.items() if seconds >= 2 * length), "s")
    return f"{rough(seconds / units[unit])} {unit}"
