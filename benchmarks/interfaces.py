"""What each command costs, beside Optuna's nearest equivalent: `python -m benchmarks.interfaces [PART]`.

Every figure is the CPU seconds of a new process and all that it starts, imports included.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np

import basinwise as bw

SIZES = [(10, 200), (10, 2000), (100, 200)]  # parameters and trials
LARGEST = [(200, 2000), (10, 100_000), (10_000, 50)]
PROBES, PLATE = 100, 8
KINDS = ["0.0..1", "0.0..1", "0.0..1", "0..9", "0,2,1"]  # three floats to an integer and a choice
AWK = "BEGIN { for (i = 1; i < ARGC; i++) s += log(1 + (ARGV[i] - ARGV[i - 1] / 2 - 0.3) ^ 2) / i; print s }"

RUN = f"""
import subprocess, sys
parameters, trials = map(int, sys.argv[1:])
def run(values):
    return float(subprocess.check_output(["awk", {AWK!r}, *map(str, values)]))
"""
LOOP = RUN + "for trial in range(trials): run([trial / trials] * parameters)"
OPTUNA = f"""{RUN}
import optuna
from optuna.storages.journal import JournalFileBackend, JournalStorage
optuna.logging.set_verbosity(optuna.logging.ERROR)
study = optuna.create_study(
    study_name="study", storage=JournalStorage(JournalFileBackend("optuna.log")), load_if_exists=True
)
def suggest(trial):
    kinds = [(trial.suggest_float, 0, 1)] * 3 + [(trial.suggest_int, 0, 9)]
    kinds += [(trial.suggest_categorical, [0, 2, 1])]
    return [kinds[i % 5][0](f"p{{i}}", *kinds[i % 5][1:]) for i in range(parameters)]
def objective(trial):
    return run(suggest(trial))
"""
PLOTS = """
from optuna.visualization import matplotlib as plots
import numpy
for plot in (plots.plot_optimization_history, plots.plot_param_importances):
    plot(study).figure.savefig("plot.svg")
numpy.ravel(plots.plot_slice(study, params=list(study.best_params)[:24]))[0].figure.savefig("plot.svg")
"""
# For each row, in the order that they run: our command line, and Optuna's code.
ROWS = {
    "`tune --strategy random`": (
        "tune job.toml --strategy random --study random.db",
        "study.sampler = optuna.samplers.RandomSampler(0); study.optimize(objective, trials)",
    ),
    "`tune`": ("tune job.toml", None),
    "`show`": ("show job.db", "print(study.best_params)"),
    "`export`": ("export job.db", "study.trials_dataframe().to_csv(sys.stdout)"),
    "`explain`": ("explain job.db", "print(optuna.importance.get_param_importances(study))"),
    "`report`": ("report job.db", PLOTS),
    "`tune`, resumed for one more trial": ("tune job.toml --budget {more}", "study.optimize(objective, 1)"),
    f"`ask -n {PLATE}`": (
        f"ask job.db -n {PLATE} --budget {{plated}}",
        f"for _ in range({PLATE}): print(suggest(study.ask()))",
    ),
    f"`tell`, {PLATE} rows": (
        "tell job.db plate.csv",
        f"for row in range({PLATE}): study.tell(trials + 1 + row, 99)",
    ),
    f"`explain --budget {PROBES}`": (f"explain job.db --budget {PROBES}", None),
}


def seconds(*arguments: object) -> float:
    def spent() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before, one_thread = spent(), {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], env=os.environ | one_thread, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stderr)
    return spent() - before


def command(line: str) -> float:
    return seconds("-m", "basinwise", *line.split())


def everyday(parameters: int, trials: int, peer: bool) -> dict[str, str]:
    names = [f"p{i}" for i in range(parameters)]
    lines = [f"command = {['awk', AWK, *(f'{{{name}}}' for name in names)]}", f"budget = {trials}"]
    lines += ["seed = 0", "noisy = false", "[parameters]"]
    lines += [f"{name} = '{KINDS[i % len(KINDS)]}'" for i, name in enumerate(names)]
    Path("job.toml").write_text("\n".join(lines))
    plate = (f"{trials + 1 + row},99" for row in range(PLATE))
    Path("plate.csv").write_text("\n".join(["trial,result", *plate]))
    cells = {"A plain `subprocess` loop": f"{seconds('-c', LOOP, parameters, trials):.2f}"}
    for row, (line, code) in ROWS.items():
        cells[row] = f"{command(line.format(more=trials + 1, plated=trials + 1 + PLATE)):.2f}"
        if peer and code:
            cells[row] += f" ({seconds('-c', OPTUNA + code, parameters, trials):.2f})"
    return cells


def largest(parameters: int, trials: int, _peer: bool) -> dict[str, str]:
    def objective(x: np.ndarray) -> np.ndarray:
        return np.where(x[:, 0] > 0.97, np.nan, (x - 0.3) ** 2 @ np.arange(parameters, 0, -1) ** 2)

    settings = {"seed": 0, "strategy": "random", "vectorized": 1000, "noisy": False, "study": "job.db"}
    bw.minimize(objective, bw.Float(0, 1, shape=parameters), budget=trials, **settings)
    cells = {
        f"`{name}`": f"{command(f'{name} job.db'):.2f}" for name in ("show", "export", "explain", "report")
    }
    return cells | {"The report's size, MB": f"{Path('job.html').stat().st_size / 1e6:.1f}"}


PARTS = {"everyday": (everyday, SIZES), "largest": (largest, LARGEST)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=PARTS, default="everyday")
    parser.add_argument("--alone", action="store_true", help="leave out Optuna, which takes most of the time")
    arguments = parser.parse_args()
    (measure, sizes), columns = PARTS[arguments.part], []
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            columns.append(measure(*size, not arguments.alone))
    print("| Parameters × trials |", " | ".join(f"{p:,} × {t:,}" for p, t in sizes), "|")
    print("|---|" + "--:|" * len(sizes))
    for row in columns[0]:
        print(f"| {row} |", " | ".join(column[row] for column in columns), "|")


if __name__ == "__main__":
    main()
