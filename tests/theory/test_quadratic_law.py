"""The law of J, of the winning value and of the winners. Fixed numbers were computed independently."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

from basinwise import theory
from basinwise.theory.problems import H1, H2, H3, H4, ellipse

STEEP = ellipse(10, 1000)
spectra = st.lists(st.floats(-6, 6).map(lambda power: 10**power), min_size=1, max_size=12)


@pytest.mark.parametrize(
    ("basin", "values", "expected"),
    [
        (H1, [0.5, 3, 10], [0.08395301025821089, 0.6015998014697361, 0.9725496732488803]),
        (H2, [10, 32.5, 80], [0.02753650599224628, 0.5707522275973965, 0.9886257272898911]),
        (H3, [30, 60, 100], [0.01474968688311617, 0.5406349685356305, 0.9807727914447366]),
    ],
)
def test_exact_cdf(basin, values, expected):
    assert theory.quadratic_cdf(basin.H, values) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("n", [1, 2, 7, 300])
def test_round_basin_is_chi_square_far_into_both_tails(n):
    values = np.append(stats.chi2.ppf([1e-100, 1e-9, 0.5], n), stats.chi2.isf([0.03, 1e-9, 1e-100], n))
    for law in ("exact", "gamma", "chi2"):
        assert np.allclose(theory.quadratic_cdf(np.eye(n), values, law), stats.chi2.cdf(values, n), 1e-8, 0)
        assert np.allclose(theory.quadratic_pdf(np.eye(n), values, law), stats.chi2.pdf(values, n), 1e-8, 0)


def test_cdf_keeps_the_shape_of_its_values_and_takes_any():
    assert isinstance(theory.quadratic_cdf(H1.H, 3), float)
    edges = theory.quadratic_cdf(H1.H, [[-1, 0, np.nan], [1e-305, 1e300, np.inf]])
    np.testing.assert_array_equal(edges, [[0, 0, np.nan], [0, 1, 1]])
    assert theory.quadratic_cdf([0, 2], 2) == pytest.approx(stats.chi2.cdf(1, 1))


@settings(max_examples=30, derandomize=True, deadline=None)
@given(spectra, st.sampled_from([1e-30, 1e-3, 0.5, 0.99]))
def test_quantile_inverts_cdf(eigenvalues, probability):
    quantile = theory.quadratic_quantile(eigenvalues, probability)
    assert theory.quadratic_cdf(eigenvalues, quantile) / probability == pytest.approx(1, rel=1e-7)


def test_gamma_approximation_fails_in_the_left_tail():
    assert theory.gamma_parameters(H1.H) == pytest.approx([0.42816465618102106, 1.3364390517310405])
    assert theory.quadratic_quantile(STEEP.H, 1e-3) == pytest.approx(73.64325048151036)
    assert theory.quadratic_quantile(STEEP.H, 1e-3, "gamma") == pytest.approx(10.022, abs=1e-3)


@pytest.mark.parametrize("rank", [1, 4, 20])
def test_winning_density_integrates_to_its_cdf(rank):
    values = np.linspace(0, 60, 1001)
    area = integrate.simpson(theory.winning_value_pdf(H2.H, values, 20, rank=rank), x=values)
    assert area == pytest.approx(theory.winning_value_cdf(H2.H, 60, 20, rank=rank), abs=1e-7)


def test_winners_density_has_the_exact_covariance():
    H, axis = [[1, 0.4], [0.4, 3]], np.linspace(-3.5, 3.5, 70)
    points = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    masses = theory.winner_pdf(H, points, 8, rank=2) * (axis[1] - axis[0]) ** 2
    assert masses.sum() == pytest.approx(1, abs=1e-4)
    assert (points.T * masses) @ points == pytest.approx(theory.rank_covariance(H, 8, 2), abs=1e-4)


@pytest.mark.parametrize("ranks", [(1, 2), (2, 5), (3, 6)])
def test_pair_density_has_the_single_density_as_its_margin(ranks):
    worse = np.linspace(0.3 + 1e-12, 7, 801)
    pairs = theory.winner_pair_pdf([2], [0.3], worse[:, None], 6, ranks=ranks)
    assert 2 * integrate.simpson(pairs, x=worse) == pytest.approx(
        theory.winner_pdf([2], [0.3], 6, rank=ranks[0])
    )
    assert theory.winner_pair_pdf([2], [0.3], [0.1], 6, ranks=ranks) == 0


def test_tail_index_is_two_over_n_only_for_the_exact_law():
    assert theory.tail_index(STEEP.H) == pytest.approx(0.2)
    assert theory.tail_index(STEEP.H, "gamma") == pytest.approx(0.7326237398911476)


@pytest.mark.parametrize(("basin", "error"), [(H1, 0.0011181), (H2, 0.034725), (H4, 0.224459)])
def test_distance_of_the_weibull_limit(basin, error):
    limit = theory.weibull_limit(basin.H, 1000)
    values = limit.ppf(np.linspace(0.001, 0.999, 300))
    gap = np.abs(limit.cdf(values) - theory.winning_value_cdf(basin.H, values, 1000)).max()
    assert gap == pytest.approx(error, rel=0.02)


def test_extreme_value_family_contains_the_weibull_limit():
    values = np.linspace(0, 2, 9)
    assert theory.gevd_cdf(values, 1, 0.2, 0.2) == pytest.approx(1 - np.exp(-(values**5)))


def test_equations_18_and_19():
    covariance, mass = theory.limit_covariance(H1.H, 20, scale="chi2")
    assert mass == pytest.approx(0.8906221193288262)
    assert covariance[0] == pytest.approx([0.14911989559954877, -0.033660995191669714, -0.009801691747092816])
    assert theory.isotropic_limit_variance(100, 5000) == pytest.approx(0.568000673654378)
    assert theory.limit_covariance(H4.H, 5000).covariance[0, 0] == pytest.approx(0.568000673654378)


@pytest.mark.parametrize(
    ("H", "cause"),
    [
        ([[1, 2], [0, 1]], "symmetric"),
        ([1, -1], "eigenvalue -1"),
        ([0, 0], "not zero"),
        ([[1, 2]], "square"),
        ([np.nan], "finite"),
    ],
)
def test_a_bad_hessian_is_named(H, cause):
    with pytest.raises(ValueError, match=cause):
        theory.quadratic_cdf(H, 1)
