"""Evaluations to a feasible point, and to the optimum, under constraints that only the evaluation reveals."""

from __future__ import annotations

import argparse
import contextlib
import itertools
import math
import time
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from benchmarks.problem import Variable, box
from benchmarks.runs import Finished
from benchmarks.spaces import basinwise_space

Revealing = Callable[[np.ndarray], tuple[float, list[float]]]
GAPS = (math.inf, 1e-2, 1e-4)  # from the optimum, relative to it; the first is met by any feasible point


class Constrained(NamedTuple):
    function: Revealing
    variables: list[Variable]
    best: float


def floats(*ranges: tuple[float, float]) -> list[Variable]:
    return [Variable("float", *each) for each in ranges]


def disc(x: np.ndarray) -> tuple[float, list[float]]:
    return x[0] + x[1], [x @ x - 1]


def ball(x: np.ndarray) -> tuple[float, list[float]]:
    return x @ x, [((x - 2) ** 2).sum() - len(x)]


# g04 to g09 are from the CEC 2006 suite of constrained problems.
def g04(x: np.ndarray) -> tuple[float, list[float]]:
    a, b, c, d, e = x
    u = 85.334407 + 0.0056858 * b * e + 0.0006262 * a * d - 0.0022053 * c * e
    v = 80.51249 + 0.0071317 * b * e + 0.0029955 * a * b + 0.0021813 * c**2
    w = 9.300961 + 0.0047026 * c * e + 0.0012547 * a * c + 0.0019085 * c * d
    value = 5.3578547 * c**2 + 0.8356891 * a * e + 37.293239 * a - 40792.141
    return value, [-u, u - 92, 90 - v, v - 110, 20 - w, w - 25]


def g06(x: np.ndarray) -> tuple[float, list[float]]:
    a, b = x
    margins = [100 - (a - 5) ** 2 - (b - 5) ** 2, (a - 6) ** 2 + (b - 5) ** 2 - 82.81]
    return (a - 10) ** 3 + (b - 20) ** 3, margins


def g07(x: np.ndarray) -> tuple[float, list[float]]:
    a, b, c, d, e, f, g, h, i, j = x
    value = a**2 + b**2 + a * b - 14 * a - 16 * b + 45
    value += [1, 4, 1, 2, 5, 7, 2, 1] @ (x[2:] - [10, 5, 3, 1, 0, 11, 10, 7]) ** 2
    return value, [
        4 * a + 5 * b - 3 * g + 9 * h - 105,
        10 * a - 8 * b - 17 * g + 2 * h,
        -8 * a + 2 * b + 5 * i - 2 * j - 12,
        3 * (a - 2) ** 2 + 4 * (b - 3) ** 2 + 2 * c**2 - 7 * d - 120,
        5 * a**2 + 8 * b + (c - 6) ** 2 - 2 * d - 40,
        a**2 + 2 * (b - 2) ** 2 - 2 * a * b + 14 * e - 6 * f,
        0.5 * (a - 8) ** 2 + 2 * (b - 4) ** 2 + 3 * e**2 - f - 30,
        -3 * a + 6 * b + 12 * (i - 8) ** 2 - 7 * j,
    ]


def g09(x: np.ndarray) -> tuple[float, list[float]]:
    a, b, c, d, e, f, g = x
    value = (a - 10) ** 2 + 5 * (b - 12) ** 2 + c**4 + 3 * (d - 11) ** 2 + 10 * e**6 + 7 * f**2 + g**4
    return value - 4 * f * g - 10 * f - 8 * g, [
        2 * a**2 + 3 * b**4 + c + 4 * d**2 + 5 * e - 127,
        7 * a + 3 * b + 10 * c**2 + d - e - 282,
        23 * a + b**2 + 6 * f**2 - 8 * g - 196,
        4 * a**2 + b**2 - 3 * a * b + 2 * c**2 + 5 * f - 11 * g,
    ]


def split(x: np.ndarray) -> tuple[float, list[float]]:
    """Three floats and three integers share an allowance."""
    return 1 + ((x - 4) ** 2).sum(), [x.sum() - 12]


def knapsack() -> Constrained:
    weights, prices = np.random.default_rng(0).integers(5, 60, (2, 30))
    room = int(weights.sum()) // 4
    most = np.zeros(room + 1)
    for weight, price in zip(weights, prices, strict=True):
        most[weight:] = np.maximum(most[weight:], most[:-weight] + price)
    return Constrained(
        lambda x: (-(prices @ x), [weights @ x - room]), [Variable("bit", 0, 1)] * 30, -most[-1]
    )


PROBLEMS = {
    "disc": Constrained(disc, floats((-2, 5), (-3, 6)), -(2**0.5)),
    "ball": Constrained(ball, floats(*[(-5, 4)] * 20), 20),
    "g04": Constrained(g04, floats((78, 102), (33, 45), *[(27, 45)] * 3), -30665.5387),
    "g06": Constrained(g06, floats((13, 100), (0, 100)), -6961.81388),
    "g07": Constrained(g07, floats(*[(-10, 10)] * 10), 24.3062091),
    "g09": Constrained(g09, floats(*[(-10, 10)] * 7), 680.630057),
    "split": Constrained(split, floats(*[(0, 9)] * 3) + [Variable("int", 0, 9)] * 3, 25),
    "knapsack": knapsack(),
}


def solve(solver: str, f: Revealing, variables: list[Variable], budget: int, seed: int) -> None:
    """Every solver starts at the same random point."""
    (low, high), whole = box(variables), np.array([v.kind != "float" for v in variables])
    start = np.random.default_rng(seed).uniform(low, high)
    start = np.where(whole, start.round(), start)
    if solver in ("cobyla", "cobyqa"):
        from functools import cache

        from scipy.optimize import Bounds, NonlinearConstraint, minimize

        once = cache(lambda *z: f(low + (high - low) * np.clip(z, 0, 1)))
        constraint = NonlinearConstraint(lambda z: once(*z)[1], -np.inf, 0)
        options = {"rhobeg" if solver == "cobyla" else "initial_tr_radius": 0.2}
        z = (start - low) / (high - low)
        minimize(
            lambda z: once(*z)[0],
            z,
            (),
            solver,
            bounds=Bounds(0, 1),
            constraints=constraint,
            tol=1e-9,
            options=options,
        )
        return
    import basinwise as bw

    space, vector = basinwise_space(variables)
    first = dict(zip(space, start, strict=True)) if isinstance(space, dict) else start
    bw.minimize(
        lambda x: bw.Outcome(*f(np.array(vector(x), float))),
        space,
        budget=budget,
        seed=seed,
        strategy=solver,
        start=first,
    )


def run(solver: str, problem: Constrained, budget: int, seed: int) -> tuple[list[float], float, int]:
    """The evaluations at which each gap was first closed, the gap that is left, and the evaluations made."""
    hits, gap, calls = [math.inf] * len(GAPS), math.inf, 0

    def counted(x: np.ndarray) -> tuple[float, list[float]]:
        nonlocal hits, gap, calls
        (value, margins), calls = problem.function(x), calls + 1
        if max(margins) <= 0:
            gap = min(gap, (value - problem.best) / abs(problem.best))
            hits = [min(hit, calls) if gap <= wanted else hit for hit, wanted in zip(hits, GAPS, strict=True)]
        if calls == budget or hits[-1] < math.inf:
            raise Finished
        return value, margins

    with contextlib.suppress(Finished):
        solve(solver, counted, problem.variables, budget, seed)
    return hits, gap, calls


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.constraints", description=__doc__)
    add = parser.add_argument
    add("--solvers", nargs="+", default=["auto", "cobyla", "cobyqa"], help="or any other strategy")
    add("--problems", nargs="+", choices=PROBLEMS, default=list(PROBLEMS))
    add("--budget", type=int, default=100, help="for each variable")
    add("--seeds", type=int, default=5)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    print("Medians: evaluations to a feasible point, to one within 1% and 0.01%; the gap left")
    for name, solver in itertools.product(args.problems, args.solvers):
        problem, began = PROBLEMS[name], time.process_time()
        if solver.startswith("coby") and any(v.kind != "float" for v in problem.variables):
            continue
        budget = args.budget * len(problem.variables)
        hits, gaps, calls = zip(*(run(solver, problem, budget, s) for s in range(args.seeds)), strict=True)
        counts = "".join(f"{count:>7.0f}" for count in np.median(hits, axis=0))
        cost = (time.process_time() - began) / sum(calls) * 1e3
        print(f"{name:<9}{solver:<13}{counts}  {np.median(gaps):8.1e}  {cost:.2f} ms an evaluation")


if __name__ == "__main__":
    main()
