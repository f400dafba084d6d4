"""The Gaussian process as a regressor."""

import numpy as np
import pytest

import basinwise as bw
from basinwise.models.frame import Frame
from basinwise.models.kernel import Derivatives, Kernel
from basinwise.models.priors import EXACT, NOISY, fixed
from basinwise.models.process import GaussianProcess
from basinwise.models.warp import Warp
from basinwise.space import Space

SPACE = Space({"x": bw.Float(0, 1, shape=3), "c": bw.Choice(list("abc"))})


def sample(count, seed):
    return SPACE.snap(SPACE.sample(np.random.default_rng(seed), count))


def wavy(points):
    return np.sin(5 * points[:, 0]) + points[:, 1] ** 2 + (np.abs(points[:, 3] - 0.5) < 0.1)


def fitted(values_of=wavy, count=80, priors=EXACT):
    process, points = GaussianProcess(SPACE, priors), sample(count, 0)
    process.fit(points, values_of(points), steps=20)
    return process


def test_predicts_unseen_points_and_finds_the_idle_variable():
    process, points = fitted(), sample(200, 1)
    assert np.abs(process.warp.inverse(process.mean(points)) - wavy(points)).mean() < 0.03
    assert process.scales[2] < process.scales[0] / 5


def test_fits_the_size_of_the_noise():
    noise = 0.2 * np.random.default_rng(2).standard_normal(150)
    process = fitted(lambda points: wavy(points) + noise, 150, NOISY._replace(power=fixed(1)))
    assert np.ptp(process.warp.inverse(np.array([0, process.noise]))) == pytest.approx(0.2, rel=0.25)


def test_expecting_a_point_removes_the_doubt_there_and_keeps_the_mean():
    process, points = fitted(count=15), sample(3, 1)
    mean, deviation = process.predict(points)
    later_mean, later_deviation = process.expecting(points).predict(points)
    assert later_mean == pytest.approx(mean)
    assert (later_deviation < deviation / 5).all()
    assert np.sqrt(process.joint(points)[1].diagonal()) == pytest.approx(deviation)


def test_the_expansion_agrees_with_finite_differences():
    process, point, steps = fitted(count=30, priors=NOISY), sample(1, 1)[0], 1e-4 * np.eye(4)[:3]
    gradient, hessian = process.expansion(point, np.arange(3))
    slopes = (process.mean(point + steps) - process.mean(point - steps)) / 2e-4
    bends = [(process.expansion(point + step, np.arange(3))[0] - gradient) / 1e-4 for step in steps]
    assert gradient == pytest.approx(slopes, abs=1e-4)
    assert hessian == pytest.approx(np.array(bends), abs=0.05)


def test_the_kernels_derivatives_agree_with_finite_differences():
    rng = np.random.default_rng(0)
    rows, weights, logs, root = (rng.standard_normal(shape) for shape in [(7, 3), 7, 9, (7, 7)])

    def covariance(logs):
        scaled = rows * np.exp(logs[6:])
        return Kernel(logs[:6])(scaled, scaled)

    scaled, factors = rows * np.exp(logs[6:]), root @ root.T
    derivatives = Derivatives(Kernel(logs[:6]), scaled)
    changes = (
        np.array([covariance(logs + step) - covariance(logs - step) for step in 1e-5 * np.eye(9)]) / 2e-5
    )
    assert np.array(derivatives.by_parameter) == pytest.approx(changes[:6], rel=1e-4, abs=1e-5)
    products = derivatives.products(weights, np.arange(3), scaled)
    assert products == pytest.approx((changes[6:] @ weights).T, rel=1e-4, abs=1e-5)
    by_scale = (derivatives.pull(factors) * scaled).sum(axis=0)
    assert by_scale == pytest.approx((changes[6:] * factors).sum(axis=(1, 2)), rel=1e-4, abs=1e-5)


def test_the_frames_derivatives_agree_with_finite_differences():
    space = Space({"x": bw.Float(0, 1), "c": bw.Choice(list("abc")), "k": bw.Int(0, 5), "b": bw.Bool()})
    frame, rng = Frame(space, EXACT), np.random.default_rng(0)
    points = space.snap(space.sample(rng, 30))
    points[:2, 0] = -0.5, 1.5  # an earlier study's range may have been wider
    frame.place(points, 2)
    settings = rng.normal(0, 0.5, len(frame.priors))
    pull = rng.standard_normal(frame.arranged(settings).shape)
    slopes = frame.derivatives(pull)[0]
    changes = [
        np.vdot(pull, frame.arranged(settings + step) - frame.arranged(settings - step)) / 2e-6
        for step in 1e-6 * np.eye(len(settings))
    ]
    assert slopes == pytest.approx(changes, abs=1e-5)


def test_sheared_axes_follow_an_oblique_ridge():
    def ridge(points):
        return np.abs(points[:, 0] - 0.7 * points[:, 1] - 0.2)

    def error(priors):
        process, points = fitted(ridge, 60, priors._replace(power=fixed(1))), sample(200, 1)
        return np.abs(process.warp.inverse(process.mean(points)) - ridge(points)).mean()

    assert error(EXACT) < 0.7 * error(EXACT._replace(shear=None))


def test_numbers_in_a_plain_choice_are_taken_for_sizes_however_they_are_listed():
    sizes = np.random.default_rng(0).permutation(np.arange(10, 130, 10))
    space = Space({"size": bw.Choice(sizes.tolist())})
    process, points = GaussianProcess(space), space.snap((np.arange(12)[:, None] + 0.5) / 12)
    process.fit(points[:8], np.sqrt(sizes[:8]), steps=20)
    assert process.mean(points[8:]).argsort().tolist() == sizes[8:].argsort().tolist()


@pytest.mark.parametrize("power", [-0.5, 0, 0.3, 1, 1.5])
def test_the_warp_rises_and_is_undone_on_both_sides_of_the_best_value(power):
    warp, values = Warp(np.array([3.0, 4, 9, 100]), power, 0.6), np.linspace(-20, 120, 57)
    assert (np.diff(warp(values)) > 0).all()
    assert warp.inverse(warp(values)) == pytest.approx(values)


def test_a_value_with_a_large_error_barely_counts():
    process, points = GaussianProcess(SPACE), sample(60, 0)
    wrong = 1.0 * (np.arange(60) == 7)
    process.fit(points, wavy(points) + wrong, steps=20, errors=2 * wrong)
    assert process.warp.inverse(process.mean(points[7:8])) == pytest.approx(wavy(points[7:8]), abs=0.2)
