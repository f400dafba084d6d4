"""The coordinates in which a Gaussian process measures distance, which it learns with its hyperparameters."""

from __future__ import annotations

import numpy as np

from basinwise.models.codes import LONGEST_CODE, corners, ripples
from basinwise.models.priors import Priors
from basinwise.space import Array, Space

MOST_RIPPLES = 200  # in all; a model's few points cannot tell more apart
# Axes, and points for each: fewer would show ridges that are not there.
MOST_SHEARED, POINTS_TO_SHEAR = 10, 10
STRAIGHT = 1e-4  # the bend that stands for none, which cannot be divided by


class Frame:
    """Features of the points, measured from a centre, with a scale for each variable.

    - Each option of a choice is a corner of a simplex. Options that are numbers also have their rank.
    - An ordered axis may *bend*, x becoming (exp(b·x) − 1) / b: input warping (Snoek et al., 2014).
    - Such axes may *shear*, each taking in a share of the others, so that an oblique ridge runs along one.
    - An axis of few levels may *ripple*: it gets further features, with a scale of their own.

    The hyperparameters are the variables' scales, the ripples' scales, the bends, then the shears.
    """

    def __init__(self, space: Space, priors: Priors, extra: int = 0) -> None:
        """The points have so many `extra` coordinates after those of the space."""
        self._size = space.size + extra
        choices = np.flatnonzero(space.choices)
        self.plain = np.setdiff1d(np.arange(self._size), choices)
        self._extras = slice(len(self.plain) - extra, len(self.plain))
        few = np.flatnonzero(space.integers & ~space.tied & (space.levels <= LONGEST_CODE))
        rippled = few if priors.ripple and space.levels[few].sum() <= MOST_RIPPLES else few[:0]
        codes = [corners(space, a) for a in choices.tolist()] + [ripples(space, a) for a in rippled.tolist()]
        widths = np.array([each.shape[1] for each in codes], dtype=int)
        coded = np.repeat(np.concatenate([choices, rippled]), widths)
        self._sources = np.concatenate([self.plain, coded])
        scaled = np.repeat(np.concatenate([choices, self._size + np.arange(len(rippled))]), widths)
        self._owners = np.concatenate([self.plain, scaled])  # the scale of each feature
        # One flat table holds every variable's codes, a column after a column, and last that of no level.
        self._table = np.concatenate([*(each.T.ravel() for each in codes), [0.0]])
        self._levels = space.levels[coded]
        self._starts = np.cumsum(self._levels) - self._levels

        bendable = (space.floats | space.integers) & (space.upper - space.lower <= 1) & bool(priors.bend)
        self._bent = np.searchsorted(self.plain, np.flatnonzero(bendable))
        self._first_bend = self._size + len(rippled)
        self._first_shear = self._first_bend + len(self._bent)
        sheared = self._bent if priors.shear and len(self._bent) <= MOST_SHEARED else self._bent[:0]
        self._givers, self._takers = sheared[np.array(np.nonzero(~np.eye(len(sheared), dtype=bool)))]
        kinds = [priors.scale, priors.ripple, priors.bend, priors.shear]
        counts = [self._size, len(rippled), len(self._bent), len(self._givers)]
        self.priors = np.array(
            [kind for kind, count in zip(kinds, counts, strict=True) for _ in range(count)]
        )
        count = len(self._owners)
        self._centre, self._offsets, self._radius = np.zeros(count), np.zeros((0, count)), 1.0
        self.arranged(self.priors[:, 0])

    def place(self, points: Array, centre: int) -> None:
        """Take these points as the data, and one of them as the origin.

        Their radius is the unit of length, so the priors suit any dimension (Hvarfner et al., 2024).
        """
        features = self._features(points)
        self._centre = features[centre]
        self._offsets = features - self._centre
        self._radius = np.sqrt((self._offsets**2).sum() / len(points)) or 1.0

    def arranged(self, hyperparameters: Array) -> Array:
        """Adopt these hyperparameters, and give the data's coordinates under them."""
        logs, bends, shears = np.split(hyperparameters, [self._first_bend, self._first_shear])
        scales = np.exp(logs)
        self.scales, self.stretch = scales[: self._size], scales[self._owners] / self._radius
        self._bends = np.where(np.abs(bends) < STRAIGHT, STRAIGHT, bends)
        if len(shears):
            self._mixing = np.eye(len(self.stretch))
            self._mixing[self._givers, self._takers] = shears
        self._upright = self._stretched(self._offsets.copy())
        return self._sheared(self._upright)

    def __call__(self, points: Array) -> Array:
        return self._sheared(self._stretched(self._features(points) - self._centre))

    def derivatives(self, pull: Array) -> tuple[Array, Array, Array, Array]:
        """A function's slope by each hyperparameter, given its `pull` on each of the data's coordinates.

        Then what each chiefly does to those: its number, a column that it moves, and how. The entries of
        one hyperparameter are neighbours.
        """
        upright, offsets, bent = self._upright, self._offsets[:, self._bent], self._upright[:, self._bent]
        by_bend = offsets * bent + (offsets * self.stretch[self._bent] - bent) / self._bends
        numbers = np.concatenate([self._owners, np.arange(self._first_bend, len(self.priors))])
        unsheared = np.concatenate([np.arange(upright.shape[1]), self._bent])
        enough = len(upright) >= POINTS_TO_SHEAR * len(self._bent)
        moves = np.hstack([upright, by_bend, enough * upright[:, self._givers]])
        back = pull @ self._mixing.T if len(self._givers) else pull
        slopes = np.einsum("ij,ij->j", np.hstack([back[:, unsheared], pull[:, self._takers]]), moves)
        return np.bincount(numbers, slopes), numbers, np.concatenate([unsheared, self._takers]), moves

    def extras(self, rows: Array) -> Array:
        """The extra coordinates behind these rows, as offsets from the centre's."""
        return rows[:, self._extras] / self.stretch[self._extras]

    def _features(self, points: Array) -> Array:
        features = points[:, self._sources].astype(float, copy=False)
        if len(self._levels):
            coded = features[:, len(self.plain) :]
            places = self._starts + np.minimum(coded * self._levels, self._levels - 1).astype(int)
            coded[:] = self._table[np.where(np.abs(coded - 0.5) <= 0.5, places, -1)]
        return features

    def _sheared(self, upright: Array) -> Array:
        return upright @ self._mixing if len(self._givers) else upright

    def _stretched(self, offsets: Array) -> Array:
        """In place."""
        if len(self._bent):
            offsets[:, self._bent] = np.expm1(self._bends * offsets[:, self._bent]) / self._bends
        offsets *= self.stretch
        return offsets
