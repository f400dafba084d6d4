"""One descent into a basin: cheap moves, then a local model, and slopes where the model struggles."""

import math

import numpy as np

from basinwise.models.additivity import adds_up
from basinwise.space import Array
from basinwise.strategies.blocks import Block
from basinwise.strategies.protocol import Part, Step, Until
from basinwise.strategies.searches.continuous import differences
from basinwise.strategies.searches.continuous.bfgs import bfgs
from basinwise.strategies.searches.continuous.bundle import bundle
from basinwise.strategies.searches.continuous.line_search import Landing
from basinwise.strategies.searches.continuous.lines import Lines
from basinwise.strategies.searches.continuous.neighbourhood import gentle_rates
from basinwise.strategies.searches.continuous.probes import Probes
from basinwise.strategies.searches.continuous.subspace import subspace_descent
from basinwise.strategies.searches.continuous.trust_region import TrustRegion

# The parts fade in and out with the number of variables, so that one more changes little.
FEW, WAVES = 30, 2  # a subspace descent opens, with so many waves for each variable beyond so many
ALWAYS_MODELLED, NEVER_MODELLED = 15, 48  # a model needs some n²/2 values, and a gradient only n
TRIAL = 25  # the steps that the model is sure to get, halfway between those
GRACE = 4  # it gets so many times as many, unless the function is stiff or few steps gain
STIFF = 14  # the region's elongation
# A region that is this long after so many steps a squared variable is no quadratic's, or it would have ended.
VERY_STIFF, LEARNT, LEAST_FOR_SLOPES = 60, 0.6, 16
STRUGGLING = 0.3  # the share of steps that gain
SETTLED = (
    0.01  # after the lines, or a start in a narrow valley, the region is so much smaller than the probes
)
SUSPECT = 0.45  # a kink is suspected below this share of steps that gain, since a model creeps along one
STRAIGHT = 0.15  # beside a kink, a second difference is under this share of the largest
UNEVEN = 15  # the ratio of high curvatures along the axes to low ones, from which they are worth scaling by
SAMPLED = 10  # axes, whose curvatures show whether that is so


def descend(block: Block, radius: float, rival: float) -> Step:
    """From the block's start, with first steps of `radius`. It gives up if too slow to beat `rival`."""
    if not block.size:
        return
    at, shape, later = Landing(block.start, (yield block.point(block.start))), None, None
    if block.size > FEW and at.value < math.inf:
        at = yield from subspace_descent(block, at, WAVES * (block.size - FEW))
    if block.size >= NEVER_MODELLED and at.value < math.inf:
        probing = yield from _are_axes_special(block, at, radius)
    else:
        probing = rival < math.inf or at.value == math.inf or not _is_surrounded(block, radius)
    if probing:
        yield (probes := Probes(block, at, radius, pattern=block.size <= FEW))
        matter = np.array([not profile.level for profile in probes.profiles])
        if probes.value == math.inf or not matter.any():
            return
        lines, shape = Lines(probes), _scales(probes, matter)
        # The search of whole lines waits for the model if a start says where to search, or if the scale is a
        # guess: only the model can find that the user's units fit better.
        waits = block.size <= FEW and (block.task.space.starts or gentle_rates(block).any())
        later = lines if waits else None
        if rival == math.inf and not later:
            yield lines
        block = block.part(matter, probes.centre, probes.stretch)
        at, radius = Landing(block.start, probes.value), radius * (SETTLED if lines.additive else 1)
    if block.size >= NEVER_MODELLED and (yield from _by_slopes(block, at, shape, rival)):
        return
    yield from _by_model(region := TrustRegion(block, at, radius, rival))
    if not region.progress.ever_trusted and rival == math.inf and block.task.space.starts:
        yield from _by_model(TrustRegion(block, region.at, SETTLED * radius, rival))
    if rival == math.inf and later:
        yield later


def _is_surrounded(block: Block, radius: float) -> bool:
    """Whether earlier points lie around the start in numbers that make probes needless."""
    if block.size > FEW:  # finite differences cover only a speck
        return False
    points = block.task.history.points
    distances = np.linalg.norm(block.places(points[block.holds(points)]) - block.start, axis=1)
    return int(np.sum(distances < 2 * radius * math.sqrt(block.size))) > 2 * block.size


def _are_axes_special(block: Block, at: Landing, radius: float) -> Part[bool]:
    """Whether probing every axis would pay: if two halves of them add up, or a sample differ in curvature."""
    rng = block.task.rng
    offsets = radius * rng.uniform(-1, 1, block.size)
    offsets *= block.inward(at.place, offsets)
    half = rng.random(block.size) < 0.5
    *halves, joint = yield from differences.rises(
        block, at, 3, [half * offsets, ~half * offsets, offsets].__getitem__
    )
    if adds_up(halves, joint):
        return True
    sample = block.part(rng.permutation(block.size) < SAMPLED, at.place, np.ones(block.size))
    yield (probes := Probes(sample, Landing(sample.start, at.value), radius, pattern=False))
    return _scales(probes, np.ones(sample.size, bool)) is not None


def _scales(probes: Probes, matter: Array) -> Array | None:
    """The inverse curvature along each axis, if they differ much."""
    curvatures = np.array([profile.curvature() for profile in probes.profiles])[matter]
    low, high = np.quantile(curvatures, [0.1, 0.9])
    return low / np.maximum(curvatures, low / UNEVEN) if high > UNEVEN * low > 0 else None


def _by_model(region: TrustRegion) -> Step:
    block, progress, size = region.block, region.progress, region.size
    fading = (NEVER_MODELLED - size) / (size - ALWAYS_MODELLED) if size > ALWAYS_MODELLED else math.inf
    trial, pause, due = TRIAL * fading, 2 * size + 5, 3 * size + 10

    sloping = True  # until slopes prove impossible here

    def outgrown() -> bool:
        hard = region.elongation > STIFF or progress.successes < STRUGGLING
        hopeless = (
            size >= LEAST_FOR_SLOPES and region.elongation > VERY_STIFF and progress.steps > LEARNT * size**2
        )
        return sloping and (hopeless or progress.steps > trial * (1 if hard else GRACE))

    def suspect() -> bool:
        return progress.steps >= due and progress.successes < SUSPECT

    # A gradient is a barrier, which would leave many workers idle.
    while block.task.workers <= max(1, size / 2):
        yield Until(region, lambda: outgrown() or suspect())
        if progress.done:
            return
        if outgrown():
            if (yield from _by_slopes(block, region.at, region.shape, progress.rival)):
                return
            sloping = False
        elif (yield from _is_kinked(region)) and (
            precision := (yield from differences.precision(block, region.at))
        ):
            yield from bundle(block, region.at, precision, progress.rival)
            return
        due, pause = progress.steps + pause, pause + pause // 2
    yield region


def _by_slopes(block: Block, at: Landing, shape: Array | None, rival: float) -> Part[bool]:
    """Finishes the descent, unless slopes cannot be taken here. A model finishes what noise leaves."""
    if not (precision := (yield from differences.precision(block, at))):
        return False
    at = yield from bfgs(block, at, precision, shape, rival)
    if precision.stride > differences.STRIDES[0] and block.size < NEVER_MODELLED and at.value < rival:
        yield TrustRegion(block, at, SETTLED, rival)
    return True


def _is_kinked(region: TrustRegion) -> Part[bool]:
    """Five points across the valley: a kink bends at one place, and is straight on one side at least."""
    block, (centre, value, _), across = region.block, region.at, region.steepest_axis / 2
    across[np.minimum(centre - block.lower, block.upper - centre) < 2 * np.abs(across)] = 0
    values = np.full(5, value)
    for position in (-2, -1, 1, 2):
        values[position + 2] = yield from region.visit(centre + position * across)
    if not np.isfinite(values).all():
        return False
    bends = np.diff(values, 2)
    straight = STRAIGHT * np.abs(bends).max()
    return bool(-straight <= bends.min() and min(bends[0], bends[2]) < straight)
