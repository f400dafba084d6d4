"""A trial as its objective sees it. It goes to the worker whole, so a report needs no way back."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from basinwise.errors import whole_number
from basinwise.trials.measurement import Curve, Measurement, Quantity, measurement_of
from basinwise.trials.trial import Origin

WHOLLY_KEPT, THINNING = 500, 1.01  # steps of a curve; the least ratio between the later ones that are kept
LOST, LEAST_LOST = 0.25, 3  # the share of a run, and the steps, of nothing but NaN


@dataclass(eq=False)
class Running:
    """What an objective gets as its second parameter, if that is named `trial`.

    Attributes:
        id: The trial's number in the study.
        seed: 31 bits. A repeat of a point has another; with instances, all points share each one's.
        worker: From 0. No two running trials share it, so it can pick a GPU or a port.
        instance: The one to run, if the study has instances.
        steps: The length of a whole run, if the study has one.
        cap: Seconds after which a timed command is hopeless.
    """

    id: Any = 0
    seed: Any = 0
    worker: int = 0
    instance: Any = None
    origin: Origin = "given"
    steps: int | None = None
    cap: float | None = None
    timed: str = field(default="", repr=False)  # the metric that the cap bounds
    metric: str = field(default="", repr=False)  # whose curve it is, and that metric's unit
    unit: str | None = field(default=None, repr=False)
    is_hopeless: Callable[[Curve], bool] | None = field(default=None, repr=False)
    on_report: Callable[[Curve], object] | None = field(default=None, repr=False)  # in this process alone
    curve: list[tuple[int, float]] = field(default_factory=list, repr=False)
    last: Measurement | None = field(default=None, repr=False)
    stopped: bool = field(default=False, repr=False)
    _last_sound: int = field(default=0, repr=False)
    _first_step: int = field(default=1, repr=False)

    def report(self, value: Any, step: int | None = None) -> bool:
        """Note how the run stands. Returns True if it should stop.

        Args:
            value: The goal's metric at this step, or a dict of metrics.
            step: Counted from 0 or from 1. By default, one more than the last.
        """
        done = self.curve[-1][0] if self.curve else 0
        if step is not None and not self.curve:
            self._first_step = min(1, whole_number("step", step, least=0))
        reached = done + 1 if step is None else whole_number("step", step, least=0) + 1 - self._first_step
        if reached > (self.steps or math.inf):
            return True
        self.last = measurement_of(value)
        if reached <= done:  # as when each fold counts its steps anew
            return self.stopped
        if len(self.curve) > WHOLLY_KEPT and done < THINNING * self.curve[-2][0]:
            self.curve.pop()
        self.curve.append((reached, self._number(self.last)))
        if self.on_report:
            self.on_report(self.curve)
        self.stopped = bool(reached != self.steps and self.is_hopeless and self.is_hopeless(self.curve))
        return self.stopped or self._has_diverged(self.last, reached)

    def _has_diverged(self, last: Measurement, step: int) -> bool:
        """A run may report NaN now and then; but after so long, it is ended and fails."""
        if not (numbers := last.numbers) or not all(math.isnan(last.metrics[name]) for name in numbers):
            self._last_sound = step
        return step - self._last_sound >= max(LEAST_LOST, LOST * (self.steps or math.inf))

    def measurement(self, returned: Any) -> Measurement:
        """Of the whole run. A run that returned nothing has the metrics of its last report."""
        if not self.curve:
            return measurement_of(returned)
        stopped = self.stopped
        measured = self.last if self.last and (returned is None or stopped) else measurement_of(returned)
        # A failure came during the next step.
        ran = self.curve[-1][0] + (measured.error is not None and not stopped)
        cost = min(1, ran / self.steps) if self.steps else 1
        stopped |= measured.stopped
        return replace(measured, curve=self.curve, curve_of=self.metric, cost=float(cost), stopped=stopped)

    def _number(self, measured: Measurement) -> float:
        numbers: Sequence[str] = measured.numbers
        name = self.metric if self.metric in numbers or len(numbers) != 1 else numbers[0]
        value = measured.metrics[name] if name in numbers else math.nan
        if isinstance(value, Quantity):
            self.unit = value.unit if self.unit is None else self.unit
            with suppress(ValueError):  # the study names a clash, when it gets the curve
                return value.to(self.unit)
        return value

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"on_report": None}
