"""Sampling and classification: Algorithm 1 of Qian and Yu, "On Sampling-and-Classification Optimization in
Discrete Domains". Label the best of a sample positive, learn a region that holds them, and sample that."""

from __future__ import annotations

import bisect
import itertools
import math
import random
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from basinwise.errors import InputError, whole_number
from basinwise.space import Array
from basinwise.strategies.classifiers import Classifier, CoordinateShrinking, Examples, Region
from basinwise.strategies.estimators import Estimator
from basinwise.strategies.protocol import Search, Step, Task

REDRAWS = 16
PATIENCE = 5  # evaluations a variable without a gain, by which nearly every single change has been tried


@dataclass(frozen=True)
class SAC:
    """The defaults are the paper's RACOS, read with a region for each sample and with elitism.

    classifier: `CoordinateShrinking`, `LinearClassifier`, one of scikit-learn's, or your own `Classifier`.
    balance: λ, the chance of sampling the learnt region rather than the whole space.
    samples: m, the size of a generation.
    quantile: the share of a generation that is positive, with whatever ties with it.
    thresholds: α₁, α₂, ... in place of the quantile; the last goes on. Negate them when maximising.
    per_sample: learn a region for each sample; as printed, one serves a whole generation.
    elitist: keep the best point so far among the examples; as printed, it is forgotten.
    sequential: learn after every evaluation, from the best m points so far, and not by generations.
        It moves on from a local optimum, and `elitist` does not apply.
    """

    classifier: Any = field(default_factory=CoordinateShrinking)
    balance: float = 0.95
    samples: int = 10
    quantile: float = 0.1
    thresholds: Sequence[float] | None = None
    per_sample: bool = True
    elitist: bool = True
    sequential: bool = False

    def __post_init__(self) -> None:
        whole_number("samples", self.samples)
        for name in ("balance", "quantile"):
            if not (isinstance(share := getattr(self, name), Real) and 0 <= float(share) <= 1):
                raise InputError(f"{name} must be from 0 to 1, not {share!r}")
        listed = np.asarray([0] if self.thresholds is None else self.thresholds)
        if listed.ndim != 1 or not listed.size or listed.dtype.kind not in "iuf":
            raise InputError(
                f"thresholds must be a list of values, one a generation, not {self.thresholds!r}"
            )
        usable = isinstance(self.classifier, Classifier) or hasattr(self.classifier, "predict")
        if not usable or isinstance(self.classifier, type):
            raise InputError(
                "classifier must be an object such as CoordinateShrinking(), LinearClassifier() "
                f"or a scikit-learn classifier, not {self.classifier!r}"
            )

    @classmethod
    def as_printed(cls, **settings: Any) -> SAC:
        """Algorithms 1 and 2 to the letter."""
        return cls(per_sample=False, elitist=False, **settings)

    def start(self, task: Task) -> Search:
        return _Sequential(self, task) if self.sequential else _ByGenerations(self, task)


def as_classifier(classifier: Any) -> Classifier:
    return classifier if isinstance(classifier, Classifier) else Estimator(classifier)


# A value, an age and a point. It sorts best first, and the newest of equals first, which lets a search drift
# across a plateau.
_Sample = tuple[float, int, Array]


class _SacSearch:
    """The loop. Its two subclasses differ in which samples they learn from, and when."""

    def __init__(self, settings: SAC, task: Task, redraws: int) -> None:
        self.settings, self.task, self._size = settings, task, int(settings.samples)
        self._redraws = redraws  # of a point that is known
        self._quota = max(1, round(settings.quantile * self._size))
        self._learn = as_classifier(settings.classifier).learner(task)
        self._regions: Iterator[Region] | None = None
        self._training: list[_Sample] = []
        self._failures: deque[Array] = deque(maxlen=self._size)  # the latest stay negative examples
        self._ages = itertools.count(0, -1)
        self._uniform = random.Random(int(task.rng.integers(2**63))).random  # quicker than NumPy for one
        self._rows_read = 0

    def _new_samples(self) -> list[_Sample]:
        """Every finished trial is a sample, whoever proposed it."""
        history, samples = self.task.history, []
        while (row := self._rows_read) < history.size:
            point, value = history.at(row)
            samples.append((value, next(self._ages), point))
            if value == math.inf:
                self._failures.append(point)
            self._rows_read += 1
        return samples

    def _classify(self, generation: int, most_by_quantile: int) -> None:
        """Lines 4 and 5. Ties with the threshold are positive, since sign(0) = +1; failures never are."""
        schedule, (values, _, points) = self.settings.thresholds, zip(*self._training, strict=True)
        if schedule is None:
            threshold, values = values[self._quota - 1], values[:most_by_quantile]
        else:
            threshold = schedule[min(generation, len(schedule)) - 1]
        positives = min(bisect.bisect_right(values, threshold), bisect.bisect_left(values, math.inf))
        self._regions = None
        if positives:
            regions = self._learn(
                Examples(points[:positives], [*points[positives:], *self._failures], threshold)
            )
            self._regions = regions if self.settings.per_sample else itertools.repeat(next(regions))

    def _draw(self) -> Array:
        """Line 8. Without a positive, or with an empty region, the whole space is all there is."""
        task, regions, point = self.task, self._regions, None
        if regions is not None and self._uniform() < self.settings.balance:
            point, redraws = next(regions).sample(), self._redraws
            while redraws and point is not None and task.known(point):
                point, redraws = next(regions).sample(), redraws - 1
        return task.space.sample(task.rng, 1)[0] if point is None else point


class _ByGenerations(_SacSearch):
    def __init__(self, settings: SAC, task: Task) -> None:
        super().__init__(settings, task, redraws=0)
        self._generation = 0
        self._arrived: list[_Sample] = []

    def step(self) -> Step:
        self._arrived += self._new_samples()
        if len(self._arrived) >= self._size:
            generation, self._arrived = sorted(self._arrived)[: self._size], []
            if self.settings.elitist and self._training and self._training[0] < generation[0]:
                generation.insert(0, self._training[0])
            self._training = generation
            self._generation += 1
            self._classify(self._generation, most_by_quantile=len(generation))
        point = self._draw()
        value = yield point
        if self.task.history.size == self._rows_read:  # answered for free, yet one of the generation
            self._arrived.append((value, next(self._ages), self.task.space.snap(point)))


class _Sequential(_SacSearch):
    def __init__(self, settings: SAC, task: Task) -> None:
        # The driver would answer a known point for free, but it is several times quicker to draw again.
        super().__init__(settings, task, redraws=0 if task.space.floats.all() else REDRAWS)
        self._patience = PATIENCE * task.space.size + 2 * self._size
        self._last_gain = 0

    def step(self) -> Step:
        training, size, changed = self._training, self._size, False
        for sample in self._new_samples():
            if len(training) < size or sample[0] < training[0][0]:
                self._last_gain = self._rows_read
            if len(training) < size or sample < training[-1] or sample[0] == math.inf:
                bisect.insort(training, sample)
                del training[size:]
                changed = len(training) == size
        if changed:
            # Only the newest of equals are positive: a crowd would cross a plateau more slowly.
            self._classify(self._rows_read // size, most_by_quantile=self._quota)
        # At a local optimum, forget the examples: the next m points, drawn about it, take their place.
        if self._rows_read - self._last_gain > self._patience:
            training.clear()
        yield self._draw()
