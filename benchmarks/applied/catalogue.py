"""The applied problems by name, with their sizes, and which of them are held out from tuning."""

from __future__ import annotations

import json
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.applied import bits, engineering, fitting, physics, tuning
from benchmarks.problem import Objective, Problem, Variable
from benchmarks.synthetic import GAP_SHARES

REFERENCES = Path(__file__).parent / "references.json"
INSTANCES = range(1, 11)

# A target leaves this share of the gap between the median random value and the best value known.
LADDERS = {
    "binary": GAP_SHARES,
    "continuous": np.geomspace(0.5, 1e-6, 24),
    "mixed": np.geomspace(0.5, 1e-3, 16),
}


@dataclass(frozen=True)
class Entry:
    kind: str
    make: Callable
    n: int
    held_out: bool


def entries(kind: str, tuned_on: dict[Callable, int], held_out: dict[Callable, int]) -> dict[str, Entry]:
    return {
        make.__name__.replace("_", "-"): Entry(kind, make, n, make in held_out)
        for make, n in (tuned_on | held_out).items()
    }


ENTRIES = {
    **entries(
        "binary",
        {
            bits.maxcut_dense: 40,
            bits.maxcut_sparse: 100,
            bits.set_cover: 70,
            bits.portfolio: 50,
            bits.features: 40,
            bits.contamination: 25,
            bits.compiler_flags: 60,
            bits.antenna: 45,
        },
        {bits.sensors: 36, bits.wind_farm: 64, bits.knapsack: 50, bits.facilities: 80},
    ),
    **entries(
        "continuous",
        {
            fitting.nist_rat43: 4,
            fitting.nist_gauss3: 8,
            fitting.predator_prey: 6,
            fitting.rainfall_runoff: 7,
            physics.laser: 16,
            physics.pid: 5,
            physics.coating: 8,
            physics.truss: 10,
            physics.reactor: 3,
            physics.cluster: 15,
        },
        {
            fitting.nist_mgh17: 5,
            fitting.kriging: 9,
            fitting.earthquake: 5,
            physics.robot_arm: 12,
            physics.suspension: 6,
        },
    ),
    **entries(
        "mixed",
        {
            tuning.boosting: 6,
            tuning.xz: 7,
            tuning.kernel_ridge: 6,
            tuning.training: 9,
            tuning.server: 20,
            tuning.smoothing: 3,
            engineering.vessel: 5,
            engineering.spring: 4,
            engineering.mirror: 12,
            engineering.reaction: 7,
            engineering.beam: 15,
        },
        {
            tuning.forecast: 7,
            engineering.microgrid: 8,
            engineering.inventory: 5,
            engineering.active_filter: 9,
            engineering.assembly_line: 14,
        },
    ),
}


def select(kind: str, held_out: bool) -> list[tuple[str, int]]:
    return [(name, e.n) for name, e in ENTRIES.items() if e.kind == kind and e.held_out == held_out]


def instantiate(name: str, instance: int) -> tuple[Objective, list[Variable]]:
    entry, rng = ENTRIES[name], np.random.default_rng([zlib.crc32(name.encode()), instance])
    if entry.kind == "binary":
        return entry.make(rng, entry.n), [Variable("bit", 0, 1)] * entry.n
    return entry.make(rng)


@cache
def references() -> dict[str, list[list[float]]]:
    """For each problem and instance, the median random value and the best value known."""
    return json.loads(REFERENCES.read_text())


def build(name: str, n: int, instance: int) -> Problem:
    if instance not in INSTANCES:
        raise SystemExit(f"The applied problems have instances {INSTANCES[0]} to {INSTANCES[-1]}")
    function, variables = instantiate(name, instance)
    assert len(variables) == n, f"{name} has {len(variables)} variables, not {n}"
    typical, best = references()[name][INSTANCES.index(instance)]
    targets = best + (LADDERS[ENTRIES[name].kind] + 1e-9) * (typical - best)  # 1e-9 forgives rounding
    return Problem(lambda x: float(function(x)), variables, targets)
