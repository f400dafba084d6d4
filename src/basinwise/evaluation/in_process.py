"""Evaluation in the caller's own process."""

from basinwise.evaluation.backend import Evaluation, Objective, evaluate
from basinwise.trials import Trial


class InProcess:
    capacity = 1

    def __init__(self, objective: Objective) -> None:
        self._objective = objective
        self._trials: list[Trial] = []

    def submit(self, trials: list[Trial]) -> None:
        self._trials += trials

    def collect(self) -> list[tuple[Trial, Evaluation]]:
        trial = self._trials.pop()
        return [(trial, evaluate(self._objective, trial.x))]

    def close(self) -> None:
        pass
