"""The simulation study's three measures of how much of H a covariance C has learnt."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment

from basinwise.errors import InputError
from basinwise.theory.evolution.spectrum import Spectrum, symmetric


def commutator_error(H: ArrayLike, C: ArrayLike) -> float:
    """The Frobenius norm of HC - CH, zero by Propositions 1 and 2."""
    product = _product(H, C)
    return float(np.linalg.norm(product - product.T))


def inverse_error(H: ArrayLike, C: ArrayLike) -> float:
    """cond(HC) - 1, the slides' "I.D.": zero when C is a multiple of H⁻¹, as in Proposition 3."""
    return float(np.linalg.cond(_product(H, C)) - 1)


def eigenvector_error(H: ArrayLike, C: ArrayLike) -> float:
    """The Frobenius distance between the eigenvectors of C and of H, matched in order and sign.

    Where H repeats an eigenvalue, any unit vector of that eigenspace is a match.
    """
    _product(H, C)
    spectrum = Spectrum.of(H)
    overlaps = (spectrum.axes.T @ np.linalg.eigh(symmetric(C, "C")).eigenvectors) ** 2
    same_space = np.isclose(spectrum.eigenvalues[:, None], spectrum.eigenvalues, rtol=1e-9, atol=0)
    rows, columns = linear_sum_assignment(same_space @ overlaps, maximize=True)
    squared_sines = np.minimum((~same_space @ overlaps)[rows, columns], 1)
    return float(np.linalg.norm(2 * np.sin(np.arcsin(np.sqrt(squared_sines)) / 2)))


def _product(H: ArrayLike, C: ArrayLike) -> np.ndarray:
    hessian, covariance = symmetric(H), symmetric(C, "C")
    if hessian.shape != covariance.shape:
        raise InputError(f"H has {len(hessian)} rows, but C has {len(covariance)}")
    return hessian @ covariance
