import math

import numpy as np
import pytest

import basinwise as bw

SPACE = {"a": bw.Float(-1, 1), "value": bw.Int(0, 9)}


def test_a_trial_goes_from_pending_to_done_or_failed():
    study = bw.Study(SPACE, seed=0, direction="maximize")
    low, high, broken, waiting = study.ask_many(4)
    study.tell(high, 2.0, seconds=1.5)
    study.tell(low.id, 1)
    study.fail(broken, "the pump stalled")
    result = study.result()
    assert [trial.state for trial in result.trials] == ["done", "done", "failed", "pending"]
    assert (result.x, result.fun, result.nfev) == (high.x, 2.0, 3)
    assert (high.seconds, broken.error, study.pending) == (1.5, "the pump stalled", [waiting])


def test_telling_twice_is_harmless_only_if_the_value_is_the_same():
    study = bw.Study(SPACE)
    trial = study.ask()
    study.tell(trial, 1.0)
    study.tell(trial, 1.0)
    with pytest.raises(bw.InputError, match="already been told 1"):
        study.tell(trial, 2.0)
    assert (study.result().nfev, trial.value) == (1, 1.0)


def test_a_trial_of_another_study_is_refused():
    one, other = (bw.Study(SPACE, seed=seed, strategy="random") for seed in (1, 2))
    one.ask()
    with pytest.raises(bw.InputError, match="another point"):
        one.tell(other.ask(), 1.0)
    with pytest.raises(bw.InputError, match="no trial 5"):
        one.tell(5, 1.0)


def test_ask_stops_at_the_budget():
    study = bw.Study(SPACE, budget=3)
    assert len(study.ask_many(5)) == 3
    with pytest.raises(bw.StudyFinished, match="budget of 3"):
        study.ask()
    study.budget = 4
    assert study.ask().id == 3


def test_an_added_point_must_be_whole_and_inside():
    study = bw.Study(SPACE)
    with pytest.raises(bw.InputError, match="no value for variable 'value'"):
        study.add({"a": 0.0}, 1.0)
    with pytest.raises(bw.InputError, match=r"'a'.*outside"):
        study.add({"a": 3.0, "value": 1}, 1.0)
    assert not study.trials


def test_a_result_without_values_says_so():
    result = bw.Study(SPACE).result()
    assert result.x is None and math.isnan(result.fun)
    assert "No usable value" in str(result)


def test_a_result_prints_as_a_summary_and_turns_into_a_table():
    study = bw.Study(SPACE)
    study.add({"a": 0.25, "value": 3}, 1.5)
    result = study.result()
    assert "1.5" in str(result) and "a     = 0.25" in str(result)
    row = result.to_dataframe().iloc[0]
    assert (row["value"], row["x.value"], row["a"]) == (1.5, 3, 0.25)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"strategy": "racso"}, "did you mean 'racos'"),
        ({"direction": "maximise"}, "did you mean 'maximize'"),
        ({"budget": 0}, "budget must be"),
        ({"budget": 10**9}, "limit"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_bad_settings_are_refused_before_a_file_is_made(options, cause, tmp_path):
    with pytest.raises(bw.InputError, match=cause):
        bw.Study(SPACE, tmp_path / "s.db", **options)
    assert not list(tmp_path.iterdir())


def test_a_masked_value_is_no_zero():
    study = bw.Study(SPACE)
    assert study.tell(study.ask(), np.ma.masked_invalid([math.nan]).mean()).state == "failed"


def test_the_summary_says_how_the_study_stands(tmp_path):
    with bw.Study({"a": bw.Float(0, 1)}, tmp_path / "s.db", budget=1) as study:
        study.add({"a": 0.5}, 1)
        assert study.result().message == "the budget of 1 evaluation is spent"
    with bw.Study({"a": bw.Float(2, 3)}, tmp_path / "s.db") as study:
        assert "outside the present space" in str(study.result())


def test_a_point_that_cannot_be_added_leaves_no_trial():
    study = bw.Study(SPACE, constraints=None)
    with pytest.raises(bw.InputError, match="seconds"):
        study.add({"a": 0, "value": 1}, 1.0, seconds="long")
    assert not study.trials
