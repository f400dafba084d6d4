"""How many times fewer rounds several workers need than one worker of the first solver."""

from __future__ import annotations

import argparse
import itertools
import math
import warnings
from pathlib import Path

import numpy as np

from benchmarks import measured
from benchmarks.ask_tell import OPTIMISERS
from benchmarks.measure import needed, solved
from benchmarks.problem import Case, Suite, box
from benchmarks.suites import SUITES

COMPARED = (2, 4, 8)  # rounds after which all are compared; any number of workers gets at least so many


def simulate(suite: Suite, case: Case, name: str, budget: int, workers: int) -> dict:
    """One run, in rounds of one point for each worker. `hits[k]` is the round that reached target k."""
    problem, (_, size, seed) = suite.build(*case), case
    rounds = max(round(budget * (size if suite.per_variable else 1) / workers ** (2 / 3)), max(COMPARED))
    np.random.seed(seed)  # noqa: NPY002
    options = {"goals": problem.goals} if problem.goals > 1 else {}
    optimiser = OPTIMISERS[name](problem.variables, rounds * workers, seed, workers, **options)
    hits: list[int] = []
    worst, (low, high) = np.nan, box(problem.variables)
    for number in range(1, rounds + 1):
        for x, tell in list(itertools.islice(iter(optimiser.ask, None), workers)):
            result = problem.function(np.clip(np.asarray(x, dtype=float), low, high))
            worst = np.fmax(worst, result)
            # Peers do better with a poor value in place of a failure.
            tell(np.asarray(worst if np.isnan(result).any() and name != "basinwise" else result).tolist())
            hits += [number] * int(np.sum(problem.score(result) <= problem.targets[len(hits) :]))
        if len(hits) == len(problem.targets):
            break
    return {"case": case, "unit": 1, "targets": len(problem.targets), "hits": hits}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.workers", description=__doc__)
    add = parser.add_argument
    add("suite", choices=[*SUITES, *measured.PLAIN])
    add("--measured", type=Path, metavar="FOLDER", help=f"which holds {', '.join(measured.PLAIN)}")
    add("--functions", nargs="+")
    add("--held-out", action="store_true", help="of an applied suite, the problems set aside from tuning")
    add("--sizes", type=int, nargs="+")
    add("--instances", type=int, nargs="+", default=[1])
    add(
        "--budget",
        type=int,
        help="of one worker (default: the middle checkpoint); w get w^(1/3) times as much",
    )
    add("--workers", type=int, nargs="+", default=[4, 16, 64])
    add("--solvers", nargs="+", default=["basinwise", "optuna-tpe"], choices=OPTIMISERS)
    args = parser.parse_args()
    if args.suite not in SUITES and not args.measured:
        parser.error(f"{args.suite} needs --measured")
    suite = SUITES.get(args.suite) or measured.as_suite(args.measured, args.suite)
    problems = suite.held_out if args.held_out else suite.problems
    cases = [
        (function, n, instance)
        for (function, n), instance in itertools.product(problems, args.instances)
        if str(function) in (args.functions or [str(function)]) and n in (args.sizes or [n])
    ]
    if not cases:
        parser.error(f"no problem of {args.suite} matches these options")
    warnings.simplefilter("ignore")
    serial: list[dict] = []
    for name, workers in itertools.product(args.solvers, (1, *args.workers)):
        runs = [simulate(suite, case, name, args.budget or suite.checkpoints[1], workers) for case in cases]
        serial = serial or runs
        share = min(solved(runs, math.inf), solved(serial, math.inf))
        early = ", ".join(f"{solved(runs, rounds):.2f} after {rounds}" for rounds in COMPARED)
        sooner = needed(serial, share) / needed(runs, share)
        print(f"{name:<11} {workers:>2}: {sooner:.1f}x fewer rounds; share {early}", flush=True)


if __name__ == "__main__":
    main()
