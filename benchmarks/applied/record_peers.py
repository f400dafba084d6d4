"""Make the peer runs that peers/ lacks: python -m benchmarks.applied.record_peers SUITE [SOLVER...]"""

from __future__ import annotations

import argparse

from benchmarks import runs
from benchmarks.suites import SUITES

# For each solver, how many instances it runs at each budget. Solvers that plan by the budget
# (annealing, ZOOpt, Nevergrad) run at several; slow ones run on fewer instances or stop early.
PLANS: dict[str, dict[str, dict[int, int]]] = {
    "applied-binary": {
        "annealing": {3: 10, 10: 10, 30: 10},
        "rls": {30: 10},
        "one-plus-one": {30: 10},
        "zoopt": {3: 5, 10: 5, 30: 5},
        "ngiohtuned": {30: 2},
        "ngopt": {10: 2},
        "optuna-tpe": {3: 2},
    },
    "applied-continuous": {
        "slsqp": {60: 10},
        "bobyqa": {60: 10},
        "pycma": {60: 10},
        "zoopt": {60: 5},
        "pycma-lq": {60: 5},
        "ngiohtuned": {20: 3, 60: 3},
        "ngopt": {20: 3},
        "optuna-tpe": {20: 3},
    },
    "applied-mixed": {
        "catcmawm": {60: 10},
        "pycma": {60: 10},
        "zoopt": {20: 10, 60: 10},
        "pycma-lq": {60: 5},
        "optuna-tpe": {60: 5},
        "ngiohtuned": {60: 1},
        "ngopt": {20: 2},
        "optuna-gp": {10: 2},
    },
    "tiny": {"random": {100: 10}, "optuna-tpe": {100: 10}, "optuna-gp": {100: 5}},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=PLANS)
    parser.add_argument("solvers", nargs="*")
    args = parser.parse_args()
    problems = [*SUITES[args.suite].problems, *SUITES[args.suite].held_out]
    for solver in args.solvers or PLANS[args.suite]:
        for budget, instances in PLANS[args.suite][solver].items():
            if not (path := runs.PEERS / f"{args.suite}.{solver}.{budget}.json").exists():
                cases = [(name, n, i + 1) for name, n in problems for i in range(instances)]
                runs.save(runs.run_cases(args.suite, solver, budget, cases), path)
                print(path.name, flush=True)


if __name__ == "__main__":
    main()
