"""What storing a trial costs, beside Optuna's SQLite storage, and how long a study takes to reopen.

Run it as `python -m benchmarks.storage`. Each cost is the time with a file less the time in memory, under
random search. The two libraries take turns, so that both meet the same load and the same disk.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import optuna

import basinwise as bw

NAMES = [f"x{i}" for i in range(5)]
SPACE = {name: bw.Float(-1, 2) for name in NAMES}


def rugged(x: dict[str, float]) -> float:
    return sum(value**2 + np.sin(9 * value) for value in x.values())


def basinwise_run(path: Path | None) -> Callable[[int], object]:
    study = bw.Study(SPACE, path, strategy="random", seed=0)
    return lambda trials: [study.tell(trial := study.ask(), rugged(trial.x)) for _ in range(trials)]


def optuna_run(path: Path | None) -> Callable[[int], object]:
    study = optuna.create_study(
        storage=path and f"sqlite:///{path}", sampler=optuna.samplers.RandomSampler(0)
    )

    def objective(trial: optuna.Trial) -> float:
        return rugged({name: trial.suggest_float(name, -1, 2) for name in NAMES})

    return lambda trials: study.optimize(objective, n_trials=trials)


def seconds(action: Callable[..., object], *arguments: object) -> np.ndarray:
    """On the wall, which includes waiting for the disk, and of the processor."""
    wall, processor = time.perf_counter(), time.process_time()
    action(*arguments)
    return np.array([time.perf_counter() - wall, time.process_time() - processor])


def compare_storing(folder: Path, trials: int, rounds: int) -> None:
    makers = {"basinwise": basinwise_run, "Optuna": optuna_run}
    runs = {name: (make(folder / f"{name}.db"), make(None)) for name, make in makers.items()}
    costs: dict[str, list[np.ndarray]] = {name: [] for name in makers}
    for _ in range(rounds):
        for name, (stored, in_memory) in runs.items():
            costs[name].append((seconds(stored, trials) - seconds(in_memory, trials)) / trials)
    for clock, label in enumerate(["wall", "processor"]):
        ours, theirs = (statistics.median(cost[clock] for cost in costs[name]) for name in makers)
        print(f"{label}: {1e3 * ours:.2f} ms a trial, 1/{theirs / ours:.0f} of Optuna's {1e3 * theirs:.1f}")


def time_reopening(folder: Path, trials: int, strategy: str) -> None:
    path = folder / f"{strategy}.db"
    bw.minimize(rugged, SPACE, budget=trials, strategy=strategy, seed=0, study=path, progress=False)
    reading = seconds(bw.load, path)[1]
    resuming = seconds(lambda: bw.minimize(rugged, SPACE, budget=trials + 1, strategy=strategy, study=path))[
        1
    ]
    size = path.stat().st_size / 1e6
    print(f"{trials:,} of {strategy}, {size:.1f} MB: read in {reading:.2f} s, resumed in {resuming:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=10_000, help="in the study that is reopened")
    parser.add_argument("--strategies", nargs="*", default=["auto", "es"])
    parser.add_argument("--folder", default=".", help="on the disk to be measured")
    options = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        compare_storing(Path(folder), trials=40, rounds=5)
        for strategy in options.strategies:
            time_reopening(Path(folder), options.trials, strategy)


if __name__ == "__main__":
    main()
