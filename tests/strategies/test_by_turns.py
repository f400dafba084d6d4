"""The default search on many floats among other variables."""

import numpy as np
import pytest

import basinwise as bw

BOTTOM = np.random.default_rng(0).uniform(1, 4, 200)


def space_of(floats):
    return {"x": bw.Float(0.5, 5, shape=floats), "k": bw.Int(1, 20), "c": bw.Choice(["a", "b", "c"])}


def loss(p):
    offsets = p["x"] - BOTTOM[: len(p["x"])]
    return np.mean((offsets + np.roll(offsets, 1) / 3) ** 2) + abs(p["k"] - 17) / 10 + (p["c"] != "c")


@pytest.mark.parametrize(("floats", "budget"), [(25, 600), (200, 1500)])
def test_the_floats_are_polished_and_the_rest_are_found(floats, budget):
    result = bw.minimize(loss, space_of(floats), budget=budget, target=1e-3, seed=0)
    assert result.fun <= 1e-3
    assert (result.x["k"], result.x["c"]) == (17, "c")


def test_a_float_of_another_branch_is_tuned():
    space = space_of(50) | {"rate": bw.Float(0, 1, when={"c": "c"})}
    result = bw.minimize(lambda p: loss(p) + (p.get("rate", 0.9) - 0.9) ** 2, space, budget=900, seed=0)
    assert result.x["rate"] == pytest.approx(0.9, abs=0.02)


def test_a_constraint_between_the_parts_is_kept():
    def allowed(p):
        return bool(p["k"] + p["x"][0] <= 15)

    result = bw.minimize(loss, space_of(70), budget=600, constraints=allowed, seed=0)
    assert all(allowed(trial.x) for trial in result.trials)
    assert result.x["k"] >= 11
    assert result.fun < 0.8


def test_a_resumed_study_goes_on_as_an_unbroken_one(tmp_path):
    settings = {"space": space_of(50), "budget": 400, "seed": 0}
    bw.minimize(loss, **settings, study=tmp_path / "a.db", callback=lambda trial: trial.id == 250)
    resumed, unbroken = bw.minimize(loss, **settings, study=tmp_path / "a.db"), bw.minimize(loss, **settings)
    assert [trial.value for trial in resumed.trials] == [trial.value for trial in unbroken.trials]


def test_eight_workers_that_finish_in_any_order_find_it_too():
    study, rng = bw.Study(space_of(50), seed=0, budget=1000), np.random.default_rng(0)
    running = study.ask_many(7)
    for _ in range(993):
        running.append(study.ask())
        study.tell(trial := running.pop(rng.integers(8)), loss(trial.x))
    assert study.result().fun < 0.01
