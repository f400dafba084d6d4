"""The default search behind another library's interface: `--solver benchmarks.adapters:optuna_sampler`."""

from benchmarks.problem import Objective, Variable
from benchmarks.solvers import run_optuna


def optuna_sampler(f: Objective, variables: list[Variable], budget: int, seed: int) -> None:
    from basinwise.integrations import OptunaSampler

    run_optuna(OptunaSampler(seed=seed, budget=budget), f, variables, budget)
