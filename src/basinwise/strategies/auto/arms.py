"""Which searches suit the blocks of a space, and which of them leads."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import ClassVar

from basinwise.strategies import blocks
from basinwise.strategies.auto.scheduler import Arm, Scheduler
from basinwise.strategies.protocol import Search, Task
from basinwise.strategies.searches import guided, screening
from basinwise.strategies.searches.bayesian import BayesianOptimisation
from basinwise.strategies.searches.continuous.boundary import BoundaryWatch
from basinwise.strategies.searches.continuous.multistart import Multistart
from basinwise.strategies.searches.discrete import plateau, thompson
from basinwise.strategies.searches.discrete.annealing import Annealing, least_cooling
from basinwise.strategies.searches.evolution import evolve
from basinwise.strategies.searches.noisy.search import NoisySearch

# A block leads if the other variables are at most this share of all, or if it has so many that a Gaussian
# process of the whole space would learn them slowly.
MINORITY, MANY = 0.1, 24
RESOLVED = 100  # levels of an integer that a Gaussian process tells apart; it follows their ridges better
FEW_ITEMS = 6  # a Gaussian process learns an order of so many as it does other variables
SIDELINE = 0.25  # the share of a search that is kept only in case the others are wrong
FAVOURITE = 2.0  # that of the guided descent, which gains more often than annealing
# A patience is the evaluations without a gain that end a turn.
LEAST_PATIENCE = 10  # which matters for few variables
# In evaluations a variable:
BITS_PATIENCE, ORDERS_PATIENCE = (
    4,
    2,
)  # of the guided descent: room for a few restarts, or a few moves an item
DESCENT_PATIENCE = 30  # a descent ends by its own rules, unless it creeps
POLISH_PATIENCE, POLISH_DELAY = 2, 10  # its probes; and the most that a short run goes without one
EVOLUTION_DELAY, EVOLUTION_PATIENCE = 40, 25  # with fewer, it has not adapted before its turn ends
# In shares of the budget:
MOST_WAIT = 1 / 8  # that a stalled Gaussian process may hold up a polish for
MOST_FLAT = 1 / 4  # that a search of plateaus may spend without a gain
LAST_PART = 0.7  # of a short run, from which a polish is worth more than a further look around
# A descent may be stuck on the bumps of a box whose best part lies elsewhere. So the Gaussian process gets a
# turn once the descent gains less than this many spreads of the values would over the whole budget.
HOPE, HOPE_DELAY = 1.3, 0.5  # the delay is a share of the budget beyond that of a short run


@dataclass(frozen=True)
class Auto:
    """Model-based searches that take turns by what they gain. docs/search.md explains them."""

    in_ratios: ClassVar[bool] = True  # positive quantities mostly act by their products and ratios
    searches_fronts: ClassVar[bool] = True

    def start(self, task: Task) -> Search:
        forecast = task.stops_early and not task.noisy and task.space.size <= 2 * MANY
        if task.history.losses.shape[1] > 1 or forecast:
            return BayesianOptimisation(task)
        if task.space.orders.all() and not task.related:
            return guided.among_orders(task)
        return Scheduler(task, self._noisy_arms if task.noisy else self.arms)

    def arms(self, task: Task) -> list[Arm]:
        """The searches for exact values, in the order of their first turns."""
        census = _Census(task)
        orders, model = _on_orders(census), _leading_model(task, census)
        return [
            *_boundary(task),
            *_screening(task) * (census.bits < census.size),
            *(orders + model if census.items > FEW_ITEMS else model + orders),
            *_on_bits(task, census),
            *_annealing(task, census),
            *_descent(task, census),
            *_evolution(census),
            *_model_on_the_sideline(task, census),
        ]

    def _noisy_arms(self, task: Task) -> list[Arm]:
        return [*_boundary(task), Arm("averaging", lambda task: NoisySearch(task, self), task.budget)]


class _Census:
    """How many live variables each block has, and so which leads."""

    def __init__(self, task: Task) -> None:
        self.size, self.floats, self.bits, self.discrete = (
            int(block(task).sum()) for block in (blocks.live, blocks.continuous, blocks.bits, blocks.discrete)
        )
        self.items, self.short = int(task.space.orders.sum()), blocks.is_short(task)
        most = min(MANY, (1 - MINORITY) * self.size)
        resolved = blocks.continuous(task) & task.space.integers & (task.space.levels <= RESOLVED)
        self.floats_lead = self.floats >= MANY or self.floats - resolved.sum() >= most > 0
        self.bits_lead = self.bits >= most > 0 and not (self.short and task.space.size <= MANY)
        # No other search reads earlier studies.
        self.model_leads = bool(task.related) or not (self.floats_lead or self.bits_lead)


def _boundary(task: Task) -> list[Arm]:
    return [Arm("boundary", BoundaryWatch(task), 0, urgent=True)] if BoundaryWatch.suits(task) else []


def _screening(task: Task) -> list[Arm]:
    # A second look waits until the others have moved the best point.
    delay = 0 if task.idle is None else task.history.size + LEAST_PATIENCE + 2 * int(blocks.live(task).sum())
    arm = Arm("screening", screening.screen, LEAST_PATIENCE + task.space.size, SIDELINE, delay, once=True)
    return [arm] if screening.suspects(task).any() else []


def _leading_model(task: Task, census: _Census) -> list[Arm]:
    """A polish costs about the square of its variables, so the model may first waste as much."""
    wait = min(census.floats**2, MOST_WAIT * task.budget)
    arm = Arm("bayesian", BayesianOptimisation, LEAST_PATIENCE + min(census.size, MANY) + wait)
    return [arm] if census.model_leads else []


def _on_orders(census: _Census) -> list[Arm]:
    arm = Arm("orders", guided.among_orders, LEAST_PATIENCE + ORDERS_PATIENCE * census.items, FAVOURITE)
    return [arm] if census.items else []


def _on_bits(task: Task, census: _Census) -> list[Arm]:
    """Each of the first ends after a few evaluations, unless it finds the structure that it is for."""
    if not census.bits_lead:
        return []
    bits = census.bits
    flat_patience = min(
        max(plateau.PATIENCE_A_BIT * bits, plateau.LEAST_PATIENCE), MOST_FLAT * task.remaining
    )
    trend_patience = max(thompson.PATIENCE_A_BIT * bits, thompson.LEAST_PATIENCE)
    model = Arm("guided", guided.among_bits, LEAST_PATIENCE + BITS_PATIENCE * bits, FAVOURITE)
    if task.history.revealed and task.space.size <= guided.MOST_BITS:  # only this one models a limit's margin
        model = Arm("bayesian", BayesianOptimisation, LEAST_PATIENCE + bits / 2)
    return [
        Arm("bifurcation", screening.solve_if_additive, 2 * bits, SIDELINE**3, once=True),
        Arm("plateau", plateau.climb_if_flat, flat_patience, once=True),
        *_screening(task) * (bits == census.size),
        Arm("thompson", thompson.follow_trend, trend_patience, SIDELINE, once=True),
        *[model] * (not census.model_leads and bits <= guided.MOST_BITS),
    ]


def _annealing(task: Task, census: _Census) -> list[Arm]:
    """For what no Gaussian process leads on. Among floats, its first sweeps settle the few others."""
    arm = Arm("annealing", Annealing, least_cooling(task), local=True)
    if census.bits_lead or (census.floats_lead and census.floats < census.size):
        return [arm] if census.discrete else []
    wide = census.discrete and census.size > MANY
    return [replace(arm, share=SIDELINE, delay=POLISH_DELAY * census.size)] if wide else []


def _descent(task: Task, census: _Census) -> list[Arm]:
    """Where the floats do not lead, it only polishes what other searches find."""
    floats, leads, short = census.floats, census.floats_lead, census.short
    patience = (
        LEAST_PATIENCE + DESCENT_PATIENCE * floats if leads and not short else POLISH_PATIENCE * (floats + 2)
    )
    delay = min(LAST_PART * task.budget, POLISH_DELAY * census.size) if short and not leads else 0
    return [Arm("descent", Multistart(leads), patience, delay=delay, local=True)] if floats else []


def _evolution(census: _Census) -> list[Arm]:
    """A Gaussian process that leads restarts by itself, so then this turn comes twice as late."""
    size, delay = census.size, EVOLUTION_DELAY * census.size * (2 if census.model_leads else 1)
    arm = Arm("evolution", evolve, EVOLUTION_PATIENCE * size, 2 * SIDELINE, delay)
    return [arm] if census.bits + census.items < size else []


def _model_on_the_sideline(task: Task, census: _Census) -> list[Arm]:
    most = guided.MOST_BITS if census.floats < census.size else MANY
    if census.model_leads or census.bits_lead or task.space.size > most:
        return []
    delay = min(HOPE_DELAY * (task.budget - blocks.ALWAYS_SHORT), 2 * EVOLUTION_DELAY * census.size)
    hope = 0 if task.space.starts else HOPE  # a start says where to search
    return [Arm("bayesian", BayesianOptimisation, LEAST_PATIENCE, SIDELINE, delay, hope=hope)]
