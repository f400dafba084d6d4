"""What is known about the landscape around the best point."""

from __future__ import annotations

import importlib
import itertools
import math
import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from basinwise.errors import InputError, unknown, whole_number
from basinwise.landscape.findings import Direction, Effects, Estimate, Interactions, Quality, Simplest
from basinwise.phrases import counted
from basinwise.space import Array
from basinwise.study import Result

if TYPE_CHECKING:
    from basinwise.landscape.analysis.curvature import Curvature

MOST_SHOWN = 10  # effects or pairs in the summary
KINDS = ("chi2", "nll", "rss")
OFF_BOTTOM = 0.01  # of the rise at one standard deviation, which is a tenth of that deviation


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
    _curvature: Curvature | None = None

    def covariance(self, kind: Literal["chi2", "nll", "rss"], observations: int | None = None) -> Array:
        """The covariance of the floats in `names`, if the objective is that of a fit.

        `kind` is "chi2" for a chi-square or a deviance; "nll" for a negative log-likelihood, or for a
        log-likelihood that was maximised; and "rss" for a plain sum of squares over so many `observations`.
        A float on a bound has NaN entries, and one along a flat direction an infinite variance. Anything
        short of a good fit gives a warning with the reason.
        """
        if kind not in KINDS:
            raise InputError(unknown("kind of objective", kind, KINDS))
        if (kind == "rss") != (observations is not None):
            raise InputError(
                'observations, the number of squares in the sum, is needed for "rss" and only for it'
            )
        if self.ranks_only:
            raise InputError(
                "ranks give the Hessian no scale, and so no covariance; explain without ranks_only"
            )
        curvature = self._curvature
        if curvature is None or curvature.inverse is None:
            raise InputError(f"there is no covariance, since the Hessian is {self.quality}")
        rise = 0.5 if kind == "nll" else 1.0  # of the objective, at one standard deviation
        if kind == "rss":
            if curvature.loss < 0:
                raise InputError(f"a sum of squares cannot be {curvature.loss:.6g}")
            fitted = len(self.names)
            rise = max(0, curvature.loss - curvature.gain) / (
                whole_number("observations", observations, least=fitted + 1) - fitted
            )
        reasons = list(self.quality.reasons)
        if curvature.gain > OFF_BOTTOM * rise:
            reasons.append("not a minimum: the fit has not converged, so search on")
        if reasons:
            warnings.warn(f"these error bars are not to be relied on: {'; '.join(reasons)}", stacklevel=2)
        covariance = np.multiply(
            2 * rise, curvature.inverse, out=curvature.inverse.copy(), where=np.isfinite(curvature.inverse)
        )
        negative = np.diag(covariance) < 0
        covariance[negative] = covariance[:, negative] = math.nan
        return covariance

    def __repr__(self) -> str:
        spent = counted(self.nfev, "further evaluation")
        lines = [f"Around the best value {self.fun:.6g}, with {spent}:"]
        pairs = (pair for pair in self.interactions.values() if pair.verdict == "matters")
        rows: dict[str, Estimate] = dict(itertools.islice(self.effects.items(), MOST_SHOWN))
        hidden = len(self.effects) - len(rows)
        rows |= {" with ".join(pair.names): pair for pair in itertools.islice(pairs, MOST_SHOWN)}
        width = max(map(len, rows), default=0)
        for name, row in rows.items():
            size, low, high = (f"{number:.4g}" for number in (row.size, row.low, row.high))
            size = "" if math.isnan(row.size) else size + f" ({low} to {high})" * (low != high)
            lines.append(f"  {name:<{width}}  {row.verdict:<10}  {size}".rstrip())
        lines += [f"  ... and {hidden:,} more in .effects"] * bool(hidden)
        if simplest := self.simplest:
            share = f"{len(simplest.changes)} of {simplest.differing}"
            kept = "the best value" if math.isnan(simplest.kept) else f"{simplest.kept:.0%} of the gain"
            lines.append(f"{share} changes keep {kept}.")
        lines += [f"The Hessian is {self.quality}."] * bool(self.names)
        return "\n".join([*lines, *self.notes])

    def _repr_html_(self) -> str:
        # The report is a layer above this one, so it is looked up only when a notebook asks.
        return importlib.import_module("basinwise.report").notebook_html(self)
