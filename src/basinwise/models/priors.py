"""What a Gaussian process expects of its hyperparameters, for each kind of data that it is given."""

from __future__ import annotations

from typing import NamedTuple


class Prior(NamedTuple):
    """A normal prior on one hyperparameter, with its bounds and the longest step that a fit may take."""

    mean: float
    deviation: float
    stride: float
    least: float
    most: float


def fixed(value: float) -> Prior:
    return Prior(value, 1e-6, 1e-6, value, value)


class Priors(NamedTuple):
    """All but power, bend and shear are of logarithms. Distances are in radii of the data about its best."""

    power: Prior = Prior(0.1, 0.5, 0.25, -1.0, 1.5)  # of the warp
    noise: Prior = Prior(-7.0, 3.0, 2.0, -25.0, 5.0)
    slack: Prior = Prior(-3.0, 2.0, 1.0, -30.0, 5.0)  # noise that grows with the gap to the best value
    matern: Prior = Prior(0.0, 2.5, 1.5, -20.0, 5.0)  # the variances of the kernel's four terms
    linear: Prior = Prior(0.0, 2.5, 1.5, -12.0, 8.0)
    squares: Prior = Prior(-1.8, 2.5, 1.5, -12.0, 8.0)
    products: Prior = Prior(-3.0, 2.5, 1.5, -20.0, 8.0)
    sharpness: Prior = Prior(0.3, 0.5, 0.4, -2.0, 4.0)  # the Matérn term's inverse length
    smoothness: Prior = Prior(1.0, 2.5, 1.5, -6.0, 10.0)  # its odds of being 5/2 rather than 3/2
    scale: Prior = Prior(0.0, 0.7, 0.4, -5.0, 4.0)  # of each variable
    bend: Prior | None = Prior(0.0, 1.0, 0.4, -4.0, 4.0)  # of each ordered axis
    shear: Prior | None = Prior(0.0, 0.3, 0.15, -4.0, 4.0)  # of each pair of them
    ripple: Prior | None = Prior(0.0, 0.8, 0.4, -5.0, 4.0)  # of each ordered axis of few levels
    offset: float = 0.6  # of the warp: the smaller, the more it can stretch the gaps among the best values
    most_slack: float = 0.05  # as a share of the gap; unchecked, it would explain every poor value away


EXACT = Priors()
# A front runs through the poor values of each goal as well as the good, and is hindered most by false detail.
FRONT = Priors(
    noise=Prior(-4.0, 3.0, 2.0, -25.0, 5.0),
    products=Prior(-1.0, 2.5, 1.5, -20.0, 8.0),
    sharpness=Prior(0.1, 0.5, 0.4, -2.0, 4.0),
    scale=Prior(0.0, 0.9, 0.4, -5.0, 4.0),
    offset=0.4,
    most_slack=0.02,
)
# For predictions over the whole space, where no value matters less for being poor.
SURVEY = Priors(
    power=Prior(0.7, 0.5, 0.25, 0.0, 1.5),
    noise=Prior(-4.0, 3.0, 2.0, -25.0, 5.0),
    slack=fixed(-50),
)
# Noise hides what bends and ripples would show, and slack would trust a lucky value more than an unlucky one.
NOISY = Priors(
    power=Prior(0.5, 0.5, 0.25, -1.0, 1.5),
    noise=Prior(-2.0, 2.0, 1.0, -12.0, 6.0),
    slack=fixed(-50),
    matern=Prior(0.0, 3.0, 1.5, -20.0, 5.0),
    linear=Prior(-1.0, 2.0, 1.5, -12.0, 8.0),
    squares=Prior(-1.0, 3.0, 1.5, -12.0, 8.0),
    products=Prior(-2.0, 3.0, 1.5, -20.0, 8.0),
    sharpness=Prior(0.3, 0.8, 0.4, -2.0, 4.0),
    smoothness=Prior(-1.0, 2.5, 1.5, -6.0, 10.0),
    bend=None,
    shear=None,
    ripple=None,
    offset=0.1,
)
# Labels of 0 and 1, for least-squares classification (Rasmussen and Williams, 2006, section 6.5).
LABELS = NOISY._replace(power=fixed(1), noise=Prior(-3.0, 2.5, 2.0, -25.0, 5.0))
