"""The default search where one block has most of the variables, and under changes that should be harmless."""

import math

import numpy as np
import pytest

import basinwise as bw

BOTTOM = np.random.default_rng(0).uniform(1, 4, 200)


def space_of(floats):
    return {"x": bw.Float(0.5, 5, shape=floats), "k": bw.Int(1, 20), "c": bw.Choice(["a", "b", "c"])}


def loss(p):
    offsets = p["x"] - BOTTOM[: len(p["x"])]
    return np.mean((offsets + np.roll(offsets, 1) / 3) ** 2) + abs(p["k"] - 17) / 10 + (p["c"] != "c")


@pytest.mark.parametrize(("floats", "budget"), [(25, 600), (200, 2500)])
def test_the_floats_are_polished_and_the_rest_are_found(floats, budget):
    results = [bw.minimize(loss, space_of(floats), budget=budget, target=1e-3, seed=s) for s in range(5)]
    result = sorted(results, key=lambda each: each.fun)[1]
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
    def finds(seed):  # it takes 700 to 2,000 trials
        study, rng = bw.Study(space_of(50), seed=seed, budget=3000), np.random.default_rng(seed)
        running = study.ask_many(7)
        for _ in range(2993):
            running.append(study.ask())
            if study.tell(trial := running.pop(rng.integers(8)), loss(trial.x)).value < 0.01:
                return True
        return False

    assert sum(map(finds, range(3))) >= 2


def smooth(x, seed):
    axes = np.linalg.qr(np.random.default_rng(seed).standard_normal((6, 6)))[0]
    return float(np.logspace(0, 2, 6) @ (np.cosh(axes @ (x - BOTTOM[:6] + 2) / 2) - 1))


def needed(function, x, others=None, shown=float, **options):
    """The evaluations that three runs take in all, to come within 1e-4 of the optimum."""
    values = []

    def run(seed):
        def objective(p):
            values.append(function(p["x"], seed))
            return shown(values[-1])

        space = {"x": x, **(others or {})}
        bw.minimize(objective, space, budget=900, seed=seed, callback=lambda _: values[-1] < 1e-4, **options)

    for seed in range(3):
        run(seed)
    return len(values)


@pytest.fixture(scope="module")
def plainly():
    return needed(smooth, bw.Float(-4, 4, shape=6))


@pytest.mark.parametrize(
    "change",
    [
        {"others": {"flag": bw.Bool()}},
        {"others": {"kind": bw.Choice(list("abc")), "flag": bw.Bool()}},
        {"x": bw.Float(-4, 4, shape=6, step=1e-5)},
        {"shown": lambda value: float(f"{value:.6g}")},
        {"shown": math.sqrt},
        {"shown": lambda value: math.log(value + 1e-12)},
        {"constraints": "x[0] < 5"},
    ],
    ids=["flag", "choice", "step", "digits", "root", "logarithm", "rule"],
)
def test_a_harmless_change_costs_few_evaluations(change, plainly):
    assert needed(smooth, **{"x": bw.Float(-4, 4, shape=6), **change}) < 1.5 * plainly


def test_an_idle_choice_among_bits_costs_few_evaluations():
    def curved(x, seed):
        return math.sqrt(BOTTOM[:40] @ (x != np.random.default_rng(seed).integers(2, size=40)))

    assert needed(curved, bw.Bool(shape=40), {"kind": bw.Choice(list("abc"))}) < 3 * 3 * 40


def test_a_faint_coupling_leaves_a_rugged_sum_solvable():
    def rastrigin(x, seed):
        z = x - BOTTOM[seed : seed + 4] + 2
        return np.sum(z**2 + 10 - 10 * np.cos(2 * np.pi * z)) + 1e-4 * z.sum() ** 2

    assert needed(rastrigin, bw.Float(-4, 4, shape=4)) < 3 * 400


@pytest.mark.parametrize("seed", range(3))
def test_a_flag_that_matters_only_near_the_optimum_is_found_out(seed):
    def gated(p):
        return (value := smooth(p["x"], seed)) - p["flag"] * (value < 0.01)

    space = {"x": bw.Float(-4, 4, shape=6), "flag": bw.Bool(start=False)}
    assert bw.minimize(gated, space, budget=400, seed=seed, target=-0.99).x["flag"]


@pytest.mark.parametrize("unwanted", [0, 2])
def test_the_shares_of_a_mixture_converge_as_fast_as_free_floats(unwanted):
    def evaluations(seed):
        rng, charges = np.random.default_rng(seed), np.arange(5) < unwanted
        recipe, effects = (
            rng.dirichlet(2 - 1.999 * charges) * ~charges,
            rng.normal(size=(5, 5)) + 2 * np.eye(5),
        )

        def error(blend):
            shares = np.array(list(blend.values())) / 100
            return np.sum(np.cosh(effects @ (shares - recipe / recipe.sum())) - 1) + shares @ charges

        return bw.minimize(
            error, bw.Mixture(list("abcde"), total=100), budget=200, target=1e-7, seed=seed
        ).nfev

    assert np.median([evaluations(seed) for seed in range(5)]) < 60
