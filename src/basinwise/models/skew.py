"""Coordinates in which a function is nearer to a quadratic: each axis stretched at a steady rate.

A valley such as x·y = 1 or y = x² is curved only because of the scales on which x and y are measured. One
number an axis straightens it, where a cubic model would need some n³/6.
"""

import numpy as np

from basinwise.space import Array

MOST_RATE = 4.0  # across a whole range, the scale changes by no more than e to this power
LONGEST_CHANGE = 0.2
MEMORY = 0.96  # the share of a rate that outlasts a step, so that one which chance suggested fades
NIL = 1e-120  # stands in for a rate of 0, which the formulas divide by


class Skew:
    """An offset d from the centre counts as (exp(rate·d) − 1) / rate."""

    def __init__(self, rates: Array) -> None:
        self.rates = np.where(rates == 0, NIL, rates)

    def straightened(self, offsets: Array) -> Array:
        # An axis without a bound can be far longer than its nominal range.
        return np.expm1(np.minimum(self.rates * offsets, 50)) / self.rates

    def restored(self, straight: Array) -> Array:
        return np.log1p(np.maximum(self.rates * straight, -0.99)) / self.rates

    def stretch(self, offset: Array) -> Array:
        """The scale of each axis at this offset, beside 1 at the centre."""
        return np.exp((self.rates * offset).clip(-MOST_RATE, MOST_RATE))

    def changed(self, change: Array, extents: Array) -> "Skew":
        """`extents` are how far the region reaches along each axis, which without bounds has no limit."""
        rates = MEMORY * (self.rates + change.clip(-LONGEST_CHANGE, LONGEST_CHANGE))
        most = MOST_RATE / np.maximum(1, extents)
        return Skew(rates.clip(-most, most))
