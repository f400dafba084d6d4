"""The true value at the point that each optimiser returns from a noisy objective.

basinwise runs with defaults, and is not told of the noise. The peers are, where they have a way to be.
"""

from __future__ import annotations

import argparse
import contextlib
import itertools
import json
import random
import time
import warnings
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from benchmarks import ask_tell
from benchmarks.ask_tell import Point
from benchmarks.problem import Objective, Problem, Variable, box
from benchmarks.runs import PEERS, Finished
from benchmarks.spaces import basinwise_space, standard_view
from benchmarks.suites import SUITES

# Name: suite, function, variables, and the peers' budget.
PROBLEMS = {
    "sphere-2": ("continuous", 1, 2, 100),
    "rosenbrock-5": ("continuous", 8, 5, 300),
    "rastrigin-5": ("continuous", 15, 5, 300),
    "powers-10": ("continuous", 14, 10, 500),
    "rainfall-7": ("applied-continuous", "rainfall-runoff", 7, 300),
    "laser-16": ("applied-continuous", "laser", 16, 600),
    "onemax-25": ("binary", 1, 25, 300),
    "maxcut-40": ("applied-binary", "maxcut-dense", 40, 600),
    "flags-60": ("applied-binary", "compiler-flags", 60, 600),
    "xz-7": ("applied-mixed", "xz", 7, 150),
    "boosting-6": ("applied-mixed", "boosting", 6, 150),
    "reaction-7": ("applied-mixed", "reaction", 7, 200),
    "server-20": ("applied-mixed", "server", 20, 400),
}
# The noise's deviation, in units of the gap from the best value to that of one random point in ten.
LEVELS = (0.003, 0.03, 0.3)
LEAST_REGRET = 0.01  # of the noise's deviation: an exact hit would make a geometric mean zero
NOISES: dict[str, Callable[[np.random.Generator], float]] = {  # each has mean 0 and deviation 1
    "normal": lambda rng: rng.standard_normal(),
    "heavy": lambda rng: rng.standard_t(3) / 3**0.5,
    "skewed": lambda rng: (rng.lognormal() - np.e**0.5) / (np.e**2 - np.e) ** 0.5,
}


def asked(make: Callable[..., ask_tell.Optimiser]) -> Callable[..., Point]:
    def solve(f: Objective, variables: list[Variable], budget: int, seed: int) -> Point:
        optimiser = make(variables, budget, seed, 1)
        for _ in range(budget):
            x, tell = optimiser.ask()
            tell(f(x))
        return optimiser.recommend()

    return solve


def optimistic(variables: list[Variable], *run: int) -> ask_tell.Optimiser:
    discrete = all(v.kind == "bit" for v in variables)
    return ask_tell.nevergrad(f"Optimistic{'Discrete' if discrete else 'Noisy'}OnePlusOne", variables, *run)


def pycma_noisy(f: Objective, variables: list[Variable], budget: int, seed: int) -> Point:
    """CMA-ES with Hansen's uncertainty handling; the answer is the mean of its distribution."""
    import cma

    shown, unscaled = standard_view(variables)
    (low, high), whole = box(shown), np.array([v.kind != "float" for v in shown])
    options = {"verbose": -9, "seed": seed + 1, "bounds": [low - 0.499 * whole, high + 0.499 * whole]}
    options |= {"integer_variables": np.flatnonzero(whole).tolist(), "CMA_stds": (high - low + whole) / 10}
    means = [(low + high) / 2]

    def rounded(x: Point) -> Point:
        return unscaled(np.where(whole, np.round(x), x))

    with contextlib.suppress(Finished):
        cma.fmin2(
            lambda x: f(rounded(x)),
            means[0],
            2,
            options,
            noise_handler=True,
            callback=lambda strategy: means.append(strategy.result.xfavorite),
        )
    return rounded(means[-1])


def zoopt_suppressed(f: Objective, variables: list[Variable], budget: int, seed: int) -> Point:
    """Value suppression, its repeats scaled to the budget. ZOOpt does not count them, and so spends more."""
    import zoopt as z
    from zoopt.utils.tool_function import ToolFunction

    ToolFunction.log = staticmethod(lambda text: None)
    shown, unscaled = standard_view(variables)
    ranges = [[v.low, v.high] if v.kind == "float" else [int(v.low), int(v.high)] for v in shown]
    dimension = z.Dimension(len(shown), ranges, *([v.kind == k for v in shown] for k in ("float", "int")))
    objective = z.Objective(lambda s: f(unscaled(s.get_x()), counted=False), dimension)
    handling = {"non_update_allowed": budget // 10, "resample_times": budget // 40}
    parameter = z.Parameter(budget=budget, seed=seed, noise_handling=True, suppression=True, **handling)
    return unscaled(z.Opt.min(objective, parameter).get_x())


RIVALS: dict[str, Callable[..., Point]] = {
    "ngopt": asked(partial(ask_tell.nevergrad, "NGOpt", noisy=True)),
    "tbpsa": asked(partial(ask_tell.nevergrad, "TBPSA")),
    "optimistic": asked(optimistic),
    "pycma": pycma_noisy,
    "zoopt": zoopt_suppressed,
    "optuna-tpe": asked(ask_tell.OPTIMISERS["optuna-tpe"]),
}


@cache
def built(name: str, instance: int) -> tuple[Problem, float]:
    """The problem, and the unit of its noise and regret."""
    suite, function, n, _ = PROBLEMS[name]
    problem, values = SUITES[suite].build(function, n, instance), []
    shown, unscaled = standard_view(problem.variables)
    (low, high), whole = box(shown), np.array([v.kind != "float" for v in shown])
    for x in np.random.default_rng(0).uniform(low, high + whole, (200, n)):
        values.append(problem.function(unscaled(np.where(whole, np.floor(x), x))))
    return problem, float(np.quantile(values, 0.1) - problem.targets[-1])


def run(solver: str, name: str, level: float, instance: int, args: argparse.Namespace, share: float) -> dict:
    (problem, unit), budget = built(name, instance), round(share * PROBLEMS[name][3])
    # Coverage and bias can be judged only from runs whose noise is independent.
    stream = [instance, int(1 / level)] + [list(PROBLEMS).index(name), budget] * (solver not in RIVALS)
    rng, calls, bounds = np.random.default_rng(stream), 0, box(problem.variables)

    def true(x: Point) -> float:
        return problem.function(np.clip(np.asarray(x, dtype=float), *bounds))

    def noisy(x: Point, counted: bool = True) -> float:
        nonlocal calls
        if (calls := calls + 1) > budget and counted:
            raise Finished
        return true(x) + level * unit * NOISES[args.noise](rng)

    random.seed(instance)
    np.random.seed(instance)  # noqa: NPY002
    began, found = time.process_time(), {}
    if solver in RIVALS:
        x = RIVALS[solver](noisy, problem.variables, budget, instance)
    else:
        import basinwise as bw

        space, vector = basinwise_space(problem.variables)
        # A callback's stop is one that the study cannot foresee, like a look at a study still running.
        result = bw.minimize(
            lambda x: noisy(vector(x)),
            space,
            budget=2 * budget if args.unconfirmed else budget,
            seed=instance,
            strategy=solver,
            callback=lambda _: args.unconfirmed and calls == budget,
        )
        x, (low, high) = vector(result.x), result.interval
        found = {"error": (result.fun - true(x)) / (level * unit), "covered": low <= true(x) <= high}
    regret = max((true(x) - problem.targets[-1]) / unit, LEAST_REGRET * level)
    case = {"problem": name, "level": level, "instance": instance}
    return case | found | {"regret": regret, "calls": calls, "seconds": round(time.process_time() - began, 3)}


def regret(runs: list[dict], **case: object) -> float:
    return float(np.exp(np.mean([np.log(r["regret"]) for r in runs if case.items() <= r.items()])))


def report(ours: dict[str, list[dict]], peers: dict[str, list[dict]], args: argparse.Namespace) -> None:
    for level in args.levels:
        print(f"noise {level}: geometric mean of the regret")
        for case in [{"problem": name} for name in args.problems * args.by_problem] + [{}]:
            theirs = sorted((regret(runs, level=level, **case), name) for name, runs in peers.items())
            own = ", ".join(f"{name} {regret(runs, level=level, **case):.5f}" for name, runs in ours.items())
            rest = ", ".join(f"{name} {value:.5f}" for value, name in theirs[: 2 if case else None])
            print(f"  {case.get('problem', 'all'):<13} {own} | {rest}")
        cases = [{"problem": name, "level": level} for name in args.problems]
        for name, runs in ours.items() if peers else ():
            ratios = [regret(runs, **c) / min(regret(p, **c) for p in peers.values()) for c in cases]
            print(
                f"  {name}: {np.exp(np.mean(np.log(ratios))):.2f} times the regret of each problem's best "
                f"peer, and no more than it on {sum(ratio <= 1 + 1e-9 for ratio in ratios)} of {len(ratios)}"
            )
    if runs := [r for each in ours.values() for r in each]:
        errors = [r["error"] for r in runs]
        print(
            f"{len(runs)} runs: {np.mean([r['covered'] for r in runs]):.1%} of intervals hold the truth; "
            f"bias {np.mean(errors):+.3f} ± {np.std(errors) / len(runs) ** 0.5:.3f} deviations of the noise; "
            f"{sum(r['seconds'] for r in runs) / sum(r['calls'] for r in runs) * 1e3:.2f} ms an evaluation"
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.noise", description=__doc__)
    add = parser.add_argument
    add("--problems", nargs="+", choices=PROBLEMS, default=list(PROBLEMS))
    add("--levels", type=float, nargs="+", default=LEVELS)
    add("--instances", type=int, nargs="+", default=[1, 2, 3])
    add("--shares", type=float, nargs="+", default=[0.5, 1], help="of the peers' budget, for basinwise")
    add("--strategy", default="auto")
    add("--noise", choices=NOISES, default="normal", help="the stored peers had normal noise")
    add("--unconfirmed", action="store_true", help="stop basinwise before it has confirmed its winner")
    add("--by-problem", action="store_true")
    add("--record", nargs="+", choices=RIVALS, help="run these peers and store their runs, instead")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    cases = list(itertools.product(args.problems, args.levels, args.instances))
    for name in args.record or ():
        runs = [r for r in stored(name) if r["problem"] not in args.problems]
        runs += [run(name, *case, args, 1) for case in cases]
        (PEERS / f"noise.{name}.json").write_text(json.dumps(runs, separators=(",", ":")))
    ours = {
        f"at {share:g}x budget": [run(args.strategy, *case, args, share) for case in cases]
        for share in args.shares * (not args.record)
    }
    peers = {
        name: [r for r in stored(name) if r["problem"] in args.problems]
        for name in RIVALS
        if stored(name) and args.noise == "normal" and set(args.levels) <= set(LEVELS)
    }
    report(ours, peers, args)


def stored(name: str) -> list[dict]:
    path = PEERS / f"noise.{name}.json"
    return json.loads(path.read_text()) if path.exists() else []


if __name__ == "__main__":
    main()
