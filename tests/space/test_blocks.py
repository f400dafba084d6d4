import itertools
import math
from collections import Counter
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import basinwise as bw
from basinwise.space import Mixture, Permutation, Space
from basinwise.strategies.registry import CLASSES

STEPS = ["cut", "drill", "paint", "pack"]
SPACE = {
    "order": Permutation(STEPS, start=STEPS[::-1]),
    "coat": bw.Bool(),
    "blend": Mixture(
        {"oil": (10, 60), "wax": bw.Int(0, 30, step=5), "water": None}, 100, when={"coat": True}
    ),
    "heat": bw.Float(1, 9),
}


def loss(x):
    blend = x.get("blend", {"oil": 0})
    return x["order"].index("drill") + ((blend["oil"] - 30) / 20) ** 2 + (x["heat"] - 4) ** 2 / 9


def asked(space, count=999, **options):
    return [trial.x for trial in bw.Study(space, seed=0, strategy="random", **options).ask_many(count)]


@pytest.mark.parametrize("strategy", sorted(CLASSES.keys() - {"grid"}))
def test_every_strategy_gives_valid_orders_and_mixtures_which_a_study_keeps(strategy, tmp_path):
    rule = "order.index('cut') > order.index('pack') and blend.oil >= blend.wax"
    run = {"seed": 0, "strategy": strategy, "constraints": rule, "study": tmp_path / "s.db"}
    bw.minimize(loss, SPACE, budget=10, **run)
    result = bw.minimize(loss, SPACE, budget=25, **run)
    points = [trial.x for trial in result.trials]
    assert points == [trial.x for trial in bw.load(tmp_path / "s.db").trials]
    assert points[0]["order"] == STEPS[::-1]
    for x in points:
        assert sorted(x["order"]) == sorted(STEPS) and x["order"].index("cut") > x["order"].index("pack")
        if x["coat"]:
            assert sum(Decimal(repr(share)) for share in x["blend"].values()) == 100
            assert 10 <= x["blend"]["oil"] <= 60 and x["blend"]["wax"] in range(0, 31, 5)


def test_a_small_space_of_orders_is_exhausted():
    result = bw.minimize(lambda order: order.index(3), Permutation(range(4)), budget=99, noisy=False)
    assert sorted(tuple(trial.x) for trial in result.trials) == list(itertools.permutations(range(4)))
    assert "every point" in result.message


def test_a_lone_order_or_mixture_takes_one_start_or_several():
    assert asked(Permutation(["a", "c"]), 1, start=["c", "a"]) == [["c", "a"]]
    assert asked(Permutation(range(3)), 2, start=[[2, 0, 1], [1, 0, 2]]) == [[2, 0, 1], [1, 0, 2]]
    assert asked(Mixture(["a", "b"]), 2, start=[{"a": 1}, {"b": 1}]) == [{"a": 1, "b": 0}, {"a": 0, "b": 1}]


def test_samples_are_uniform():
    rng, orders, shares = np.random.default_rng(0), Space(Permutation(range(3))), Space(Mixture(STEPS))
    counts = Counter(map(tuple, orders.numbers(orders.sample(rng, 3000))))
    assert len(counts) == 6 and min(counts.values()) > 400
    assert (shares.numbers(shares.sample(rng, 3000)) > 0.5).mean() == pytest.approx(1 / 8, abs=0.02)


SHARE = st.tuples(st.integers(0, 4), st.integers(0, 5), st.sampled_from([1, 1, 2, 3, 5]))


@settings(max_examples=80, derandomize=True, deadline=None)
@given(st.lists(SHARE, min_size=2, max_size=4), st.integers(1, 25), st.sampled_from([1, 10, 100]))
def test_a_mixture_on_any_steps_has_exactly_the_recipes_that_add_up(shares, total, unit):
    levels = [range(low, low + count * step + 1, step) for low, count, step in shares]
    recipes = {tuple(n / unit for n in each) for each in itertools.product(*levels) if sum(each) == total}
    parts = {f"p{i}": bw.Float(r[0] / unit, r[-1] / unit, step=r.step / unit) for i, r in enumerate(levels)}
    if not recipes:
        with pytest.raises(bw.InputError, match="add up to"):
            Space(Mixture(parts, total / unit))
        return
    space, rng = Space(Mixture(parts, total / unit)), np.random.default_rng(0)
    assert space.count == len(recipes)
    assert set(map(tuple, space.listed(np.arange(len(recipes))))) == recipes
    points = space.snap(rng.normal(0.5, 1, (40, space.size)))
    assert np.array_equal(space.snap(points), points)
    for block in space.blocks:
        near = block.neighbours(rng, points, rng.random(len(points)))
        points = np.vstack([points, near, space.moved(points[0], 0, 1)])
    assert set(map(tuple, space.numbers(points))) <= recipes


@pytest.mark.parametrize("total", [1, 100, 0.3, 2.5e-9, 7e6])
def test_shares_without_steps_add_up_as_printed(total):
    for x in asked(Mixture(STEPS, total), 50):
        assert sum(Decimal(f"{share:.15g}") for share in x.values()) == Decimal(repr(total))
        assert math.fsum(x.values()) == pytest.approx(total, rel=1e-15)


def test_the_rest_of_a_block_gives_way():
    space = Space({"order": Permutation(STEPS), "mix": Mixture(["a", "b", "c"], 100, step=1)})
    point = space.points(space.encode({"order": STEPS, "mix": {"a": 40, "b": 40, "c": 20}}))
    x = space.decode(space.numbers(space.moved(space.moved(point, 0, 0.6), 4, 0.7)))
    assert x == {"order": ["drill", "paint", "cut", "pack"], "mix": {"a": 70, "b": 20, "c": 10}}
    held = space.along(np.array([0, 2, 5, 6]), point)
    for numbers in held.numbers(np.random.default_rng(0).random((9, 4))):
        x = held.decode(numbers)
        assert x["order"][1::2] == STEPS[1::2] and x["mix"]["a"] == 40 and sum(x["mix"].values()) == 100


def test_an_ingredient_may_join_a_study_and_items_may_be_listed_anew(tmp_path):
    def run(items, ingredients, budget):
        space = {"order": Permutation(items), "mix": Mixture(ingredients, step=0.1)}
        return bw.minimize(lambda x: x["mix"]["a"], space, budget=budget, study=tmp_path / "s.db", seed=0)

    before = [trial.x for trial in run(STEPS, ["a", "b"], 5).trials]
    after = [trial.x for trial in run(STEPS[::-1], ["c", "b", "a"], 6).trials]
    assert after[:5] == [x | {"mix": x["mix"] | {"c": 0}} for x in before]


@pytest.mark.parametrize(
    ("variable", "cause"),
    [
        (Permutation("abc"), "must be a list"),
        (Permutation(["a", "a"]), "listed twice"),
        (Permutation(range(10**9)), "1 to 1,000 items"),
        (Permutation(STEPS, start=STEPS[1:]), "'cut' 0 times"),
        (Mixture(["a"]), "at least two"),
        (Mixture(["a", "b"], 100, step=3), "cannot add up to 100"),
        (Mixture({"a": (0, 0.3), "b": (0, 0.3)}), "between 0 and 0.6"),
        (Mixture({"a": (-1, 1), "b": None}), "below 0"),
        (Mixture({"a": bw.Float(0.1, 1, log=True), "b": None}), "ingredient 'a'"),
        (Mixture(["a", "b"], start={"a": 0.5, "b": 0.4}), "add up to 0.9"),
    ],
)
def test_a_bad_order_or_mixture_is_named(variable, cause):
    with pytest.raises(bw.InputError, match=f"'v'.*{cause}"):
        bw.minimize(pytest.fail, {"v": variable})
