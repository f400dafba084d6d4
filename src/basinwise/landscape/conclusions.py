"""Gathers what the analyses have found into a landscape, with notes on what limited them."""

from __future__ import annotations

import math

import numpy as np

from basinwise.landscape.analysis.curvature import curvature_of
from basinwise.landscape.analysis.effects import Survey
from basinwise.landscape.analysis.evidence import Evidence
from basinwise.landscape.analysis.interactions import PairSurvey, mixed_pairs
from basinwise.landscape.analysis.patch import Patch
from basinwise.landscape.analysis.simplest import Reverts
from basinwise.landscape.analysis.surrogate import Surrogate
from basinwise.landscape.findings import Effects, Interactions
from basinwise.landscape.landscape import Landscape
from basinwise.landscape.probes.prober import Prober
from basinwise.study import Result
from basinwise.trials import Trial


def concluded(
    result: Result,
    centre: Trial,
    survey: Survey,
    surrogate: Surrogate,
    patch: Patch,
    reverts: Reverts | None,
    prober: Prober | None,
) -> Landscape:
    evidence = patch.evidence
    effects, curvature = survey.effects(), curvature_of(patch)
    if evidence.ranked:  # whether two changes add up depends on the scale
        interactions = Interactions(effects)
    else:
        pairs = PairSurvey(evidence, survey.threshold, mixed_pairs(evidence), surrogate.pairs)
        interactions = pairs.interactions()
    moved = result.best is not None and not np.array_equal(result.best.numbers, centre.numbers)
    fun = result.fun if not moved else evidence.centre_value
    improved = moved and all(evidence.sign * (fun - end) > 0 for end in result.interval or [result.fun])
    notes = _notes(evidence, effects, prober)
    if improved:
        notes.insert(
            0, _improvement(result, abs(fun - result.fun), 0 if evidence.ranked else survey.threshold)
        )
    return Landscape(
        result=result,
        improved=bool(improved),
        nfev=prober.spent if prober else 0,
        x=centre.x,
        fun=fun,
        noise=0.0 if surrogate.exact and math.isnan(evidence.noise) else evidence.noise,
        threshold=float(survey.threshold),
        effects=effects,
        interactions=interactions,
        simplest=reverts.simplest(survey.threshold) if reverts else None,
        names=curvature.names,
        hessian=curvature.hessian,
        hessian_error=curvature.error,
        quality=curvature.quality,
        directions=curvature.directions,
        ranks_only=evidence.ranked,
        notes=tuple(notes),
        _curvature=curvature,
    )


def _improvement(result: Result, gain: float, threshold: float) -> str:
    if gain <= threshold:
        return f"A probe beat the best value slightly, by {gain:.2g}, and the result keeps it."
    return (
        f"A probe found a better value, {result.fun:.6g}, which the result keeps. The effects are still "
        "those around the earlier best: search on, or explain again."
    )


def _notes(evidence: Evidence, effects: Effects, prober: Prober | None) -> list[str]:
    notes = [prober.halted] if prober and prober.halted else []
    if evidence.ranked:
        notes.append("Only ranks were used: a change is the share of the trials that a point falls behind.")
    if count := sum(effect.verdict == "unknown" for effect in effects.values()):
        remedy = (
            "explain with the objective and a budget" if prober is None else "a larger budget may settle more"
        )
        if prober is None or not (prober.left or prober.halted):
            notes.append(
                f"{count:,} of {len(effects):,} effects {'is' if count == 1 else 'are'} unknown: {remedy}."
            )
    return notes
