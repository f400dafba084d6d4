"""How finely the objective's values are given."""

import math

import numpy as np

from basinwise.landscape.models.basin import ROUNDING
from basinwise.space import Array
from basinwise.study.noise.outliers import last_digit


def rounding_of(losses: Array, least: float) -> float:
    """The error of the best values: that of a float32 or of a last digit, if they are so."""
    best = np.unique(losses)[:30]
    best = best[best != 0]
    if len(best) < 5:
        return ROUNDING * abs(least)
    size = abs(least) or np.abs(best).min()
    steps = [0.0]
    if np.abs(best).max() < 1e38 and (best.astype(np.float32) == best).all():
        steps.append(size * 2.0**-23)
    for digits in range(1, 14):
        if all(float(f"{value:.{digits}g}") == value for value in best):
            steps.append(min(map(last_digit, best)))
            break
    return max(max(steps) / math.sqrt(12), ROUNDING * abs(least))
