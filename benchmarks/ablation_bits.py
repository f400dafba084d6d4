"""What each part of the searches on bits and on many floats earns: the same runs with it and without.

Run it as `python -m benchmarks.ablation_bits`, with the names of parts to run only those.
"""

import sys
from collections.abc import Generator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from math import inf
from unittest.mock import patch

import numpy as np

import basinwise as bw
from basinwise.models.hamming import HammingProcess
from basinwise.strategies.protocol import Task
from basinwise.strategies.searches.quasi_newton import QuasiNewton
from benchmarks.measure import solved
from benchmarks.runs import run_cases
from benchmarks.scale import problem
from benchmarks.suites import SUITES

INSTANCES = range(1, 6)
PLAN, BITS = "basinwise.strategies.auto", "basinwise.strategies.searches.bits"
WAVES = "basinwise.strategies.searches.wave_descent"
Patch = AbstractContextManager


def _answering(name: str, answer: bool = False) -> Patch:
    """A test or a search ends at once."""

    def skipped(*_: object) -> Generator[None, None, bool]:
        yield from ()
        return answer

    return patch(name, skipped)


def _by_whole_gradients(task: Task) -> Generator[None, None, QuasiNewton]:
    yield from ()
    return QuasiNewton(task, task.history.points[task.history.best])


def _without_count() -> Patch:
    features = HammingProcess.features
    return patch.object(
        HammingProcess, "features", lambda self, bits: features(self, bits) * np.r_[np.ones(bits.shape[1]), 0]
    )


def _with_equal_rates() -> Patch:
    fit = HammingProcess.fit

    def forgetful(self: HammingProcess, *data: np.ndarray) -> None:
        self._own[:] = 0
        fit(self, *data)

    return patch.object(HammingProcess, "fit", forgetful)


@cache
def share(suite: str, functions: Sequence[int], budget: int, without: Patch | None) -> float:
    """Of the targets, with a budget of so many evaluations a bit. No functions means all."""
    problems = [(name, n) for name, n in SUITES[suite].problems if not functions or name in functions]
    with without or nullcontext():
        record = run_cases(suite, "basinwise", budget, [(*each, i) for each in problems for i in INSTANCES])
    return solved(record["runs"], budget)


def value(name: str, n: int, budget: int, without: Patch | None) -> float:
    """The median of the best values on one of the scale benchmark's functions, whose minimum is 0."""
    space = bw.Bool(shape=n) if name.endswith("bits") else bw.Float(-5, 5, shape=n)
    with without or nullcontext():
        ends = [bw.minimize(problem(name, n, i)[0], space, budget=budget, seed=i).fun for i in INSTANCES]
    return float(np.median(ends))


def mixed_value(name: str, n: int, budget: int, without: Patch | None) -> float:
    """The same, with a fifth of the variables as tenths, which leaves the minimum just above 0."""
    space = {"x": bw.Float(-5, 5, shape=n - n // 5), "tenths": bw.Int(-50, 50, shape=n // 5)}

    def end(instance: int) -> float:
        function = problem(name, n, instance)[0]
        return bw.minimize(
            lambda p: function(np.append(p["x"], p["tenths"] / 10)), space, budget=budget, seed=instance
        ).fun

    with without or nullcontext():
        return float(np.median([end(instance) for instance in INSTANCES]))


APPLIED = [(share, "applied-binary", (), budget) for budget in (2, 10)]
# What switches each part off, and the measures with their arguments.
PARTS: dict[str, tuple[Patch, list[tuple]]] = {
    "guided": (patch(f"{PLAN}.bits.MOST_MODELLED", 0), APPLIED),
    "count": (_without_count(), APPLIED),
    "rates": (_with_equal_rates(), APPLIED),
    "restarts": (patch(f"{BITS}.guided.LEAST_PATIENCE", inf), APPLIED[1:]),
    "bisection": (_answering(f"{BITS}.survey.Survey.additive"), [(value, "summed-bits", 200, 210)]),
    "coarse": (patch(f"{BITS}.survey.Survey.coarse", lambda _: False), [(share, "binary", (6, 8, 9, 10), 2)]),
    "plateau": (_answering(f"{BITS}.survey.Survey.flat"), [(share, "binary", (2, *range(11, 18)), 5)]),
    "design": (_answering(f"{BITS}.survey.Survey.pairwise"), [(share, "binary", (19, 20, 21, 22, 25), 15)]),
    "linkage": (_answering(f"{BITS}.linkage.Linkage.run", True), [(share, "binary", (7, 24), 30)]),
    "idle-bits": (_answering(f"{BITS}.survey.Survey.mostly_idle"), [(value, "few-bits", 200, 100)]),
    "many-bits": (_answering(f"{BITS}.survey.Survey.lopsided"), [(value, "bits", 1000, 200)]),
    "screening": (_answering(f"{PLAN}.wide.mostly_inert"), [(value, "few", 1000, 400)]),
    "blind": (_answering(f"{PLAN}.wide._blindly"), [(value, "few", 10_000, 60)]),
    "trend": (_answering(f"{PLAN}.wide.rugged"), [(value, "rugged", 100, 2000)]),
    "waves": (patch(f"{PLAN}.wide._down_slopes", _by_whole_gradients), [(value, "blocks", 1000, 2000)]),
    "dwelling": (_answering(f"{WAVES}.WaveDescent.dwell"), [(value, "directions", 1000, 600)]),
    "momentum": (patch(f"{WAVES}.FRICTION", inf), [(value, "blocks", 100, 800)]),
    "curvatures": (patch(f"{PLAN}.wide.LEAST_FOR_SCALES", inf), [(value, "scales", 100, 400)]),
    "turns": (
        patch(f"{PLAN}.by_turns.LEAST_FLOATS", inf),
        [(mixed_value, name, n, 1000) for name in ("blocks", "rugged") for n in (40, 200)],
    ),
    "lines": (_answering(f"{PLAN}.wide.additive"), [(value, "bumps", 50, 5000)]),
}


def main() -> None:
    if unknown := set(sys.argv[1:]) - set(PARTS):
        raise SystemExit(f"No part {', '.join(sorted(unknown))}; choose from {' '.join(PARTS)}")
    for part in sys.argv[1:] or PARTS:
        without, measures = PARTS[part]
        for measure, *case in measures:
            print(part, *case, f"| {measure(*case, None):.4g}, without {measure(*case, without):.4g}")


if __name__ == "__main__":
    main()
