"""The public suites of IOH and COCO, each problem with a ladder of targets to reach."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from benchmarks.problem import Objective, Problem, Variable

COCO_GAPS = 10.0 ** np.linspace(2, -8, 51)
GAP_SHARES = np.array([0.5, 0.4, 0.3, 0.2, 0.15, 0.1, 0.07, 0.05, 0.03, 0.02, 0.01, 0.0])

# Where the suite states no optimum: the best value known (LABS), or found by long annealing (NK).
BEST_KNOWN = {(18, 25): 8.68, (18, 100): 8.65, (25, 25): -0.2406824, (25, 100): -0.2920749}


def pbo(function: int, n: int, instance: int) -> Problem:
    """IOH's pseudo-Boolean suite, with the bits shuffled and flipped and the values rescaled."""
    import ioh

    raw = ioh.get_problem(function, 1, n, ioh.ProblemClass.PBO)
    rng = np.random.default_rng([function, n, instance])
    order, flips = rng.permutation(n), rng.integers(0, 2, n)
    scale, shift = rng.uniform(0.2, 5), rng.uniform(-100, 100)
    best = BEST_KNOWN.get((function, n)) or max(raw.optimum.y, raw([1] * n))
    typical = np.median(raw(np.random.default_rng(0).integers(0, 2, (201, n)).tolist()))
    if function in (22, 23):  # random points carry penalties that dwarf the objective
        typical = 0.0
    levels = best - GAP_SHARES * (best - typical) - 1e-9

    def value(x: Sequence[float]) -> float:
        return shift - scale * raw((np.asarray(x, dtype=int)[order] ^ flips).tolist())

    return Problem(value, [Variable("bit", 0, 1)] * n, shift - scale * levels)


def off_centre(
    function: Callable[[np.ndarray], float], n: int, reach: float, seed: Sequence[int]
) -> Objective:
    """Map [-5, 5]^n onto a box widened unevenly, so its centre and round steps hit nothing special."""
    below, above = reach * (1 + np.random.default_rng(seed).uniform(0, 0.4, (2, n)))
    return lambda x: function((np.asarray(x, dtype=float) + 5) / 10 * (below + above) - below)


def bbob(function: int, n: int, instance: int) -> Problem:
    """COCO's noiseless continuous suite."""
    import ioh

    raw = ioh.get_problem(function, instance, n, ioh.ProblemClass.BBOB)
    value = off_centre(raw, n, 5, [function, n, instance])
    return Problem(value, [Variable("float", -5, 5)] * n, raw.optimum.y + COCO_GAPS)


def mixint(function: int, n: int, instance: int) -> Problem:
    """COCO's mixed-integer suite; variables of two or four values become shuffled choices."""
    import cocoex

    suite = cocoex.Suite(
        "bbob-mixint", f"instances:{instance}", f"dimensions:{n} function_indices:{function}"
    )
    raw = suite[0]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        raw._best_parameter("print")  # COCO's only way to disclose the optimum
        best = raw(np.loadtxt(next(Path().iterdir())))
    variables = [
        Variable(
            "float" if i >= raw.number_of_integer_variables else "choice" if high < 4 else "int", low, high
        )
        for i, (low, high) in enumerate(
            zip(raw.lower_bounds.tolist(), raw.upper_bounds.tolist(), strict=True)
        )
    ]
    rng = np.random.default_rng([function, n, instance])
    labels = {i: rng.permutation(int(v.high) + 1) for i, v in enumerate(variables) if v.kind == "choice"}

    def value(x: Sequence[float], _keep_alive: object = suite) -> float:
        return float(raw([labels[i][int(v)] if i in labels else v for i, v in enumerate(x)]))

    return Problem(value, variables, best + COCO_GAPS)
