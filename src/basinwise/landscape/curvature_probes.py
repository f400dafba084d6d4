"""Which points to evaluate for the Hessian: on an ellipsoid of the fit's own shape, at the fit's best distance."""

from __future__ import annotations

import math

import numpy as np

from basinwise.landscape.patch import MOST_FLOATS, Patch, generation_size
from basinwise.landscape.prober import Prober
from basinwise.models.basin import features, most_informative, terms_of, unit_volume
from basinwise.models.ordinal import next_metric
from basinwise.space import Array

PRECISE = 2e-3  # the relative error at which no more is spent
AIM = 1e-4  # that which a design aims for, since fits fall short of their promise
FIRST_RADIUS, FIRST_NOISY_RADIUS = 1e-4, 0.2  # of a range, while there is no fit
LONGEST = 0.7  # semi-axis of a design
PATIENCE = 2  # rounds that help little, before the objective is taken not to be quadratic
BACKTRACKS = 3

FIRST_SPREAD, WIDEST_SPREAD = 0.05, 0.25  # of samples for ranks, along their longest axis
RANKS_PRECISE = 0.02
STRETCH = 10  # the most that one generation changes the ratio of two curvatures


def polish(prober: Prober, patch: Patch) -> Patch:
    """Take Newton steps while they pay, since error bars belong at the very bottom."""
    while prober.left and (basin := patch.basin) and not patch.evidence.noisy:
        step, loss = patch.step, patch.loss
        if patch.gain <= 10 * max(basin.scatter, patch.floor) or np.abs(step).max() < 1e-9:
            break
        for _ in range(BACKTRACKS):
            if not prober.visit([moves := patch.moves(step)]) and patch.evidence.allows(moves):
                return patch
            row = patch.evidence.row_of(moves)
            if row is not None and patch.evidence.table.losses[row] < loss:
                break
            step = step / 4
        promised, patch = patch.gain, patch.renewed()
        if loss - patch.loss < promised / 4:
            break
    return patch


def probe_curvature(prober: Prober, patch: Patch, rounds: float = math.inf) -> Patch:
    """Returns the patch as it stands afterwards."""
    evidence, size = prober.evidence, len(patch.floats)
    least, idle = math.inf, 0
    while 0 < size <= MOST_FLOATS and prober.left and rounds > 0:
        gain = patch.gain if patch.basin else 0
        patch = polish(prober, patch)
        basin = patch.basin
        error = basin.error + patch.drift + (~basin.resolved).sum() if basin else math.inf
        descending = basin is not None and patch.drift > PRECISE and gain > 2 * patch.gain
        idle = 0 if error < least / 2 or descending or evidence.noisy or not basin else idle + 1
        least = min(least, error)
        if error < PRECISE or idle > PATIENCE or not prober.repeat(map(patch.moves, _design(prober, patch))):
            break
        patch, rounds = patch.renewed(), rounds - 1
    return polish(prober, patch)


def _design(prober: Prober, patch: Patch) -> Array:
    """Offsets to evaluate; none if the budget cannot complete a fit, or if the known points leave nothing to gain."""
    basin, noisy, size = patch.basin, patch.evidence.noisy, len(patch.floats)
    terms, rng = terms_of(size), prober.rng
    frame = _frame(patch)
    count = 2 * terms + 20 * size
    directions = rng.standard_normal((count, size))
    radii = rng.uniform(0.4, 1, count) if not noisy else rng.choice([0.1, 0.7, 1], count, p=[0.1, 0.2, 0.7])
    candidates = (directions / np.linalg.norm(directions, axis=1)[:, None] * radii[:, None]) @ frame.T
    # Beside a bound the whole design moves inwards, which keeps its shape.
    reach = np.minimum(np.abs(candidates).max(axis=0), (patch.upper - patch.lower) / 2)
    shift = np.maximum(patch.lower + reach, 0) + np.minimum(patch.upper - reach, 0)
    candidates = np.clip(candidates + shift, patch.lower, patch.upper)
    if patch.evidence.space.constraints:
        candidates = _allowed(patch, candidates)
    if not len(candidates):
        return candidates

    def scaled(offsets: Array) -> Array:
        z = np.linalg.solve(frame, offsets.T).T
        spreads = (
            basin.spread(offsets @ basin.metric.T) if basin else np.hypot(1, np.linalg.norm(z, axis=1) ** 3)
        )
        return features(z) / spreads[:, None]

    known, new = scaled(patch.offsets[-4 * terms - 1000 :]), scaled(candidates)
    typical = np.median(new[:, 0])
    known, new = known / typical, new / typical
    needed = most_informative(known, new, terms, enough=100)
    if len(needed) + 2 > prober.left and (needed or not basin):
        return candidates[:0]
    if noisy:  # in growing rounds, since each corrects the shape and the size of the next
        count = min(
            prober.left, max(len(needed) + 2 * size, terms, int(patch.evidence.fresh_rows.sum()) // 2)
        )
        count = prober.left if prober.left < 1.5 * count else count
        return (
            candidates[np.resize(most_informative(known, new, min(count, len(new) // 2), enough=0), count)]
            if count <= len(new) // 2
            else _mirrored(patch, candidates, shift, count)
        )
    chosen = most_informative(known, new, len(needed) + 2 * size + 2, enough=0.5 if basin else 0)
    return candidates[chosen]


def _mirrored(patch: Patch, candidates: Array, shift: Array, count: int) -> Array:
    """Opposite points, whose cubic terms cancel."""
    opposite = np.clip(2 * shift - candidates, patch.lower, patch.upper)
    return np.resize(np.stack([candidates, opposite], axis=1), (count, len(shift)))


def _frame(patch: Patch) -> Array:
    """The semi-axes of the design, as columns."""
    basin, noisy = patch.basin, patch.evidence.noisy
    if not basin:
        coarse = (patch.floor / max(np.nanmedian(np.abs(patch.evidence.changes)), 1e-300)) ** 0.25
        return np.eye(len(patch.floats)) * min(
            max(FIRST_RADIUS, coarse, FIRST_NOISY_RADIUS * noisy), FIRST_NOISY_RADIUS
        )
    # In the units of the root, a point at distance r rises by r²/2. The error s(1 + (r/ρ)³)/r² is least near ρ,
    # but there is no use in going nearer than the aim asks.
    stretch = math.exp(np.log(np.linalg.norm(basin.root, axis=1)).mean())
    reach = basin.reach * stretch
    radius = max(1.26 * reach, AIM * reach**3 / basin.scatter / 10 * (not noisy))
    axes, lengths, _ = np.linalg.svd(np.linalg.inv(basin.root @ basin.metric) * radius)
    return axes * np.clip(lengths, 1e-11, LONGEST)


def _allowed(patch: Patch, candidates: Array) -> Array:
    """Each candidate, or else its opposite, or else one nearer."""
    allowed = []
    for candidate in candidates:
        tries = (np.clip(candidate * factor, patch.lower, patch.upper) for factor in (1, -1, 0.3, -0.3))
        allowed += [next((offset for offset in tries if patch.evidence.allows(patch.moves(offset))), None)]
    return np.array([offset for offset in allowed if offset is not None]).reshape(-1, candidates.shape[1])


def probe_ranks(prober: Prober, patch: Patch) -> Patch:
    """Sample generations in the metric learnt so far, around the bottom as it is known so far."""
    evidence, size = prober.evidence, len(patch.floats)
    if not 0 < size <= MOST_FLOATS or prober.left < 2 * terms_of(size) + 4:
        return patch
    count = max(2 * terms_of(size) + 4, min(generation_size(size), prober.left // 6))
    metric, spread, middle = np.eye(size), FIRST_SPREAD, patch.centre
    least, idle = math.inf, 0
    while prober.left and idle <= 3 * PATIENCE:
        frame = np.linalg.inv(metric) * spread * np.linalg.svd(metric, compute_uv=False)[-1]
        offsets = middle - patch.centre + prober.rng.standard_normal((4 * count, size)) @ frame.T
        with prober.at_most(count):
            before = len(evidence.changes)
            if not prober.visit(map(patch.moves, np.clip(offsets, patch.lower, patch.upper))):
                break
        patch = patch.renewed()
        values = evidence.changes[before:]
        if evidence.noisy or len(np.unique(values[np.isfinite(values)])) < 0.9 * np.isfinite(values).sum():
            spread = min(2 * spread, WIDEST_SPREAD)
        if not (basin := patch.basin):
            idle += 1
            continue
        error = basin.error + patch.misfit + (~basin.resolved).sum()
        if error < RANKS_PRECISE:
            break
        idle, least = 0 if error < 0.8 * least or evidence.noisy else idle + 1, min(least, error)
        metric = unit_volume(next_metric(basin, STRETCH**2))
        travel = patch.centre + patch.step - middle
        sigmas = np.linalg.norm(np.linalg.solve(frame, travel)) / math.sqrt(size)
        middle = middle + travel / max(1, sigmas / 3)
        if basin.resolved.all() and sigmas < 1 and patch.misfit > RANKS_PRECISE / 2 and not evidence.noisy:
            spread /= 2  # any smooth basin is a quadratic from near enough
    return patch
