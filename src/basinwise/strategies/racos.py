"""RACOS: sampling and classification by coordinate shrinking, learning after each evaluation."""

from dataclasses import dataclass
from typing import ClassVar

from basinwise.strategies.classifiers import CoordinateShrinking
from basinwise.strategies.protocol import Search, Task
from basinwise.strategies.sac import SAC


@dataclass(frozen=True)
class Racos:
    """For any kind of variable, at little cost an evaluation however many there are.

    samples: how many of the best points so far are the examples, and how many uniform points come first.
    uncertain: the most coordinates that one step changes; by default mostly 1 or 2, and sometimes many.
    balance: the chance of sampling the learnt region rather than the whole space.
    """

    samples: int = 10
    uncertain: int | None = None
    balance: float = 0.99
    uses_algebra: ClassVar[bool] = False

    def __post_init__(self) -> None:
        self._general()  # refuses bad settings at once

    def start(self, task: Task) -> Search:
        return self._general().start(task)

    def _general(self) -> SAC:
        classifier = CoordinateShrinking(self.uncertain, thrifty=True)
        return SAC(classifier, self.balance, self.samples, quantile=0, sequential=True)
