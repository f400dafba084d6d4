import math
import pickle
from collections import namedtuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import basinwise as bw

SPACE = {"size": bw.Float(0, 1), "fast": bw.Bool()}


def train(x):
    return {
        "loss": (1 - x["size"]) ** 2 + 0.1 * x["fast"],
        "ms": 100 * x["size"] - 5 * x["fast"],
        "gpu": "a100",
    }


@pytest.fixture
def path(tmp_path):
    return tmp_path / "study.db"


def test_every_entry_is_kept_in_the_file_and_the_table(path):
    returned = {
        "loss": 1,
        "size": 2,
        "val": {"f1": np.float32(0.5)},
        "note": "ok",
        "curve": [1, 2],
        "none": None,
    }
    returned["big"] = np.arange(5000.0)
    for result in (bw.minimize(lambda x: returned, SPACE, goal="loss", budget=2, study=path), bw.load(path)):
        metrics = pickle.loads(pickle.dumps(result)).best.metrics
        assert [metrics[name] for name in ("loss", "size", "val.f1", "note")] == [1, 2, 0.5, "ok"]
        assert (metrics["curve"].tolist(), metrics["big"][-1], math.isnan(metrics["none"])) == (
            [1, 2],
            4999,
            True,
        )
        row = result.to_dataframe().iloc[0]
        assert (row["value"], row["metric.size"], row["size"]) == (1, 2, result.trials[0].x["size"])


def test_a_bare_number_is_the_metric_value_and_a_lone_metric_needs_no_goal():
    assert bw.minimize(lambda x: 3, SPACE, budget=1).best.metrics == {"value": 3}
    result = bw.maximize(lambda x: {"yield": x["size"], "by": "me"}, SPACE, budget=5)
    assert result.fun == max(trial.metrics["yield"] for trial in result.trials)
    assert str(result).startswith("Highest yield")


def test_a_named_tuple_is_as_good_as_a_dict():
    scores = namedtuple("Scores", "loss ms")
    assert bw.minimize(lambda x: scores(1, 2), SPACE, goal="ms", budget=1).best.metrics == {
        "loss": 1,
        "ms": 2,
    }


def test_a_limit_binds_and_the_winner_is_near_it():
    results = [
        bw.minimize(train, SPACE, goal="loss", require="ms <= 60", budget=40, seed=s) for s in range(3)
    ]
    assert all(result.best.metrics["ms"] <= 60 for result in results)
    assert np.median([result.fun for result in results]) < 0.19  # 0.16 at best


def test_a_limit_may_name_a_variable():
    result = bw.minimize(train, SPACE, goal="loss", require="ms * size <= 25", budget=15)
    assert result.best.metrics["ms"] * result.x["size"] <= 25


def test_only_a_metric_of_the_goal_or_a_limit_can_fail_a_trial():
    study = bw.Study(SPACE, goal="loss", require="ms <= 5")
    fine = {"loss": 1, "ms": 1, "other": math.nan}
    told = [fine, fine | {"loss": math.nan}, fine | {"ms": math.nan}, {"loss": 1}, fine | {"loss": "1"}]
    assert [study.tell(study.ask(), each).state for each in told] == ["done"] + ["failed"] * 4


@pytest.mark.parametrize(
    ("objective", "keywords", "remedy"),
    [
        (train, {}, "goal='loss'"),
        (train, {"goal": "los"}, "did you mean 'loss'"),
        (train, {"goal": "loss", "require": "msec <= 3"}, "did you mean 'ms'"),
        (lambda x: (1, 2), {}, "return a dict"),
        (lambda x: (1, 2), {"goal": ["a", "b"]}, "return a dict"),
        (lambda x: (1, {"ms": 2}), {}, "return a dict"),
        (lambda x: {"loss": "0.3"}, {"goal": "loss"}, "one float"),
        (lambda x: 1, {"goal": "loss"}, "no metric 'loss'"),
    ],
)
def test_a_first_result_that_does_not_fit_stops_the_run_and_is_kept(objective, keywords, remedy, path):
    with pytest.raises(bw.ObjectiveError, match=remedy) as caught:
        bw.minimize(objective, SPACE, study=path, **keywords)
    assert caught.value.result.nfev == bw.load(path).nfev == 1
    assert bw.load(path).trials[0].metrics
    result = bw.minimize(train, SPACE, goal="loss", require=[], budget=4, study=path)
    assert [trial.state for trial in result.trials] == ["done"] * 4
    assert (result.trials[0].id == 0) == (objective is train)


@pytest.mark.parametrize("nothing", [math.nan, math.inf, -math.inf, None, (math.nan, math.nan)])
@pytest.mark.parametrize(
    ("names", "keywords"),
    [
        (["loss"], {}),
        (["loss", "ms"], {"goal": "loss", "require": "ms <= 5"}),
        (["loss", "ms"], {"goal": ["loss", "ms"]}),
    ],
)
def test_a_first_trial_without_a_result_says_nothing_of_the_goal(nothing, names, keywords, path):
    def objective(x, trial):
        return dict.fromkeys(names, x) if trial.id else nothing

    result = bw.minimize(objective, bw.Float(0, 1), budget=6, study=path, **keywords)
    assert [trial.state for trial in result.trials[1:]] == ["done"] * 5
    assert result.fun == result.x == bw.load(path).fun


@pytest.mark.parametrize("first", [1e9, {"code": 137}])
def test_a_first_result_that_may_be_a_penalty_does_not_waste_the_budget(first, path):
    def objective(x, trial):
        return {"loss": x} if trial.id else first

    with pytest.raises(bw.ObjectiveError, match="goal='loss'") as caught:
        bw.minimize(objective, bw.Float(0, 1), budget=9, study=path)
    assert caught.value.result.nfev == 2
    result = bw.minimize(objective, bw.Float(0, 1), goal="loss", budget=9, study=path)
    assert [trial.state for trial in result.trials] == ["failed"] + ["done"] * 8


def test_a_bare_penalty_among_dicts_only_fails_its_trial():
    result = bw.minimize(lambda x, trial: 1e9 if trial.id % 2 else {"loss": x}, bw.Float(0, 1), budget=6)
    assert [trial.state for trial in result.trials] == ["done", "failed"] * 3


def test_a_goal_changes_for_free_and_is_inherited(path, capsys):
    first = bw.minimize(train, SPACE, goal="loss", budget=20, study=path)
    cheap = bw.minimize(train, SPACE, require="ms <= 40", budget=20, study=path)
    assert "now to minimize loss, with ms <= 40" in capsys.readouterr().err
    assert [trial.x for trial in cheap.trials] == [trial.x for trial in first.trials]
    assert cheap.fun == min(t.metrics["loss"] for t in first.trials if t.metrics["ms"] <= 40)
    assert cheap.x == first.under(require="ms <= 40").x == bw.load(path).x
    assert bw.load(path, require=[]).x == first.x == first.best.x
    bw.minimize(train, SPACE, goal={"ms": "maximize"}, budget=20, study=path)
    inherited = bw.minimize(train, SPACE, budget=22, study=path)
    assert (str(inherited.goal), inherited.nfev) == ("maximize ms, with ms <= 40", 22)


@pytest.mark.parametrize(
    ("call", "keywords", "cause"),
    [
        (bw.maximize, {}, "made to minimize"),
        (bw.maximize, {"goal": "loss"}, "made to minimize loss"),
        (bw.minimize, {"goal": "mb"}, "did not measure 'mb'"),
        (bw.minimize, {"require": "mb <= 3"}, "did not measure 'mb'"),
    ],
)
def test_a_bare_flip_or_a_metric_never_measured_is_refused_with_the_file_untouched(
    call, keywords, cause, path
):
    bw.minimize(train, SPACE, goal="loss", budget=3, study=path)
    before = path.read_bytes()
    with pytest.raises(bw.StudyError, match=cause):
        call(train, SPACE, budget=9, study=path, **keywords)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "keywords",
    [
        {"goal": []},
        {"goal": ["a", "a"]},
        {"goal": list("abcde")},
        {"goal": {"a": "up"}},
        {"require": "ms == 3"},
        {"require": [len]},
        {"goal": ["a", "b"], "target": 1},
    ],
    ids=str,
)
def test_a_bad_goal_is_refused_before_a_file_is_made(keywords, path):
    with pytest.raises(bw.InputError):
        bw.minimize(train, SPACE, study=path, **keywords)
    assert not list(path.parent.iterdir())


def test_an_outcome_may_hold_metrics_and_a_batch_may_return_them():
    def batch(x):
        return bw.Outcome(train(x) | {"gpu": ["a100"] * len(x["size"])}, [x["size"] - 0.5])

    result = bw.minimize(batch, SPACE, goal="loss", require="ms <= 70", budget=8, vectorized=4)
    assert all(t.constraints == (t.x["size"] - 0.5, train(t.x)["ms"] - 70) for t in result.trials)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(*[st.integers(0, 4)] * 3), min_size=1, max_size=12))
def test_the_front_is_exactly_the_allowed_trials_that_none_dominates(rows):
    study = bw.Study(bw.Int(0, 99), goal={"a": "minimize", "b": "maximize"}, require="c <= 3", noisy=False)
    for n, row in enumerate(rows):
        study.add(n, dict(zip("abc", row, strict=True)))
    allowed = {(a, b) for a, b, c in rows if c <= 3}
    best = sorted((a, b) for a, b in allowed if not any(p <= a and q >= b for p, q in allowed - {(a, b)}))
    result = study.result()
    assert [trial.values for trial in result.front] == best
    assert result.best in result.front if best else result.x is None


def test_x_is_the_balanced_point_of_the_front_and_the_summary_says_so():
    study = bw.Study(bw.Int(0, 9), goal=["a", "b"])
    for n, (a, b) in enumerate([(0, 1000), (4, 300), (10, 0), (9, 900)]):
        study.add(n, {"a": a, "b": b})
    result = study.result()
    assert (result.x, result.fun, result.best.value) == (1, 4, 4)
    assert "balanced" in str(result)


@pytest.mark.parametrize("strategy", ["auto", "es", "racos"])
@pytest.mark.parametrize(
    "space", [bw.Float(0, 1, shape=2), bw.Bool(shape=12), bw.Int(0, 9, shape=3)], ids=str
)
def test_a_front_spreads_on_every_kind_of_space(space, strategy):
    def goals(x):
        share = x / (9 if x.dtype.kind == "i" else 1)
        return {
            "a": (share**2).mean(),
            "b": ((1 - share) ** 2).mean() if share[0] < 0.9 or share[1] < 0.9 else None,
        }

    result = bw.minimize(goals, space, goal=["a", "b"], budget=40, strategy=strategy, seed=0)
    assert len(result.front) >= 3


def test_patience_counts_trials_that_add_nothing_to_the_front():
    values = iter([(1, 5), (2, 6), (2, 4), (3, 4), (3, 3), (9, 9), (9, 9), (0, 0)])
    result = bw.minimize(
        lambda x: dict(zip("ab", next(values), strict=True)), SPACE, goal=["a", "b"], patience=2, noisy=False
    )
    assert result.nfev == 7


@pytest.mark.parametrize("size", [3000, 400_000])
def test_a_limit_holds_on_each_element_of_an_array_that_is_kept_in_the_file(size, path):
    def stressed(x):
        return {"loss": -x["size"], "stress": np.full(size, x["size"])}

    result = bw.minimize(stressed, SPACE, goal="loss", require="stress <= 0.5", budget=2, study=path)
    assert [trial.feasible for trial in result.trials] == [trial.x["size"] <= 0.5 for trial in result.trials]
    assert {trial.state for trial in bw.load(path).trials} == {"done"}


def test_a_few_trials_without_a_metric_do_not_bar_a_limit_on_it(path, capsys):
    with bw.Study(SPACE, path, goal="loss") as study:
        study.add({"size": 0, "fast": True}, {"loss": -1})
    bw.minimize(train, SPACE, budget=6, study=path)
    assert bw.minimize(train, SPACE, require="ms <= 99", budget=6, study=path).fun >= 0
    assert "1 trial did not measure 'ms'" in capsys.readouterr().err
    bw.minimize(train, SPACE, require="ms<=99", budget=6, study=path)
    assert not capsys.readouterr().err


def test_maximize_does_not_inherit_a_goal_that_only_minimises(path):
    bw.minimize(train, SPACE, goal={"loss": "minimize"}, budget=2, study=path)
    with pytest.raises(bw.StudyError, match="made to minimize"):
        bw.maximize(train, SPACE, study=path)
