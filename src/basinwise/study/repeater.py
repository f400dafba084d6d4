"""Asks the trials that the study makes on its own account: to find noise, and to confirm a winner."""

from __future__ import annotations

from basinwise.models.repeats import Repeats
from basinwise.space import Array
from basinwise.study.confirmation import Confirmation, most_measurements, settled
from basinwise.study.noise import LEAST_BUDGET
from basinwise.study.record import Record
from basinwise.trials import History, Origin, Trial


class Repeater:
    def __init__(self, record: Record, history: History) -> None:
        self._record, self._history = record, history
        self.rows: list[Trial] = []  # of the history
        self._confirmation = Confirmation(record)

    def ask(self, urgent: bool = False) -> list[Trial]:
        """One trial, or none if it is the search's turn. It is `urgent` if the search has run dry."""
        record, history = self._record, self._history
        if history.best < 0:
            return []
        noise, budget = record.noise, record.settings.budget
        if noise.noisy and (trials := self._conclude()):
            return trials
        if not noise.due(history.size, budget, urgent or record.closing) or self._is_over():
            return []
        row = (repeats := Repeats(history)).rows[repeats.best] if noise.noisy else history.best
        return self._begin(self.rows[row].numbers, "repeated")

    def room(self, wanted: int) -> int:
        """How many of so many trials the search may have before the study needs another look."""
        record = self._record
        if not record.noise.noisy:
            return wanted
        if self._is_over():
            return 0
        if not (budget := record.settings.budget):
            return wanted
        return max(1, min(wanted, budget - 2 * most_measurements(budget) - len(record.trials)))

    def _conclude(self) -> list[Trial]:
        record, confirmation = self._record, self._confirmation
        asked, budget = len(record.trials), record.settings.budget or 0
        most = most_measurements(budget) if budget >= LEAST_BUDGET else 0
        if record.confirming and not record.searched_since:
            due = confirmation.under_way or (0 < budget - asked <= most and not self._is_over())
        else:
            due = record.closing or self._is_settled()
            due = due or (0 < budget - asked <= most and budget - asked <= self._length())
        if due:
            record.closing = False
            return self._begin(confirmation.next_measured(), "confirming")
        if most < budget - asked <= 2 * most:
            return self._begin(confirmation.next_raced(budget - 2 * most, most), "repeated")
        return []

    def _length(self) -> int:
        return self._confirmation.length(len(self._record.events), len(self._record.trials))

    def _is_settled(self) -> bool:
        """Whether every point has been tried, and one is plainly the best."""
        history, count = self._history, self._record.space.count
        return history.distinct >= count and settled(history)

    def _is_over(self) -> bool:
        record = self._record
        return bool(record.confirming) and not record.searched_since and self._is_settled()

    def _begin(self, numbers: Array | None, origin: Origin) -> list[Trial]:
        return [] if numbers is None else self._record.begin([numbers], origin)
