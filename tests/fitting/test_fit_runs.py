import numpy as np
import pytest

import basinwise as bw

START = {"a": 1, "k": 1}


def test_a_resumed_fit_is_the_unbroken_one_and_loads_as_a_fit(decay, tmp_path):
    path, whole = tmp_path / "fit.db", bw.fit(decay.model, START, observed=decay.y, seed=0)
    for budget in (6, 100, 100):
        resumed = bw.fit(decay.model, START, observed=decay.y, study=path, budget=budget, seed=0)
    assert [trial.x for trial in resumed.trials] == [trial.x for trial in whole.trials]
    loaded = bw.load(path)
    assert isinstance(loaded, bw.Fit) and str(loaded) == str(whole)
    assert loaded.trials[0].metrics["residuals"] == pytest.approx(decay.residuals(START))
    with pytest.raises(bw.StudyError, match="data"):
        bw.fit(decay.model, START, observed=decay.y + 1, study=path)


def test_a_study_without_residuals_is_refused(tmp_path):
    space = {"a": bw.Float(0, 1)}
    bw.minimize(lambda p: p["a"], space, budget=2, study=tmp_path / "a.db")
    with pytest.raises(bw.StudyError, match="not a fit"):
        bw.fit(lambda p: [p["a"], 1], space, study=tmp_path / "a.db")


def test_workers_share_the_work(decay):
    t, y = decay.t, decay.y
    fit = bw.fit(lambda p: p["a"] * np.exp(-p["k"] * t) - y, START, workers=3, timeout=60, seed=0)
    assert decay.off(fit).max() < 0.01 and fit.message == "the fit has converged"
    assert fit.covariance == pytest.approx(decay.covariance, rel=0.02)


def test_a_vectorized_model_gives_a_row_for_each_point(decay):
    fit = bw.fit(lambda p: decay.residuals({name: p[name][:, None] for name in p}), START, vectorized=True)
    assert decay.off(fit).max() < 0.01


def test_a_missing_observation_has_no_residual(decay):
    fit = bw.fit(decay.model, START, observed=np.where(np.arange(40) == 7, np.nan, decay.y))
    assert fit.dof == 37 and len(fit.residuals) == 39


def test_residuals_may_be_complex_or_in_pieces_and_come_with_metrics(decay):
    def pieces(p, trial):
        residuals = decay.residuals(p)
        return {"residuals": [residuals[:10], residuals[10:25] + 1j * residuals[25:]], "seed": trial.seed}

    fit = bw.fit(pieces, START)
    assert fit.covariance == pytest.approx(decay.covariance, rel=0.01)
    assert fit.best.metrics["seed"] == fit.best.seed


def test_a_count_that_changes_stops_the_run_and_never_wins(decay, tmp_path):
    def shrinking(p):
        return decay.residuals(p)[: 40 if p["k"] == 1 else 1]

    with pytest.raises(bw.ObjectiveError, match="gave 1 residual, but 40 before") as caught:
        bw.fit(shrinking, {"a": 3, "k": 1}, study=tmp_path / "fit.db")
    assert caught.value.result.nfev == 3
    assert len(bw.load(tmp_path / "fit.db").residuals) == 40


@pytest.mark.parametrize(
    ("model", "keywords", "message"),
    [
        (lambda p: np.ones(3), {"observed": [1, 2]}, "gave 3 predictions, but the data have 2 rows"),
        (lambda p: p["a"] ** 2, {}, "returned one number"),
        (lambda p: [], {}, "gave 0 residuals"),
    ],
)
def test_a_wrong_count_costs_one_evaluation(model, keywords, message):
    with pytest.raises(bw.ObjectiveError, match=message) as caught:
        bw.fit(model, START, **keywords)
    assert caught.value.result.nfev == 1


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"loss": "hubert"}, "did you mean 'huber'"),
        ({"loss": "huber", "loss_scale": 0}, "loss_scale must be"),
        ({"sigma": 1}, "give observed too"),
        ({"observed": [1, 2], "sigma": [1, 0]}, "number 2 is 0"),
        ({"observed": [1, 2], "sigma": [1, 1, 1]}, "sigma has the shape"),
        ({"observed": ["a"]}, "real numbers"),
        ({"steps": 5}, "takes no steps"),
    ],
)
def test_bad_arguments_are_refused_before_any_evaluation(keywords, message):
    with pytest.raises(bw.InputError, match=message):
        bw.fit(lambda p: pytest.fail("evaluated"), START, **keywords)


def test_the_report_shows_bars_curve_and_correlations(decay):
    def model(p):
        return decay.model(p) + p["<c>"]

    fit = bw.fit(model, {**START, "<c>": 0.1}, observed=decay.y, against=decay.t, seed=0)
    report = bw.report.Report(fit)
    sections, page = {section.title: section for section in report.sections}, report.html()
    curve = sections["Data and residuals"].charts[0].panels[0].marks[1]
    assert curve.x == pytest.approx(decay.t) and curve.y == pytest.approx(model(fit.x))
    assert len(sections["Correlations"].tables[0].rows) == 3
    assert fit.lines()[1].partition("= ")[2] in page and "<c>" not in page


@pytest.mark.parametrize("observed", [None, 2 * np.exp(-0.7 * np.arange(8))])
def test_a_loaded_fit_goes_on_by_hand_just_as_it_would_have(observed, tmp_path):
    def model(p):
        return p["height"] * np.exp(-p["rate"] * np.arange(8)) - (observed is None) * 0.5 ** np.arange(8)

    space = {"height": bw.Float(0, 9), "rate": bw.Float(0, 3)}
    keywords = {"observed": observed, "seed": 0, "budget": 60, "loss": "soft_l1"}
    whole = bw.fit(model, space, **keywords)
    bw.fit(model, space, study=tmp_path / "s.db", callback=lambda trial: trial.id == 3, **keywords)
    with bw.Study.load(tmp_path / "s.db") as study:
        trial = study.ask()
        with pytest.raises(bw.InputError, match=r"one number|1 prediction"):
            study.tell(trial, 0.5)
        with pytest.raises(bw.StudyFinished, match=whole.message):
            while study.tell(trial, model(trial.x)):
                trial = study.ask()
        result = study.result()
    assert [trial.x for trial in result.trials] == [trial.x for trial in whole.trials]
    assert (result.x, result.errors) == (whole.x, whole.errors)
