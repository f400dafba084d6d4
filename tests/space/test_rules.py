import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import basinwise as bw
from basinwise.space.inequality import Inequality

TENTHS = bw.Float(0, 1, step=0.1)


def allowed(space, rule):
    return [trial.x for trial in bw.Study(space, constraints=rule, strategy="random", seed=0).ask_many(999)]


@pytest.mark.parametrize(
    ("names", "rule", "count"),
    [
        ("abc", "a + b + c == 1", 66),
        ("ab", "a + b <= 0.3", 10),
        ("ab", "a + b < 0.3", 6),
        ("ab", "a + b - 0.3 == 0", 4),
        ("ab", "a + b != 0.3", 117),
        ("ab", "a + b in (0.3, 0.6)", 11),
        ("ab", "3 * a == b", 4),
        ("a", "a % 0.3 == 0", 4),
        ("a", "floor(a / 0.1) == 3", 1),
    ],
)
def test_arithmetic_on_steps_is_that_of_decimals(names, rule, count):
    assert len(allowed(dict.fromkeys(names, TENTHS), rule)) == count


def test_so_is_that_on_arrays_options_and_quotients():
    assert len(allowed(bw.Float(0, 1, step=0.1, shape=3), "sum(x) == 1")) == 66
    assert len(allowed({"a": bw.Choice([0.1, 0.4]), "b": bw.Choice([0.2, 0.5])}, "a + b <= 0.3")) == 1
    assert len(allowed({"a": bw.Int(0, 9), "b": bw.Int(0, 9)}, "a / 10 + b / 10 <= 0.3")) == 10


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(-(10**6), 10**6), st.integers(1, 99), st.integers(0, 8), st.integers(1, 4))
def test_a_sum_of_any_decimal_steps_is_exact(low, step, steps, digits):
    def decimal(whole):
        return float(f"{whole}e-{digits}")

    variable = bw.Float(decimal(low), decimal(low + 4 * step), step=decimal(step))
    found = allowed({"a": variable, "b": variable}, f"a + b == {decimal(2 * low + steps * step):.4f}")
    assert len(found) == 5 - abs(steps - 4)


def test_a_rule_on_continuous_values_gives_no_slack():
    study = bw.Study({"a": bw.Float(0, 1), "b": bw.Float(0, 1)}, constraints="a + b <= 0.5 and a <= 0.1")
    study.add({"a": 0.1, "b": 0.4}, 0)
    with pytest.raises(bw.InputError, match="breaks"):
        bw.Study(study.space.variables, constraints="a <= 0.1", start={"a": math.nextafter(0.1, 1), "b": 0})


def test_a_caret_is_a_power_except_between_truths():
    assert sorted(x["r"] for x in allowed({"r": bw.Int(0, 20)}, "2 * r^2 + 1 <= 101")) == list(range(8))
    assert len(allowed({"a": bw.Bool(), "b": bw.Bool()}, "a ^ b")) == 2
    assert len(allowed({"a": bw.Int(0, 2), "b": bw.Int(0, 2)}, "(a > 0) ^ (b > 0)")) == 4


@pytest.mark.parametrize(
    ("rule", "cs"),
    [
        ("degree < 4 and c < 10", {9}),
        ("c < 10 and degree < 4", {9}),
        ("degree < c < 10", {9}),
        ("(degree < 4) & (c < 10)", {9}),
        ("all([degree < 4, c < 10])", {9}),
        ("not (degree > 3 or c >= 10)", {9}),
        ("degree < 4 or c < 10", {9, 10}),
        ("degree + c < 13", {9, 10}),
    ],
)
def test_the_active_terms_of_a_rule_bind_in_any_order(rule, cs):
    space = {"poly": bw.Bool(), "degree": bw.Int(2, 5, when={"poly": True}), "c": bw.Int(9, 10)}
    assert {x["c"] for x in allowed(space, rule) if not x["poly"]} == cs


@pytest.mark.parametrize("name", ["lambda", "opt.rate", "max", "block size", "n-jobs", "µ", "yield", "2d"])
def test_any_name_may_be_in_a_rule(name):
    space = {"on": bw.Bool(), name: bw.Int(0, 5, when={"on": True}), "mode": bw.Choice([name])}
    found = allowed(space, f"max({name}, 0) <= 1 and `{name}` >= 0 and mode == '{name}'")
    assert sorted(x.get(name, -1) for x in found) == [-1, 0, 1]


def test_a_vast_power_is_infinite():
    assert len(allowed({"n": bw.Int(0, 3)}, "n < 999999**999999 and 9**9**9**n > 0")) == 4


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("a = 1", "write == to compare"),
        ("a + bb < 3", "did you mean 'b'"),
        ("sqr(a) < 3", "did you mean 'sqrt'"),
        ("((a > 0) ^ (b > 0)) and a^2 < 3", r"write a power as \*\*"),
        ("a + b", "must return True or False"),
        ("(c := a) > 0", "more than an expression may hold"),
    ],
)
def test_a_bad_rule_is_named_before_any_evaluation(rule, cause):
    with pytest.raises(bw.InputError, match=cause):
        bw.minimize(pytest.fail, {"a": bw.Int(0, 5), "b": bw.Int(0, 5)}, constraints=rule)


@pytest.mark.parametrize(
    ("text", "values", "margins"),
    [
        ("ms <= 60", {"ms": 70}, [10]),
        ("yield ≥ 80", {"yield": 90}, [-10]),
        ("1 <= a + b <= 3 and a >= 0", {"a": 1, "b": 1}, [-1, -1, -1]),
        ("results.0.mean <= 1", {"results.0.mean": 3}, [2]),
        ("peak memory <= 512", {"peak memory": 500}, [-12]),
        ("peak-mem <= 5", {"peak-mem": 7}, [2]),
        ("peak-mem <= 5", {"peak": 7, "mem": 1}, [1]),
        ("stress <= 2", {"stress": np.array([1.0, 3.0])}, [-1, 1]),
        ("run.cost / mix.oil <= 1", {"run.cost": 6, "mix": {"oil": 2}}, [2]),
        ("a < 2", {"a": 2}, [math.ulp(0)]),
    ],
)
def test_a_limit_gives_its_names_and_margins(text, values, margins):
    limit = pickle.loads(pickle.dumps(Inequality(text)))
    assert limit.margins(values) == margins and set(limit.names_among(values)) == set(values)


def test_a_metric_that_is_over_its_limit_by_the_last_bit_breaks_it():
    assert Inequality("ms <= 60").margins({"ms": 60.00000000000001})[0] > 0
    assert Inequality("0.3 >= ms").margins({"ms": 0.3}) == [0]


@pytest.mark.parametrize("text", ["ms == 60", "ms", "1 < 2", "a < 1 or b < 1", "ms <= 60ms", ""])
def test_a_limit_must_be_an_inequality(text):
    with pytest.raises(bw.InputError, match="limit"):
        Inequality(text)


def tiles(x):
    return x["a"] * x["b"] * x["c"] == 64 and x["d"] * x["e"] * x["f"] == 55


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("rule", ["a*b*c == 64 and d*e*f == 55", tiles])
def test_the_budget_is_spent_where_equalities_allow_next_to_nothing(rule, seed):
    space = {name: bw.Int(1, 64) for name in "abcdef"}
    result = bw.minimize(
        lambda x: x["a"] + x["f"], space, constraints=rule, budget=12, seed=seed, noisy=False
    )
    assert len({repr(trial.x) for trial in result.trials if tiles(trial.x)}) == 12


@pytest.mark.parametrize("seed", range(3))
def test_products_of_large_primes_are_found(seed):
    space = dict.fromkeys("abcdef", bw.Int(1, 64))
    rules = ["a*b == 391", "c*d*e*f == 1001"]
    result = bw.minimize(lambda x: x["a"], space, constraints=rules, budget=2, seed=seed, noisy=False)
    assert all(math.prod(trial.x.values()) == 391 * 1001 for trial in result.trials) and result.nfev == 2


@pytest.mark.parametrize(
    ("variable", "rule", "count"),
    [
        (bw.Float(0, 1, step=1 / 3), "a + b + c == 1", 10),
        (bw.Int(0, 1), "round(a + b + c, -10**9) == 0", 8),
        (bw.Int(0, 3), "0 < (a & 1) < 2 and b + c == 0", 2),
    ],
)
def test_thirds_rounding_and_bits(variable, rule, count):
    space = dict.fromkeys("abc", variable)
    assert bw.minimize(lambda x: 0, space, constraints=rule, strategy="grid", noisy=False).nfev == count


@pytest.mark.parametrize("rule", ["r > 2 & r < 6", "r < 2 | r > 18"])
def test_comparisons_joined_as_bits_are_refused(rule):
    with pytest.raises(bw.InputError, match="write `and` or `or`"):
        bw.minimize(lambda x: 0, {"r": bw.Int(0, 20)}, constraints=rule)


def test_a_function_gets_the_very_decimals_of_the_steps():
    seen = set()

    def rule(x):
        seen.update(x.values())
        return round(x["a"] + x["b"], 9) <= 0.3

    space = {"a": bw.Float(0, 0.7, step=0.1), "b": bw.Float(0.1, 0.7, step=0.1)}
    result = bw.minimize(lambda x: -x["a"] * x["b"], space, constraints=rule, noisy=False, strategy="grid")
    assert seen == {0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7}
    assert result.nfev == 6 and sorted(result.x.values()) == [0.1, 0.2]
