"""The default search on spaces of bits: each kind of structure is found and used."""

import heapq
import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import basinwise as bw


def disguised(loss, size, seed=0):
    """The loss of the wrong bits, shuffled and flipped. Each loss here is 0 when none is wrong."""
    rng = np.random.default_rng(seed)
    order, flips = rng.permutation(size), rng.random(size) < 0.5
    return lambda x: float(loss(x[order] ^ flips))


def solve(loss, size, budget, seed=0, **options):
    space = bw.Bool(shape=size)
    return bw.minimize(disguised(loss, size, seed), space, budget=budget, seed=seed, target=0, **options)


def weights(size):
    return np.random.default_rng(size).lognormal(0, 1.5, size)


def leading(wrong):
    return len(wrong) - np.argmax(np.append(wrong, True))


def ring(wrong):
    return (wrong != np.roll(wrong, 1)) @ weights(len(wrong))


def curved(wrong):
    return np.sqrt(wrong @ weights(len(wrong)))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "effects", [np.ones(100), weights(100), 1.3 ** np.arange(100), np.arange(100) % 3 + 1]
)
def test_additive_functions_take_ten_evaluations_more_than_bits(effects, seed):
    assert solve(lambda wrong: wrong @ effects, 100, 110, seed).fun == 0


@pytest.mark.parametrize("seed", range(2))
def test_leading_ones_takes_under_six_evaluations_a_bit(seed):
    assert solve(leading, 100, 600, seed).fun == 0


def test_leading_ones_is_seen_to_be_flat_wherever_the_first_points_fall():
    assert all(solve(leading, 50, 400, seed).fun == 0 for seed in range(50))


def test_steps_that_need_two_bits_at_once_are_climbed():
    assert solve(lambda wrong: (leading(wrong) + 1) // 2, 40, 600).fun == 0


def test_a_smooth_function_takes_under_three_evaluations_a_bit():
    assert np.median([solve(curved, 40, 120, seed).fun for seed in range(7)]) == 0


@pytest.mark.parametrize("seed", range(6))
def test_rounding_that_hides_single_flips_is_seen_through(seed):
    assert solve(lambda wrong: wrong.sum() // 3, 60, 120, seed).fun == 0


def test_a_budget_far_below_the_number_of_bits_gains_more_than_a_bit_an_evaluation():
    assert solve(lambda wrong: np.sqrt(wrong.sum()), 4000, 150).fun ** 2 < 2000 - 200


@pytest.mark.parametrize(("size", "budget"), [(200, 200), (10_000, 300)])
def test_a_few_bits_that_matter_are_found_with_fewer_evaluations_than_bits(size, budget):
    assert solve(lambda wrong: curved(wrong[:10]), size, budget).fun == 0


@pytest.mark.parametrize(("scale", "offset"), [(1e18, 0), (1e-18, 0), (1, 1e9)])
@pytest.mark.parametrize("loss", [np.sum, leading, curved])
def test_units_do_not_matter(loss, scale, offset):
    hidden = disguised(loss, 24)
    result = bw.minimize(
        lambda x: offset + scale * hidden(x), bw.Bool(shape=24), budget=400, seed=0, target=offset
    )
    assert hidden(result.x) == 0


@pytest.mark.parametrize(
    "limit", [lambda x: x.sum() == 5, lambda x: x.sum() <= 5], ids=["exactly", "at most"]
)
def test_a_limit_on_the_count_is_met_by_swaps(limit):
    gains = weights(40)
    best = np.sort(gains)[-5:].sum() - 1e-9
    space = bw.Bool(shape=40)
    result = bw.maximize(lambda x: x @ gains, space, budget=600, target=best, seed=0, constraints=limit)
    assert set(np.flatnonzero(result.x)) == set(np.argsort(gains)[-5:])


def test_failures_are_avoided():
    def fragile(wrong):
        return np.nan if wrong[0] or wrong[1:3].all() else curved(wrong)

    results = [solve(fragile, 30, 150, seed) for seed in range(7)]
    assert np.median([result.fun for result in results]) == 0
    assert np.median([np.mean([t.state == "failed" for t in result.trials]) for result in results]) < 1 / 3


def test_bits_behind_a_condition_are_reached():
    space = {"on": bw.Bool(), "inner": bw.Bool(shape=12, when={"on": True}), "outer": bw.Bool(shape=12)}

    def loss(p):
        return curved(p["outer"]) + (curved(~p["inner"]) if p["on"] else 3.0)

    # The branch that is off is the better one at first, so it takes a lucky restart to leave it.
    assert np.median([bw.minimize(loss, space, budget=300, seed=s, target=0).nfev for s in range(5)]) < 250


@pytest.mark.parametrize(("size", "wrong"), [(60, 3), (600, 30)])
def test_a_good_start_is_built_upon(size, wrong):
    start = np.arange(size) < wrong
    result = bw.minimize(lambda x: np.sqrt(x.sum()), bw.Bool(shape=size), budget=size, seed=0, start=start)
    assert result.fun < np.sqrt(wrong)


def test_many_bits_are_searched_under_a_limit_that_random_points_break():
    result = bw.maximize(
        lambda x: np.sqrt(x @ weights(400)),
        bw.Bool(shape=400),
        budget=300,
        seed=0,
        start=np.arange(400) < 10,
        constraints=lambda x: x.sum() <= 10,
    )
    assert result.fun**2 > 3 * weights(400)[:10].sum()


def time_to_solve(loss, size, workers, seed):
    """On a simulated clock, with uneven durations."""
    study, hidden = bw.Study(bw.Bool(shape=size), seed=seed, noisy=False), disguised(loss, size)
    rng, running, now = np.random.default_rng(seed), [], 0.0
    for _ in range(20 * size):
        while len(running) < workers:
            trial = study.ask()
            heapq.heappush(running, (now + rng.uniform(0.5, 1.5), trial.id, trial))
        now, _, trial = heapq.heappop(running)
        study.tell(trial, hidden(trial.x))
        if hidden(trial.x) == 0:
            return now
    raise AssertionError("not solved")


@pytest.mark.parametrize(("loss", "size"), [(np.sum, 100), (curved, 50), (curved, 400)])
def test_eight_workers_finish_four_times_sooner(loss, size):
    alone, together = (np.median([time_to_solve(loss, size, w, seed) for seed in range(5)]) for w in (1, 8))
    assert together < alone / 4


def test_a_trial_that_is_never_told_holds_nothing_up():
    def best(seed):
        study, hidden = bw.Study(bw.Bool(shape=30), seed=seed, noisy=False), disguised(curved, 30)
        for count in range(150):
            trial = study.ask()
            if count not in (2, 40):
                study.tell(trial, hidden(trial.x))
        return study.result().fun

    assert np.median([best(seed) for seed in range(5)]) == 0


@pytest.mark.parametrize("size", [1, 2, 3, 8])
def test_a_vast_budget_on_a_few_paired_bits_ends_cleanly(size):
    result = bw.minimize(lambda x: ring(x) + x[0], bw.Bool(shape=size), budget=1000, seed=0, noisy=False)
    assert (result.fun, result.nfev) == (0, 2**size)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(1, 6), st.sampled_from(["any", "coarse", "pair", "failing"]), st.integers(0, 99))
def test_a_small_space_is_gone_through_whatever_it_holds(size, kind, seed):
    values = np.random.default_rng(seed).normal(size=2**size)
    table = {
        bits: {
            "any": value,
            "coarse": round(value),
            "pair": bits[0] * bits[-1] - sum(bits) / 3,
            "failing": value if value < 0 or not any(bits) else np.inf,
        }[kind]
        for bits, value in zip(itertools.product([0, 1], repeat=size), values, strict=True)
    }
    result = bw.minimize(lambda x: table[tuple(x)], bw.Bool(shape=size), budget=200, seed=seed, noisy=False)
    assert (result.fun, result.nfev) == (min(table.values()), 2**size)


def test_a_penalty_beside_tiny_values_does_not_blind_the_model():
    def loss(wrong):
        return 1e308 if wrong[:2].all() else 1e-250 * wrong.sum() ** 2

    assert solve(loss, 20, 200).fun == 0
