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


def corners(space: Space, axis: int) -> Array:
    """Of a choice with no declared order. Numbers are mostly sizes all the same, so their rank counts too."""
    count, variable = space.levels[axis], space.scalars[space.names[axis]]
    values = list(map(revive, variable.labels)) if isinstance(variable, Choice) else []
    if sum(isinstance(value, int | float) for value in values) < count:
        return _simplex(count)
    return np.column_stack([np.argsort(np.argsort(values)) / count, BESIDE_RANK * _simplex(count)])


def ripples(space: Space, axis: int) -> Array:
    """What lets one level of an ordered axis stand out from its neighbours.

    They are cos(k·π·x) / k, the features of a Brownian motion, but for the first: that is nearly the axis.
    """
    levels, listed = space.levels[axis], isinstance(space.scalars[space.names[axis]], Choice)
    places, waves = (np.arange(levels)[:, None] + 0.5) / levels, np.arange(2, levels)
    return (OPTION_RIPPLE if listed else NUMBER_RIPPLE) * np.cos(np.pi * places * waves) / waves


def _simplex(options: int) -> Array:
    """Each option is a corner, equally far from all others."""
    if options <= LONGEST_CODE:
        return np.eye(options) * CHOICE_GAP / np.sqrt(2)
    signs = np.random.default_rng(options).choice([-1.0, 1.0], (options, LONGEST_CODE))
    return signs * CHOICE_GAP / np.sqrt(2 * LONGEST_CODE)
