"""The features that stand for a variable's levels: a row for each level, a column for each feature."""

from __future__ import annotations

import numpy as np

from basinwise.space import Array, Choice, Space
from basinwise.space.options import revive

LONGEST_CODE = 24  # a choice with more options gets codes that are only nearly equidistant
CHOICE_GAP = 0.4  # between two options, as a share of an ordered variable's range
BESIDE_RANK = 0.5  # the share of that gap which remains between numbers, which may be mere names
# The size of the ripples. Listed options are spaced as the user pleased, so they are the less regular.
OPTION_RIPPLE, NUMBER_RIPPLE = 0.4, 0.06
ALIGNMENT = 0.3  # of each factor of two in a size, beside the ripples


def corners(space: Space, axis: int) -> Array:
    """Of a choice with no declared order. Numbers are mostly sizes all the same, so their rank counts too."""
    count, values = space.levels[axis], _values(space, axis)
    if not all(isinstance(value, int | float) for value in values):
        return _simplex(count)
    return np.column_stack([np.argsort(np.argsort(values)) / count, BESIDE_RANK * _simplex(count)])


def ripples(space: Space, axis: int) -> Array:
    """What lets one level of an ordered axis stand out from its neighbours.

    They are cos(k·π·x) / k, the features of a Brownian motion, but for the first: that is nearly the axis.
    """
    levels, listed = space.levels[axis], isinstance(space.scalars[space.names[axis]], Choice)
    places, waves = (np.arange(levels)[:, None] + 0.5) / levels, np.arange(2, levels)
    features = np.column_stack([np.cos(np.pi * places * waves) / waves, *_alignment(_values(space, axis))])
    return (OPTION_RIPPLE if listed else NUMBER_RIPPLE) * features


def _simplex(options: int) -> Array:
    """Each option is a corner, equally far from all others."""
    if options <= LONGEST_CODE:
        return np.eye(options) * CHOICE_GAP / np.sqrt(2)
    signs = np.random.default_rng(options).choice([-1.0, 1.0], (options, LONGEST_CODE))
    return signs * CHOICE_GAP / np.sqrt(2 * LONGEST_CODE)


def _values(space: Space, axis: int) -> list:
    if isinstance(variable := space.scalars[space.names[axis]], Choice):
        return [revive(label) for label in variable.labels]
    return list(space.ranges.low[axis] + space.ranges.step[axis] * np.arange(space.levels[axis]))


def _alignment(values: list) -> list[Array]:
    """How often 2 divides each, if they are sizes and their order does not tell: hardware favours such."""
    if not all(isinstance(value, int | float) and value > 0 and value % 1 == 0 for value in values):
        return []
    twos = np.array([(int(value) & -int(value)).bit_length() for value in values])
    return [ALIGNMENT * twos] if (np.diff(twos) < 0).any() and (np.diff(twos) > 0).any() else []
