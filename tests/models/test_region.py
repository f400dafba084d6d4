import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import basinwise as bw
from basinwise.models.region import Shrinker
from basinwise.space import Space


def left_free_by_algorithm_2(order, positive, negatives, most_free):
    free = list(order)
    while any(set(np.flatnonzero(x != positive)) <= set(free) for x in negatives) or len(free) > most_free:
        free.pop(0)
    return frozenset(free)


@pytest.mark.parametrize("most_free", [1, 2, 4])
def test_boxes_on_bits_have_the_law_of_algorithm_2(most_free):
    space = Space(bw.Bool(shape=5))
    positive, *negatives = space.snap(
        np.array([[0, 0, 0, 0, 0], [1, 0, 0, 0, 0], [0, 1, 1, 0, 0], [0, 1, 0, 1, 1]])
    )
    orders = list(itertools.permutations(range(5)))
    exact = Counter(left_free_by_algorithm_2(order, positive, negatives, most_free) for order in orders)
    shrinker = Shrinker(space, np.random.default_rng(0))
    shrinker.show([positive], [*negatives, positive])  # a copy of the positive changes nothing
    drawn = Counter(frozenset(shrinker.box(most_free).free) for _ in range(20 * len(orders)))
    assert drawn.keys() == exact.keys()
    assert (
        stats.chisquare([drawn[free] for free in exact], [20 * count for count in exact.values()]).pvalue
        > 1e-3
    )


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.integers(1, 5))
def test_a_box_holds_its_positive_and_its_samples_and_no_negative(seed, most_free):
    space = Space(
        {"f": bw.Float(0, 1), "i": bw.Int(1, 9, log=True), "c": bw.Choice([1, 2, 3]), "b": bw.Bool()}
    )
    rng = np.random.default_rng(seed)
    positive, *others = space.snap(space.sample(rng, 12))
    negatives = np.where(rng.random((11, 4)) < 0.4, others, positive)
    negatives = negatives[(negatives != positive).any(axis=1)]
    shrinker = Shrinker(space, rng)
    shrinker.show([positive], list(negatives))
    for _ in range(10):
        box = shrinker.box(most_free)
        assert len(box.free) <= most_free
        assert box.contains(np.array([positive, box.sample()])).all()
        assert not box.contains(negatives).any()
