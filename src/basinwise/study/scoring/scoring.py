"""Fills the search's history, trial by trial."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from basinwise.space import Array
from basinwise.study.record import Record
from basinwise.study.scoring.merit import Merit
from basinwise.study.scoring.pruning import Pruner
from basinwise.study.scoring.scalarisation import Chebyshev
from basinwise.trials import History, Trial, tamed
from basinwise.trials.measurement import Curve

REFRESHED = 300  # the latest stopped trials, whose forecasts follow each whole run


class Scoring:
    def __init__(self, record: Record, history: History) -> None:
        self._record, self._history = record, history
        goals, settings = len(record.goal.names), record.settings
        self._merit: Merit | None = None
        self._chebyshev = Chebyshev(history, goals) if goals > 1 else None
        # A curve is of the first goal, and says nothing of a trial's place on a front.
        self._pruner = Pruner(settings.steps if goals == 1 else None, record.sign, not settings.instances)

    def add(self, trial: Trial, point: Array, key: int, noisy: bool, follows_weights: bool) -> bool:
        """Append the trial to the history. Says whether the search had better start anew."""
        history, losses = self._history, list(map(tamed, self._record.goal.losses(trial)))
        if restart := bool(trial.constraints) and not (self._merit or self._chebyshev):
            self._merit = Merit(history)
        if (
            trial.state == "stopped"
            and (first := history.row_of(key)) is not None
            and trial.origin == "repeated"
        ):
            losses[0] = tamed(self._record.goal.losses(history.trials[first])[0])
        elif trial.state == "stopped" and not self._chebyshev:
            losses[0], history.forecasts[history.size] = self._forecast(trial)
        value = losses[0]
        if self._chebyshev:
            value = self._chebyshev.add(losses, trial.constraints)
        elif self._merit:
            value = self._merit.add(value, trial.constraints)
        restart |= value < history.best_value and trial.origin in ("given", "added")  # to go on from there
        history.append(point, value, key)
        history.trials.append(trial)
        if trial.curve and self._pruner.learn(trial) and not self._merit:
            self._refresh_forecasts()
        if self._chebyshev:
            return (self._chebyshev.review() and not follows_weights) or restart
        # A search of floats alone follows a moving merit well, and a restart would cost it its metric.
        return bool(self._merit and self._merit.review(noisy or not trial.space.floats.all())) or restart

    def cutoff(self, trial: Trial) -> Callable[[Curve], bool] | None:
        """When to stop a trial that is about to run. Those of the user's run whole, as do most repeats."""
        record = self._record
        if trial.origin == "repeated" and record.noise.is_unchecked and (first := record.best):
            return self._pruner.retracing(first) if np.array_equal(first.numbers, trial.numbers) else None
        return self._pruner.cutoff() if trial.origin == "planned" else None

    def _forecast(self, trial: Trial) -> tuple[float, float]:
        """A capped command was at least as slow as its time says; or it broke a limit, and ranks worst."""
        if trial.curve and (forecast := self._pruner.forecast(trial)):
            return forecast
        goal = self._record.goal
        value = trial.metrics.get(goal.names[0])
        if trial.measured.curve or goal.limits or not isinstance(value, float) or math.isnan(value):
            return math.inf, 0.0
        return tamed(goal.signs[0] * value), 0.0

    def _refresh_forecasts(self) -> None:
        history = self._history
        values = history.values.copy()
        for row in list(history.forecasts)[-REFRESHED:]:
            values[row], history.forecasts[row] = self._forecast(history.trials[row])
        history.rescore(values)
