"""The default strategy on spaces that are neither all bits nor all floats."""

import math

import numpy as np
import pytest

import basinwise as bw

SPACE = {"x": bw.Float(-2, 3), "y": bw.Float(-3, 2), "k": bw.Int(0, 20), "c": bw.Choice(list("abcd"))}


def bowl(p, x=1.0):
    return (p["x"] - x) ** 2 + (p["y"] - p["k"] / 10) ** 2 + (p["k"] - 13) ** 2 / 30 + "cabd".index(p["c"])


@pytest.mark.parametrize("seed", range(3))
def test_finds_the_discrete_optimum_and_polishes_the_floats(seed):
    result = bw.minimize(bowl, SPACE, budget=80, seed=seed)
    assert (result.x["k"], result.x["c"]) == (13, "c")
    assert result.fun < 1e-8


@pytest.mark.parametrize(
    "distort",
    [lambda v: 1e-18 * v, lambda v: 1e18 * v, lambda v: 1e9 + v, lambda v: 10 ** (3 * v), math.sqrt],
)
def test_the_values_may_be_scaled_offset_or_warped(distort):
    results = [bw.minimize(lambda p: distort(bowl(p)), SPACE, budget=80, seed=seed) for seed in range(5)]
    assert np.median([bowl(result.x) for result in results]) < 0.05


def test_a_huge_penalty_does_not_drown_the_rest():
    assert bw.minimize(lambda p: 1e300 if p["y"] < -1 else bowl(p), SPACE, budget=80, seed=0).fun < 0.1


@pytest.mark.parametrize("seed", range(3))
def test_failures_are_avoided_although_the_optimum_is_at_their_edge(seed):
    result = bw.minimize(lambda p: math.nan if p["x"] > 0 else bowl(p, -0.05), SPACE, budget=100, seed=seed)
    assert sum(trial.state == "failed" for trial in result.trials) < 100 / 3
    assert result.fun < 0.05


def test_most_trials_succeed_although_the_values_fall_towards_the_failures():
    def loss(p):
        return math.nan if p["x"] + p["k"] / 10 > 1 else bowl(p)

    results = [bw.minimize(loss, SPACE, budget=100, seed=seed) for seed in range(3)]
    assert sum(trial.state == "failed" for result in results for trial in result.trials) < 0.45 * 300
    assert max(result.fun for result in results) < 1.4  # the optimum is 1.3


def test_a_kinked_ridge_across_the_integers_is_followed():
    def loss(x):
        return 20 * abs(x[0] - 2 * x[1] + 9) + 20 * abs(x[1] + x[2] - 50) + abs(x[2] - 13)

    space = bw.Int(0, 80, shape=3)
    # Nine runs in ten end at the one optimum of half a million points.
    assert np.median([bw.minimize(loss, space, budget=160, target=0, seed=s).fun for s in range(7)]) == 0


def test_a_constraint_that_cuts_off_the_optimum():
    def allowed(p):
        return p["k"] + p["x"] <= 11

    result = bw.minimize(bowl, SPACE, budget=100, seed=0, constraints=allowed)
    assert all(allowed(trial.x) for trial in result.trials)
    assert result.fun == pytest.approx(0.3, abs=0.01)


def test_plateaus():
    assert bw.minimize(lambda p: math.floor(2 * bowl(p)), SPACE, budget=60, seed=0).fun == 0


def test_variables_that_do_nothing_cost_little():
    idle = {"f": bw.Float(0, 1, shape=8), "i": bw.Int(0, 9, shape=4), "b": bw.Bool(shape=4)}
    ends = [bw.minimize(bowl, SPACE | idle, budget=100, target=0.04, seed=seed).fun for seed in range(7)]
    assert np.median(ends) < 0.05


def test_log_scales_steps_and_conditions():
    space = {
        "method": bw.Choice(["plain", "momentum", "adaptive"]),
        "rate": bw.Float(1e-6, 1, log=True),
        "decay": bw.Float(0, 1, step=0.1, when={"method": "momentum"}),
        "batch": bw.Int(1, 1024, log=True),
    }

    def loss(p):
        return (
            math.log10(p["rate"] / 0.02) ** 2 + math.log2(p["batch"] / 8) ** 2 + abs(p.get("decay", 0) - 0.8)
        )

    best = bw.minimize(loss, space, budget=100, seed=0).x
    assert best == {"method": "momentum", "rate": pytest.approx(0.02, rel=0.02), "decay": 0.8, "batch": 8}


@pytest.mark.parametrize("variable", [bw.Int(0, 10**6, shape=3), bw.Int(0, math.inf, start=10, shape=3)])
def test_integers_of_many_levels(variable):
    goal = np.array([1234, 56, 78901])
    assert bw.minimize(lambda x: float(((x - goal) ** 2).sum()), variable, budget=200, seed=0).fun <= 3


def test_choices_alone():
    costs = np.random.default_rng(0).random((6, 5))
    space = {f"c{i}": bw.Choice(list(range(5))) for i in range(6)}
    result = bw.minimize(lambda p: costs[range(6), list(p.values())].sum(), space, budget=70, seed=0)
    assert list(result.x.values()) == costs.argmin(axis=1).tolist()


def test_a_choice_of_a_thousand_options():
    space = {"part": bw.Choice(list(range(1000))), "x": bw.Float(-1, 2)}
    assert bw.minimize(lambda p: p["part"] % 10 + p["x"] ** 2, space, budget=80, seed=0).fun < 0.01


def test_two_hundred_flags_of_which_a_few_matter():
    space = {"flags": bw.Bool(shape=200), "level": bw.Int(0, 30, shape=2)}
    wanted = np.arange(10) % 2 == 0

    def loss(p):
        return (p["flags"][::20] != wanted).sum() + ((p["level"] - [4, 22]) ** 2).sum() / 200

    assert bw.minimize(loss, space, budget=200, seed=0).fun < 1


def test_known_points_give_a_head_start():
    study = bw.Study(SPACE, seed=0, noisy=False)
    for trial in bw.minimize(bowl, SPACE, budget=50, seed=1, strategy="random").trials:
        study.add(trial.x, trial.value)
    for _ in range(10):
        trial = study.ask()
        study.tell(trial, bowl(trial.x))
    assert study.result().fun < 0.1


def test_batches_of_eight_take_few_rounds():
    study = bw.Study(SPACE, seed=0)
    for _ in range(10):
        for trial in reversed([study.ask() for _ in range(8)]):
            study.tell(trial, bowl(trial.x))
    assert study.result().fun < 0.01


def test_a_long_run_starts_anew_so_that_resuming_replays_little():
    def rugged(p):
        return bowl(p) + math.sin(40 * p["x"] * p["y"] + p["k"])

    results = [bw.minimize(rugged, SPACE, budget=4500, seed=seed, noisy=False) for seed in range(3)]
    assert all(max(trial.id for trial in result.trials if trial.fresh) >= 2000 for result in results)
    assert np.median([result.fun for result in results]) < -0.99


def test_a_branch_that_looks_poor_gets_a_search_of_its_own():
    space = {"kind": bw.Choice(["plain", "tuned"]), "x": bw.Float(0, 1), "y": bw.Float(0, 1)}
    space["knobs"] = bw.Float(0, 1, shape=3, when={"kind": "tuned"})

    def loss(p):
        shared = (p["x"] - 0.3) ** 2 + (p["y"] - 0.6) ** 2
        return shared + (1 if p["kind"] == "plain" else 300 * ((p["knobs"] - 0.2) ** 2).sum())

    assert bw.minimize(loss, space, budget=200, seed=0).fun < 0.01
