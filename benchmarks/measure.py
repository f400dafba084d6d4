"""The measure: the share of targets reached within a budget, and the speed-up over the best peer."""

from __future__ import annotations

import numpy as np


def unit(run: dict) -> int:
    """The evaluations in one unit of budget: the number of variables, unless the run says otherwise."""
    return run.get("unit", run["case"][1])


def solved(runs: list[dict], budget: float) -> float:
    """The share of targets reached within the budget, averaged over runs."""
    shares = (np.searchsorted(r["hits"], budget * unit(r), "right") / r["targets"] for r in runs)
    return float(np.mean(list(shares)))


def needed(runs: list[dict], share: float) -> float:
    """The smallest budget at which `solved` reaches the share."""
    steps = sorted((hit / unit(r), 1 / r["targets"] / len(runs)) for r in runs for hit in r["hits"])
    index = np.searchsorted(np.cumsum([gain for _, gain in steps]), share - 1e-12)
    return steps[index][0] if index < len(steps) else float("inf")


def ranking(runs: list[dict], peers: list[dict], budget: int) -> dict[str, list[dict]]:
    """The runs of each peer that took these functions and sizes this far, best peer first."""
    pairs = {tuple(r["case"][:2]) for r in runs}
    entries = []
    for peer in peers:
        same = [r for r in peer["runs"] if tuple(r["case"][:2]) in pairs]
        if peer["budget"] >= budget and {tuple(r["case"][:2]) for r in same} == pairs:
            entries.append((peer["solver"], same))
    ranked: dict[str, list[dict]] = {}
    for name, same in sorted(entries, key=lambda entry: -solved(entry[1], budget)):
        ranked.setdefault(name, same)  # a peer run at several budgets counts with its best
    return ranked


def speedup(runs: list[dict], rival: list[dict], budget: int) -> float:
    """The ratio of the budgets at which the two reach the share that the slower has at `budget`."""
    ours, theirs = solved(runs, budget), solved(rival, budget)
    return budget / needed(runs, theirs) if ours >= theirs else needed(rival, ours) / budget
