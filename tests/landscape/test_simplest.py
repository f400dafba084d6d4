import numpy as np
import pytest

import basinwise as bw

USEFUL = [3, 50, 77, 120, 160, 199]


@pytest.mark.parametrize(("noise", "budget"), [(0, 120), (0, 500), (0.1, 800)])
def test_six_of_two_hundred_flags_do_the_work(at, noise, budget):
    rng = np.random.default_rng(0)

    def speed(x):
        return 2 * x[USEFUL[:4]].sum() + 3 * x[USEFUL[4:]].all() + 1e-3 * x.sum() + noise * rng.normal()

    result = at(speed, bw.Bool(shape=200), np.ones(200, bool), direction="maximize")
    simplest = bw.explain(result, speed, budget=budget, baseline=np.zeros(200, bool)).simplest
    assert np.flatnonzero(simplest.x).tolist() == USEFUL
    assert simplest.changes == {f"x[{i}]": (False, True) for i in USEFUL}
    assert simplest.differing == 200
    assert simplest.kept > 0.95
    assert simplest.minimal


def test_the_baseline_keeps_its_exact_values_and_takes_starts(at):
    space = {"a": bw.Float(0, 7), "b": bw.Float(1e-3, 1, log=True, start=0.1), "c": bw.Float(0, 7)}

    def objective(x):
        return (x["a"] - 5) ** 2 + 0.01 * (x["b"] + x["c"])

    result = at(objective, space, {"a": 5, "b": 1e-3, "c": 0})
    simplest = bw.explain(result, objective, baseline={"a": 1, "c": 0.3}).simplest
    assert simplest.x == {"a": 5, "b": 0.1, "c": 0.3}
    assert (simplest.fun, simplest.baseline_fun) == pytest.approx((0.004, 16.004))


def test_a_baseline_that_is_as_good_needs_no_change(at):
    result = at(lambda x: 1.0, bw.Bool(shape=5), np.ones(5, bool))
    assert bw.explain(result, lambda x: 1.0, baseline=np.zeros(5, bool)).simplest.changes == {}


def test_without_evaluations_nothing_is_claimed(at):
    result = at(np.sum, bw.Bool(shape=5), np.zeros(5, bool))
    simplest = bw.explain(result, baseline=np.ones(5, bool)).simplest
    assert len(simplest.changes) == 5
    assert not simplest.minimal
