"""What is known about the landscape around the best point."""

from __future__ import annotations

import importlib
from dataclasses import dataclass
from typing import Any

from basinwise.landscape.findings import Direction, Effects, Interactions, Quality, Simplest
from basinwise.space import Array
from basinwise.study import Result

MOST_SHOWN = 10  # effects or pairs in the summary


@dataclass(frozen=True, eq=False, repr=False)
class Landscape:
    result: Result  # with the probes among its trials
    improved: bool  # whether a probe beat the best point that was given
    nfev: int  # the evaluations spent on explaining
    x: Any  # the point that is explained
    fun: float
    noise: float  # the standard deviation of one evaluation: 0 without noise, NaN if not known
    threshold: float  # a change smaller than this is negligible
    effects: Effects
    interactions: Interactions
    simplest: Simplest | None  # None without a baseline
    names: list[str]  # of the floats that the Hessian is over
    hessian: Array | None  # None where nothing is known
    hessian_error: Array | None  # the standard error of each entry
    quality: Quality
    directions: list[Direction]  # the stiffest first
    ranks_only: bool  # if so, only the Hessian's shape has a meaning
    notes: tuple[str, ...]  # whole sentences: what limited the answer, and the remedy

    def __repr__(self) -> str:
        lines = [f"Around the best value {self.fun:.6g}, with {self.nfev:,} further evaluations:"]
        shown = list(self.effects.values())[:MOST_SHOWN]
        width = max((len(effect.name) for effect in shown), default=0)
        lines += [
            f"  {e.name:<{width}}  {e.verdict:<10}  {e.size:.4g} [{e.low:.4g}, {e.high:.4g}]" for e in shown
        ]
        return "\n".join([*lines, f"Hessian: {self.quality}", *self.notes])

    def _repr_html_(self) -> str:
        # The report is a layer above this one, so it is looked up only when a notebook asks.
        return importlib.import_module("basinwise.report").notebook_html(self)
