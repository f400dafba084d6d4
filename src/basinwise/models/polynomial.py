"""A Bayesian polynomial of degree four through a centre, which learns what kind of terms the function has.

The slope is free. Every other term has a prior variance, shared by its family. Each fit moves those variances
a step towards their restricted maximum likelihood (Patterson and Thompson, "Recovery of Inter-Block
Information when Block Sizes are Unequal", 1971), and weighs structures in which whole families are absent
(MacKay, "Bayesian Interpolation", 1992). So a quadratic or a chain of variables shows by how well it
predicts, with no exact test. With only the products of degree two, it is Powell's least Frobenius norm model.
"""

from __future__ import annotations

import copy
import math
from typing import NamedTuple

import numpy as np

from basinwise.models.power import Power, likeliest_power
from basinwise.models.quadratic import Quadratic, eigh
from basinwise.models.regression import JITTER, Regression
from basinwise.models.terms import ALL, FAMILIES, REST, Terms
from basinwise.space import Array


class Structure(NamedTuple):
    """Has the families of terms up to this band and degree."""

    band: float
    degree: float
    penalty: float  # nats of evidence that it needs


STRUCTURES = (
    Structure(ALL, REST, 0),
    Structure(ALL, 4, 3),
    Structure(ALL, 2, 3),
    Structure(2, 2, 4),
    Structure(1, REST, 2),
    Structure(1, 4, 3),
    Structure(1, 2, 3),
    Structure(0, 4, 3),
)
NATS_A_FIT, LONGEST_WAIT = 8, 20  # a structure that is far behind sits out a fit for each so many nats
OUTLYING = 2e-8  # the variance of a value, beside its own square: a penalty must not bend the model
# The logarithm of a variance moves by at most STRIDE a fit. Its prior pulls it back by PULL a unit, but no
# harder beyond so many, so that a family can fade out.
STRIDE, PULL, HEAVY_TAILS = 3, 0.2, 10
DAMPING = 0.25  # degrees of freedom, so that a family which explains next to nothing does not swing
FARTHEST, LARGEST = 1e8, 1e50  # distances and bends, beside the typical ones, so that powers stay finite
SECANT, LEAST_SECANT = 0.05, 0.005  # the doubt about a slope is taken over this share of a step, or length


class Polynomial:
    """To save time, a structure that has lost sits out `least_wait` fits."""

    def __init__(self, least_wait: int = 0) -> None:
        self.power, self.structure = Power(), STRUCTURES[0]
        self.cost = math.inf  # of the last fit: minus the logarithm of its likelihood
        self._logs = np.zeros(len(FAMILIES))  # the variances' departures from their priors
        self._least_wait, self._waits = least_wait, dict.fromkeys(STRUCTURES, 0.0)

    def reconsidered(self) -> Polynomial:
        """A copy for other coordinates, in which any structure may hold."""
        other = copy.copy(self)
        other._waits = dict.fromkeys(STRUCTURES, 0.0)
        return other

    def fit(self, steps: Array, rises: Array, value: float | None, axes: Array) -> None:
        """`steps` from the centre come nearest first, and `steps @ axes` are their parts along the variables.

        `rises` are above the centre's `value`. If that is None, no power of them is fitted.
        """
        (count, size), lengths = steps.shape, np.linalg.norm(steps, axis=1)
        self._reach = lengths[min(count - 1, size)]
        self._terms = terms = Terms(steps / np.maximum(self._reach, lengths / FARTHEST)[:, None], axes)
        bends = np.minimum(np.abs(rises), np.abs(self.power(rises))) / terms.squares
        unit = np.sort(bends)[count // 2] or 1.0

        def scaled(power: Power) -> Array:
            return power(rises).clip(-(LARGEST**2) * unit, LARGEST**2 * unit) / unit

        # A power that suits the general structure may hide an exact one.
        self._choose_structure(
            OUTLYING * (np.minimum(bends, LARGEST * unit) / unit * terms.squares) ** 2,
            np.column_stack([scaled(Power()), scaled(self.power)]),
            np.array([0, 1 - (count - size) * self.power.log_slope(rises)]),
        )
        regression = self._regression
        self.power = Power() if value is None else likeliest_power(value, rises, regression)
        values = scaled(self.power)
        misfits = regression.to_misfit @ values
        deviation = math.sqrt(misfits @ misfits / regression.free + 1e-300)
        self._duals, self._slope = unit * misfits @ regression.to_misfit, unit * regression.to_slope @ values
        self._deviation = unit * deviation
        self.cost = float(regression.cost(values)) + regression.free * math.log(unit)
        if regression.free > 2:
            self._learn(misfits / deviation @ regression.to_misfit)

    def quadratic(self) -> Quadratic:
        """The mean to second order about the centre."""
        hessian = self._terms.hessian(self._variances, self._duals)
        return Quadratic(self._slope / self._reach, hessian / self._reach**2)

    def predict(self, steps: Array) -> tuple[Array, Array]:
        """The mean rise at each step, and its deviation. Both are after `power`."""
        means, prior, posterior = self._jointly(rows := steps / self._reach)
        variances = posterior.diagonal() + self._terms.rest(self._variances, rows)
        return means, self._deviation * np.sqrt(np.maximum(variances, JITTER**1.5 * prior.diagonal()))

    def doubts(self, step: Array) -> tuple[Array, Array]:
        """The variances of the slope at a step, in ascending order and any unit, and their directions."""
        differences = np.vstack([np.eye(len(step)), -np.eye(len(step))])
        around = step + max(SECANT * math.sqrt(step @ step), LEAST_SECANT) * differences
        return eigh(differences.T @ self._jointly(around / self._reach)[2] @ differences)

    def _jointly(self, rows: Array) -> tuple[Array, Array, Array]:
        """The means at some rows, and their covariance before the data and after."""
        prior, with_data = self._terms.covariances(self._variances, rows)
        means = rows @ self._slope + with_data @ self._duals
        return means, prior, prior - self._regression.explained(rows, with_data)

    def _choose_structure(self, errors: Array, values: Array, penalties: Array) -> None:
        """The likeliest, for any column of the values. Only one with a rest allows for their `errors`."""
        terms, variances, fits = self._terms, self._terms.priors * np.exp(self._logs), {}
        for structure in STRUCTURES:
            distinct = structure.band == ALL or structure.band < terms.size - 1
            if structure == STRUCTURES[0] or (distinct and self._waits[structure] < 1):
                kept = variances * (structure[:2] >= FAMILIES).all(axis=1)
                covariance = terms.covariance(kept)
                covariance.flat[:: len(errors) + 1] += errors * (
                    1 if structure.degree == REST else JITTER / 10
                )
                regression = Regression(terms.rows, covariance)
                cost = (regression.cost(values) + penalties).min() + structure.penalty
                fits[structure] = cost if math.isfinite(cost) else math.inf, kept, regression
        self.structure = min(fits, key=lambda each: fits[each][0])
        least, self._variances, self._regression = fits[self.structure]
        self._waits = {structure: wait - 1 for structure, wait in self._waits.items()}
        for structure, (cost, *_) in fits.items():
            if cost > least:
                self._waits[structure] = min((cost - least) / NATS_A_FIT + self._least_wait, LONGEST_WAIT)

    def _learn(self, duals: Array) -> None:
        """Each family should explain as much as the fit expects it to (MacKay's fixed point)."""
        found, expected = (
            self._variances * self._terms.weights(each) for each in (duals[None], self._regression.to_misfit)
        )
        pull = PULL * HEAVY_TAILS * np.tanh(self._logs / HEAVY_TAILS)
        sides = np.maximum([found, expected], 0) + np.maximum([-pull, pull], 0) + DAMPING
        moves = np.clip(np.log(sides[0] / sides[1]), -STRIDE, STRIDE)
        self._logs = np.clip(self._logs + moves, math.log(JITTER), -math.log(JITTER) / 2)
