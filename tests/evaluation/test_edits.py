"""A study notices that its objective was edited, or has stopped working."""

import math
import random
from argparse import Namespace
from dataclasses import dataclass

import numpy as np
import pytest

import basinwise as bw

SPACE = {"a": bw.Float(-1, 1), "b": bw.Float(-1, 1)}
SCRIPT = """
import numpy as np
CENTRE, DATA, SETTINGS = 0.3, np.arange(3.0), {"weight": 1}

def square(v):
    return v * v

class Model:
    def shift(self):
        return 0

def objective(x):
    '''A bowl.'''
    calls.append(x)
    if x["b"] > 0.5:
        return float("nan")
    return SETTINGS["weight"] * square(x["a"] - CENTRE) + abs(x["b"]) + DATA[0] + Model().shift() + noise()
"""


@pytest.fixture
def run(tmp_path):
    def run(budget, old="", new="", noise=lambda: 0, path=tmp_path / "s.db", **keywords):
        """As a new process would, with the script edited."""
        exec(SCRIPT.replace(old, new), script := {"__name__": "job", "calls": [], "noise": noise})
        run.calls = script["calls"]
        start = [{"a": 0.3, "b": 0}, {"a": 0, "b": 0.9}]
        return bw.minimize(
            script["objective"], SPACE, budget=budget, seed=0, start=start, study=path, **keywords
        )

    return run


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("0.3", "0.4"),
        ("v * v", "v * v + 1"),
        ("arange(3.0)", "ones(3)"),
        ("return 0", "return 2"),
        ("return v", "raise v"),
    ],
)
@pytest.mark.parametrize("budget", [13, 20])
def test_an_edit_that_changes_the_values_is_refused_and_can_be_undone_or_overruled(run, old, new, budget):
    first = run(12)
    with pytest.raises(bw.StudyError, match=r"objective has changed.*related.*trust=True"):
        run(budget, old, new)
    assert 1 <= len(run.calls) <= min(2, budget - 12)
    assert [trial.value for trial in run(12).trials] == [trial.value for trial in first.trials]
    assert not run.calls
    assert (run(14, old, new, trust=True).nfev, len(run.calls)) == (14, 2)


def test_an_edit_with_the_budget_spent_is_announced_and_checked_once_there_is_room(run, capsys):
    run(12)
    result = run(12, "0.3", "0.4")
    assert (result.nfev, run.calls) == (12, [])
    assert "may have been edited" in str(result) and "raise the budget by 2" in capsys.readouterr().err
    with pytest.raises(bw.StudyError, match="has changed"):
        run(14, "0.3", "0.4")


@pytest.mark.parametrize("budget", [12, 13, 14])
@pytest.mark.parametrize("edit", [("v * v", "v**2"), ("> 0.5", "> 5")])
def test_a_recheck_stays_within_the_budget(run, edit, budget):
    run(12)
    result = run(budget, *edit)
    assert result.nfev == budget and len(run.calls) == budget - 12 + len(result.forgotten)


def test_an_edit_that_leaves_only_the_best_value_alone_is_refused(tmp_path):
    bw.minimize(lambda n: abs(n), bw.Int(-3, 3), study=tmp_path / "s.db")
    with pytest.raises(bw.StudyError, match="has changed"):
        bw.minimize(lambda n: 2 * abs(n), bw.Int(-5, 5), study=tmp_path / "s.db")


def test_a_harmless_edit_goes_on_after_two_counted_repeats_at_most(run):
    known = [trial.x for trial in run(12).trials]
    assert run(20, "return v * v", "w = v; return w**2").nfev == 20
    assert len(run.calls) == 8
    assert 1 <= sum(x in known for x in run.calls) <= 2


@pytest.mark.parametrize(
    ("old", "new"), [("", ""), ("A bowl.", "Words."), ("\nclass", "\n# a remark\nclass")]
)
def test_an_objective_with_the_same_code_resumes_exactly(run, old, new, tmp_path):
    run(20, callback=lambda trial: trial.id == 9)
    assert [t.x for t in run(20, old, new).trials] == [
        t.x for t in run(20, path=tmp_path / "whole.db").trials
    ]


def test_a_counter_in_the_objective_is_no_edit(tmp_path):
    state = {"calls": 0, "seen": []}

    def counting(x):
        state["calls"] += 1
        state["seen"].append(x)
        return x["a"]

    for _ in range(3):
        bw.minimize(counting, SPACE, budget=5, study=tmp_path / "s.db")
    assert state["calls"] == 5


def test_an_edit_that_mends_failures_sets_them_aside(run):
    assert any(trial.state == "failed" for trial in run(12).trials)
    assert [trial.state for trial in run(16, "> 0.5", "> 5").trials] == ["done"] * 16


@pytest.mark.parametrize("seed", range(4))
def test_under_noise_only_an_edit_beyond_the_noise_is_refused(run, seed):
    rng = np.random.default_rng(seed)
    run(25, noise=lambda: rng.normal(0, 0.05))
    assert run(30, "v * v", "v**2", noise=lambda: rng.normal(0, 0.05)).nfev == 30
    with pytest.raises(bw.StudyError, match="has changed"):
        run(35, "return 0", "return 2", noise=lambda: rng.normal(0, 0.05))


@pytest.mark.parametrize("workers", [None, 3])
def test_an_outage_stops_the_run_and_its_failures_do_not_count(workers, tmp_path):
    down = tmp_path / "down"

    def licensed(x):
        if down.exists():
            raise ConnectionError("no licence")
        return x["a"] ** 2

    keywords = {"budget": 60, "study": tmp_path / "s.db", "strategy": "random", "workers": workers}
    with pytest.raises(bw.ObjectiveError, match=r"stopped working.*no licence") as caught:
        bw.minimize(licensed, SPACE, callback=lambda trial: trial.id >= 9 and down.touch(), **keywords)
    assert len(caught.value.result.forgotten) < 20
    down.unlink()
    result = bw.minimize(licensed, SPACE, **keywords)
    assert result.nfev == 60
    assert sum(trial.state == "failed" for trial in result.trials) <= (workers or 1) - 1


def test_a_large_region_that_fails_is_no_outage():
    def narrow(x):
        return x["a"] if abs(x["a"]) < 0.1 else math.nan

    result = bw.minimize(
        narrow, SPACE, budget=200, strategy="random", start={"a": 0, "b": 0}, seed=0, noisy=False
    )
    assert result.nfev == 200
    assert sum(trial.origin == "retried" for trial in result.trials) <= 3


def test_failures_now_and_then_are_no_outage():
    rng = random.Random(0)
    flaky = lambda x: x["a"] if rng.random() < 0.7 else math.nan  # noqa: E731
    assert bw.minimize(flaky, SPACE, budget=1000, strategy="random").nfev == 1000


@dataclass(slots=True)
class Slotted:
    shift: float

    def fingerprint(self, radius):
        raise AssertionError("the user's own method")


@pytest.mark.parametrize(
    ("wrap", "read"),
    [
        (lambda k: Namespace(shift=k), lambda held: held.shift),
        (Slotted, lambda held: held.shift),
        (lambda k: [{"shift": k}], lambda held: held[0]["shift"]),
        (lambda k: {1: [Slotted(k)]}, lambda held: held[1][0].shift),
    ],
)
def test_an_edit_to_the_settings_that_an_objective_reads_is_noticed(wrap, read, tmp_path):
    def run(shift, budget=4):
        held = wrap(shift)
        return bw.minimize(lambda x: x["a"] + read(held), SPACE, budget=budget, study=tmp_path / "s.db")

    run(0)
    assert "edited" not in run(0).message
    with pytest.raises(bw.StudyError, match="has changed"):
        run(5, budget=6)


def test_a_value_that_differs_in_every_run_soon_costs_nothing(tmp_path):
    def run(began):
        keywords = {"budget": 4 + 2 * began, "study": tmp_path / "s.db", "noisy": False}
        trials = bw.minimize(lambda x: x["a"] + 0 * began, SPACE, **keywords).trials
        return sum(trial.origin == "rechecking" for trial in trials)

    assert [run(began) for began in range(5)] == [0, 2, 4, 4, 4]


def test_a_new_sign_is_noticed_though_the_best_is_0_and_a_point_fails(tmp_path):
    def run(sign):
        bw.minimize(lambda k: sign * abs(k - 3) / (k != 9), bw.Int(0, 9), study=tmp_path / "s.db")

    run(1)
    with pytest.raises(bw.StudyError, match="has changed"):
        run(-1)


def test_an_edit_to_a_limited_metric_is_noticed(tmp_path):
    def run(scale, budget):
        metrics = lambda x: {"value": x["a"], "mb": scale * (2 + x["b"])}  # noqa: E731
        bw.minimize(metrics, SPACE, require="mb <= 9", budget=budget, study=tmp_path / "s.db")

    run(1, 4)
    with pytest.raises(bw.StudyError, match="margins"):
        run(0.1, 6)


def test_an_edit_to_a_metric_outside_the_goal_is_announced_again_when_it_comes_to_count(tmp_path, capsys):
    def run(scale, budget):
        def metrics(x, trial):
            return {"value": x["a"], "mb": scale * (2 + x["b"]), "ms": 9 + math.sin(trial.id)}

        return bw.minimize(metrics, SPACE, budget=budget, seed=0, study=tmp_path / "s.db")

    run(1, 12)
    assert run(1000, 14).nfev == 14
    assert "changed 'mb', and earlier trials" in capsys.readouterr().err
    bw.load(tmp_path / "s.db", goal="ms")
    assert not capsys.readouterr().err
    for view in ({"goal": "mb"}, {"require": "mb < 5"}):
        bw.load(tmp_path / "s.db", **view)
        assert "changed 'mb'" in capsys.readouterr().err


def test_a_lucky_last_digit_is_no_edit_but_a_shift_by_as_much_is(tmp_path):
    def run(name, budget, luck=0, shift=0, **keywords):
        def rounded(n, trial):
            return 10 + 3 * n + shift - luck * (trial.id == 0)

        return bw.minimize(rounded, bw.Int(0, 20), start=0, budget=budget, study=tmp_path / name, **keywords)

    run("lucky.db", 6, luck=1)
    assert run("lucky.db", 8).noisy
    run("declared.db", 6, luck=1, noisy=False)
    with pytest.raises(bw.StudyError, match="has changed"):
        run("declared.db", 8)
    run("exact.db", 6)
    with pytest.raises(bw.StudyError, match="has changed"):
        run("exact.db", 8, shift=1)


def test_an_edit_is_checked_once_an_old_trial_is_back_in_the_space(tmp_path):
    def run(shift, space, budget):
        bw.minimize(lambda a: a + shift, space, budget=budget, study=tmp_path / "s.db")

    run(0, bw.Float(0, 1), 4)
    run(5, bw.Float(2, 3), 4)
    with pytest.raises(bw.StudyError, match="has changed"):
        run(5, bw.Float(0, 3), 8)


def test_failures_are_mended_with_room_for_two_evaluations(run):
    run(12)
    assert {trial.state for trial in run(14, "> 0.5", "> 5").trials} == {"done"}


def test_an_outage_that_the_budget_hid_is_undone_on_resume(tmp_path):
    def licensed(x):
        return math.nan if (tmp_path / "down").exists() else x["a"]

    keywords = {"study": tmp_path / "s.db", "strategy": "random"}
    bw.minimize(
        licensed, SPACE, budget=16, callback=lambda t: t.id == 9 and (tmp_path / "down").touch(), **keywords
    )
    (tmp_path / "down").unlink()
    assert [trial.state for trial in bw.minimize(licensed, SPACE, budget=20, **keywords).trials] == [
        "done"
    ] * 20
