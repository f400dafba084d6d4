"""The plan for up to a few dozen floats: descend, then look for other basins and a trend among them."""

import itertools
import math
from collections.abc import Generator

import numpy as np

from basinwise.models.edge import wall_between
from basinwise.space import Array
from basinwise.strategies.protocol import Plan, Step, Task, single, until_done
from basinwise.strategies.searches.batches import Batch, Script, steps_of
from basinwise.strategies.searches.bundle import Bundle
from basinwise.strategies.searches.kinks import KinkTest
from basinwise.strategies.searches.lines import PROBE, Lines, Probes
from basinwise.strategies.searches.screened import Screened
from basinwise.strategies.searches.secant import Secant
from basinwise.strategies.searches.slopes import STRIDES, fitting_stride
from basinwise.strategies.searches.trust_region import TrustRegion

NEARBY = 0.1  # the scale, as a share of each range, on which to look around the best point
WIDE = 0.25  # and that of a restart far from it, whose first model should see past small bumps
RESTARTING = 40  # evaluations a variable for restarts in the first round, and so many more in each
FEW_FAILURES = 3  # before any success: more are no longer put down to chance
MOST_BLIND = 500  # points, in search of the end of a plateau
CANDIDATES = 8  # for each restart
LIFETIME = 2000  # evaluations, after which a round's end is a place for a resumed study to replay from

# With this many floats or more, slopes beat interpolation on a function that is stiff or hard to model.
LEAST_FOR_SLOPES = 8
STIFF = 14  # the region's elongation
STRUGGLING = 0.35  # the share of steps that gain
FAIR_TRIAL = 1600  # evaluations times variables: the more there are, the less hope for interpolation


def plan(task: Task) -> Plan:
    born, nearby = task.history.size, itertools.cycle([True, False, False, False])
    rough = yield from _first_descent(task)
    for rounds in itertools.count():
        # On a rough function a descent ends in a dimple, so evolution gets the first two rounds to itself.
        until = task.history.size + RESTARTING * task.space.size * (rounds - 1 if rough else rounds + 1)
        while task.history.size < until:
            yield from _restart(task, nearby=next(nearby))
        before = task.history.best_value
        yield from until_done(Screened(task, _best(task), NEARBY, growth=2 << rounds % 3))
        if task.history.best_value < before:
            yield from until_done(TrustRegion(task, _best(task), NEARBY / 10))
        if task.history.size > born + LIFETIME:
            task.retire()


def _first_descent(task: Task) -> Generator[Step, None, bool]:
    """Returns whether the function proved rough."""
    size = task.space.size
    if task.history.size > 2 * size:
        return (yield from _descend(task, TrustRegion(task, _best(task))))
    given = task.history.best >= 0
    probes = Probes(task, _best(task) if task.best() else np.full(size, 0.5), PROBE, np.arange(size))
    while not probes.done and (task.history.size < FEW_FAILURES or task.best()):
        yield probes.step()
    if not probes.done:  # the start lies among failures
        yield from _spread_out(task, math.inf)
        yield from until_done(probes := Probes(task, _best(task), PROBE, np.arange(size)))
    if not probes.complete:  # other workers need something to do until the last probes are back
        stand_in = TrustRegion(task, probes.centre)
        while not probes.complete:
            yield stand_in.step()
    matter = np.array([not profile.level for profile in probes.profiles])
    if probes.value == math.inf or not matter.any():  # there is no slope here, so look for one elsewhere
        yield from _spread_out(task, probes.value)
        return (yield from _descend(task, TrustRegion(task, _best(task), NEARBY, rival=probes.value)))
    yield from until_done(lines := Lines(probes))
    radius = NEARBY / 100 if lines.additive else PROBE
    rough = yield from _descend(task, region := TrustRegion(task, _best(task), radius, free=matter))
    if rough and given and not region.progress.ever_trusted:  # a good start may lie in a narrow valley
        return (yield from _descend(task, TrustRegion(task, _best(task), NEARBY / 100, free=matter)))
    return rough


def _descend(task: Task, region: TrustRegion, rival: float = math.inf) -> Generator[Step, None, bool]:
    """The trust region, handing over to slopes if they suit better. Returns whether the function is rough."""
    began, kinks = task.history.size, KinkTest(region)
    while not (region.done or kinks.found or _is_stiff(task, region, task.history.size - began)):
        yield (kinks if kinks.due and _can_take_slopes(task, region) else region).step()
    if not region.done and (yield from steps_of(task, _by_slopes(task, region, kinks.found, rival))):
        return False
    yield from until_done(region)
    return region.progress.rough


def _can_take_slopes(task: Task, region: TrustRegion) -> bool:
    # A gradient is a barrier, which would leave many workers idle; and a constraint would refuse its probes.
    return task.workers <= region.size / 2 and not task.space.constraints and region.value < math.inf


def _is_stiff(task: Task, region: TrustRegion, spent: int) -> bool:
    struggling = spent > FAIR_TRIAL / region.size and region.progress.successes < STRUGGLING
    wanted = region.size >= LEAST_FOR_SLOPES and (region.elongation > STIFF or struggling)
    return wanted and _can_take_slopes(task, region)


def _by_slopes(task: Task, region: TrustRegion, kinked: bool, rival: float) -> Script[bool]:
    """Finishes the descent. Returns False at once if the values are too coarse, or those of a quadratic."""
    if not kinked and (yield from _is_quadratic(task, region)):
        return False
    centre, value = region.centre, region.value
    if (stride := (yield from fitting_stride(task, centre, value))) is None or stride > STRIDES[1]:
        return False
    search = Bundle(task, centre, value, region.free, stride) if kinked else Secant(task, centre, value)
    yield from search.run(rival)
    return True


def _is_quadratic(task: Task, region: TrustRegion) -> Script[bool]:
    """Along one random line. If so, interpolation will soon be exact."""
    line = np.linspace(region.centre, task.space.sample(task.rng, 1)[0], 12)[1:4]
    values = np.append(region.value, (yield Batch(3, line.__getitem__)))
    return bool(np.isfinite(values).all() and abs(np.diff(values, 3)[0]) < 1e-8 * abs(np.diff(values, 2)[0]))


def _restart(task: Task, nearby: bool) -> Plan:
    space, rng, rival = task.space, task.rng, task.history.best_value
    if nearby:
        candidates = space.snap(_best(task) + NEARBY * rng.standard_normal((CANDIDATES, space.size)))
    else:
        candidates = 0.1 + 0.8 * space.sample(rng, CANDIDATES)
    region = TrustRegion(task, _least_known(task, candidates), NEARBY if nearby else WIDE, rival=rival)
    yield from _descend(task, region, rival)


def _spread_out(task: Task, value: float) -> Plan:
    """Points far from all others, until one beats the value."""
    for _ in range(MOST_BLIND):
        if task.history.best_value < value:
            return
        yield single(_least_known(task, task.space.sample(task.rng, CANDIDATES)))


def _least_known(task: Task, candidates: Array) -> Array:
    """The candidate farthest from the recent points, among those that are not likely to fail."""
    points, values = task.history.points[-1000:], task.history.values[-1000:]
    if not len(points):
        return candidates[0]
    distances = np.array([np.linalg.norm(points - candidate, axis=1) for candidate in candidates])
    failed = values == math.inf
    risky = failed[distances.argmin(axis=1)]
    if wall := wall_between(points[~failed], points[failed]):
        risky |= candidates @ wall[0] > wall[1]
    return candidates[np.argmax(distances.min(axis=1) * np.where(risky, 1e-3, 1))]


def _best(task: Task) -> Array:
    """Or any point, while none has given a value."""
    return best[0] if (best := task.best()) else task.space.sample(task.rng, 1)[0]
