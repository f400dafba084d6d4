"""Signs that a winning value is too good to be true."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from basinwise.trials import Trial

RUNNERS_UP = 5  # distinct values
FAR = 3  # times their range
NEIGHBOURS, LATEST = 5, 300
GROSS = 50  # units of the last digit


def stands_apart(losses: Sequence[float]) -> bool:
    """Whether the first of the lowest distinct losses is far ahead of the others."""
    return len(losses) >= RUNNERS_UP and losses[1] - losses[0] > FAR * (losses[-1] - losses[1])


def is_pit_in_plateau(winner: Trial, trials: Sequence[Trial]) -> bool:
    """Whether most of its nearest neighbours agree on another value, as around a lucky rounding."""
    space = winner.space
    others = [
        t
        for t in trials[-LATEST:]
        if t.state == "done" and t.space is space and t.origin != "repeated" and t is not winner
    ]
    if len(others) < NEIGHBOURS or not space.floats.any():
        return False
    points = space.points(np.array([trial.numbers for trial in (winner, *others)]))
    nearest = np.argsort(np.linalg.norm(points[1:] - points[0], axis=1), kind="stable")[:NEIGHBOURS]
    counts = Counter(others[row].values for row in nearest)
    return counts[winner.values] <= 1 and 2 * max(counts.values()) > NEIGHBOURS


def is_gross(was: float, now: float) -> bool:
    """Whether two finite values differ by far more than any noise that rounding could hide."""
    return abs(now - was) > max(abs(was) / 2, abs(now) / 2, GROSS * last_digit(now))


def last_digit(value: float) -> float:
    """The place of a finite value's last digit that is not 0."""
    return 10.0 ** int(Decimal(repr(float(value))).normalize().as_tuple().exponent)
