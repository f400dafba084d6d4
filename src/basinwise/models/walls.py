"""The planes that a step must stay behind, and the one at the edge of a region where evaluations fail."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy  # loads `optimize` only if it is used, which saves most runs a fifth of a second

from basinwise.space import Array

CAUTION = 0.25  # the wall stands this share of the way from the successes to the failures


class Walls(NamedTuple):
    """A step s is allowed if normals @ s <= room."""

    normals: Array
    room: Array

    def joined(self, normals: Array, room: Array | float) -> Walls:
        return Walls(np.vstack([self.normals, normals]), np.append(self.room, np.maximum(room, 0)))


def wall_between(successes: Array, failures: Array) -> tuple[Array, float] | None:
    """A unit normal and an offset with the successes below and the failures above, if a plane parts them.

    The widest gap joins the nearest points of the two convex hulls, which non-negative least squares finds.
    """
    if not (len(successes) and len(failures)):
        return None
    points = np.vstack([failures, -successes])
    is_failure = np.arange(len(points)) < len(failures)
    insistence = 1e3 * np.abs(points).max()  # on each hull's weights adding up to 1
    system = np.vstack([points.T, insistence * is_failure, insistence * ~is_failure])
    wanted = np.concatenate([np.zeros(points.shape[1]), [insistence, insistence]])
    normal = scipy.optimize.nnls(system, wanted, maxiter=30 * len(points))[0] @ points
    normal /= np.linalg.norm(normal) or 1
    highest, lowest = (successes @ normal).max(), (failures @ normal).min()
    return (normal, highest + CAUTION * (lowest - highest)) if highest < lowest else None
