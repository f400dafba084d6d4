import itertools
import math
import time

import numpy as np
import pytest

import basinwise as bw

STRATEGIES = ["auto", "es", "one-plus-one", "racos", "random", "sac"]
PLANE = bw.Float(-2, 3, shape=2)


def bowl(x):
    return float(x @ x)


def noisy(function, deviation, seed=0):
    rng = np.random.default_rng([seed, 7])
    return lambda x: function(x) + deviation * rng.standard_normal()


def holds(result, true):
    return result.interval[0] <= true <= result.interval[1]


def drive(study, objective, count):
    for _ in range(count):
        trial = study.ask()
        study.tell(trial, objective(trial.x))


def test_the_estimate_is_unbiased_where_the_lowest_draw_is_not():
    results = [bw.minimize(noisy(bowl, 0.3, seed), PLANE, budget=100, seed=seed) for seed in range(12)]
    assert all(result.noisy and result.nfev == 100 for result in results)
    assert np.mean([min(trial.value for trial in result.trials) for result in results]) < -0.3
    assert abs(np.mean([result.fun - bowl(result.x) for result in results])) < 0.1
    assert sum(holds(result, bowl(result.x)) for result in results) >= 10
    assert np.median([bowl(result.x) for result in results]) < 0.02


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_measures_its_winner_afresh(strategy):
    result = bw.maximize(noisy(lambda x: -bowl(x), 0.3), PLANE, budget=80, seed=0, strategy=strategy)
    fresh = result.trials[-result.repeats :]
    assert result.nfev == 80 and result.repeats >= 5
    assert all(np.array_equal(trial.x, result.x) for trial in (*fresh, result.best))
    assert result.fun == pytest.approx(np.mean([trial.value for trial in fresh]))
    assert result.interval[0] < result.fun < result.interval[1] and bowl(result.x) < 0.6
    assert "noisy" in repr(result) and "95% interval" in repr(result)


@pytest.mark.parametrize(("declared", "most"), [(None, 10), (False, 8)])
def test_the_check_for_noise_costs_at_most_two_repeats(declared, most):
    result = bw.minimize(np.sum, bw.Bool(shape=3), budget=50, seed=0, noisy=declared)
    assert 8 <= result.nfev <= most
    assert (result.fun, result.noisy, result.interval) == (0, False, None)


def test_an_exact_objective_declared_noisy_loses_little():
    result = bw.minimize(bowl, PLANE, budget=60, seed=0, noisy=True)
    assert result.fun < 1e-8 and result.interval == (result.fun, result.fun)


def test_slight_jitter_does_not_slow_the_search():
    def ellipsoid(x):
        return float(10.0 ** np.arange(4) @ (x - 1) ** 2)

    result = bw.minimize(noisy(ellipsoid, 1e-8), bw.Float(-5, 4, shape=4), budget=150, seed=0)
    assert result.noisy and ellipsoid(result.x) < 1e-6
    assert result.fun == pytest.approx(ellipsoid(result.x), abs=1e-7) and result.repeats <= 3


def test_noise_that_shrinks_with_the_value_sets_no_floor():
    rng = np.random.default_rng(0)
    result = bw.minimize(lambda x: bowl(x) * rng.lognormal(0, 0.02), PLANE, budget=150, seed=0)
    assert bowl(result.x) < 1e-7


def test_timings_with_spikes():
    space = {"threads": bw.Int(1, 16), "mode": bw.Choice(["a", "b", "c"]), "size": bw.Float(1, 1e3, log=True)}

    def seconds(x):
        return 1 + (x["threads"] - 11) ** 2 / 30 + 0.3 * (x["mode"] != "b") + math.log10(x["size"] / 20) ** 2

    def timed(seed):
        rng = np.random.default_rng(seed)
        return lambda x: seconds(x) * rng.lognormal(0, 0.03) * (1 + 3 * (rng.random() < 0.05))

    found = [seconds(bw.minimize(timed(seed), space, budget=80, seed=seed).x) for seed in range(3)]
    assert np.median(found) < 1.05 and max(found) < 1.3


def test_bits_whose_effects_are_no_larger_than_the_noise():
    result = bw.minimize(noisy(np.sum, 1), bw.Bool(shape=20), budget=250, seed=0)
    assert result.x.sum() <= 1


def test_a_small_space_is_repeated_until_the_winner_is_plain():
    space = bw.Bool(shape=3)
    close = bw.minimize(noisy(np.sum, 1), space, budget=100, seed=0)
    assert close.nfev == 100 and not close.x.any()
    plain = bw.minimize(noisy(np.sum, 0.01), space, budget=100, seed=0)
    assert plain.nfev < 25 and not plain.x.any() and plain.repeats


def test_a_stored_study_gives_an_estimate_at_any_moment(tmp_path):
    objective = noisy(bowl, 0.3)
    with bw.Study(PLANE, tmp_path / "s.db", seed=0, budget=80) as study:
        drive(study, objective, 60)
        early = bw.load(tmp_path / "s.db")
        assert early.repeats == 0 and holds(early, bowl(early.x)) and "not yet confirmed" in repr(early)
        assert early.fun > min(trial.value for trial in early.trials) + 0.2
        drive(study, objective, 20)
        final, loaded = study.result(), bw.load(tmp_path / "s.db")
    assert final.repeats and (loaded.fun, loaded.interval) == (final.fun, final.interval)


def test_pending_trials_leave_room_to_confirm():
    study, objective = bw.Study(PLANE, seed=0, budget=96), noisy(bowl, 0.3)
    for _ in range(12):
        for trial in reversed(study.ask_many(8)):
            study.tell(trial, objective(trial.x))
    result = study.result()
    assert result.repeats >= 5 and bowl(result.x) < 0.1


@pytest.mark.parametrize("strategy", ["auto", "one-plus-one"])
def test_a_lucky_draw_does_not_reach_the_target(strategy):
    options = {"budget": 90, "seed": 0, "strategy": strategy}
    missed = bw.minimize(noisy(bowl, 0.3), PLANE, target=-0.3, **options)
    assert min(trial.value for trial in missed.trials) < -0.3 and "budget" in missed.message
    reached = bw.minimize(noisy(bowl, 0.1), PLANE, target=0.4, **options)
    assert "target" in reached.message and reached.nfev < 90
    assert reached.repeats and reached.fun <= 0.4 and bowl(reached.x) <= 0.4


def test_a_lucky_first_draw_does_not_reach_the_target():
    draws = itertools.chain([-5.0], itertools.cycle([0.1, -0.1, 0.2]))
    result = bw.minimize(lambda x: bowl(x) + next(draws), PLANE, budget=30, target=-3, seed=0)
    assert result.nfev == 30 and result.fun > -1


def test_patience_ends_with_a_confirmed_winner():
    result = bw.minimize(noisy(bowl, 0.3), PLANE, budget=500, patience=30, seed=0)
    assert "nothing better" in result.message and 30 < result.nfev < 200
    assert result.repeats and bowl(result.x) < 0.15


def test_a_time_limit_leaves_time_to_confirm(monkeypatch):
    now, objective = 0.0, noisy(bowl, 0.3)

    def slow(x):
        nonlocal now
        now += 1
        return objective(x)

    start = time.monotonic()
    monkeypatch.setattr(time, "monotonic", lambda: start + now)
    result = bw.minimize(slow, PLANE, max_time=60, seed=0)
    assert "time limit" in result.message and 50 <= result.nfev <= 61 and result.repeats >= 3


def test_a_winner_that_keeps_failing_is_replaced():
    study, objective = bw.Study(PLANE, seed=0, budget=60, strategy="random"), noisy(bowl, 1)
    broken = None
    for _ in range(60):
        trial = study.ask()
        if broken is None and trial.origin == "confirming":
            broken = trial.x
        study.tell(trial, math.nan if np.array_equal(trial.x, broken) else objective(trial.x))
    result = study.result()
    assert not np.array_equal(result.x, broken) and result.repeats and math.isfinite(result.fun)


class Killed(BaseException):
    pass


@pytest.mark.parametrize("rules", [{}, {"target": 0.2}, {"patience": 16}])
def test_a_resumed_study_makes_the_same_trials(tmp_path, rules):
    draws = np.random.default_rng(0).normal(0, 0.2, 50)

    def run(path, every):
        done, calls = [], itertools.count(1)

        def objective(x):
            if next(calls) % every == 0:
                raise Killed
            done.append(x.tolist())
            return bowl(x) + draws[len(done) - 1]

        while True:
            try:
                return bw.minimize(objective, PLANE, budget=50, seed=0, study=path, **rules).fun, done
            except Killed:
                continue

    assert run(tmp_path / "broken.db", 5) == run(tmp_path / "whole.db", 1000)


@pytest.mark.parametrize(("scale", "offset"), [(1e-18, 0), (1e18, 0), (1, 1e9)])
def test_units_do_not_matter(scale, offset):
    objective = noisy(bowl, 0.1)
    result = bw.minimize(lambda x: offset + scale * objective(x), PLANE, budget=60, seed=0)
    assert bowl(result.x) < 0.05 and abs((result.fun - offset) / scale) < 0.2
