"""How long a report takes, and how large it is, from the smallest study to the largest.

Run it as `python -m benchmarks.report`. Times are CPU seconds, from a result in memory, imports left out.
"""

import time

import numpy as np

import basinwise as bw
from basinwise.report import Report

SIZES = [(3, 20), (200, 20), (200, 2000), (10, 10_000), (10, 100_000), (10_000, 50)]


def searched(parameters: int, trials: int) -> bw.Result:
    def objective(x: np.ndarray) -> np.ndarray:
        return np.where(x[:, 0] > 0.97, np.nan, (x - 0.3) ** 2 @ np.arange(parameters, 0, -1) ** 2)

    space = bw.Float(0, 1, shape=parameters)
    return bw.minimize(
        objective, space, budget=trials, seed=0, strategy="random", vectorized=1000, noisy=False
    )


def main() -> None:
    Report(searched(*SIZES[0])).html()
    print("parameters   trials  explain  terminal   page  megabytes")
    for parameters, trials in SIZES:
        result = searched(parameters, trials)
        times = [time.process_time()]
        landscape = bw.explain(result)
        times.append(time.process_time())
        str(Report(landscape))
        times.append(time.process_time())
        size = len(Report(landscape).html().encode())
        explain, terminal, page = np.diff([*times, time.process_time()])
        print(f"{parameters:10,} {trials:8,} {explain:8.2f} {terminal:9.2f} {page:6.2f} {size / 1e6:10.2f}")


if __name__ == "__main__":
    main()
