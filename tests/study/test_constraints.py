import math

import numpy as np
import pytest

import basinwise as bw

STRATEGIES = ["auto", "es", "one-plus-one", "racos", "random", "sac"]
ADAPTIVE = ["auto", "es", "one-plus-one", "racos"]
PLANE = bw.Float(-2, 5, shape=2)
CORNER = -math.sqrt(2)  # the least sum on the unit disc


def on_disc(x):
    return bw.Outcome(x.sum(), constraints=[x @ x - 1])


@pytest.mark.parametrize("strategy", ADAPTIVE)
def test_converges_on_the_boundary_from_an_infeasible_start(strategy):
    result = bw.minimize(on_disc, PLANE, budget=300, seed=0, start=[4, 4], strategy=strategy)
    assert result.x @ result.x <= 1 and result.fun == result.x.sum()
    assert result.fun < CORNER + 0.03


def test_auto_needs_few_evaluations_at_a_vertex():
    def design(x):
        return bw.Outcome(-((x - 3) ** 2).sum(), {"sum": 2 - x.sum(), "first": x[0] - 0.1})

    result = bw.maximize(design, bw.Float(-4, 9, shape=5), budget=60, seed=0)
    assert result.fun == pytest.approx(-(2.9**2), abs=1e-4) and result.x[0] <= 0.1


def test_margins_lead_into_a_tiny_feasible_region():
    def needle(x):
        return bw.Outcome(x[0], [((x - 0.7) ** 2).sum() - 0.01])

    result = bw.minimize(needle, bw.Float(-5, 5, shape=6), budget=150, seed=0)
    assert result.fun == pytest.approx(0.6, abs=1e-3)


def test_bits_under_an_allowance():
    prices = np.arange(1, 21)
    result = bw.maximize(
        lambda x: bw.Outcome(prices @ x, [x.sum() - 5]), bw.Bool(shape=20), budget=400, seed=0
    )
    assert result.x.sum() == 5 and result.fun >= prices[-5:].sum() - 2


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_says_so_when_nothing_was_feasible(strategy):
    result = bw.minimize(
        lambda x: bw.Outcome(x.sum(), [1 + x @ x]), PLANE, budget=40, seed=0, strategy=strategy
    )
    assert result.x is None and result.best is None and math.isnan(result.fun)
    assert result.closest.violation == min(trial.constraints[0] for trial in result.trials)
    assert "No point met the constraints" in repr(result)


def test_an_infeasible_value_does_not_reach_the_target():
    assert bw.minimize(on_disc, PLANE, budget=40, seed=0, target=-1.5).nfev == 40


def test_margins_may_be_missing_infinite_or_mere_flags():
    def ragged(x):
        if x[0] > 3:
            return math.nan
        if x[1] > 3:
            return bw.Outcome(-100, [math.inf])
        return (
            x.sum()
            if x.sum() > 0
            else bw.Outcome(x.sum(), [0.0, float(x.sum() < -1)][: 1 + (x.sum() < -0.5)])
        )

    result = bw.minimize(ragged, PLANE, budget=200, seed=0)
    assert -1 <= result.fun < -0.9


def test_noise_and_a_revealed_constraint_together():
    rng = np.random.default_rng(0)
    result = bw.minimize(
        lambda x: bw.Outcome(x.sum() + rng.normal(0, 0.05), [x @ x - 1]), PLANE, budget=120, seed=0
    )
    assert result.noisy and result.x @ result.x <= 1 and result.x.sum() < CORNER + 0.1


@pytest.mark.parametrize("strategy", ["auto", "racos"])
def test_a_resumed_study_makes_the_same_trials(tmp_path, strategy):
    space = {"x": PLANE, "k": bw.Int(0, 5)}

    def run(name, lengths):
        for length in lengths:
            with bw.Study(space, tmp_path / name, seed=0, budget=60, strategy=strategy) as study:
                for _ in range(length):
                    trial = study.ask()
                    x, k = trial.x.values()
                    study.tell(trial, bw.Outcome(x.sum() - k, [x @ x + k - 3]))
        return [trial.numbers.tolist() for trial in bw.load(tmp_path / name).trials]

    assert run("broken.db", [1, 13, 20, 26]) == run("whole.db", [60])


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_known_constraints_that_allow_very_little(strategy):
    def allowed(x):
        return x.sum() <= 1  # one part in 720

    def objective(x):
        assert allowed(x)
        return ((x - 0.3) ** 2).sum()

    result = bw.minimize(
        objective, bw.Float(0, 1, shape=6), budget=150, seed=0, strategy=strategy, constraints=allowed
    )
    assert result.nfev == 150 and all(trial.state == "done" for trial in result.trials)
    least = 6 * (0.3 - 1 / 6) ** 2
    assert result.fun < least + (0.001 if strategy == "auto" else 0.1)


@pytest.mark.parametrize("strategy", [name for name in STRATEGIES if name != "random"])
def test_failures_steer_the_search_away(strategy):
    def objective(x):
        return math.nan if x[0] > 0 else (x[0] + 0.1) ** 2 + (x[1] - 1) ** 2

    for seed in range(3):
        result = bw.minimize(objective, bw.Float(-3, 3, shape=2), budget=100, seed=seed, strategy=strategy)
        assert sum(trial.state == "failed" for trial in result.trials) <= 33 and result.fun < 0.3


@pytest.mark.parametrize("seed", range(10))
def test_a_penalty_beside_revealed_constraints_does_not_overflow(seed):
    def penalised(x):
        return bw.Outcome(1.7e308 if x[0] > 1 else x.sum(), [x @ x - 1])

    assert bw.minimize(penalised, PLANE, budget=80, seed=seed).fun < CORNER + 0.03


def test_a_space_too_large_to_list_is_not_called_spent():
    study = bw.Study(bw.Int(0, 10**9), strategy="random", start=17, constraints=lambda x: x == 17, seed=0)
    study.ask()
    with pytest.raises(bw.StudyFinished, match="no further point was found"):
        study.ask()
