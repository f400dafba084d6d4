import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from basinwise.models.halfspace import Halfspace


def every_string(n):
    return np.array(list(itertools.product([False, True], repeat=n)))


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([0, 1, -1, 2.5, -0.3, 1e-4, 40]), min_size=1, max_size=6), st.floats(-1, 1))
def test_draws_are_uniform_and_the_share_is_right(weights, height):
    halfspace, rng = Halfspace(weights, height * np.abs(weights).sum()), np.random.default_rng(0)
    inside = halfspace.contains(every_string(len(weights)))
    draws = np.array(list(itertools.islice(halfspace.draws(rng), 1500)))
    counts = np.bincount(draws @ 2 ** np.arange(len(weights))[::-1], minlength=len(inside))
    assert not counts[~inside].any()
    assert inside.sum() == 1 or stats.chisquare(counts[inside]).pvalue > 1e-5
    assert np.exp(halfspace.log_share(rng)) == pytest.approx(inside.mean(), rel=0.15)


@pytest.mark.parametrize("ones", [120, 190, 200])
def test_a_corner_of_a_large_space(ones):
    halfspace, rng = Halfspace(np.ones(200), 2 * ones - 200), np.random.default_rng(0)
    assert halfspace.log_share(rng) == pytest.approx(stats.binom.logsf(ones - 1, 200, 0.5), abs=0.1)
    on_boundary = np.mean([bits.sum() == ones for bits in itertools.islice(halfspace.draws(rng), 1000)])
    assert on_boundary == pytest.approx(
        stats.binom.pmf(ones, 200, 0.5) / stats.binom.sf(ones - 1, 200, 0.5), abs=0.05
    )


def test_an_empty_halfspace_has_no_draws():
    halfspace, rng = Halfspace([1, -1], 2.1), np.random.default_rng(0)
    assert list(halfspace.draws(rng)) == []
    assert halfspace.log_share(rng) == -np.inf


def test_the_separator_makes_no_training_error_and_survives_a_contradiction():
    bits = every_string(7)
    good = bits @ np.array([5, -3, 2, 1, 1, -1, 0.5]) > 3
    assert (Halfspace.between(bits[good], bits[~good]).contains(bits) == good).all()
    confused = Halfspace.between(bits[good], np.vstack([bits[~good], bits[good][:1]]))
    assert (confused.contains(bits) == good).mean() > 0.8
