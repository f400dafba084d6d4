"""Decides what to evaluate next. It keeps nothing of its own: it rebuilds itself from the record's events.

From the last trial for which the search was started anew, each ask is made again and checked against the
record, so a resumed study goes on exactly as an unbroken one. Where they differ (another strategy, seed,
space or release), the search starts anew from the history.
"""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np

from basinwise.space import Array
from basinwise.strategies.driver import Driver, Proposal
from basinwise.strategies.protocol import Strategy, Task
from basinwise.study.noise import Repeater
from basinwise.study.record import Record
from basinwise.study.related import earlier
from basinwise.study.scoring import Scoring
from basinwise.trials import History, Trial

OVERDUE = 20  # times as long as a trial usually takes


class Planner:
    def __init__(self, record: Record, strategy: Strategy) -> None:
        self.version = record.version
        self._outside: list[Trial] = []  # finished, in another space
        self._record, self._strategy, self._space = record, strategy, record.space
        self._searched = record.space.in_ratios() if getattr(strategy, "in_ratios", False) else record.space
        self.history = History(record.space)
        self._repeater = Repeater(record, self.history)
        self.scoring = Scoring(record, self.history)
        self._driver: Driver | None = None
        self._fresh, self._finished, self._cost = False, 0, 0.0
        self._out: dict[int, Proposal] = {}
        self._tick = self._asked = self._newest = self._most_out = 0
        self._replay_from = next((trial.asked for trial in reversed(record.trials) if trial.fresh), 0)

    def ask(self, count: int) -> list[Trial]:
        """So many new trials; fewer only if the space has no more."""
        trials: list[Trial] = []
        repeater = self._repeater
        while len(trials) < count:
            self.catch_up()
            more = repeater.ask() or self._ask_search(count - len(trials)) or repeater.ask(urgent=True)
            if not (more := more or self._ask_stopped()):
                break
            trials += more
        return trials

    def ask_pinned(self, count: int, names: list[str], numbers: Array) -> list[Trial]:
        """By a search of its own, for which these variables keep the values that they have in `numbers`."""
        self.catch_up()
        record, space = self._record, self._searched.pinned(names, numbers)
        rng = np.random.default_rng([record.settings.seed or 0, self._asked])
        budget = record.settings.budget or self._horizon(self._asked)
        task = Task(space, self.history, rng, budget, self._noisy, related=self._related())
        pending = [Proposal(out.numbers, out.point, out.key) for out in self._out.values()]
        proposals = Driver(self._strategy, task, pending).propose(count)
        return record.begin([proposal.numbers for proposal in proposals], "given") if proposals else []

    def _ask_search(self, wanted: int) -> list[Trial]:
        record, count = self._record, self._repeater.room(wanted)
        if not (proposals := count and self._propose(count, record.settings.budget)):
            return []
        trials = record.begin([proposal.numbers for proposal in proposals], "planned", self._fresh)
        self._note_out(trials[0].id, proposals)
        self._asked += len(trials)
        self._tick += 1
        return trials

    def _ask_stopped(self) -> list[Trial]:
        """With nothing new left to try, trials that were pruned get their whole runs, the best first."""
        history = self.history
        runs = Counter[int | None](
            [*history.firsts, *(history.row_of(out.key) for out in self._out.values())]
        )
        pruned = (row for row in history.forecasts if history.trials[row].measured.curve)
        if not (rows := [row for row in pruned if runs[row] == 1]):
            return []
        return self._record.begin([history.trials[min(rows, key=history.values.item)].numbers], "promoted")

    def catch_up(self) -> None:
        events = self._record.events
        while self._tick < len(events):
            event = events[self._tick]
            if isinstance(event, Trial):
                self._learn(event)
            elif event:
                for trial in () if self._replayed(event) else event:
                    if trial.space is self._space:
                        self._note_out(trial.id, [self._foreign(trial.numbers)])
                self._asked += len(event)
            self._tick += 1

    @property
    def ending(self) -> str | None:
        """Why the search sees no need to go on, if it does not."""
        return self._driver.task.ending if self._driver else None

    def has(self, numbers: Array) -> bool:
        """Whether this point has been asked already."""
        self.catch_up()
        key = Proposal.of(numbers, self._searched).key
        return self.history.row_of(key) is not None or any(key == out.key for out in self._out.values())

    def _replayed(self, trials: list[Trial]) -> bool:
        first = trials[0]
        if first.origin != "planned" or self._tick < self._replay_from or not (first.fresh or self._driver):
            return False
        if first.fresh:
            self._driver = None
        proposals = self._propose(len(trials), first.budget)
        if len(proposals) == len(trials) and all(
            trial.space is self._space and np.array_equal(trial.numbers, proposal.numbers)
            for trial, proposal in zip(trials, proposals, strict=True)
        ):
            self._note_out(first.id, proposals)
            return True
        self._driver = None
        return False

    def _propose(self, count: int, budget: int | None) -> list[Proposal]:
        noisy, asked = self._noisy, self._asked
        if budget and self._cost < self._finished:  # in trials, if the rest cost what these did
            budget = asked + int((budget - self._cost) * self._finished / self._cost)
        if budget and noisy:
            budget = max(budget - self._repeater.reserve(budget), asked + count)
        budget = budget or self._horizon(asked)
        # Trials that an edited space left out have used up budget, unseen by the search.
        budget -= asked - self.history.size - len(self._out)
        driver = self._driver
        if not driver or driver.task.retired or driver.task.noisy != noisy or self._is_kept_waiting():
            rng = np.random.default_rng([self._record.settings.seed or 0, asked])
            task = Task(self._searched, self.history, rng, budget, noisy, related=self._related())
            task.stops_early = bool(self._record.settings.steps)
            self._driver = driver = Driver(self._strategy, task, self._out.values())
            self._fresh = True
        driver.task.budget = budget
        return driver.propose(count)

    def _related(self) -> list[Any]:
        return earlier(self._record.settings.related or [], self._outside, self._space, self._record.goal)

    def _is_kept_waiting(self) -> bool:
        """Whether the search waits for a trial that, by the number asked since, may never be told."""
        for number, proposal in self._out.items():
            if proposal.steps:
                return self._newest - number > OVERDUE * self._most_out
        return False

    @property
    def _noisy(self) -> bool:
        """As known at the tick being played."""
        return self._record.noise.since < self._tick

    def _horizon(self, asked: int) -> int:
        """A budget for the search to plan with when the study has none: it doubles as it is approached."""
        horizon = max(100, 50 * self._space.size)
        while horizon < 1.25 * asked:
            horizon *= 2
        return horizon

    def _foreign(self, numbers: Array) -> Proposal:
        """A proposal that no step of the search waits for."""
        proposal = Proposal.of(numbers, self._searched)
        return self._driver.send_out(proposal) if self._driver else proposal

    def _note_out(self, first: int, proposals: list[Proposal]) -> None:
        """They are the trials numbered from `first` on."""
        self._fresh, self._newest = False, first + len(proposals)
        for number, proposal in enumerate(proposals, first):
            self._out[number] = proposal
        if len(self._out) > self._most_out:
            self._most_out = len(self._out)

    def _learn(self, trial: Trial) -> None:
        self._finished, self._cost = self._finished + 1, self._cost + trial.measured.cost
        if trial.space is not self._space and trial.state != "stopped":
            self._outside.append(trial)
            self._driver = None
        if (proposal := self._out.pop(trial.id, None)) is None:
            return
        follows_weights = getattr(self._strategy, "searches_fronts", False)
        if self.scoring.add(trial, proposal.point, proposal.key, self._noisy, follows_weights):
            self._driver = None
        if self._driver:
            self._driver.take_back(proposal, self.history.values.item(-1))
