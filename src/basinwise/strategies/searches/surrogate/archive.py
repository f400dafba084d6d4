"""The history as a model should see it: thinned, so that a polished optimum counts as one point."""

import math

import numpy as np

from basinwise.space import Array
from basinwise.strategies.protocol import Task

CELLS = 100  # along each float; finer detail is left to the trust region
MOST_INHERITED = 1000


class Archive:
    """The best point in each cell of a grid, among the history's rows from `since` on."""

    def __init__(self, task: Task, since: int) -> None:
        self._history, self._floats = task.history, task.space.floats
        self._rows: dict[bytes, int] = {}
        self._read = task.history.size
        self.best, self.value = np.full(task.space.size, 0.5), math.inf
        self.changes = 0
        rows = np.arange(since, self._read)
        if len(rows) > MOST_INHERITED:
            points = task.history.points[since:]
            distances = np.abs(points - points[task.history.values[since:].argmin()]).sum(axis=1)
            rows = rows[distances.argsort(kind="stable")[:MOST_INHERITED]]
        for row in rows.tolist():
            self._add(row)

    def __len__(self) -> int:
        return len(self._rows)

    def __contains__(self, cell: bytes) -> bool:
        return cell in self._rows

    def cell(self, point: Array) -> bytes:
        # Adding zero turns -0.0, which has other bytes, into 0.0.
        return (np.where(self._floats, np.rint(point * CELLS), point) + 0.0).tobytes()

    def catch_up(self) -> None:
        for row in range(self._read, self._history.size):
            self._add(row)
        self._read = self._history.size

    def contents(self) -> tuple[Array, Array]:
        rows = np.fromiter(self._rows.values(), int)
        return self._history.points[rows], self._history.values[rows]

    def _add(self, row: int) -> None:
        point, value = self._history.points[row], float(self._history.values[row])
        cell = self.cell(point)
        if cell not in self._rows or value < self._history.values[self._rows[cell]]:
            self._rows[cell] = row
            self.changes += 1
        if value < self.value:
            self.best, self.value = point.astype(float), value
