"""Cosine waves over the coordinates: orthonormal directions that move every axis, and need no storing."""

import math

import numpy as np
import scipy

from basinwise.space import Array


def wave(size: int, number: int) -> Array:
    """The first is level, and each has half a period more than the last."""
    return math.sqrt((2 if number else 1) / size) * np.cos(math.pi * number / size * (np.arange(size) + 0.5))


def blend(size: int, numbers: Array, weights: Array) -> Array:
    """The sum of these waves, each times its weight."""
    every = np.zeros(size)
    every[numbers] = weights
    return scipy.fft.idct(every, norm="ortho")
