"""How many times fewer evaluations an optimiser needs than the best peer. See benchmarks/README.md."""

from __future__ import annotations

import argparse
import math
import os
from pathlib import Path

from benchmarks import runs, tables
from benchmarks.applied.fitting import NIST_FOLDER
from benchmarks.problem import Case
from benchmarks.solvers import SOLVERS
from benchmarks.suites import SUITES


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("suite", choices=SUITES)
    add("--solver", default="basinwise", help=f"{', '.join(SOLVERS)}, or module:function")
    add("--functions", nargs="+", help="numbers, or names in the applied suites")
    add("--sizes", type=int, nargs="+")
    add("--instances", type=int, nargs="+", default=[1, 2, 3])
    add("--repeats", type=int, default=1, help="runs of each instance, each with a seed of its own")
    add("--budget", type=int, help="in the unit of the checkpoints (default: the last one)")
    add("--held-out", action="store_true", help="run the problems set aside from tuning, and only those")
    add("--nist", metavar="FOLDER", help=f"of NIST's data files (default: ${NIST_FOLDER})")
    add("--workers", type=int, default=1)
    add("--peers", nargs="*", metavar="NAME", help="rerun these peers (no name: all) on the same cases")
    add("--by-function", action="store_true", help="also print each function beside its best peer")
    add("--worst", type=int, nargs="?", const=5, help="list the functions furthest behind their best peer")
    add("--plot", type=Path, metavar="FILE", help="draw the shares against the budget")
    add("--need", type=float, help="exit 1 unless the mean speed-up reaches this and none is below 1")
    add("--save", type=Path, help="write the runs to this JSON file")
    add("--load", type=Path, help="report on saved runs instead of running")
    return parser


def chosen_cases(args: argparse.Namespace) -> list[Case]:
    suite = SUITES[args.suite]
    problems = suite.held_out if args.held_out else suite.problems
    names = list(dict.fromkeys(str(function) for function, _ in problems))
    if unknown := set(args.functions or ()) - set(names):
        raise SystemExit(f"No function {', '.join(sorted(unknown))} here; choose from {' '.join(names)}")
    cases = [
        (function, n, instance)
        for function, n in problems
        for instance in args.instances
        if str(function) in (args.functions or names) and n in (args.sizes or [n])
    ]
    if NIST_FOLDER not in os.environ and (fits := {c for c in cases if str(c[0]).startswith("nist-")}):
        print("Leaving out the NIST fits: give their folder with --nist")
        cases = [case for case in cases if case not in fits]
    if not cases:
        raise SystemExit(f"No problem of {args.suite} matches these options")
    return cases


def rivals(args: argparse.Namespace, record: dict) -> list[dict]:
    """The stored peers, with fresh runs in place of those that `--peers` names."""
    names = [] if args.peers is None else args.peers or SUITES[args.suite].peers
    cases = [tuple(run["case"]) for run in record["runs"]]
    fresh = [runs.run_cases(args.suite, name, record["budget"], cases, args.workers) for name in names]
    stored = [peer for peer in runs.stored_peers(args.suite) if peer["solver"] not in names]
    return [peer for peer in fresh + stored if peer["solver"] != record["solver"]]


def main() -> None:
    args = make_parser().parse_args()
    if args.nist:
        os.environ[NIST_FOLDER] = args.nist
    if args.load:
        record = runs.load(args.load)
    else:
        budget = args.budget or SUITES[args.suite].checkpoints[-1]
        record = runs.run_cases(
            args.suite, args.solver, budget, chosen_cases(args), args.workers, args.repeats
        )
    if args.save:
        runs.save(record, args.save)
    peers = rivals(args, record)
    speedups = tables.compare(args.suite, record, peers, args.by_function)
    if not speedups:
        raise SystemExit("Nothing to compare: the budget reaches no checkpoint that a peer has run to")
    mean = math.prod(speedups) ** (1 / len(speedups))
    cost = sum(r["seconds"] for r in record["runs"]) / sum(r["evaluations"] for r in record["runs"])
    print(
        f"{args.suite}: mean speed-up {mean:.2f}x, worst {min(speedups):.2f}x, "
        f"{cost * 1e3:.3f} ms an evaluation"
    )
    if args.worst:
        tables.list_worst(args.suite, record, peers, args.worst)
    if args.plot:
        from benchmarks import plot

        plot.draw(args.suite, record, peers, args.plot)
    if args.need and (mean < args.need or min(speedups) < 1):
        raise SystemExit(1)


if __name__ == "__main__":
    main()
