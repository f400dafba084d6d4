"""Problems that others measured or wrote: python -m benchmarks.measured FOLDER SUITE [OPTION...]

FOLDER has their data, their peers' runs and their own `measure.py`, to which the options are passed on.
"""

from __future__ import annotations

import argparse
import importlib
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from benchmarks.problem import Problem, Suite, Variable

PLAIN = ("tables", "networks", "smooth", "fronts")  # the suites whose evaluations give only their goals


def measure_in(folder: Path) -> ModuleType:
    if not (folder / "measure.py").is_file():
        raise SystemExit(f"{folder} has no measure.py; give the folder of the measured suites")
    sys.path.insert(0, str(folder.resolve()))
    return importlib.import_module("measure")


def as_suite(folder: Path, name: str) -> Suite:
    """One of `PLAIN`, in the form that the other benchmarks take. A level is known by its index."""
    theirs = measure_in(folder).SUITES[name]

    def build(member: str, _: int, instance: int) -> Problem:
        problem = theirs.members[member](instance)

        def function(x: Any) -> float:
            pairs = zip(problem.variables, x, strict=True)
            return problem.evaluate([v.levels[int(each)] if v.levels else each for v, each in pairs])

        variables = [_variable(each) for each in problem.variables]
        return Problem(function, variables, problem.targets, problem.objectives, problem.score)

    sizes = [(member, len(make(1).variables)) for member, make in theirs.members.items()]
    return Suite(build, sizes, theirs.checkpoints, (), per_variable=name == "smooth")


def _variable(theirs: Any) -> Variable:
    if theirs.levels:
        kind = {"bool": "bit", "ordered": "int", "choice": "choice"}[theirs.kind]
        return Variable(kind, 0, len(theirs.levels) - 1)
    return Variable(theirs.kind, theirs.low, theirs.high, theirs.log, start=theirs.start)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.measured", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("options", nargs=argparse.REMAINDER, help="a suite, and any options; try -h there")
    args = parser.parse_args()
    sys.argv[1:] = args.options
    measure_in(args.folder).main()


if __name__ == "__main__":
    main()
