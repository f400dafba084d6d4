"""Find the two ends of each target ladder by long runs: python -m benchmarks.applied.reference NAME...

basinwise takes no part. The stored peer runs of a problem are void once its references change.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import math
import warnings
from collections.abc import Sequence

import numpy as np

from benchmarks.applied.catalogue import ENTRIES, INSTANCES, REFERENCES, instantiate
from benchmarks.problem import Objective, Variable, box
from benchmarks.runs import Finished
from benchmarks.solvers import SOLVERS, Solver, standardised


@standardised
def mixed_annealing(f: Objective, variables: list[Variable], budget: int, seed: int) -> None:
    """Anneal with moves of one to three variables, at every scale, cooling until only descent is left."""
    rng, (low, high) = np.random.default_rng(seed), box(variables)
    x = np.round(rng.uniform(low, high))
    values = [f(x)]
    fx, heat = values[0], 0.0
    for step in range(budget):
        y = x.copy()
        for i in rng.integers(0, len(x), rng.integers(1, 4)):
            width = high[i] - low[i]
            if variables[i].kind == "float":
                y[i] += width * rng.normal() * 10 ** rng.uniform(-1 - 3 * step / budget, -0.3)
            elif variables[i].kind == "int":
                y[i] += rng.choice((-1, 1)) * math.floor((width / 2 + 1) ** rng.random())
            else:
                y[i] = (y[i] + rng.integers(1, width + 1)) % (width + 1)
        y = np.clip(y, low, high)
        fy = f(y)
        if step < 100:
            values.append(fy)
            heat = 0.3 * (np.median(values) - min(values))
        if fy <= fx + heat * 1e-4 ** (step / budget) * rng.exponential():
            x, fx = y, fy


# A solver, its evaluations per variable, and how many times it runs.
SEARCHES: dict[str, list[tuple[Solver, int, int]]] = {
    "binary": [(SOLVERS["annealing"], 150, 3), (mixed_annealing, 300, 1)],
    "continuous": [(SOLVERS["pycma"], 700, 1), (SOLVERS["slsqp"], 700, 1)],
    "mixed": [(mixed_annealing, 250, 2), (SOLVERS["pycma"], 400, 2)],
}


def values_seen(
    solver: Solver, function: Objective, variables: list[Variable], budget: int, seed: int
) -> list:
    values, (low, high) = [], box(variables)

    def recorded(x: Sequence[float]) -> float:
        values.append(float(function(np.clip(np.asarray(x, dtype=float), low, high))))
        if len(values) >= budget:
            raise Finished
        return values[-1]

    with warnings.catch_warnings(action="ignore"), contextlib.suppress(Finished):
        solver(recorded, variables, budget, seed)
    return values


def ladder_ends(name: str, instance: int) -> list[float]:
    function, variables = instantiate(name, instance)
    typical = np.median(values_seen(SOLVERS["random"], function, variables, 201, 0))
    best = min(
        min(values_seen(solver, function, variables, per_variable * len(variables), seed))
        for solver, per_variable, repeats in SEARCHES[ENTRIES[name].kind]
        for seed in range(repeats)
    )
    return [float(f"{typical:.6g}"), float(f"{best:.13g}")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=ENTRIES, metavar="NAME")
    for name in parser.parse_args().names:
        ends = [ladder_ends(name, instance) for instance in INSTANCES]
        print(name, ends)
        stored = json.loads(REFERENCES.read_text()) | {name: ends}
        lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in sorted(stored.items()))
        REFERENCES.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
