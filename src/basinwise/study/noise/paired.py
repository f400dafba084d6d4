"""The difference between two things measured in turn, on a machine that drifts and now and then spikes.

Neighbouring runs form pairs, which cancels drift. Each value is parted into an ordinary part and a spike.
The ordinary parts get Student's paired interval. The spikes count only if they favour one side.
No number of runs can rule out spikes that did not occur, so `unseen_share` says how common those may be.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from basinwise.space import Array

CONFIDENCE = 0.95
SURE = 0.98  # for a gain from spikes alone, whose false alarms add to those of the ordinary parts
FEWEST_PAIRS = 3
SPIKE = 6  # deviations of the ordinary noise
APART = 2  # times the largest ordinary excess: a long tail has no such gap, and belongs to the mean
WINDOW = 9  # runs whose median follows the drift
# How one-sided spikes are, in deviations of their sum were each to fall by the toss of a coin:
SUSPECT = 1.4  # the interval allows for them: five against one; and always if the other side has none
GUILTY = 1.7  # the estimate includes them: three against none, six against one


class Difference(NamedTuple):
    """`discounted` counts the spikes that the estimate leaves out; if `suspect`, the interval does not."""

    mean: float
    low: float
    high: float
    discounted: int = 0
    suspect: bool = False


def difference(first: Array, second: Array, cold: bool = False) -> Difference:
    """Of the first's finite values over the second's. Both are in order of time, and are paired by index.

    After a `cold` start, a spike in the first pair is by itself no ground for suspicion.
    """
    if len(first) < FEWEST_PAIRS:
        return Difference(float(np.mean(first - second)) if len(first) else math.nan, -math.inf, math.inf)
    unit = float(np.abs([first, second]).max()) or 1.0  # squares must stay finite
    values = np.column_stack([first, second]) / unit
    spikes = _spikes(values, _noises(values).max())
    clean = ~spikes.any(axis=1)
    # With too few whole pairs, a spike's place is taken by what its neighbours make likely.
    ordinary = values[clean] if clean.sum() >= FEWEST_PAIRS else values - spikes
    mean, reach = _student(ordinary[:, 0] - ordinary[:, 1], CONFIDENCE)
    low, high, discounted = mean - reach, mean + reach, int(np.count_nonzero(spikes))
    lean = _one_sidedness(spikes * [1, -1])
    on_one_side = spikes[cold:].any() and not spikes.any(axis=0).all()
    if suspect := bool(lean >= SUSPECT or on_one_side):
        # The interval allows for anything from the least charge that is sure to the most that is likely.
        charges = spikes[:, 0] - spikes[:, 1]
        charge, reach = _student(charges, SURE if charges.sum() > 0 else CONFIDENCE)
        least, most = np.sign(charge) * np.array([max(abs(charge) - reach, 0), abs(charge) + reach])
        low, high = low + min(least, most), high + max(least, most)
        if lean >= GUILTY:
            mean, discounted = mean + charge, 0
    return Difference(unit * mean, float(unit * low), float(unit * high), discounted, suspect)


def unseen_share(runs: int) -> float:
    """The upper confidence limit of how often something happens that these runs did not show."""
    return 1 - (1 - CONFIDENCE) ** (1 / runs) if runs > 0 else 1.0


def _one_sidedness(amounts: Array) -> float:
    """The size of their sum, in deviations of what it would be with signs at random."""
    return float(abs(amounts.sum()) / np.linalg.norm(amounts)) if amounts.any() else 0.0


def _noises(values: Array) -> Array:
    """Each side's ordinary deviation. Drift inflates the first measure of it, and many spikes the second."""
    about_median = 1.48 * np.median(np.abs(values - np.median(values, axis=0)), axis=0)
    between_runs = 1.05 * np.median(np.abs(np.diff(values, axis=0)), axis=0)
    return np.minimum(about_median, between_runs)


def _spikes(values: Array, noise: float) -> Array:
    """For each value of each pair, its excess over the level of its time if that is far out, or else 0."""
    from scipy.ndimage import median_filter  # slow to load

    levels = np.median(values, axis=0)
    excess = values - levels
    if values.size > WINDOW:
        excess -= median_filter(excess.ravel(), WINDOW, mode="mirror").reshape(values.shape)
    # What is small beside the difference itself hides nothing, and may be one step of a coarse reading.
    far = max(SPIKE * noise, 1.5 * abs(levels[0] - levels[1]))
    sizes = np.sort(np.abs(excess), axis=None)
    apart = sizes[1:][(sizes[1:] > far) & (sizes[1:] > APART * sizes[:-1])]
    return np.where(np.abs(excess) >= (apart[0] if far and len(apart) else math.inf), excess, 0)


def _student(values: Array, confidence: float) -> tuple[float, float]:
    """The mean, and how far its interval reaches on each side."""
    from scipy.special import stdtrit  # slow to load

    offsets, count = values - values[0], len(values)
    error = offsets.std(ddof=1) / math.sqrt(count)
    return float(values[0] + offsets.mean()), float(error * stdtrit(count - 1, (1 + confidence) / 2))
