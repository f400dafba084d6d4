"""A Hessian in its eigenbasis, where every result of the slides is diagonal."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from basinwise.errors import InputError

ROUNDING = np.finfo(float).eps


def symmetric(matrix: ArrayLike, name: str = "H") -> np.ndarray:
    """A checked symmetric matrix. A vector stands for the diagonal matrix."""
    array = np.asarray(matrix, dtype=float)
    if array.ndim == 1:
        array = np.diag(array)
    if array.ndim != 2 or array.shape[0] != array.shape[1] or not array.size:
        raise InputError(f"{name} must be a square matrix or its diagonal, not of shape {array.shape}")
    if not np.isfinite(array).all():
        raise InputError(f"{name} must be finite")
    if np.abs(array - array.T).max() > np.sqrt(ROUNDING) * np.abs(array).max():
        raise InputError(f"{name} must be symmetric; (A + A.T) / 2 has the same quadratic form as A")
    return (array + array.T) / 2


@dataclass(frozen=True)
class Spectrum:
    eigenvalues: np.ndarray
    """Ascending, and exactly zero along flat directions."""
    axes: np.ndarray
    """The eigenvectors, as columns."""

    @classmethod
    def of(cls, H: ArrayLike, *, definite: bool = False) -> Spectrum:
        matrix = symmetric(H)
        eigenvalues, axes = np.linalg.eigh(matrix)
        if np.count_nonzero(matrix) > np.count_nonzero(matrix.diagonal()):  # else they are exact
            eigenvalues[np.abs(eigenvalues) < len(matrix) * ROUNDING * eigenvalues[-1]] = 0
        if eigenvalues[0] < 0 or eigenvalues[0 if definite else -1] == 0:
            kind = "positive definite" if definite else "positive semi-definite and not zero"
            raise InputError(f"H must be {kind}, but has the eigenvalue {eigenvalues[0]:g}")
        return cls(eigenvalues, axes)

    @property
    def curved(self) -> np.ndarray:
        """The eigenvalues that J depends on."""
        return self.eigenvalues[self.eigenvalues > 0]

    def matrix(self, diagonal: np.ndarray) -> np.ndarray:
        """The matrix with these eigenvalues on H's axes."""
        return (self.axes * diagonal) @ self.axes.T
