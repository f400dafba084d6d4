"""The papers' test problems, all to be minimised. Each takes one point, or many as rows.

>>> problem = OneMax(20, shuffle=True, flip=True, seed=0)
>>> result = basinwise.minimize(problem, problem.space, budget=100, target=problem.minimum)
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from basinwise.errors import InputError
from basinwise.models.halfspace import Halfspace
from basinwise.space import Bool, Float
from basinwise.theory.checks import Seed, positive, whole
from basinwise.theory.evolution.spectrum import Spectrum, symmetric

__all__ = [
    "H1",
    "H2",
    "H3",
    "H4",
    "BitProblem",
    "LeadingOnes",
    "Linear",
    "OneMax",
    "Quadratic",
    "Trap",
    "ellipse",
]


class BitProblem(ABC):
    """A function of `n` bits. `shuffle` hides their order, and `flip` which value of each is the good one."""

    def __init__(self, n: int, *, shuffle: bool = False, flip: bool = False, seed: Seed = None) -> None:
        self.n = whole("n", n)
        self.space = Bool(shape=self.n)
        rng = np.random.default_rng(seed)
        self._order = rng.permutation(self.n) if shuffle else np.arange(self.n)
        self._flipped = rng.random(self.n) < 0.5 if flip else np.zeros(self.n, dtype=bool)

    def __call__(self, x: ArrayLike) -> Any:
        bits = _points(x, self.n, bool)
        return self._value(bits.take(self._order, axis=-1) ^ self._flipped)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(n={self.n})"

    @property
    def optimum(self) -> np.ndarray:
        return (self._plain_optimum() ^ self._flipped)[np.argsort(self._order)]

    @property
    def minimum(self) -> float:
        return float(self(self.optimum))

    def sublevel(self, value: float) -> Halfspace:
        """The points at or below `value`. Only the optimum may be missing from it, as Trap's is."""
        weights, threshold = self._plain_sublevel(value)
        return Halfspace(np.where(self._flipped, -weights, weights)[np.argsort(self._order)], threshold)

    @abstractmethod
    def _value(self, bits: np.ndarray) -> Any: ...

    @abstractmethod
    def _plain_optimum(self) -> np.ndarray: ...

    @abstractmethod
    def _plain_sublevel(self, value: float) -> tuple[np.ndarray, float]:
        """The weights and threshold of the halfspace, before shuffling and flipping."""


class Linear(BitProblem):
    """Σ wᵢxᵢ, a linear pseudo-Boolean function (Definition 6)."""

    def __init__(
        self, weights: ArrayLike, *, shuffle: bool = False, flip: bool = False, seed: Seed = None
    ) -> None:
        self.weights = np.array(weights, dtype=float)
        if self.weights.ndim != 1 or not np.isfinite(self.weights).all():
            raise InputError(f"weights must be a list of finite numbers, one for each bit, not {weights!r}")
        super().__init__(len(self.weights), shuffle=shuffle, flip=flip, seed=seed)

    @property
    def rho(self) -> float:
        """The ρ of Theorem 3."""
        return float(np.abs(self.weights).sum())

    def _value(self, bits: np.ndarray) -> Any:
        return (bits * self.weights).sum(axis=-1)  # unlike `@`, rounds a point alike alone and in a batch

    def _plain_optimum(self) -> np.ndarray:
        return self.weights < 0

    def _plain_sublevel(self, value: float) -> tuple[np.ndarray, float]:
        return -self.weights, self.weights.sum() - 2 * value


class OneMax(Linear):
    """Minus the number of ones (Definition 5)."""

    def __init__(self, n: int, *, shuffle: bool = False, flip: bool = False, seed: Seed = None) -> None:
        super().__init__(np.full(whole("n", n), -1.0), shuffle=shuffle, flip=flip, seed=seed)


class LeadingOnes(BitProblem):
    """Minus the number of ones before the first zero (Definition 7)."""

    def _value(self, bits: np.ndarray) -> Any:
        return 0.0 - np.logical_and.accumulate(bits, axis=-1).sum(axis=-1)

    def _plain_optimum(self) -> np.ndarray:
        return np.ones(self.n, dtype=bool)

    def _plain_sublevel(self, value: float) -> tuple[np.ndarray, float]:
        leading = math.ceil(-value)
        return 1.0 * (np.arange(self.n) < leading), leading


class Trap(BitProblem):
    """OneMax, but for the string of zeros, which is better than every other (Definition 8)."""

    def _value(self, bits: np.ndarray) -> Any:
        ones = bits.sum(axis=-1)
        return 0.0 - ones - (self.n + 1) * (ones == 0)

    def _plain_optimum(self) -> np.ndarray:
        return np.zeros(self.n, dtype=bool)

    def _plain_sublevel(self, value: float) -> tuple[np.ndarray, float]:
        return np.ones(self.n), -self.n - 2 * value


class Quadratic:
    """J(x) = xᵀHx (Eq. 1 of the slides). A vector stands for a diagonal H."""

    minimum = 0.0

    def __init__(self, H: ArrayLike) -> None:
        self.H = symmetric(H)
        Spectrum.of(self.H)  # refuses a saddle, which has no minimum
        self.n = len(self.H)
        self.optimum = np.zeros(self.n)
        self.space = Float(-4.0, 6.0, shape=self.n)  # off centre, as many searches try the centre first

    def __call__(self, x: ArrayLike) -> Any:
        points = _points(x, self.n, float)
        return np.vecdot(points @ self.H, points)

    def __repr__(self) -> str:
        return f"Quadratic(n={self.n})"


def ellipse(n: int, condition: float, *, rotate: bool = False, seed: Seed = None) -> Quadratic:
    """The slides' ellipse, Hᵢᵢ = condition^((i-1)/(n-1)), on random axes if `rotate`."""
    positive("condition", condition)
    n = whole("n", n)
    axes = np.linalg.qr(np.random.default_rng(seed).standard_normal((n, n))).Q if rotate else np.eye(n)
    return Quadratic((axes * condition ** np.linspace(0, 1, n)) @ axes.T)


def _points(x: ArrayLike, n: int, dtype: type) -> np.ndarray:
    points: np.ndarray = np.asarray(x, dtype=dtype)
    if points.shape[-1:] != (n,):
        raise InputError(f"this problem takes points of {n} coordinates, not the shape {points.shape}")
    return points


H1 = Quadratic([[math.sqrt(2) / 2, 0.25, 0.1], [0.25, 1, 0], [0.1, 0, math.sqrt(2)]])
H2 = Quadratic(np.arange(1, 6, 0.5))
H3 = Quadratic(np.repeat([1, 2, 3], 10))
H4 = Quadratic(np.full(100, 2))
