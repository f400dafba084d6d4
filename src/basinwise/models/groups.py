"""Statistics of values that were measured at the same point."""

import math

import numpy as np

from basinwise.space import Array


def grouped(groups: Array, values: Array, size: int) -> tuple[Array, Array, Array]:
    """Each group's count, mean and squared deviations, for finite values. An empty group's mean is infinite.

    Measured from their lowest, equal values have exactly that mean, and no scatter.
    """
    counts, lowest = np.bincount(groups, minlength=size), np.full(size, math.inf)
    np.minimum.at(lowest, groups, values)
    means = lowest + np.bincount(groups, values - lowest[groups], size) / np.maximum(counts, 1)
    return counts, means, np.bincount(groups, np.minimum(np.abs(values - means[groups]), 1e150) ** 2, size)
