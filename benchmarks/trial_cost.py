"""What a trial costs through ask and tell, a resume and each adapter, at two lengths and beside the peers.

Run it as `python -m benchmarks.trial_cost`. Times are CPU times on an objective that costs next to nothing.
"""

import argparse
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import optuna
from scipy import optimize, stats
from sklearn.base import BaseEstimator
from sklearn.model_selection import RandomizedSearchCV

import basinwise as bw
from basinwise.integrations import OptunaSampler, SearchCV, scipy_method

NAMES = list("abcde")
SPACE = {name: bw.Float(-1, 2) for name in NAMES}

# Given a length and a path, it prepares a run. The run is what is timed, and gives the number of its trials.
Contender = Callable[[int, Path], Callable[[], int]]


def rugged(values: np.ndarray | list[float]) -> float:
    x = np.asarray(values)
    return float(x @ x + np.sin(9 * x).sum())


def of_dict(x: dict[str, float]) -> float:
    return rugged([x[name] for name in NAMES])


def of_trial(trial: optuna.Trial) -> float:
    return rugged([trial.suggest_float(name, -1, 2) for name in NAMES])


def asked_and_told(trials: int, path: Path, stored: bool = False) -> Callable[[], int]:
    def run() -> int:
        with bw.Study(SPACE, path if stored else None, seed=0, budget=trials) as study:
            for _ in range(trials):
                study.tell(trial := study.ask(), of_dict(trial.x))
        return trials

    return run


def resumed(trials: int, path: Path) -> Callable[[], int]:
    bw.minimize(of_dict, SPACE, budget=trials, seed=0, study=path, progress=False)
    return lambda: bw.minimize(of_dict, SPACE, budget=trials + 1, study=path, progress=False).nfev


def in_optuna(sampler: type, trials: int, path: Path, stored: bool = False) -> Callable[[], int]:
    def run() -> int:
        study = optuna.create_study(storage=f"sqlite:///{path}" if stored else None, sampler=sampler(seed=0))
        study.optimize(of_trial, n_trials=trials)
        return trials

    return run


def resumed_in_optuna(sampler: type, trials: int, path: Path) -> Callable[[], int]:
    earlier = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    earlier.optimize(of_trial, n_trials=trials)
    optuna.create_study(storage=f"sqlite:///{path}", study_name="s").add_trials(earlier.trials)

    def run() -> int:
        study = optuna.load_study(storage=f"sqlite:///{path}", study_name="s", sampler=sampler(seed=0))
        study.optimize(of_trial, n_trials=1)
        return trials + 1

    return run


def in_scipy(method: object, trials: int, _: Path) -> Callable[[], int]:
    """SciPy's own methods are local, so each starts again from a new point until the budget is spent."""

    def run() -> int:
        rng, spent = np.random.default_rng(0), 0
        while spent < trials:
            options = {"maxfev": trials - spent} | ({"seed": 0} if method is scipy_method else {})
            start, bounds = rng.uniform(-1, 2, len(NAMES)), [(-1, 2)] * len(NAMES)
            spent += optimize.minimize(rugged, start, method=method, bounds=bounds, options=options).nfev
        return spent

    return run


class Idle(BaseEstimator):
    def __init__(self, a: float = 0, b: float = 0, c: float = 0, d: float = 0, e: float = 0) -> None:
        self.a, self.b, self.c, self.d, self.e = a, b, c, d, e

    def fit(self, *_: object) -> "Idle":
        return self

    def score(self, *_: object) -> float:
        return -of_dict(vars(self))


def in_sklearn(search: type, trials: int, _: Path) -> Callable[[], int]:
    built = search(Idle(), dict.fromkeys(NAMES, stats.uniform(-1, 3)), n_iter=trials, cv=3, random_state=0)
    return lambda: len(built.fit(np.zeros((9, 1))).cv_results_["params"])


TPE = optuna.samplers.TPESampler
# For each interface, the shorter length and the contenders.
INTERFACES: dict[str, tuple[int, dict[str, Contender]]] = {
    "memory": (
        100,
        {
            "Study": asked_and_told,
            "OptunaSampler": partial(in_optuna, OptunaSampler),
            "TPE": partial(in_optuna, TPE),
            "RandomSampler": partial(in_optuna, optuna.samplers.RandomSampler),
        },
    ),
    "file": (
        30,
        {
            "Study": partial(asked_and_told, stored=True),
            "RandomSampler": partial(in_optuna, optuna.samplers.RandomSampler, stored=True),
        },
    ),
    "resume": (
        100,
        {
            "minimize": resumed,
            "OptunaSampler": partial(resumed_in_optuna, OptunaSampler),
            "TPE": partial(resumed_in_optuna, TPE),
        },
    ),
    "scipy": (
        200,
        {
            "scipy_method": partial(in_scipy, scipy_method),
            "COBYQA": partial(in_scipy, "COBYQA"),
            "Nelder-Mead": partial(in_scipy, "Nelder-Mead"),
        },
    ),
    "sklearn": (
        100,
        {
            "SearchCV": partial(in_sklearn, SearchCV),
            "RandomizedSearchCV": partial(in_sklearn, RandomizedSearchCV),
        },
    ),
}


def milliseconds(contender: Contender, trials: int) -> float:
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        run = contender(trials, Path(folder, "study.db"))
        began = time.process_time()
        count = run()
        return (time.process_time() - began) / count * 1e3


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.trial_cost", description=__doc__)
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    for interface in parser.parse_args().interfaces:
        short, contenders = INTERFACES[interface]
        for name, contender in contenders.items():
            milliseconds(contender, 25)  # imports are no part of a trial's cost
            costs = (f"{milliseconds(contender, n):.2f} ms a trial of {n:,}" for n in (short, 10 * short))
            print(f"{interface}, {name}: {', '.join(costs)}", flush=True)


if __name__ == "__main__":
    main()
