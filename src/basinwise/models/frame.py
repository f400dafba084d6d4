"""The coordinates in which a Gaussian process measures distance. It learns them with its other settings."""

from __future__ import annotations

import numpy as np

from basinwise.space import Array, Space

LONGEST_CODE = 24  # a choice with more options gets codes that are only nearly equidistant
CHOICE_GAP = 0.35  # between two options, as a share of an ordered variable's range
MOST_SUPPLE = 64  # features; with more, a model's few points cannot tell how they lean on each other
MOST_LEANS = 64  # that one step changes, the steepest first, which bounds its cost
STRAIGHT = 1e-4  # the bend that stands for none, which cannot be divided by

# Prior mean and deviation, longest step and bounds.
SCALE_PRIOR = (0.0, 0.7, 0.4, -5.0, 4.0)  # of the logarithm
SUPPLE_SCALE_PRIOR = (0.0, 1.0, 0.4, -5.0, 4.0)
BEND_PRIOR = (0.0, 1.0, 0.4, -4.0, 4.0)
LEAN_PRIOR = (0.0, 0.3, 0.15, -4.0, 4.0)


class Features:
    """Points as vectors in which distance has a meaning: each option of a choice is a corner of a simplex."""

    def __init__(self, space: Space) -> None:
        self.plain, choices = np.flatnonzero(~space.choices), np.flatnonzero(space.choices)
        codes = [_codes(levels) for levels in space.levels[choices]]
        widths = np.array([each.shape[1] for each in codes], dtype=int)
        self.owners = np.concatenate([self.plain, np.repeat(choices, widths)])
        # One flat table holds every choice's codes, a column after a column.
        self._table = np.concatenate([[], *(each.T.ravel() for each in codes)])
        self._options = np.repeat(space.levels[choices], widths)
        self._starts = np.cumsum(self._options) - self._options

    def __call__(self, points: Array) -> Array:
        features = points[:, self.owners].astype(float, copy=False)
        if not len(self._options):
            return features
        coded = features[:, len(self.plain) :]
        coded[:] = self._table[
            self._starts + np.minimum(coded * self._options, self._options - 1).astype(int)
        ]
        return features


def _codes(options: int) -> Array:
    if options <= LONGEST_CODE:
        return np.eye(options) * CHOICE_GAP / np.sqrt(2)
    signs = np.random.default_rng(options).choice([-1.0, 1.0], (options, LONGEST_CODE))
    return signs * CHOICE_GAP / np.sqrt(2 * LONGEST_CODE)


class Frame:
    """Features, measured from a centre, with a scale for each variable.

    In a `supple` frame each ordered axis also *bends*, x becoming (exp(b·x) − 1) / b, and *leans*: it takes
    in a share of every other feature. So a ridge that is curved, or oblique, or lies elsewhere for each
    option of a choice, can come to run along an axis.

    The settings are the scales, then the bends, then the leans.
    """

    def __init__(self, space: Space, supple: bool) -> None:
        self.features, self._size = Features(space), space.size
        count = len(self.features.owners)
        ordered = (space.floats | (space.levels > 2)) & (space.upper - space.lower <= 1)
        self._axes = np.flatnonzero(ordered[self.features.plain] & supple & (count <= MOST_SUPPLE))
        self._others = np.arange(count)[:, None] != self._axes
        self.priors = np.repeat(
            [SUPPLE_SCALE_PRIOR if supple else SCALE_PRIOR, BEND_PRIOR, LEAN_PRIOR],
            [space.size, len(self._axes), self._others.size],
            axis=0,
        )
        self._centre, self._offsets, self._radius = np.zeros(count), np.zeros((0, count)), 1.0
        self.arranged(self.priors[:, 0])

    def place(self, points: Array, centre: int) -> None:
        """Take these points as the data, and one of them as the origin."""
        features = self.features(points)
        self._centre = features[centre]
        self._offsets = features - self._centre
        self._radius = np.sqrt((self._offsets**2).sum() / len(points)) or 1.0

    def arranged(self, settings: Array) -> Array:
        """Adopt these settings, and give the data's coordinates under them."""
        size, axes = self._size, self._axes
        self.scales = np.exp(settings[:size])
        self.stretch = self.scales[self.features.owners] / self._radius
        bends = settings[size : size + len(axes)]
        self._bends = np.where(np.abs(bends) < STRAIGHT, STRAIGHT, bends)
        # A lean is in units of the lesser scale, so that an idle variable stays out of the others.
        self._units = np.minimum(self.stretch[:, None], self.stretch[axes]) * self._others
        self._leans = self._units * settings[size + len(axes) :].reshape(self._units.shape)
        if len(axes):
            self._matrix = np.diag(self.stretch)
            self._matrix[:, axes] += self._leans
        self._bent = self._offsets.copy()
        return self._mapped(self._bent)

    def __call__(self, points: Array) -> Array:
        return self._mapped(self.features(points) - self._centre)

    def slopes(self, pull: Array) -> Array:
        """A function's derivative by each setting, given that by each of the data's coordinates."""
        axes, owners, bent = self._axes, self.features.owners, self._bent
        by_lean = bent.T @ pull[:, axes]
        lesser = np.where(self.stretch[:, None] < self.stretch[axes], owners[:, None], owners[axes])
        by_scale = np.bincount(owners, np.einsum("ij,ij->j", bent, pull) * self.stretch)
        by_scale += np.bincount(lesser.ravel(), (by_lean * self._leans).ravel(), self._size)
        back = pull[:, axes] @ (np.diag(self.stretch[axes]) + self._leans[axes].T)
        return np.concatenate(
            [by_scale, (back * self._by_bend()).sum(axis=0), (by_lean * self._units).ravel()]
        )

    def moves(self, rows: Array, slopes: Array) -> tuple[Array, Array, Array]:
        """For the settings worth a step: their numbers, the coordinates they chiefly move, and how."""
        axes, first = self._axes, self._size + len(self._axes)
        leans = np.abs(slopes[first:]).argsort()[::-1][:MOST_LEANS]
        sources, targets = np.divmod(leans, max(1, len(axes)))
        return (
            np.concatenate([self.features.owners, np.arange(self._size, first), first + leans]),
            np.concatenate([np.arange(rows.shape[1]), axes, axes[targets]]),
            np.hstack(
                [rows, self._by_bend() * self.stretch[axes], self._bent[:, sources] * self._units.flat[leans]]
            ),
        )

    def _by_bend(self) -> Array:
        offsets, bent = self._offsets[:, self._axes], self._bent[:, self._axes]
        return offsets * bent + (offsets - bent) / self._bends

    def _mapped(self, offsets: Array) -> Array:
        """Bends the offsets in place."""
        if not len(axes := self._axes):
            return offsets * self.stretch
        offsets[:, axes] = np.expm1(self._bends * offsets[:, axes]) / self._bends
        return offsets @ self._matrix
