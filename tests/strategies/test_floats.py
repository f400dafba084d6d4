"""What `auto` and `es` achieve on floats, counted in evaluations."""

import math

import numpy as np
import pytest

import basinwise as bw


def rotated(size, weights, seed=0):
    """A quadratic with these curvatures along random axes, and its minimum of 0 off the centre."""
    rng = np.random.default_rng(seed)
    axes, bottom = np.linalg.qr(rng.standard_normal((size, size)))[0], rng.uniform(-3, 3, size)
    return lambda x: float(weights @ (axes @ (x - bottom)) ** 2)


def solve(loss, size, budget, target, **options):
    return bw.minimize(loss, bw.Float(-5, 5, shape=size), budget=budget, target=target, seed=0, **options)


def reaches(loss, size, budget, target):
    """In two runs of three, each with the variables shuffled and mirrored another way."""

    def run(seed):
        rng = np.random.default_rng(seed)
        order, signs = rng.permutation(size), rng.choice([-1, 1], size)
        box = bw.Float(-5, 5, shape=size)
        return bw.minimize(lambda x: loss(signs * x[order]), box, budget=budget, target=target, seed=seed).fun

    reached = (run(seed) <= target for seed in range(3))
    return any(reached) and any(reached)


def test_a_quadratic_takes_little_more_than_its_number_of_coefficients():
    bowls = (rotated(5, np.logspace(0, 4, 5), seed) for seed in range(6))
    assert max(solve(bowl, 5, 200, 1e-8).nfev for bowl in bowls) < 35


def test_a_curved_valley_is_followed():
    def rosenbrock(x):
        return float((100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum())

    assert reaches(rosenbrock, 3, 250, 1e-8)


def test_one_stiff_direction_among_many_is_found():
    stiff = rotated(16, np.array([1e6] + [1] * 15))
    assert reaches(lambda x: stiff(x) ** 0.9, 16, 800, 1e-6)


def test_a_sum_of_rugged_lines_is_solved_line_by_line():
    def rastrigin(x):
        z = x - [1.3, -2.2, 0.4, 3.1]
        return float((z**2 + 10 - 10 * np.cos(2 * np.pi * z)).sum())

    assert reaches(rastrigin, 4, 250, 1e-8)


def test_probes_that_all_succeed_do_not_pass_for_additive():
    def valley(x):
        return float(np.cosh(x.sum() - 12) + 0.3 * np.var(x - [0, 0.5, 1]))

    assert reaches(valley, 3, 120, 1 + 1e-8)


def test_a_minimum_on_the_bounds_is_reached():
    result = solve(
        lambda x: float((x[0] - 9) ** 2 + (x[1] - x[0] / 2) ** 2 + np.exp(x[2] + x[1] / 9)), 3, 70, None
    )
    assert (result.x[0], result.x[2]) == (5, -5)
    assert result.x[1] == pytest.approx(2.4995, abs=1e-4)


def test_variables_that_do_nothing_cost_little():
    narrow = rotated(2, np.array([1, 100]))
    assert reaches(lambda x: math.log1p(narrow(x[[3, 17]])), 25, 130, 1e-8)


def test_a_plateau_around_the_start_is_left():
    assert reaches(lambda x: min(4.0, float(((x - [3.5, -3]) ** 2).sum())), 2, 60, 1e-6)


def test_a_deeper_basin_is_found_after_the_nearest():
    def two_basins(x):
        return float(min(((x - 0.5) ** 2).sum() + 1, ((x - [-3.5, 3.5]) ** 2).sum()))

    assert reaches(two_basins, 2, 300, 1e-6)


def test_a_huge_penalty_does_not_bend_the_model():
    bowl = rotated(3, np.array([1, 3, 10]))
    assert reaches(lambda x: 1e300 if x[0] > 1.5 else bowl(x + 2), 3, 200, 1e-6)


def test_the_evolution_strategy_learns_the_metric_from_ranks_alone():
    ellipsoid = rotated(4, np.logspace(0, 4, 4))
    plain = solve(ellipsoid, 4, 1200, 1e-6, strategy="es", noisy=False)
    warped = solve(lambda x: math.log(ellipsoid(x)), 4, 1200, math.log(1e-6), strategy="es", noisy=False)
    assert plain.fun <= 1e-6
    assert plain.nfev == warped.nfev
    assert np.array_equal(plain.x, warped.x)


def test_a_stiff_quadratic_is_not_handed_to_slopes():
    assert reaches(rotated(10, np.logspace(0, 5, 10)), 10, 90, 1e-6)


@pytest.mark.parametrize("distort", [math.sqrt, math.log, lambda value: value**2])
def test_a_power_or_logarithm_of_a_quadratic_is_undone(distort):
    bowl = rotated(5, np.logspace(0, 3, 5))
    assert reaches(lambda x: distort(bowl(x) + 1e-12), 5, 130, distort(1e-3))


@pytest.mark.parametrize("forgotten", [0, 4, 12])
def test_a_trial_that_is_never_told_does_not_hold_the_search_up(forgotten):
    def loss(x):
        return float(np.cosh(x - [1, -2, 3]).sum()) - 3

    study = bw.Study(bw.Float(-5, 5, shape=3), seed=0)
    for turn in range(130):
        trial = study.ask()
        if turn != forgotten:
            study.tell(trial, loss(trial.x))
    assert study.result().fun < 1e-8


def test_after_an_exact_bottom_the_search_looks_far_away():
    result = solve(rotated(2, np.array([1, 2]), seed=1), 2, 50, None)
    assert result.fun < 1e-10
    assert max(np.linalg.norm(trial.x - result.x) for trial in result.trials) > 4.5


@pytest.mark.parametrize("seed", range(3))
def test_the_largest_of_several_errors_is_minimised_along_its_kinks(seed):
    rng = np.random.default_rng(seed)
    planes, bottom = rng.standard_normal((15, 6)), rng.uniform(-3, 3, 6)
    assert reaches(lambda x: float(np.abs(planes @ (x - bottom)).max()), 6, 400, 1e-5)


def test_a_sum_with_a_penalty_is_not_taken_for_additive():
    loads = np.array([61.0, 37, 19, 7, 1])
    least = (loads**0.25).sum() ** (4 / 3)  # by Lagrange's multiplier

    def weight(x):
        return float(x.sum() + 50 * max(0, loads @ x**-3 - 1))

    assert bw.minimize(weight, bw.Float(1, 15, shape=5), budget=500, seed=0, target=least * 1.0001).nfev < 500


def test_a_valley_of_constant_products_is_straight_in_ratios():
    def loss(x):
        return float(1e4 * (x[0] * x[1] / x[2] - 2) ** 2 + (x[0] - 7) ** 2 + (x[2] - 8) ** 2)

    assert bw.minimize(loss, bw.Float(1, 10, shape=3), budget=120, seed=0, target=1e-8).fun <= 1e-8


def test_a_quadratic_on_positive_ranges_is_solved_in_the_users_units():
    stiff = rotated(5, np.logspace(0, 4, 5))
    result = bw.minimize(lambda x: stiff(x - 6), bw.Float(1, 11, shape=5), budget=200, seed=0, target=1e-5)
    assert result.nfev < 40


@pytest.mark.parametrize(("low", "high"), [(1, 10), (0.01, 9)])
def test_a_sum_of_squares_on_positive_ranges_is_not_left_to_the_lines(low, high):
    def loss(x):
        return float(((x - [2, 3, 5, 7, 8]) ** 2).sum())

    assert bw.minimize(loss, bw.Float(low, high, shape=5), budget=200, seed=0, target=1e-8).nfev < 30


@pytest.mark.parametrize(("low", "high"), [(1e-300, 1), (1e-9, 2e-9), (3, 1e99), (0.1, 0.7)])
def test_both_ends_of_a_positive_range_are_reached_exactly(low, high):
    result = bw.minimize(lambda x: (x[0] - x[1]) / high, bw.Float(low, high, shape=2), budget=25, seed=0)
    assert result.x.tolist() == [low, high]


@pytest.mark.parametrize("size", [2, 10, 30])
def test_a_start_among_failures_is_left(size):
    def loss(x):
        return math.nan if x.sum() < 2.5 * math.sqrt(size) else float(((x - 3) ** 2).sum())

    assert reaches(loss, size, 30 * size, 1e-6)


@pytest.mark.parametrize(("scale", "power"), [(1e-250, 0.5), (1e-160, 1.5), (1e80, 0.5)])
def test_the_units_of_the_value_do_not_stop_a_descent_by_slopes(scale, power):
    stiff = rotated(30, np.logspace(0, 4, 30))
    result = solve(lambda x: scale * stiff(x) ** power, 30, 400, None)
    assert result.nfev == 400
    assert result.fun < 0.3 * result.trials[0].value


def test_a_line_is_explored_among_the_smallest_values():
    assert bw.minimize(lambda x: 1e-315 * abs(x - 0.3), bw.Float(0, 1), budget=40, seed=0).fun < 1e-317


@pytest.mark.parametrize("seed", range(3))
def test_a_function_without_a_bottom_is_followed_to_the_end_of_the_budget(seed):
    kinks = np.random.default_rng(seed).standard_normal((2, 6))

    def loss(x):
        return math.nan if x[0] > 3 else float(np.maximum(kinks @ x, 0).sum() + x.sum())

    result = bw.minimize(loss, bw.Float(start=np.ones(6)), budget=420, seed=seed)
    assert result.nfev == 420
    assert result.fun < -1e3


def test_a_start_in_a_valley_far_narrower_than_the_first_steps_is_followed():
    def valley(x):
        return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)

    start = np.append(0.16, np.zeros(13))
    result = bw.minimize(
        valley, bw.Float(-2, 2, shape=14), start=start, budget=900, target=valley(start) - 3, seed=0
    )
    assert result.nfev < 900


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("unit", "bottom"), [(1, 1), (1e-16, 3e-16)])
def test_a_tiny_start_is_left_unless_it_is_on_the_scale_of_the_optimum(unit, bottom, seed):
    def loss(x):
        first, second = (x[0] - bottom) / unit, x[1] - 3
        return first**2 + second**2 + first * second * seed / 2

    result = bw.minimize(loss, bw.Float(start=[1e-16, 2]), budget=100, seed=seed, target=1e-12)
    assert result.x == pytest.approx([bottom, 3], rel=1e-4, abs=0)


@pytest.mark.parametrize("seed", range(3))
def test_a_search_that_has_converged_spends_the_rest_elsewhere(seed):
    bowl = rotated(4, np.logspace(0, 2, 4), seed)
    result = solve(lambda x: 1 + math.log1p(bowl(x)) + bowl(x), 4, 150, None)
    assert result.fun < 1 + 1e-6
    assert sum(np.abs(trial.x - result.x).max() < 1e-4 for trial in result.trials) < 15
