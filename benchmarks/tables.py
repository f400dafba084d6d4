"""Print a record beside its peers."""

from __future__ import annotations

from collections.abc import Iterator

from benchmarks.measure import ranking, solved, speedup
from benchmarks.suites import SUITES


def by_function(runs: list[dict], peers: list[dict], budget: int) -> Iterator[tuple[float, str]]:
    """Each function's lead in share over its own best peer, and a line that says so."""
    for function in sorted({r["case"][0] for r in runs}):
        own = [r for r in runs if r["case"][0] == function]
        name, rival = next(iter(ranking(own, peers, budget).items()))
        ours, theirs = solved(own, budget), solved(rival, budget)
        label = f"f{function:<2}" if isinstance(function, int) else f"{function:<16}"
        yield ours - theirs, f"    {label} {ours:.2f} | {name} {theirs:.2f} ({ours - theirs:+.2f})"


def compare(suite: str, record: dict, peers: list[dict], each_function: bool = False) -> list[float]:
    """Print, and return, the speed-up over the best peer at each checkpoint that a peer reached."""
    runs, speedups = record["runs"], []
    for budget in (b for b in SUITES[suite].checkpoints if b <= record["budget"]):
        line = f"{suite} {SUITES[suite].label(budget):>4}: {record['solver']} {solved(runs, budget):.3f}"
        if not (ranked := ranking(runs, peers, budget)):
            print(f"{line}, no peer has run these problems this far")
            continue
        speedups.append(speedup(runs, next(iter(ranked.values())), budget))
        shares = ", ".join(f"{name} {solved(theirs, budget):.3f}" for name, theirs in ranked.items())
        print(f"{line}, speed-up {speedups[-1]:.2f}x | {shares}")
        if each_function:
            print(*(row for _, row in by_function(runs, peers, budget)), sep="\n")
    return speedups


def list_worst(suite: str, record: dict, peers: list[dict], count: int) -> None:
    budget = min(record["budget"], SUITES[suite].checkpoints[-1])
    print(f"{suite}: worst functions against their own best peer at {SUITES[suite].label(budget)}")
    print(*(row for _, row in sorted(by_function(record["runs"], peers, budget))[:count]), sep="\n")
