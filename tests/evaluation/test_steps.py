"""Trials that are stopped early, along a curve or over instances."""

import math
import os
import time
from pathlib import Path

import numpy as np
import pytest

import basinwise as bw
from basinwise.evaluation.probing import probing

SPACE = {"a": bw.Float(-1, 1), "b": bw.Float(-1, 1), "c": bw.Float(-1, 1)}
STEPS = 30


def final(x):
    return (x["a"] - 0.3) ** 2 + abs(x["b"] + 0.4) + 0.3 * math.sin(5 * x["c"]) ** 2


def train(x):
    for step in range(1, STEPS + 1):
        yield final(x) + 2 / step


def reporting(x, trial):
    for value in train(x):
        if trial.report(value):
            break
    return value


@pytest.mark.parametrize("workers", [None, 2])
@pytest.mark.parametrize("objective", [train, reporting])
def test_hopeless_trials_stop_and_the_budget_counts_whole_runs(objective, workers, tmp_path):
    bw.minimize(objective, SPACE, steps=STEPS, budget=12, seed=0, workers=workers, study=tmp_path / "s.db")
    result = bw.load(tmp_path / "s.db")
    stopped = [trial for trial in result.trials if trial.state == "stopped"]
    assert len(stopped) >= 5
    assert all(trial.value is trial.error is None and 0 < len(trial.curve) < STEPS for trial in stopped)
    assert 11 < result.spent == pytest.approx(sum(len(trial.curve) for trial in result.trials) / STEPS)
    assert result.spent <= 12 < result.nfev
    assert result.fun == final(result.x) + 2 / STEPS


def test_a_stopped_generator_is_closed():
    ends = []

    def tidy(x):
        try:
            yield from train(x)
        finally:
            ends.append(x)

    assert bw.minimize(tidy, SPACE, steps=STEPS, budget=8).nfev == len(ends)


def test_a_value_is_what_is_returned_or_else_the_last_and_ending_early_is_finishing():
    def run(returns):
        yield 5
        yield 4
        return 3 if returns else None

    result = bw.minimize(run, bw.Bool(), steps=10, noisy=False)
    assert {t.x: (t.state, t.value, t.cost) for t in result.trials} == {
        True: ("done", 3, 0.2),
        False: ("done", 4, 0.2),
    }


def test_a_run_is_cut_at_its_length_and_without_one_nothing_is_stopped():
    assert bw.minimize(train, SPACE, steps=5, budget=1).best.curve[-1][0] == 5
    assert {len(trial.curve) for trial in bw.minimize(train, SPACE, budget=12).trials} == {STEPS}


def test_a_trial_that_fails_on_its_way_keeps_its_curve_and_pays_its_share():
    def fragile(bad):
        yield 1
        yield 1 / (not bad)

    (failed,) = [trial for trial in bw.minimize(fragile, bw.Bool(), steps=10).trials if trial.x]
    assert (failed.state, list(failed.curve), failed.cost) == ("failed", [(1, 1)], 0.2)


def test_stopping_finds_better_points_for_the_same_cost():
    def median(objective, **steps):
        return np.median(
            [final(bw.minimize(objective, SPACE, budget=10, seed=s, **steps).x) for s in range(7)]
        )

    assert median(train, steps=STEPS) < 0.7 * median(final)


def test_where_slow_starters_win_they_are_not_cut():
    def slow(x):
        for step in range(1, STEPS + 1):
            yield final(x) + (10 - 4 * final(x)) * (1 - step / STEPS) ** 2

    lost = 0
    for seed in range(5):
        result = bw.minimize(slow, SPACE, steps=STEPS, budget=20, seed=seed)
        lost += min(final(trial.x) for trial in result.trials) < result.fun - 0.05
    assert lost <= 1


def test_a_limit_is_kept_though_the_best_curves_break_it():
    def limited(x):
        yield from train(x)
        return {"loss": final(x), "mb": x["a"]}

    result = bw.minimize(limited, SPACE, steps=STEPS, budget=20, goal="loss", require="mb <= -0.2", seed=0)
    assert result.x["a"] <= -0.2
    assert result.nfev > 20


def test_a_resumed_run_stops_the_same_trials(tmp_path):
    keywords = {"steps": STEPS, "budget": 10, "seed": 1}
    bw.minimize(train, SPACE, study=tmp_path / "s.db", callback=lambda trial: trial.id == 9, **keywords)
    resumed, whole = bw.minimize(train, SPACE, study=tmp_path / "s.db"), bw.minimize(train, SPACE, **keywords)
    assert [(t.x, t.curve) for t in resumed.trials] == [(t.x, t.curve) for t in whole.trials]
    with pytest.raises(bw.StudyError, match="steps is 30, not 40"):
        bw.minimize(train, SPACE, study=tmp_path / "s.db", steps=40)


def test_a_study_takes_reports_by_hand_with_steps_counted_from_0():
    study = bw.Study(SPACE, steps=STEPS, budget=10, direction="maximize", seed=0)
    with pytest.raises(bw.StudyFinished):
        while trial := study.ask():
            if not any(study.report(trial, -value, step=k) for k, value in enumerate(train(trial.x))):
                study.tell(trial)
    result = study.result()
    assert result.spent <= 10 < result.nfev
    assert result.best.curve[-1] == (STEPS, result.fun)


def test_a_very_long_curve_is_thinned():
    trial = bw.minimize(lambda x: iter(range(30_000)), SPACE, steps=30_000, budget=1).best
    assert len(trial.curve) < 1500
    assert (trial.curve[-1], trial.cost) == ((30_000, 29_999), 1)


SIZES = [1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 4, 6, 7, 9, 10, 11, 12, 14, 15, 16]


def solve(x, trial):
    return trial.instance * (1 + final(x) + 0.05 * math.sin(trial.instance * x["a"]))


def test_instances_give_the_mean_for_a_third_of_the_calls():
    calls = []
    result = bw.minimize(
        lambda x, trial: calls.append(trial) or solve(x, trial),
        SPACE,
        instances=SIZES,
        budget=15,
        seed=0,
        strategy="random",
    )
    each = result.best.metrics["value by instance"]
    assert result.fun == pytest.approx(each.mean())
    assert each / SIZES == pytest.approx(1 + final(result.x), abs=0.051)
    assert len(calls) == round(result.spent * 20) <= min(15 * 20, result.nfev * 20 / 3)
    searched = {trial.id for trial in result.trials if trial.origin == "planned"}
    assert len({(call.instance, call.seed) for call in calls if call.id in searched}) == len(SIZES)


def test_a_geometric_mean_and_a_failure_that_names_its_instance():
    def ratio(bad, trial):
        return -1 if bad and trial.instance == 8 else trial.instance

    result = bw.minimize(ratio, bw.Bool(), instances=[2, 8], mean="geometric")
    assert result.fun == pytest.approx(4)
    assert [t.error for t in result.trials if t.x] == [
        "on instance 8: a geometric mean needs values above 0, not -1"
    ]


def test_a_study_keeps_its_instances_for_probes_and_refuses_others(tmp_path):
    def length(x, trial):
        return len(trial.instance.name) + x

    files, path = [Path("a"), Path("abc")], tmp_path / "s.db"
    bw.minimize(length, bw.Int(0, 9), instances=files, budget=2, study=path)
    with bw.Study.load(path) as study, probing(study, length) as evaluate:
        assert [trial.value for trial in evaluate([np.array([5])])] == [7]
    for others, cause in [(files[:1], "instances"), (None, "give them again")]:
        with pytest.raises(bw.BasinwiseError, match=cause):
            bw.minimize(length, bw.Int(0, 9), instances=others, budget=5, study=path)


@pytest.mark.parametrize(
    ("objective", "keywords", "cause"),
    [
        (final, {"instances": [1]}, "second parameter"),
        (solve, {"instances": "abc"}, "list of inputs"),
        (solve, {"instances": []}, "0 instances"),
        (solve, {"instances": [1], "steps": 3}, "not both"),
        (train, {"steps": 0}, "steps"),
        (train, {"steps": 3, "vectorized": True}, "vectorized"),
        (final, {"cap": 3}, "command"),
    ],
)
def test_steps_or_instances_that_cannot_work_are_refused(objective, keywords, cause):
    with pytest.raises(bw.InputError, match=cause):
        bw.minimize(objective, SPACE, **keywords)


@pytest.mark.parametrize("seed", range(4))
def test_with_nothing_new_to_try_stopped_points_get_their_whole_runs(seed):
    def late(k):
        return (0.1 + 200 * math.exp(-step / 5) if k == 7 else 1 + k / 10 + 1 / step for step in range(1, 51))

    assert bw.minimize(late, bw.Choice(range(12)), steps=50, budget=30, seed=seed).x == 7


def test_a_run_that_has_diverged_is_ended_and_fails():
    def diverging(bad):
        return (math.nan if bad or step % 5 else 1 for step in range(1, 41))

    trials = bw.minimize(diverging, bw.Bool(), steps=40, noisy=False).trials
    assert {trial.x: (trial.state, trial.cost) for trial in trials} == {
        True: ("failed", 0.25),
        False: ("done", 1),
    }


def test_a_step_reported_again_does_not_fail_the_trial():
    def folds(x, trial):
        for value, step in enumerate([0, 0, 1, 2, 0, 1, 2]):
            trial.report(value, step=step)

    best = bw.minimize(folds, SPACE, steps=3, budget=1).best
    assert (best.value, len(best.curve)) == (6, 3)


def test_other_metrics_over_instances_may_be_0_or_arrays():
    def solved(bad, trial):
        return {"value": 2 - bad, "errors": 0, "gaps": [-1, bad * (trial.instance == 1)]}

    limits = ["errors <= 0", "gaps <= 0"]
    result = bw.minimize(solved, bw.Bool(), instances=np.arange(3), mean="geometric", require=limits, seed=0)
    assert (result.x, result.fun) == (False, pytest.approx(2))


def two_metrics(x):
    """What is good for the one is bad for the other."""
    for value in train(x):
        yield {"loss": value, "gap": 100 - final(x) + value / 1000}


def test_after_a_change_of_goal_the_old_curves_stop_no_trial(tmp_path):
    keywords = {"steps": STEPS, "seed": 0, "strategy": "random", "noisy": False, "study": tmp_path / "s.db"}
    old = bw.minimize(two_metrics, SPACE, goal="loss", budget=8, **keywords)
    result = bw.minimize(two_metrics, SPACE, goal="gap", budget=16, **keywords)
    new = result.trials[old.nfev :]
    assert [trial.state for trial in new[:2]] == ["done", "done"]
    assert any(trial.state == "stopped" for trial in new)
    assert all(value > 90 for trial in result.trials for _, value in trial.curve)
    again = bw.load(tmp_path / "s.db", goal="loss").trials[: old.nfev]
    assert [trial.curve for trial in again] == [trial.curve for trial in old.trials]


def test_bare_reports_of_the_old_goal_stop_no_trial_under_a_new_one(tmp_path):
    def objective(x, trial):
        return {"loss": reporting(x, trial), "gap": -final(x)}

    keywords = {"steps": STEPS, "seed": 0, "strategy": "random", "noisy": False, "study": tmp_path / "s.db"}
    old = bw.minimize(objective, SPACE, goal="loss", budget=6, **keywords)
    new = bw.minimize(objective, SPACE, goal="gap", budget=14, **keywords).trials[old.nfev :]
    assert {trial.state for trial in new} == {"done"}


@pytest.mark.parametrize(("mishap", "error"), [("crash", "the worker"), ("hang", "timed out")])
def test_a_worker_that_dies_leaves_the_curve_that_it_had_reported(mishap, error, tmp_path):
    def objective(n):
        yield from (3.0, 2.0, 1.5)
        if n:
            os._exit(3) if mishap == "crash" else time.sleep(99)

    keywords = {"steps": 10, "timeout": 2 if mishap == "hang" else 99, "study": tmp_path / "s.db"}
    bw.minimize(objective, bw.Int(0, 1), start=[0, 1], budget=2, **keywords)
    died = bw.load(tmp_path / "s.db").trials[1]
    assert error in died.error
    assert (died.curve, died.cost) == ([(1, 3.0), (2, 2.0), (3, 1.5)], 0.4)
