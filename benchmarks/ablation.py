"""The search on floats with one part removed. Each is a solver: --solver benchmarks.ablation:NAME"""

from types import SimpleNamespace
from unittest.mock import patch

from benchmarks.solvers import Solver, basinwise

PLAN = "basinwise.strategies.auto.floats"


def _with(name: str, replacement: object) -> Solver:
    return patch(name, replacement)(lambda *arguments: basinwise(*arguments))


def _skipped(*_: object, **__: object) -> object:
    return SimpleNamespace(done=True, additive=False)


frozen_metric = _with("basinwise.models.metric.Metric.learn", lambda _, model, rate: model)
no_lines = _with(f"{PLAN}.Lines", _skipped)
no_ratios = _with("basinwise.strategies.auto.Auto.in_ratios", False)
no_skew = _with("basinwise.models.skew.MOST_RATE", 0)
no_bundle = _with("basinwise.strategies.searches.kinks.FEW", 0)
no_secant = _with(f"{PLAN}.LEAST_FOR_SLOPES", float("inf"))
no_evolution = _with(f"{PLAN}.Screened", _skipped)
no_restarts = _with(f"{PLAN}.RESTARTING", 0)
