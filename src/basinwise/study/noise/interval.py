"""The interval for one point's true mean: from a few fresh measurements, or else from a model."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from basinwise.space import Array
from basinwise.study.noise.paired import CONFIDENCE

BORROWED = 2  # the degrees of freedom that a few measurements take from what was known of the noise
LONGEST_TAIL = 4  # times the deviation that the measurements show
CAUTION = 0.4  # errors: the lowest of many estimates is by about so much too low
# A model is surer of its best point than it should be. Set for 95% coverage by `benchmarks.noise`:
MODEL_REACH, MODEL_MISFIT = 2.5, 0.3  # in its errors, and a further error in deviations of the noise


class Mean(NamedTuple):
    value: float
    error: float
    low: float
    high: float


def mean_of(values: Array, noise: float, tail: float = 0.0, one_signed: bool = False) -> Mean:
    """Student's interval, longer on the side of a long tail, which a few values tend to miss.

    `noise` and `tail` are what the study's other trials show. If all of those have the same sign as these,
    as timings do, the noise may be a factor, and Cox's interval for a log-normal mean is allowed for too.
    """
    from scipy.special import stdtrit  # slow to load, and only noisy studies need it

    count, mean = len(values), float(values[0] + (values - values[0]).mean())
    borrowed = BORROWED * (noise < math.inf)
    if not (freedom := count - 1 + borrowed):
        return Mean(mean, math.inf, -math.inf, math.inf)
    deviation = math.hypot(*(values - mean), *[noise] * borrowed) / math.sqrt(freedom)
    error, factor = deviation / math.sqrt(count), float(stdtrit(freedom, (1 + CONFIDENCE) / 2))
    longest = LONGEST_TAIL * deviation
    ends = [
        mean - factor * error,
        mean + factor * error,
        mean + 2 * np.clip(tail, -longest, longest) / math.sqrt(count),
    ]
    if one_signed and count > 2 and error and (np.sign(values) == np.sign(mean)).all():
        logs = np.log(np.abs(values))
        variance = logs.var(ddof=1)
        reach = factor * math.sqrt(variance / count + variance**2 / (2 * (count - 1)))
        ends.append(
            mean * math.exp(min(logs.mean() + variance / 2 + reach - math.log(abs(mean)), math.log(count)))
        )
    return Mean(mean, error, float(min(ends)), float(max(ends)))


def modelled(value: float, error: float, noise: float, one_signed: bool) -> Mean:
    """For the lowest of a model's many estimates, where there are no fresh measurements."""
    if error == math.inf:
        return Mean(value, error, -math.inf, math.inf)
    value, error = value + CAUTION * error, math.hypot(error, MODEL_MISFIT * noise)
    ends = [value - MODEL_REACH * error, value + MODEL_REACH * error]
    if one_signed and value:  # the model may have found the median of a log-normal, which is below its mean
        ends[value > 0] += math.copysign(min(2 * noise * (noise / abs(value)), 2 * noise), value)
    return Mean(value, error, *ends)


def rounded(value: float, width: float) -> str:
    """With the digits that an interval of this width can vouch for."""
    if not (value and 0 < width < math.inf):
        return f"{value:.10g}"
    digits = math.floor(math.log10(abs(value))) - math.floor(math.log10(width)) + 2
    return f"{float(f'{value:.{max(digits, 1)}g}'):.15g}"
