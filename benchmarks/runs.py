"""Run a solver on a suite's cases, and keep the runs."""

from __future__ import annotations

import contextlib
import json
import pkgutil
import time
import warnings
import zlib
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.problem import Case, box
from benchmarks.solvers import SOLVERS
from benchmarks.suites import SUITES

PEERS = Path(__file__).parent / "peers"


class Finished(BaseException):
    """The budget is spent or the last target is hit."""


def run_case(suite: str, solver: str, budget: int, case: Case, repeat: int = 0) -> dict:
    """One run. `hits[k]` is the evaluation that first reached target k; missed targets are absent."""
    function, n, instance = case
    problem = SUITES[suite].build(*case)
    solve = SOLVERS.get(solver) or pkgutil.resolve_name(solver)
    seed = 1000 * instance + (function if isinstance(function, int) else zlib.crc32(function.encode()) % 1000)
    seed += 1_000_000 * repeat
    allowed = budget * n if SUITES[suite].per_variable else budget
    low, high = box(problem.variables)
    hits: list[int] = []
    count, inside = 0, 0.0

    def counted(x: Sequence[float]) -> float:
        nonlocal count, inside
        began = time.process_time()
        value, count = problem.function(np.clip(np.asarray(x, dtype=float), low, high)), count + 1
        while len(hits) < len(problem.targets) and value <= problem.targets[len(hits)]:
            hits.append(count)
        inside += time.process_time() - began
        if count >= allowed or len(hits) == len(problem.targets):
            raise Finished
        return value

    began = time.process_time()
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(Finished):
        solve(counted, problem.variables, allowed, seed)
    seconds = round(time.process_time() - began - inside, 3)
    run = {
        "case": case,
        "targets": len(problem.targets),
        "hits": hits,
        "evaluations": count,
        "seconds": seconds,
    }
    return run if SUITES[suite].per_variable else run | {"unit": 1}


def run_cases(
    suite: str, solver: str, budget: int, cases: list[Case], workers: int = 1, repeats: int = 1
) -> dict:
    """A record: one solver's runs at one budget. One worker runs in this process, so profilers see it."""
    run = partial(run_case, suite, solver, budget)
    jobs = cases * repeats, [repeat for repeat in range(repeats) for _ in cases]
    if workers == 1:
        runs = list(map(run, *jobs))
    else:
        with ProcessPoolExecutor(workers) as pool:
            runs = list(pool.map(run, *jobs))
    return {"solver": solver, "budget": budget, "runs": runs}


def save(record: dict, path: Path) -> None:
    path.write_text(json.dumps(record, separators=(",", ":")))


def load(path: Path) -> dict:
    return json.loads(path.read_text())


def stored_peers(suite: str) -> list[dict]:
    return [load(path) for path in sorted(PEERS.glob(f"{suite}.*.json"))]
