"""The exact law of J = Σ dⱼzⱼ², by inverting its Laplace transform L(s) = Π (1 + 2dⱼs)^(-1/2).

The integral runs along a hyperbola through the saddle point. There nothing cancels, so both tails keep
their relative accuracy, which the oscillating integral of Eq. 6 loses just where the winners are.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import special

from basinwise.errors import InputError

# The upper half of the hyperbola, in units of the saddle's width, by the midpoint rule.
_STEP = 0.125
_MIDPOINTS = (np.arange(48) + 0.5) * _STEP
_PATH = 1j * np.sinh(_MIDPOINTS) - (np.cosh(_MIDPOINTS) - 1) / 2
_PATH_STEPS = (1j * np.cosh(_MIDPOINTS) - np.sinh(_MIDPOINTS) / 2) * _STEP / np.pi

BISECTIONS = 22  # the saddle need only be found to three digits
NEWTON_STEPS = 100  # a cap that is never met: quantiles take about six
BLOCK = 20_000  # factors handled at once, few enough to stay in cache


class Expectation(NamedTuple):
    """Quadrature rules for conditional moments of z, one rule a row.

    The mean of zᵢ² is Im Σ weight / (1 + 2dᵢ node). Each further squared coordinate adds such a factor.
    """

    nodes: np.ndarray
    weights: np.ndarray

    def squares(self, eigenvalues: np.ndarray) -> np.ndarray:
        """E[zᵢ²], with a row for each rule."""
        means = np.empty((len(self.nodes), len(eigenvalues)))
        for rows in _blocks(len(self.nodes), len(eigenvalues)):
            nodes, weights = 2 * self.nodes[rows, :, None], self.weights[rows, :, None]
            real, imaginary = 1 + nodes.real * eigenvalues, nodes.imag * eigenvalues  # faster than complex
            parts = (weights.imag * real - weights.real * imaginary) / (real**2 + imaginary**2)
            means[rows] = parts.sum(axis=1)
        return means

    def square_products(self, eigenvalues: np.ndarray, mixture: np.ndarray) -> np.ndarray:
        """E[zᵢ²zⱼ²] under a mixture of the rules. The diagonal holds a third of E[zᵢ⁴]."""
        factors = 1 / (1 + 2 * np.outer(self.nodes, eigenvalues))
        return ((factors.T * (mixture[:, None] * self.weights).ravel()) @ factors).imag


class Contour:
    """The law of J at some positive values, for eigenvalues that are all positive."""

    def __init__(self, eigenvalues: np.ndarray, values: np.ndarray) -> None:
        # Passing left of the pole of L(s)/s gives F - 1 in place of F, which suits the upper tail.
        self._upper = values > eigenvalues.sum() + 2 * np.sqrt(2) * np.linalg.norm(eigenvalues)
        saddle = _saddle(eigenvalues, values, self._upper)
        at_saddle = 2 * np.outer(saddle, eigenvalues)
        slopes = at_saddle / (1 + at_saddle)
        relative_width = np.sign(saddle) / np.sqrt((slopes**2).sum(axis=1) / 2 + 1)
        offsets = np.outer(relative_width, _PATH)  # s = saddle · (1 + offset)

        exponent = (saddle * values)[:, None] * offsets - _log_product(offsets, slopes) / 2
        log_scale = saddle * values - np.log1p(at_saddle).sum(axis=1) / 2 + np.log(np.abs(relative_width))

        self._nodes = saddle[:, None] * (1 + offsets)
        self._density_terms = np.exp(exponent) * _PATH_STEPS
        self._tail_terms = self._density_terms / (1 + offsets)
        log_tail = log_scale + np.log(self._tail_terms.imag.sum(axis=1))
        log_rest = np.log1p(-np.exp(log_tail))
        self.log_pdf = log_scale + np.log(np.abs(saddle) * self._density_terms.imag.sum(axis=1))
        self.log_cdf = np.where(self._upper, log_rest, log_tail)
        self.log_sf = np.where(self._upper, log_tail, log_rest)

    def given_equal(self) -> Expectation:
        """Moments given J = value."""
        return Expectation(self._nodes, _normalised(self._density_terms))

    def given_below(self) -> Expectation:
        """Moments given J ≤ value. The pole at s = 0, where the contour passed it, is one more node."""
        odds = np.exp(np.where(self._upper, self.log_sf - self.log_cdf, 0))
        weights = _normalised(self._tail_terms) * np.where(self._upper, -odds, 1)[:, None]
        residues = 1j * self._upper * (1 + odds)
        return Expectation(np.pad(self._nodes, [(0, 0), (0, 1)]), np.column_stack([weights, residues]))


def quantiles(eigenvalues: np.ndarray, tails: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """The values that leave these probabilities below them, or where `upper`, above them."""
    half = len(eigenvalues) / 2
    # The log of a tail is concave in log v, so Newton's method cannot overshoot from these outer bounds:
    # the round basin of equal volume, and the round basin of the steepest axis.
    values = np.where(
        upper,
        2 * special.gammainccinv(half, tails) * eigenvalues.max(),
        2 * special.gammaincinv(half, tails) * np.exp(np.log(eigenvalues).mean()),
    )
    if values.min(initial=1) < np.finfo(float).tiny:
        raise InputError(f"the {tails.min():g} quantile of J is too small for floating point")
    for _ in range(NEWTON_STEPS):
        law = Contour(eigenvalues, values)
        log_tail = np.where(upper, law.log_sf, law.log_cdf)
        step = (np.log(tails) - log_tail) * np.exp(log_tail - law.log_pdf - np.log(values))
        values = values * np.exp(np.where(upper, -step, step))
        if np.abs(step).max(initial=0) < 1e-8:  # convergence is quadratic, so the next would be rounding
            break
    return values


def _saddle(eigenvalues: np.ndarray, values: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """The s at which Σ dⱼ/(1 + 2dⱼs) + 1/s = value: the negative root where `upper`."""
    low = np.where(upper, -0.5 / eigenvalues.max(), 1 / values)
    width = np.where(upper, -low, len(eigenvalues) / 2 / values)
    inverses = 1 / eigenvalues
    for _ in range(BISECTIONS):
        width = width / 2
        middle = low + width
        low = np.where((1 / (inverses + 2 * middle[:, None])).sum(axis=1) + 1 / middle > values, middle, low)
    return low + width / 2


def _log_product(offsets: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """Σⱼ log(1 + slopeⱼ · offset), row by row.

    Logarithms are the whole cost. Each factor's angle lies in (0, 2.04), so three can share one
    without wrapping past 2π.
    """
    triples = np.pad(slopes, [(0, 0), (0, -slopes.shape[1] % 3)]).reshape(len(slopes), 3, -1, 1)
    total = np.empty_like(offsets)
    for rows in _blocks(*slopes.shape):
        product = (1 + triples[rows] * offsets[rows, None, None, :]).prod(axis=1)
        angles = np.pi - np.arctan2(product.imag, -product.real)
        total[rows] = np.log(product.real**2 + product.imag**2).sum(axis=1) / 2 + 1j * angles.sum(axis=1)
    return total


def _blocks(rows: int, dimension: int) -> list[slice]:
    size = max(1, BLOCK // (dimension * len(_PATH)))
    return [slice(first, first + size) for first in range(0, rows, size)]


def _normalised(terms: np.ndarray) -> np.ndarray:
    return terms / terms.imag.sum(axis=1, keepdims=True)
