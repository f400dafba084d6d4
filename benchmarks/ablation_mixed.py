"""The mixed search with one part removed. Each is a solver: --solver benchmarks.ablation_mixed:NAME"""

from benchmarks.ablation import _with

PLAN = "basinwise.strategies.auto.mixed"
FRAME = "basinwise.models.frame"
SURROGATE = "basinwise.strategies.searches.surrogate"

one_scale = _with(f"{FRAME}.SUPPLE_SCALE_PRIOR", (0.0, 1e-6, 1e-6, 0.0, 0.0))
rigid_axes = _with(f"{FRAME}.MOST_SUPPLE", 0)
free_bounds = _with(f"{SURROGATE}.scout.EXTREME", 0)
no_nearby = _with(f"{SURROGATE}.search.MOST_ORDERED", 0)
no_single_moves = _with(f"{SURROGATE}.search.MOST_AXES", 0)
no_detours = _with(f"{SURROGATE}.detours.MOST_LEVELS", 0)
no_polish = _with(f"{SURROGATE}.Surrogate.stalled", False)
no_evolution = _with(f"{PLAN}.PLENTY", float("inf"))
