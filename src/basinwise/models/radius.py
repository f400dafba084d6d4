"""The radius of every trust region, by the ratio of what a step gained to what its model promised.

Conn, Gould and Toint, "Trust-Region Methods", 2000. It departs from that by shrinking little after a loss: a
model without derivatives learns most from just those steps, and from points that stay far apart.
"""

GOOD, POOR = 0.4, 0.02  # ratios: above the first the model is trusted, and below the second the step is lost
GROWTH = 1.6  # beyond a good step's length, or the radius
ROOM, EASING = 2, 0.9  # after a gain it tends to so many times the step's length, but shrinks at most so
MISS, RETREAT = 0.8, 0.1  # after a loss it shrinks so, and by this power of how far the step went wrong
WORST = -1e3  # the ratio that a failure counts as


def resizing(length: float, ratio: float, haste: float = 1) -> float:
    """The factor on the radius after a step of this length in radii. Less `haste` softens a loss."""
    if ratio > POOR:
        return min(max(ROOM * length, EASING), max(1, length) * (GROWTH if ratio > GOOD else 1))
    return (MISS * (1 - max(min(ratio, 0), WORST)) ** -RETREAT) ** haste
