"""How a run went, as arrays: what the verdict, the tables and the progress plot all draw on."""

from __future__ import annotations

import math

import numpy as np

from basinwise.report import words
from basinwise.study import Result


class Course:
    """The finished trials, in the order that they finished."""

    def __init__(self, result: Result) -> None:
        self.sign = result.settings.sign
        finished = (trial for trial in result.trials if trial.state != "pending")
        self.trials = sorted(finished, key=lambda trial: trial.finished or 0)
        self.failed = np.array([trial.state == "failed" for trial in self.trials], dtype=bool)
        # Infinite for a failure, a broken constraint, or a trial that an edited space has left out.
        self.losses = np.array(
            [trial.loss(self.sign) if trial.space is result.space else math.inf for trial in self.trials]
        )
        self.usable = np.isfinite(self.losses)
        self.best_so_far = np.minimum.accumulate(self.losses)
        before = np.concatenate([[math.inf], self.best_so_far])[:-1]
        self.improvements = np.flatnonzero(self.losses < before)
        # The search ends with the last point that it chose. What follows was asked of it, as probes are.
        chosen = (len(self.trials) - i for i, t in enumerate(reversed(self.trials)) if t.origin != "given")
        self.searched = next(chosen, len(self.trials))
        self.seconds = sum(trial.seconds or 0 for trial in self.trials)
        usable = self.losses[self.usable]
        self._digits = words.digits_for(usable.min(), np.ptp(usable) / 10) if len(usable) else words.DIGITS

    def value(self, value: float) -> str:
        """A value of the objective, with the digits that it takes to tell the trials apart."""
        return words.number(value, self._digits)
