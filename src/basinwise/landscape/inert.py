"""Parameters that change nothing, found by moving many at once: for when one at a time costs too much."""

from __future__ import annotations

import itertools
import math

import numpy as np

from basinwise.landscape.evidence import CENTRE, ROUNDING, Evidence
from basinwise.landscape.parameters import Parameter
from basinwise.landscape.prober import Prober
from basinwise.space import Array
from basinwise.trials import key_of

INSIDE = 0.382  # a share of the range that no period is likely to divide


def inert_parameters(evidence: Evidence) -> set[int]:
    """Those that have crossed their range, in varying company, without the value changing at all."""
    if evidence.noise != 0:
        return set()
    moved, level = evidence.table.moved, _level(evidence)
    suspects = moved[~level & (moved.sum(axis=1) == 1)].any(axis=0)
    while True:
        witnesses = np.flatnonzero(level & ~moved[:, suspects].any(axis=1))
        cleared = moved[witnesses].any(axis=0)
        # Moves that cancel show in another point, which moves only cleared parameters and yet differs.
        contrary = ~level & ~moved[:, ~cleared].any(axis=1)
        if not contrary.any():
            break
        suspects |= moved[contrary].any(axis=0)
    inert = set()
    for index in np.flatnonzero(cleared):
        own = witnesses[moved[witnesses, index]]
        parameter, places = evidence.parameters[index], np.unique(evidence.table.points[own, index])
        crossed = np.isin(parameter.ends, places).all() and len(places) >= len(_places(parameter))
        if crossed and moved[own].all(axis=0).sum() == 1:
            inert.add(int(index))
    return inert


def idle_parameters(evidence: Evidence) -> list[int]:
    """Inert at the centre, and never the only difference between two values elsewhere."""
    if not (inert := sorted(inert_parameters(evidence))):
        return []
    table, firsts, idle = evidence.table, dict[int, int](), np.ones(len(inert), dtype=bool)
    for row, others in enumerate(np.delete(table.points, inert, axis=1)):
        first = firsts.setdefault(key_of(others), row)
        if not math.isclose(table.losses[row], table.losses[first], rel_tol=ROUNDING):
            idle &= table.points[row, inert] == table.points[first, inert]
    return list(itertools.compress(inert, idle))


def screen_groups(prober: Prober, parameters: list[Parameter]) -> None:
    """Halve each group that changes the value. Those that do not go again, in other groups to other places."""
    evidence = prober.evidence
    parameters = [parameters[i] for i in prober.rng.permutation(len(parameters))]
    width = math.isqrt(len(parameters)) + 1
    for turn in range(max(2, *(len(_places(parameter)) for parameter in parameters))):
        due = [parameter for parameter in parameters if turn < max(2, len(_places(parameter)))]
        groups = [due[i::width] if turn % 2 else due[i * width : (i + 1) * width] for i in range(width)]
        while groups := [group for group in groups if group]:
            wishes = [{p.index: _places(p)[turn % len(_places(p))] for p in group} for group in groups]
            prober.visit(wishes)
            rows, level = [evidence.row_of(moves) for moves in wishes], _level(evidence)
            changing = [
                group for group, row in zip(groups, rows, strict=True) if row is None or not level[row]
            ]
            if (
                not prober.left or len(changing) == len(groups) >= 2 * width
            ):  # too many matter for this to pay
                return
            parameters = [parameter for parameter in parameters if [parameter] not in changing]
            groups = [half for group in changing if len(group) > 1 for half in (group[::2], group[1::2])]


def _places(parameter: Parameter) -> list[float]:
    first, last = parameter.places[[0, -1]]
    inside = parameter.nearest(first + INSIDE * (last - first))
    extra = parameter.ordered and inside not in (parameter.home, *parameter.ends)
    return parameter.ends + [inside] * extra


def _level(evidence: Evidence) -> Array:
    return np.abs(evidence.changes) <= ROUNDING * abs(evidence.table.losses[CENTRE])
