"""Each parameter's effect, from the best line that there is for it."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from basinwise.landscape.analysis.evidence import Evidence
from basinwise.landscape.analysis.inert import inert_parameters
from basinwise.landscape.analysis.lines import Line, measured_line
from basinwise.landscape.analysis.parameters import Parameter
from basinwise.landscape.analysis.surrogate import Surrogate
from basinwise.landscape.analysis.verdicts import threshold_of, verdict_of
from basinwise.landscape.findings import Effect, Effects, Slice, Verdict

ORDER = {"matters": 0, "unknown": 1, "negligible": 2}


class Survey:
    """A line for each parameter that is active and free to move: measured, or else from the surrogate."""

    def __init__(
        self, evidence: Evidence, tolerance: float | None, surrogate: Surrogate | None = None
    ) -> None:
        self._evidence = evidence
        movable = [p for p in evidence.parameters if evidence.active[p.index] and p.ends]
        self.measured = {p.index: measured_line(evidence, p) for p in movable}
        modelled = {p.index: line for p in movable if surrogate and (line := surrogate.line(p))}
        sure = [line.size for line in (*self.measured.values(), *modelled.values()) if line.certain]
        self.threshold = threshold_of(evidence, sure) if tolerance is None else tolerance

        self.lines, self._sources = dict(self.measured), {}
        undecided = [index for index, line in self.lines.items() if self.verdict(line) == "unknown"]
        for index in inert_parameters(evidence).intersection(undecided) if undecided else ():
            level = np.zeros(len(self.lines[index].places))
            self.lines[index] = replace(self.lines[index], change=level, margin=level, doubt=level)
            self._sources[index] = "nothing changed when it moved along with others"
        for index, line in modelled.items():
            if self._improves(line, self.lines[index], surrogate is not None and surrogate.exact):
                self.lines[index], self._sources[index] = line, "from a model of the trials"

    def verdict(self, line: Line) -> Verdict:
        return "matters" if line.fails else verdict_of(line.size, line.high, line.certain, self.threshold)

    def _improves(self, modelled: Line, measured: Line, exact: bool) -> bool:
        if np.isinf(measured.change).any():
            return False
        if exact:
            return modelled.high < measured.high - self.threshold or math.isnan(measured.size)
        if self.verdict(measured) != "unknown":
            return False
        return self.verdict(modelled) != "unknown" or (
            math.isnan(measured.size) and not math.isnan(modelled.size)
        )

    def effects(self) -> Effects:
        effects = [self._effect(parameter) for parameter in self._evidence.parameters]
        effects.sort(
            key=lambda effect: (ORDER[effect.verdict], 0 if math.isnan(effect.size) else -effect.size)
        )
        # A variable with one value is no coordinate, but may be asked about.
        space = self._evidence.space
        x = space.flatten(space.decode(self._evidence.numbers({})))
        fixed = space.scalars.keys() - set(space.names)
        effects += [
            Effect(0, 0, 0, "negligible", name=n, best=x.get(n), note="it has one value")
            for n in sorted(fixed)
        ]
        return Effects((effect.name, effect) for effect in effects)

    def _effect(self, parameter: Parameter) -> Effect:
        name = parameter.name
        if not self._evidence.active[parameter.index]:
            return Effect(
                0, 0, 0, "negligible", name=name, best=None, note="it is inactive at the best point"
            )
        best = parameter.values(np.array([parameter.home]))[0]
        if (line := self.lines.get(parameter.index)) is None:
            return Effect(low=0, name=name, best=best, note="constraints do not let it move alone")
        shown = ~np.isnan(line.change)
        if shown.sum() < 2:
            return Effect(low=0, name=name, best=best, note="it has not been moved alone")

        values, verdict = parameter.values(line.places), self.verdict(line)
        size, low, worst = line.size, line.low, line.worst
        notes = [parameter.note, self._sources.get(parameter.index, "")]
        if (failed := np.flatnonzero(np.isinf(line.change))).size:
            nearest = int(failed[np.abs(line.places[failed] - parameter.home).argmin()])
            notes.append(f"no usable value at {_brief(values[nearest])}")
            if line.fails and not (line.certain and size > self.threshold):
                size, low, worst = math.inf, math.inf, nearest
        elif line.high == math.inf and not shown.all():
            notes.append("only part of its range has been tried")
        band = line.margin + line.doubt
        if (line.change + band < -self.threshold).any():
            notes.append(f"{_brief(values[np.nanargmin(line.change)])} is better")
        change, band = line.change[shown], np.where(line.finite, band, 0)[shown]
        kept = [value for value, show in zip(values, shown, strict=True) if show]
        return Effect(
            size,
            low,
            line.high,
            verdict,
            name=name,
            best=best,
            worst=values[worst],
            cheap=None if verdict == "unknown" else self._cheap(line, values),
            slice=Slice(kept, change, change - band, change + band, line.measured[shown], parameter.scale),
            note="; ".join(filter(None, notes)),
        )

    def _cheap(self, line: Line, values: list[Any]) -> tuple[Any, Any] | list[Any]:
        """Where the change stays below the threshold: allowing for doubt, except between two such values."""
        parameter = line.parameter
        visited = np.where(line.change[line.measured] <= self.threshold, 0, 1)
        beyond = np.interp(line.places, line.places[line.measured], visited, left=1, right=1) > 0
        cost = np.where(beyond, np.nan_to_num(line.change + line.doubt, nan=math.inf, posinf=math.inf), 0)
        if parameter.scale == "options":
            return [value for value, cheap in zip(values, cost <= self.threshold, strict=True) if cheap]
        ends = []
        for step in (-1, 1):
            at = int(np.searchsorted(line.places, parameter.home))
            while 0 <= at + step < len(cost) and cost[at + step] <= self.threshold:
                at += step
            ends.append(line.places[at])
            if parameter.continuous and 0 <= at + step < len(cost):
                share = (self.threshold - cost[at]) / (cost[at + step] - cost[at])
                ends[-1] += share * (line.places[at + step] - line.places[at])
        low, high = parameter.values(np.array(ends))
        return low, high


def _brief(value: Any) -> str:
    return f"{value:.4g}" if type(value) is float else repr(value)
