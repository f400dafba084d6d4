"""What is particular to SAC and RACOS. Mean gaps and tolerances are from an independent implementation."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import basinwise as bw
from basinwise.strategies import SAC, Racos
from basinwise.strategies.classifiers import CoordinateShrinking, LinearClassifier
from basinwise.theory import TextbookOnePlusOne, optimality_gaps, query_complexity
from basinwise.theory.problems import LeadingOnes, OneMax


@pytest.mark.parametrize(
    ("strategy", "gap", "tolerance"),
    [(SAC.as_printed(), 29.6, 2.4), (SAC(), 21.9, 2.2), (TextbookOnePlusOne(), 16.8, 2.6)],
)
def test_the_papers_runs_on_onemax(strategy, gap, tolerance):
    gaps = [optimality_gaps(strategy, OneMax(100), 200, repeats=True, seed=seed)[-1] for seed in range(30)]
    assert np.mean(gaps) == pytest.approx(gap, abs=tolerance)


def test_the_centroid_halfspace_solves_onemax():
    strategy = SAC.as_printed(classifier=LinearClassifier(), samples=50, quantile=0.25)
    measured = query_complexity(
        strategy, OneMax(50, flip=True, seed=0), budget=5000, runs=8, repeats=True, seed=0
    )
    assert measured.arrivals.mean() == pytest.approx(593, abs=170)


class Spy:
    def __init__(self):
        self.seen = []

    def learner(self, task):
        learn = CoordinateShrinking().learner(task)
        return lambda examples: self.seen.append(examples) or learn(examples)


def test_fixed_thresholds_label_each_generation_and_the_last_goes_on():
    spy, problem = Spy(), OneMax(20)
    optimality_gaps(SAC.as_printed(classifier=spy, thresholds=[-8, -10]), problem, 41, repeats=True, seed=0)
    assert [examples.threshold for examples in spy.seen] == [-8, -10, -10, -10]
    for positives, negatives, threshold in spy.seen:
        assert len(positives) + len(negatives) == 10
        assert all(problem(point > 0.5) <= threshold for point in positives)
        assert all(problem(point > 0.5) > threshold for point in negatives)


@pytest.mark.parametrize("elitist", [False, True])
def test_only_elitism_keeps_the_best_example(elitist):
    spy = Spy()
    optimality_gaps(SAC(spy, samples=2, elitist=elitist), LeadingOnes(12), 300, repeats=True, seed=0)
    assert (np.diff([examples.threshold for examples in spy.seen]) <= 0).all() == elitist


@pytest.mark.parametrize("model", [LogisticRegression(), DecisionTreeClassifier()])
def test_a_scikit_learn_classifier_steers_the_next_generation_repeatably(model):
    problem, strategy = LeadingOnes(20, flip=True, seed=0), SAC(model, balance=1, samples=40, thresholds=[-1])
    first, second = (
        bw.minimize(problem, problem.space, budget=80, strategy=strategy, noisy=False, seed=0)
        for _ in range(2)
    )
    values = [trial.value for trial in first.trials]
    assert np.mean(np.less(values[:40], 0)) < 0.7 < 0.9 < np.mean(np.less(values[40:], 0))
    assert values == [trial.value for trial in second.trials]
    assert not hasattr(model, "classes_")


def test_a_classifier_is_sampled_even_where_its_region_is_too_small_to_hit():
    strategy = SAC(DecisionTreeClassifier(), balance=1, samples=3)
    study = bw.Study(bw.Float(0, 1), strategy=strategy, seed=0)
    for x, value in [(0.5 - 1e-6, 1), (0.5, 0), (0.5 + 1e-6, 1)]:
        study.add(x, value)
    assert study.ask().x == pytest.approx(0.5, abs=1e-6)


def test_racos_refines_every_kind_of_variable():
    space = {
        "far": bw.Float(start=1.0),
        "edge": bw.Float(1e-4, 0.2, log=True),
        "count": bw.Int(0, 500),
        "kind": bw.Choice(list("abcdef")),
        "use": bw.Bool(shape=6),
    }

    def loss(p):
        return abs(p["far"] + 300) - p["edge"] + abs(p["count"] - 77) + (p["kind"] != "e") + p["use"].sum()

    best = bw.minimize(loss, space, budget=3000, strategy="racos", seed=0).x
    assert best["far"] == pytest.approx(-300, abs=0.1)
    assert (best["edge"], best["count"], best["kind"], best["use"].sum()) == (0.2, 77, "e", 0)


@pytest.mark.parametrize("strategy", ["racos", "sac"])
def test_failures_beside_the_optimum_are_learnt_from(strategy):
    def loss(x):
        return np.nan if x[0] > 0 else x @ x

    space = bw.Float(-1, 1, shape=2)
    results = [bw.minimize(loss, space, budget=100, strategy=strategy, seed=seed) for seed in range(5)]
    assert max(sum(trial.state == "failed" for trial in result.trials) for result in results) < 33
    assert np.median([result.fun for result in results]) < 1e-2


def test_racos_learns_from_points_it_did_not_propose():
    problem = OneMax(200)
    study = bw.Study(problem.space, strategy=Racos(balance=1), seed=0)
    for bits in [*(np.random.default_rng(0).random((20, 200)) < 0.5), problem.optimum]:
        study.add(bits, problem(bits))
    assert problem(study.ask().x) < -160


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: SAC(balance=1.5), "balance"),
        (lambda: SAC(balance="high"), "balance"),
        (lambda: SAC(samples=0), "samples"),
        (lambda: SAC(thresholds=-3), "thresholds"),
        (lambda: SAC(thresholds=["low"]), "thresholds"),
        (lambda: SAC(LogisticRegression), "classifier"),
        (lambda: Racos(uncertain=0), "uncertain"),
        (
            lambda: bw.minimize(abs, {"depth": bw.Int(1, 5)}, budget=9, strategy=SAC(LinearClassifier())),
            "'depth'",
        ),
    ],
)
def test_bad_settings_are_named(make, cause):
    with pytest.raises(bw.InputError, match=cause):
        make()
