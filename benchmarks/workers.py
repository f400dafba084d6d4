"""How much sooner several workers reach the serial run's share, on a simulated clock."""

from __future__ import annotations

import argparse
import heapq
import itertools
import time
import warnings

import numpy as np

from benchmarks.ask_tell import OPTIMISERS
from benchmarks.measure import needed, solved
from benchmarks.problem import Case, box
from benchmarks.suites import SUITES

UNEVENNESS = 0.75  # of the durations' logarithm: the slowest tenth take seven times as long as the quickest


def simulate(suite: str, case: Case, name: str, budget: int, workers: int, **settings: object) -> dict:
    """One run. `hits[k]` is the time at which target k was reached, in mean durations of an evaluation."""
    problem = SUITES[suite].build(*case)
    unit = case[1] if SUITES[suite].per_variable else 1
    allowed, (low, high), seed = round(budget * unit * workers ** (1 / 3)), box(problem.variables), case[2]
    rng = np.random.default_rng(seed)
    np.random.seed(seed)  # noqa: NPY002
    optimiser = OPTIMISERS[name](problem.variables, allowed, seed, workers, **settings)
    running: list[tuple] = []
    hits: list[float] = []
    now, asked = 0.0, 0
    while len(hits) < len(problem.targets):
        while len(running) < workers and asked < allowed and (job := optimiser.ask()):
            asked += 1
            heapq.heappush(running, (now + rng.lognormal(-(UNEVENNESS**2) / 2, UNEVENNESS), asked, *job))
        if not running:
            break
        now, _, x, tell = heapq.heappop(running)
        value = problem.function(np.clip(np.asarray(x, dtype=float), low, high))
        tell(value)
        hits += [now] * int(np.sum(value <= problem.targets[len(hits) :]))
    return {"case": case, "unit": unit, "targets": len(problem.targets), "hits": hits, "evaluations": asked}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.workers", description=__doc__)
    add = parser.add_argument
    add("suite", choices=SUITES)
    add("--functions", nargs="+")
    add("--sizes", type=int, nargs="+")
    add("--instances", type=int, nargs="+", default=[1])
    add("--budget", type=int, help="of the serial run (default: the middle checkpoint)")
    add("--workers", type=int, nargs="+", default=[2, 8, 64], help="w of them get w^(1/3) times the budget")
    add("--strategy", default="auto")
    add("--peers", nargs="+", default=[], choices=OPTIMISERS, help="each is run with 8 workers")
    args = parser.parse_args()
    suite = SUITES[args.suite]
    budget = args.budget or suite.checkpoints[1]
    cases = [
        (function, n, instance)
        for (function, n), instance in itertools.product(suite.problems, args.instances)
        if str(function) in (args.functions or [str(function)]) and n in (args.sizes or [n])
    ]
    if not cases:
        raise SystemExit(f"No problem of {args.suite} matches these options")
    warnings.simplefilter("ignore")
    share = None
    for name, workers in [("basinwise", w) for w in (1, *args.workers)] + [(p, 8) for p in args.peers]:
        began, settings = time.process_time(), {"strategy": args.strategy} if name == "basinwise" else {}
        runs = [simulate(args.suite, case, name, budget, workers, **settings) for case in cases]
        cost = (time.process_time() - began) / sum(run["evaluations"] for run in runs)
        if share is None:
            share = solved(runs, budget)
            serial = needed(runs, share)
        sooner = serial / needed(runs, share)
        print(
            f"{name:<11} {workers:>2} workers: share {solved(runs, budget / workers):.3f} at time "
            f"{suite.label(budget)}/{workers}, {solved(runs, np.inf):.3f} in the end; serial share "
            f"{f'{sooner:.1f}x sooner' if sooner else 'not reached'}; {cost * 1e3:.2f} ms an evaluation"
        )


if __name__ == "__main__":
    main()
