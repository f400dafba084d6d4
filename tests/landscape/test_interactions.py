import itertools
import tracemalloc

import numpy as np
import pytest

import basinwise as bw


def mattering(landscape):
    return {frozenset(names) for names, pair in landscape.interactions.items() if pair.verdict == "matters"}


@pytest.mark.parametrize("centre", [(0, 0), (1, -1)])
def test_a_product_is_reported_even_where_neither_factor_has_an_effect(at, centre):
    def objective(p):
        return p["x"] * p["y"] + p["z"] ** 2

    space = dict.fromkeys("xyz", bw.Float(-1, 1))
    landscape = bw.explain(at(objective, space, dict(zip("xyz", (*centre, 0), strict=True))), objective)
    assert mattering(landscape) == {frozenset("xy")}
    assert landscape.interactions["y", "x"] == landscape.interactions["x", "y"]
    assert abs(landscape.interactions["x", "y"].size) == pytest.approx(4 if any(centre) else 1)
    assert landscape.interactions["x", "z"].verdict == "negligible"


def test_a_pair_that_shows_only_for_two_options(at):
    space = {"a": bw.Choice(range(4)), "b": bw.Choice(range(4)), "n": bw.Int(0, 9), "on": bw.Bool()}

    def objective(x):
        return x["a"] + x["b"] + 2 * (x["a"] == 1 and x["b"] == 2) + x["n"] * (1 + x["on"])

    landscape = bw.explain(at(objective, space, {"a": 0, "b": 0, "n": 0, "on": False}), objective, budget=100)
    assert mattering(landscape) == {frozenset("ab"), frozenset(["n", "on"])}
    assert (landscape.interactions["a", "b"].size, landscape.interactions["a", "b"].values) == (2, (1, 2))


@pytest.mark.parametrize("noise", [0, 0.05])
def test_ten_pairs_among_a_hundred_flags(at, noise):
    rng = np.random.default_rng(0)
    weights = rng.uniform(2, 3, 100)
    # The first two would cancel in any test that moves their three flags together.
    pairs = {(0, 1): 1, (0, 2): -1} | {(10 * k, 10 * k + 7): (-1) ** k for k in range(1, 9)}

    def objective(x):
        return (
            weights @ x + sum(size * (x[i] & x[j]) for (i, j), size in pairs.items()) + noise * rng.normal()
        )

    landscape = bw.explain(at(objective, bw.Bool(shape=100), np.zeros(100, bool)), objective, budget=990)
    assert mattering(landscape) == {frozenset([f"x[{i}]", f"x[{j}]"]) for i, j in pairs}
    if not noise:
        assert landscape.nfev < 400
        assert landscape.interactions["x[3]", "x[4]"].verdict == "negligible"


def test_memory_does_not_grow_with_the_square_of_the_idle_parameters():
    study, rng = bw.Study(bw.Bool(shape=2000), noisy=False), np.random.default_rng(0)
    for few in rng.random((60, 8)) < 0.5:
        study.add(np.pad(few, (0, 1992)), few.sum() + 2 * few[0] * few[1])
    explain, result = bw.explain, study.result()
    tracemalloc.start()
    try:
        assert mattering(explain(result)) == {frozenset(["x[0]", "x[1]"])}
        assert tracemalloc.get_traced_memory()[1] < 2000**2 * 8
    finally:
        tracemalloc.stop()


def test_many_curved_floats_with_one_pair(at):
    def objective(x):
        return np.abs(x).sum() + np.sin(x[3]) * x[40]

    landscape = bw.explain(at(objective, bw.Float(-1, 2, shape=45), np.zeros(45)), objective, budget=400)
    assert mattering(landscape) == {frozenset(["x[3]", "x[40]"])}


def test_pairs_that_were_never_tried_are_unknown(at):
    def objective(x):
        return float(x.sum() + x[4] * x[5])

    result = at(objective, bw.Bool(shape=6), np.zeros(6, bool), noisy=False)
    interactions = bw.explain(result, objective, budget=6).interactions
    names = [f"x[{i}]" for i in range(6)]
    assert {interactions[pair].verdict for pair in itertools.combinations(names, 2)} == {"unknown"}
    with pytest.raises(KeyError, match="did you mean"):
        interactions["x[0]", "x[60]"]
