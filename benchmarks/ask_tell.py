"""Optimisers that are asked and told, for the benchmarks of noise and of workers."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from benchmarks.problem import Variable, box
from benchmarks.spaces import basinwise_space, nevergrad_space, optuna_point, standard_view

Point = Sequence[float]


class Optimiser(NamedTuple):
    ask: Callable[[], tuple[Point, Callable[[float], object]] | None]  # a point and whom to tell, or wait
    recommend: Callable[[], Point]


def basinwise(
    variables: list[Variable], budget: int, seed: int, workers: int, goals: int = 1, **settings: Any
) -> Optimiser:
    import basinwise as bw

    (space, vector), names = basinwise_space(variables), [f"goal{k}" for k in range(goals)]
    study = bw.Study(space, budget=budget, seed=seed, goal=names if goals > 1 else None, **settings)

    def tell(trial: Any, result: Any) -> None:
        study.tell(trial, dict(zip(names, result, strict=True)) if goals > 1 else result)

    def ask() -> Any:
        try:
            trial = study.ask()
        except bw.StudyFinished:
            return None
        return vector(trial.x), partial(tell, trial)

    return Optimiser(ask, lambda: vector(study.result().x))


def optuna(
    sampler: str, variables: list[Variable], budget: int, seed: int, workers: int, goals: int = 1
) -> Optimiser:
    import optuna as o

    o.logging.disable_default_handler()
    options = {"constant_liar": True} if sampler == "TPESampler" and workers > 1 else {}
    study = o.create_study(
        directions=["minimize"] * goals, sampler=getattr(o.samplers, sampler)(seed=seed, **options)
    )
    points = []

    def ask() -> Any:
        trial = study.ask()
        points.append(optuna_point(trial, variables))
        return points[-1], partial(study.tell, trial)

    return Optimiser(ask, lambda: points[study.best_trial.number])


def nevergrad(
    name: str, variables: list[Variable], budget: int, seed: int, workers: int, noisy: bool = False
) -> Optimiser:
    import nevergrad as ng

    shown, unscaled = standard_view(variables)
    space = nevergrad_space(shown, seed)
    space.function.deterministic = not noisy
    optimizer = ng.optimizers.registry[name](space, budget=budget, num_workers=workers)

    def ask() -> Any:
        candidate = optimizer.ask()
        return unscaled(candidate.value), partial(optimizer.tell, candidate)

    return Optimiser(ask, lambda: unscaled(optimizer.provide_recommendation().value))


def pycma(variables: list[Variable], budget: int, seed: int, workers: int) -> Optimiser:
    """A generation is a whole number of rounds of the workers, and waits for its slowest member."""
    import cma

    shown, unscaled = standard_view(variables)
    (low, high), whole = box(shown), np.array([v.kind != "float" for v in shown])
    options = {"verbose": -9, "bounds": [low - 0.499 * whole, high + 0.499 * whole]}
    options |= {"integer_variables": np.flatnonzero(whole).tolist(), "CMA_stds": (high - low + whole) / 10}
    size = workers * math.ceil((4 + int(3 * math.log(len(shown)))) / workers)
    runs = (
        cma.CMAEvolutionStrategy((low + high) / 2, 2, options | {"seed": seed + k + 1, "popsize": size << k})
        for k in itertools.count()
    )
    strategy, told = next(runs), []
    waiting = strategy.ask()

    def rounded(x: Point) -> Point:
        return unscaled(np.where(whole, np.round(x), x))

    def ask() -> Any:
        nonlocal strategy, waiting, told
        if len(told) == strategy.popsize:
            strategy.tell(*map(list, zip(*told, strict=True)))
            strategy = next(runs) if strategy.stop() else strategy
            waiting, told = strategy.ask(), []
        if not waiting:
            return None
        x = waiting.pop()
        return rounded(x), lambda value: told.append((x, value))

    return Optimiser(ask, lambda: rounded(strategy.result.xfavorite))


def annealing(variables: list[Variable], budget: int, seed: int, workers: int) -> Optimiser:
    """Each worker flips one bit of the current string, which may have moved on when its value arrives."""
    rng, n = np.random.default_rng(seed), len(variables)
    flips = (i for _ in itertools.count() for i in rng.permutation(n))
    x, fx, moves, step = rng.integers(0, 2, n), math.inf, [], 0

    def tell(y: np.ndarray, fy: float) -> None:
        nonlocal x, fx, step
        step += 1
        if step <= n and math.isfinite(fx) and fy != fx:
            moves.append(abs(fy - fx))
        heat = 0.3 * np.median(moves or [1e-12]) * 0.1 ** (step / budget)
        if fy <= fx or rng.random() < math.exp((fx - fy) / heat):
            x, fx = y, fy

    def ask() -> Any:
        y = x ^ (np.arange(n) == next(flips))
        return y, partial(tell, y)

    return Optimiser(ask, lambda: x)


OPTIMISERS: dict[str, Callable[..., Optimiser]] = {
    "basinwise": basinwise,
    "optuna-tpe": partial(optuna, "TPESampler"),
    "optuna-gp": partial(optuna, "GPSampler"),
    "ngopt": partial(nevergrad, "NGOpt"),
    "ngiohtuned": partial(nevergrad, "NgIohTuned"),
    "pycma": pycma,
    "annealing": annealing,
}
