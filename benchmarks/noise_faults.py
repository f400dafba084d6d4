"""How often noise misleads a study: hidden noise, flukes, noisy limits, skew, fronts and comparisons.

Each case gives, for one seed, whether the result is wrong, and a measure of its quality.
"""

from __future__ import annotations

import argparse
import contextlib
import io
import itertools
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import basinwise as bw

Found = tuple[bool, float]
Rng = np.random.Generator
PLANE, FIVE = bw.Float(-2, 3, shape=2), bw.Float(-2, 3, shape=5)
SERVER = {"threads": bw.Int(1, 16), "mode": bw.Choice(["a", "b", "c"]), "share": bw.Float(0, 1)}


def bowl(x: np.ndarray) -> float:
    return float((x - 1 / 3) @ (x - 1 / 3))


def hidden(measure: Callable[[float, Rng], float], rng: Rng, seed: int) -> Found:
    """Wrong if taken as exact. The true value at the result."""
    result = bw.minimize(lambda x: measure(bowl(x), rng), PLANE, budget=100, seed=seed)
    return not result.noisy, bowl(result.x)


def fluke(rng: Rng, seed: int) -> Found:
    """Wrong if the result is not the true value at its point. That value, above the least."""
    result = bw.minimize(lambda x: (rng.random() > 1 / 200) * (5 + bowl(x)), PLANE, budget=200, seed=seed)
    return abs(result.fun - 5 - bowl(result.x)) > 1e-6, bowl(result.x)


def limited(
    space: Any, true: Callable, noises: tuple[float, float], budget: int, rng: Rng, seed: int
) -> Found:
    """Wrong if the result truly breaks the limit. How far inside it is, in deviations of the noise."""

    def measure(x: Any) -> bw.Outcome:
        value, margin = true(x) + rng.normal(0, noises)
        return bw.Outcome(value, [margin])

    x = bw.minimize(measure, space, budget=budget, seed=seed).x
    margin = math.inf if x is None else true(x)[1]
    return margin > 0, -margin / noises[1]


def server(x: dict[str, Any]) -> tuple[float, float]:
    loss = 1 / x["threads"] + (1 - x["share"]) ** 2 / 2 + 0.1 * (x["mode"] != "b")
    return loss, 3 * x["threads"] + 30 * x["share"] + 8 * (x["mode"] == "b") - 40


def skewed(measure: Callable[[float, float], float], rng: Rng, seed: int) -> Found:
    """Wrong if the interval misses the true mean. Its width, in deviations of the noise."""
    result = bw.minimize(lambda x: measure(bowl(x), rng.lognormal()), PLANE, budget=100, seed=seed)
    (low, high), at = result.interval, partial(measure, bowl(result.x))
    return not low <= at(math.exp(0.5)) <= high, (high - low) / (at(2.161) - at(0) or math.nan)


def front(rng: Rng, seed: int) -> Found:
    """Padding costs size and buys no time. Wrong if a level is on the front twice. The levels found, of 6."""

    def measure(x: dict[str, int]) -> dict[str, float]:
        return {"size": x["padding"] / 10 - x["level"], "ms": 10 * x["level"] + rng.normal(0, 2)}

    space = {"level": bw.Int(0, 5), "padding": bw.Int(0, 7)}
    result = bw.minimize(measure, space, goal=["size", "ms"], budget=80, seed=seed)
    levels = [trial.x["level"] for trial in result.front]
    return len(set(levels)) < len(levels), len(set(levels))


def compared(gain: float, extra: Callable[[bool, int, Rng], float], rng: Rng, seed: int) -> Found:
    """With noise of 0.02. Wrong if "better" is said of no gain, or not said of one. The gain found."""
    study, runs = bw.Study(bw.Bool(), seed=seed), itertools.count()
    study.add(True, 0)
    found = bw.compare(
        study,
        lambda x: rng.normal(1 - 0.1 * x * bool(gain), 0.02) + extra(x, next(runs), rng),
        baseline=False,
    )
    return (found.verdict == "better") != (gain > 0), found.gain


def cold_start(rng: Rng, seed: int) -> Found:
    """Nothing matters, and the first run is slow. Wrong if the search ends with "better". The gain."""
    runs = itertools.count()
    result = bw.minimize(
        lambda _: rng.normal(0.2, 0.004) + 0.6 * (next(runs) == 0), PLANE, start=[0, 0], budget=30, seed=seed
    )
    return (
        (result.comparison.verdict == "better", result.comparison.gain)
        if result.comparison
        else (False, math.nan)
    )


def ending(gain: float, spikes: tuple[float, float], rng: Rng, seed: int) -> Found:
    """A flag gains 0.1 in a typical run; `spikes` are how often runs without and with it lose 10.

    Wrong if the search ends with the flag, and "better" is said of no gain or not said of one. The pairs.
    """

    def measure(x: dict[str, Any]) -> float:
        return rng.normal(1 - 0.1 * x["flag"], 0.02) + 10 * (rng.random() < spikes[x["flag"]])

    space = {"flag": bw.Bool(start=False), "idle": bw.Float(0, 1, start=0.5)}
    result = bw.minimize(measure, space, budget=40, seed=seed)
    if not (result.x["flag"] and (found := result.comparison)):
        return False, math.nan
    return (found.verdict == "better") != (gain > 0), found.pairs


CASES: dict[str, Callable[[Rng, int], Found]] = {
    "hidden-failing": partial(
        hidden, lambda f, rng: f + rng.normal(0, 0.3) if rng.random() > 0.3 else math.nan
    ),
    "hidden-rounded": partial(hidden, lambda f, rng: round(f + rng.normal(0, 0.4))),
    "fluke": fluke,
    "limit-line": partial(limited, bw.Float(0, 1), lambda x: (-x, x - 0.6), (0, 0.05), 60),
    "limit-disc": partial(limited, PLANE, lambda x: (x.sum(), x @ x - 1), (0, 0.1), 100),
    "limit-ball": partial(limited, FIVE, lambda x: (x.sum(), x @ x - 2), (0.05, 0.05), 120),
    "limit-server": partial(limited, SERVER, server, (0, 4), 80),
    "skew-added": partial(skewed, lambda f, draw: 10 + f + draw),
    "skew-factor": partial(skewed, lambda f, draw: (1 + f) * draw),
    "skew-vanishing": partial(skewed, lambda f, draw: f * draw),
    "front": front,
    "cold-start": cold_start,
    "compare-equal": partial(compared, 0, lambda x, run, rng: 0),
    "compare-equal-skewed": partial(compared, 0, lambda x, run, rng: rng.lognormal()),
    "compare-equal-spikes": partial(compared, 0, lambda x, run, rng: 10 * (rng.random() < 0.15)),
    "compare-equal-drift": partial(compared, 0, lambda x, run, rng: 0.1 * math.sin(run / 3)),
    "compare-gain-spikes": partial(compared, 0.1, lambda x, run, rng: 10 * (rng.random() < 0.15)),
    "compare-gain-drift": partial(compared, 0.1, lambda x, run, rng: 0.02 * run),
    "compare-causes-30%": partial(compared, -2.9, lambda x, run, rng: 10 * x * (rng.random() < 0.3)),
    "compare-causes-20%": partial(compared, -1.9, lambda x, run, rng: 10 * x * (rng.random() < 0.2)),
    "ending-gain": partial(ending, 0.1, (0, 0)),
    "ending-gain-spikes": partial(ending, 0.1, (0.15, 0.15)),
    "ending-causes-20%": partial(ending, -1.9, (0, 0.2)),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.noise_faults", description=__doc__)
    parser.add_argument("cases", nargs="*", default=[""], help="the beginnings of their names")
    parser.add_argument("--seeds", type=int, default=40)
    args = parser.parse_args()
    for index, (name, case) in enumerate(CASES.items()):
        if name.startswith(tuple(args.cases)):
            with contextlib.redirect_stderr(io.StringIO()):
                found = [case(np.random.default_rng([index, seed]), seed) for seed in range(args.seeds)]
            wrong, quality = zip(*found, strict=True)
            print(
                f"{name:<22} wrong in {sum(wrong):>3} of {args.seeds}; median {np.nanmedian(quality):.3g}",
                flush=True,
            )


if __name__ == "__main__":
    main()
