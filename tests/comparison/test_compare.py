import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import basinwise as bw

SPACE = {"fast": bw.Bool(), "level": bw.Int(0, 3)}
USUAL, TUNED = {"fast": False, "level": 0}, {"fast": True, "level": 2}


def tuned(direction="minimize", path=None, **options):
    with bw.Study(SPACE, path, seed=0, direction=direction, **options) as study:
        sign = 1 if direction == "minimize" else -1
        for x, value in [(USUAL, 3), ({"fast": False, "level": 1}, 2), (TUNED, 1)]:
            study.add(x, sign * value)
        return study.result()


def outcomes(measure, count=60, budget=30):
    """`measure` gets whether the point is the tuned one, the run's number and a generator."""

    def one(seed):
        rng, runs = np.random.default_rng(seed), itertools.count()
        return bw.compare(
            result, lambda x: measure(x["fast"], next(runs), rng), baseline=USUAL, budget=budget
        )

    result = tuned()
    return [one(seed) for seed in range(count)]


def share(found, verdict):
    return np.mean([each.verdict == verdict for each in found])


@pytest.mark.parametrize(
    "measure",
    [
        lambda fast, run, rng: rng.lognormal(),
        lambda fast, run, rng: rng.normal(1, 0.02) + 10 * (rng.random() < 0.15),
        lambda fast, run, rng: rng.normal(1, 0.004) - 0.02 * run,
        lambda fast, run, rng: rng.normal(0.2, 0.004) + 0.6 * (run == 0),
        lambda fast, run, rng: round(rng.normal(10.3, 0.4)),
    ],
    ids=["skewed", "spikes", "drift", "cold", "rounded"],
)
def test_no_gain_is_seldom_called_better(measure):
    assert share(outcomes(measure, 120), "better") <= 0.06


def test_a_gain_shows_through_spikes_and_drift():
    found = outcomes(
        lambda fast, run, rng: rng.normal(1 - 0.1 * fast, 0.02) + 0.01 * run + 10 * (rng.random() < 0.1)
    )
    assert share(found, "better") > 0.75 and not share(found, "worse")
    assert np.median([each.gain for each in found]) == pytest.approx(0.1, abs=0.01)
    assert np.mean([each.interval[0] <= 0.1 <= each.interval[1] for each in found]) > 0.88


def test_a_setting_is_charged_for_the_spikes_that_it_causes():
    found = outcomes(lambda fast, run, rng: rng.normal(1, 0.02) + fast * (10 * (rng.random() < 0.35) - 0.1))
    assert share(found, "better") <= 0.05 and share(found, "worse") > 0.6
    assert np.median([each.gain for each in found]) == pytest.approx(-3.4, abs=1)


def test_a_lone_spike_of_the_tuned_point_forbids_better_unless_it_is_a_cold_start():
    def compared(spiking, side=True):
        def measure(fast, run, rng):
            return rng.normal(1 - 0.1 * fast, 0.02) + 10 * (fast == side and run // 2 == spiking)

        return outcomes(measure, count=1)[0]

    assert compared(6).verdict == "undecided" and "leaves out 1 spike" in str(compared(6))
    assert compared(6).interval[0] < 0.1 - 10 / 15
    assert compared(0).verdict == compared(6, side=False).verdict == "better"


def test_a_setting_that_spikes_in_one_run_of_five_is_seldom_called_better():
    def measure(fast, run, rng):
        return rng.normal(1, 0.02) + fast * (10 * (rng.random() < 0.2) - 0.1)

    assert share(outcomes(measure, 150), "better") <= 0.09  # 0.8 ** 14 is 0.044


@pytest.mark.parametrize(("budget", "unseen"), [(10, 0.527), (30, 0.193)])
def test_few_pairs_say_what_they_cannot_rule_out(budget, unseen):
    (found,) = outcomes(lambda fast, run, rng: rng.normal(2 - fast, 0.02), count=1, budget=budget)
    assert (found.verdict, found.unseen) == ("better", pytest.approx(unseen, abs=0.001))
    assert ("barring spikes" in str(found)) == ("in 53% of runs" in str(found)) == (budget == 10)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.sampled_from(["minimize", "maximize"]), st.integers(-90, 200), st.integers(6, 41))
def test_the_gain_is_in_the_objectives_units_and_positive_if_better(direction, power, budget):
    unit, seen = 10.0**power, []

    def objective(x, trial):
        seen.append((x["fast"], trial.seed))
        return unit * (5 + x["fast"] + np.random.default_rng(trial.seed).normal(0, 0.01))

    found = bw.compare(tuned(direction), objective, baseline=USUAL, budget=budget, x=TUNED)
    assert found.verdict == ("better" if direction == "maximize" else "worse")
    assert found.gain / unit == pytest.approx(1 if direction == "maximize" else -1, abs=0.05)
    assert len(set(seen)) == len(seen) == budget // 2 * 2 == 2 * found.pairs
    assert all(first[0] != second[0] for first, second in zip(seen[::2], seen[1::2], strict=True))


def test_failures_and_limits_count():
    flaky = bw.compare(
        tuned(), lambda x, trial: math.nan if x["fast"] and trial.id % 3 else 1 - x["fast"], baseline=USUAL
    )
    assert flaky.verdict == "worse" and "it failed in" in str(flaky).lower()
    broken = bw.compare(tuned(), lambda x: 1.0 if x["fast"] else math.nan, baseline=USUAL)
    assert broken.verdict == "better" and math.isnan(broken.gain)
    over = bw.compare(tuned(), lambda x: bw.Outcome(-1.0 * x["fast"], [x["fast"] - 0.5]), baseline=USUAL)
    assert (over.verdict, over.gain) == ("undecided", 1) and "It breaks a limit" in str(over)
    with pytest.raises(bw.ObjectiveError, match=r"all 30 runs failed.*division"):
        bw.compare(tuned(), lambda x: 1 / 0, baseline=USUAL)


def test_the_baseline_is_the_start_or_else_the_typical_trial(tmp_path):
    def objective(x):
        return -float(x["level"])

    tuned(path=tmp_path / "s.db", start=USUAL)
    started = bw.compare(tmp_path / "s.db", objective, budget=6)
    assert (started.baseline, started.against, started.gain) == (USUAL, "the start", 2)
    assert bw.load(tmp_path / "s.db").nfev == 3 + 6
    typical = bw.compare(tuned(), objective, budget=6)
    assert (typical.against, typical.gain) == ("a typical trial", 1)
    same = bw.compare(tuned(), lambda x: pytest.fail("evaluated"), baseline=TUNED)
    assert (same.verdict, same.gain) == ("undecided", 0) and "nothing to gain" in str(same)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"baseline": {"fast": False}}, "in baseline.*no value for variable 'level'"),
        ({"baseline": USUAL | {"level": 9}}, "outside the range"),
        ({"x": {"fats": True}}, "in x.*did you mean 'fast'"),
        ({"budget": 5}, "6 or more"),
    ],
)
def test_refusals_come_before_any_run(arguments, cause):
    with pytest.raises(bw.InputError, match=cause):
        bw.compare(tuned(), lambda x: pytest.fail("evaluated"), **arguments)


def test_a_noisy_search_with_a_start_ends_with_a_comparison(tmp_path):
    def run(gain, seed, path=None):
        def objective(x, trial):
            cold = 0.6 * (trial.id == 0)
            return 1 - gain * x["fast"] + cold + np.random.default_rng(trial.seed).normal(0, 0.02)

        space = SPACE | {"idle": bw.Float(0, 1)}
        return bw.minimize(objective, space, start=USUAL, budget=30, seed=seed, study=path, strategy="random")

    real = run(0.5, 0, tmp_path / "s.db")
    assert real.nfev == 30 and real.comparison.verdict == "better" and real.comparison.pairs == real.repeats
    assert real.comparison.gain == pytest.approx(0.5, abs=0.06) and "start, barring spikes" in repr(real)
    assert bw.load(tmp_path / "s.db").comparison.interval == real.comparison.interval
    assert sum(run(0, seed).comparison.verdict == "better" for seed in range(20)) <= 2


def test_a_search_does_not_end_with_better_if_it_met_spikes_that_the_start_does_not_show():
    def verdict(seed, share):
        def objective(x, trial):
            rng = np.random.default_rng(trial.seed)
            return rng.normal(1, 0.02) + x["fast"] * (10 * (rng.random() < share) - 0.1)

        space = {"fast": bw.Bool(start=False), "idle": bw.Float(0, 1, start=0.5)}
        return bw.minimize(objective, space, budget=40, seed=seed, strategy="random").comparison.verdict

    assert sum(verdict(seed, 0.2) == "better" for seed in range(20)) <= 3
    assert sum(verdict(seed, 0) == "better" for seed in range(10)) >= 8


def test_runs_at_another_level_do_not_make_an_exact_study_noisy(tmp_path):
    def objective(x):
        return 1 + (x - 0.3) ** 2

    result = bw.minimize(objective, bw.Float(0, 1), start=0.9, budget=15, seed=0, study=tmp_path / "s.db")
    assert bw.compare(result, lambda x: 1.05 * objective(x), budget=8).verdict == "better"
    after = bw.load(tmp_path / "s.db")
    assert (after.x, after.noisy) == (result.x, False)


def test_a_fit_is_compared_by_its_sum_of_squares():
    def residuals(p):
        return p["slope"] * np.arange(3) - [0, 2, 4]

    fit = bw.fit(residuals, {"slope": bw.Float(0, 5)}, budget=10, seed=0)
    found = bw.compare(fit, residuals, baseline={"slope": 1}, budget=6)
    assert (found.verdict, found.gain) == ("better", pytest.approx(5))
    assert "the same each time" in str(found)


def test_the_typical_trial_is_that_of_explain_however_long_the_search_stayed_at_the_best():
    study = bw.Study(bw.Float(0, 1), noisy=False)
    for x in [0.9, 0.5, 0.1, *np.linspace(0.09, 0, 20)]:
        study.add(x, x)
    result = study.result()
    assert bw.compare(result, float, budget=6).usual == bw.explain(result).gain.reference == 0.5


def test_a_gain_in_the_first_goal_is_told_with_its_price_in_the_others():
    def objective(x):
        return {"loss": -x, "score": -2 * x, "ms": -x}

    study = bw.Study(bw.Float(0, 1), goal={"loss": "minimize", "score": "maximize", "ms": "minimize"})
    study.add(1, objective(1))
    found = bw.compare(study, objective, baseline=0, budget=6)
    assert (found.verdict, found.notes) == ("better", ["it is worse in score, by 2"])
