"""What an experiment is given, and what it returns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np
from matplotlib.figure import Figure

T = TypeVar("T")
PANEL_INCHES = (4.6, 3.4)


class Claim(NamedTuple):
    claim: str
    paper: str
    ours: str
    holds: bool | np.bool_ | None
    """None for a measurement about which the paper says nothing."""

    @property
    def cells(self) -> tuple[str, str, str, str]:
        verdict = "measured" if self.holds is None else "holds" if self.holds else "does not hold"
        return self.claim, self.paper, self.ours, verdict


HEADINGS = ("Claim", "Paper", "Ours", "Verdict")


@dataclass
class Findings:
    claims: list[Claim] = field(default_factory=list)
    figures: dict[str, Figure] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """Paragraphs of Markdown: the method, and tables too wide for a claim."""


@dataclass(frozen=True)
class Lab:
    quick: bool
    seed: int
    map: Callable[[str, Callable[..., Any], Sequence[tuple[Any, ...]]], list[Any]]
    """Calls a function on each tuple of arguments, perhaps in other processes, under a progress label."""

    def size(self, full: T, quick: T) -> T:
        return quick if self.quick else full


def panels(rows: int, columns: int, title: str) -> tuple[Figure, Any]:
    figure = Figure(figsize=(PANEL_INCHES[0] * columns, PANEL_INCHES[1] * rows), layout="constrained")
    figure.suptitle(title)
    return figure, figure.subplots(rows, columns)


def plain_ticks(panel: Any, places: Sequence[float]) -> None:
    """On a short logarithmic axis, Matplotlib's own labels collide."""
    panel.set_xticks(places, map(str, places))
    panel.set_xticks([], minor=True)


def markdown_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *rows])


def listed(numbers: Any, form: str = ".3g") -> str:
    return ", ".join(format(number, form) for number in numbers)
