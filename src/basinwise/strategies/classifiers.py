"""The classifiers of sampling and classification. Each turns labelled points into regions to sample."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from basinwise.errors import InputError, whole_number
from basinwise.models.halfspace import Halfspace
from basinwise.models.region import Shrinker
from basinwise.space import Array
from basinwise.strategies.protocol import Task

TAIL = 1.5  # of the Pareto law of M, which is then 1 in two boxes of three, and over 4 in one of eleven
MOST_UNCERTAIN = 32
# M grows by so much for each box in a row that gave no trial. Then it starts again, since a constraint may
# be what refuses the points, and small moves break it least.
GROWTH, MOST_MISSES = 0.4, 12
# A float's reach is narrowed by a random factor, so that it is refined at every scale. The mean of the
# factor's -log rises by one for each so many evaluations a variable, from broad moves first, up to a limit.
EVALUATIONS_A_DEPTH, MOST_DEPTH = 10, 4


class Examples(NamedTuple):
    """Points of the unit cube, best first. There is always a positive, but perhaps no negative."""

    positives: Sequence[Array]
    negatives: Sequence[Array]
    threshold: float


class Region(Protocol):
    """What a classifier calls positive. A search only samples; `theory.shrinking_factors` uses the rest."""

    def sample(self) -> Array | None:
        """A uniform point of the region, or None if it is empty."""

    def contains(self, points: Array) -> Array: ...

    def log_share(self) -> float:
        """The log of its share of the space."""


Learner = Callable[[Examples], Iterator[Region]]
"""Gives regions without end: new ones if the classifier is randomised, and otherwise the same again."""


@runtime_checkable
class Classifier(Protocol):
    def learner(self, task: Task) -> Learner: ...


@dataclass(frozen=True)
class CoordinateShrinking:
    """Algorithm 2, on any kind of variable: a box about one positive, free in at most `uncertain` (M) axes.

    With `uncertain=None`, M is drawn anew for each box: mostly 1 or 2, but with a heavy tail, so that a
    point's neighbours never run out. If `thrifty`, the axes take turns to be freed, and a box of
    options is sampled without the positive.
    """

    uncertain: int | None = 2
    thrifty: bool = False

    def __post_init__(self) -> None:
        if self.uncertain is not None:
            whole_number("uncertain", self.uncertain)

    def learner(self, task: Task) -> Learner:
        shrinker = Shrinker(task.space, task.rng, self.thrifty)
        uniform, evaluations_a_depth = shrinker.random.random, EVALUATIONS_A_DEPTH * max(1, task.space.size)
        rarest = MOST_UNCERTAIN**-TAIL

        def boxes(examples: Examples) -> Iterator[Region]:
            shrinker.show(examples.positives, examples.negatives)
            depth = min(task.history.size / evaluations_a_depth, MOST_DEPTH)
            misses, remaining = 0, None
            while True:
                # Any trial that came of the last box has lessened what remains.
                before, remaining = remaining, task.remaining
                misses = (misses + 1) % MOST_MISSES if before == remaining else 0
                pareto = (rarest + (1 - rarest) * uniform()) ** (-1 / TAIL)
                yield shrinker.box(self.uncertain or int(pareto * (1 + GROWTH * misses)), uniform() ** depth)

        return boxes


@dataclass(frozen=True)
class LinearClassifier:
    """The classifier of the theorems, sign(w·x + b), on bits. Its halfspace is sampled exactly uniformly.

    If `consistent`, it is the widest separator of the examples, which has the zero training error that the
    proofs assume. Otherwise it faces the positives' centroid, which searches far better.
    """

    consistent: bool = False

    def learner(self, task: Task) -> Learner:
        if not task.space.bits.all():
            name = task.space.names[int(task.space.bits.argmin())]
            raise InputError(f"LinearClassifier needs variables of two values, and {name!r} has more")

        def halfspaces(examples: Examples) -> Iterator[Region]:
            positives = np.array(examples.positives) > 0.5
            negatives = np.reshape(examples.negatives, (-1, task.space.size)) > 0.5
            halfspace = (
                Halfspace.between(positives, negatives) if self.consistent else Halfspace.around(positives)
            )
            return itertools.repeat(BitRegion(halfspace, task.rng))

        return halfspaces


class BitRegion:
    """A halfspace of bit strings, as a region of the unit cube."""

    def __init__(self, halfspace: Halfspace, rng: np.random.Generator) -> None:
        self._halfspace, self._rng, self._draws = halfspace, rng, halfspace.draws(rng)

    def sample(self) -> Array | None:
        bits = next(self._draws, None)
        return None if bits is None else (bits + 0.5) / 2

    def contains(self, points: Array) -> Array:
        return self._halfspace.contains(points > 0.5)

    def log_share(self) -> float:
        return self._halfspace.log_share(self._rng)
