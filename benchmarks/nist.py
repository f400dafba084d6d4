"""NIST's 27 Statistical Reference Datasets for nonlinear least squares: a parser and the models.

The files are not part of the project. `load(folder, "Misra1a")` reads one, `load_all(folder)` every one.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy import exp, pi


def saturation(b, x):
    return b[0] * (1 - exp(-b[1] * x))


def damped_hyperbola(b, x):
    return exp(-b[0] * x) / (b[1] + b[2] * x)


def two_peaks(b, x):
    peaks = b[2] * exp(-(((x - b[3]) / b[4]) ** 2)) + b[5] * exp(-(((x - b[6]) / b[7]) ** 2))
    return b[0] * exp(-b[1] * x) + peaks


def three_decays(b, x):
    return b[0] * exp(-b[1] * x) + b[2] * exp(-b[3] * x) + b[4] * exp(-b[5] * x)


def cubic_ratio(b, x):
    return (b[0] + x * (b[1] + x * (b[2] + x * b[3]))) / (1 + x * (b[4] + x * (b[5] + x * b[6])))


def three_cycles(b, x):
    cycles = ((12, b[1], b[2]), b[3:6], b[6:9])
    return b[0] + sum(
        c * np.cos(2 * pi * x / period) + s * np.sin(2 * pi * x / period) for period, c, s in cycles
    )


MODELS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "Bennett5": lambda b, x: b[0] * (b[1] + x) ** (-1 / b[2]),
    "BoxBOD": saturation,
    "Chwirut1": damped_hyperbola,
    "Chwirut2": damped_hyperbola,
    "DanWood": lambda b, x: b[0] * x ** b[1],
    "ENSO": three_cycles,
    "Eckerle4": lambda b, x: b[0] / b[1] * exp(-0.5 * ((x - b[2]) / b[1]) ** 2),
    "Gauss1": two_peaks,
    "Gauss2": two_peaks,
    "Gauss3": two_peaks,
    "Hahn1": cubic_ratio,
    "Kirby2": lambda b, x: (b[0] + b[1] * x + b[2] * x**2) / (1 + b[3] * x + b[4] * x**2),
    "Lanczos1": three_decays,
    "Lanczos2": three_decays,
    "Lanczos3": three_decays,
    "MGH09": lambda b, x: b[0] * (x**2 + x * b[1]) / (x**2 + x * b[2] + b[3]),
    "MGH10": lambda b, x: b[0] * exp(b[1] / (x + b[2])),
    "MGH17": lambda b, x: b[0] + b[1] * exp(-x * b[3]) + b[2] * exp(-x * b[4]),
    "Misra1a": saturation,
    "Misra1b": lambda b, x: b[0] * (1 - (1 + b[1] * x / 2) ** -2),
    "Misra1c": lambda b, x: b[0] * (1 - (1 + 2 * b[1] * x) ** -0.5),
    "Misra1d": lambda b, x: b[0] * b[1] * x / (1 + b[1] * x),
    "Nelson": lambda b, x: b[0] - b[1] * x[0] * exp(-b[2] * x[1]),  # models log y, which `load` takes
    "Rat42": lambda b, x: b[0] / (1 + exp(b[1] - b[2] * x)),
    "Rat43": lambda b, x: b[0] / (1 + exp(b[1] - b[2] * x)) ** (1 / b[3]),
    "Roszman1": lambda b, x: b[0] - b[1] * x - np.arctan(b[2] / (x - b[3])) / pi,
    "Thurber": cubic_ratio,
}


@dataclass(frozen=True)
class Fit:
    """One data set. The certified deviations come from JᵀJ, not from the full Hessian."""

    name: str
    x: np.ndarray
    y: np.ndarray
    starts: np.ndarray  # two rows: far from the solution, and near it
    certified: np.ndarray
    deviations: np.ndarray
    certified_rss: float

    @property
    def degrees_of_freedom(self) -> int:
        return len(self.y) - len(self.certified)

    def residuals(self, parameters: Sequence[float]) -> np.ndarray:
        return self.y - MODELS[self.name](np.asarray(parameters, dtype=float), self.x)

    def rss(self, parameters: Sequence[float]) -> float:
        """The residual sum of squares: infinite or NaN where the model overflows or is undefined."""
        with np.errstate(all="ignore"):
            residuals = self.residuals(parameters)
            return float(residuals @ residuals)


def load(folder: Path | str, name: str) -> Fit:
    text = (Path(folder) / f"{name}.dat").read_text()
    far, near, certified, deviations = np.loadtxt(re.findall(r"^\s*b\d+ =(.*)$", text, re.MULTILINE)).T
    rss = float(re.findall(r"Residual Sum of Squares:\s*(\S+)", text)[0])
    columns = np.loadtxt(text.rpartition("\nData:")[2].splitlines(), skiprows=1).T
    y = np.log(columns[0]) if name == "Nelson" else columns[0]
    return Fit(name, columns[1:].squeeze(), y, np.array([far, near]), certified, deviations, rss)


def load_all(folder: Path | str) -> list[Fit]:
    return [load(folder, name) for name in MODELS]
