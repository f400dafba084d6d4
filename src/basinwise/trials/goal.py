"""What counts as good. This is the one place where measurements become values, failures and margins."""

from __future__ import annotations

import math
import re
import reprlib
from collections import ChainMap
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from basinwise.errors import InputError, unknown
from basinwise.space.declaration import LONE_NAME
from basinwise.space.inequality import Inequality
from basinwise.trials.measurement import VALUE, Curve, Measurement
from basinwise.trials.trial import Trial

SIGNS = {"minimize": 1, "maximize": -1}
MOST_GOALS = 4  # with more, nearly every point is on the front
MOST_MARGINS = 50  # of one limit; of a longer array, the worst stands for all
NUMERAL = re.compile(r"\s*[-+]?[\d.]+(e[-+]?\d+)?\s*", re.IGNORECASE)
# As the user gives them: a name, names, or a direction for each name; and inequalities.
Goals = str | Iterable[str] | Mapping[str, str] | None
Limits = str | Iterable[str] | None


class Unusable(Exception):
    """A metric that the goal needs is missing, or is no number."""


class Goal:
    """Metrics with their directions, and limits. With none named it is `open`, until a result settles it."""

    def __init__(self, goal: Goals = None, direction: str = "minimize", require: Limits = None) -> None:
        named = checked_goal(goal) or [VALUE]
        self.directions = named if isinstance(named, dict) else dict.fromkeys(named, direction)
        self.names = tuple(self.directions)
        self.signs = tuple(SIGNS[each] for each in self.directions.values())
        self.limits = tuple(map(Inequality, checked_limits(require) or ()))
        self.open = goal is None

    def settled(self, measured: Measurement) -> Goal:
        """An open goal is the metric `value`, or else the only number."""
        numbers = [VALUE] if VALUE in (numbers := measured.numbers) else numbers
        if len(numbers) != 1 or _gave_up(measured.metrics):
            return self
        return Goal(numbers, self.directions[VALUE], [limit.text for limit in self.limits])

    def judge(self, trial: Trial) -> None:
        """Set the trial's state, values, margins, curve and error from what it measured."""
        measured = trial.measured
        trial.value, trial.values, trial.constraints, trial.error = None, (), (), measured.error
        trial.goal_curve = _curve_of(self.names[0], measured) if measured.curve else None
        if measured.error is not None or measured.stopped:
            trial.state = "stopped" if measured.error is None else "failed"
            return
        try:
            values = tuple(map(_value, [measured.metrics] * len(self.names), self.names, self.signs))
            trial.constraints = measured.margins
            for limit in self.limits:
                trial.constraints += margins_of(limit, trial)
        except Unusable as problem:
            trial.state, trial.error, trial.constraints = "failed", str(problem), ()
        else:
            trial.state, trial.value, trial.values = "done", values[0], values

    def lacking(self, trial: Trial) -> list[str]:
        """The names in the goal and limits that are neither a metric of the trial's nor a variable."""
        metrics = trial.metrics
        known = {*metrics, *trial.space.variables}
        limited = [name for limit in self.limits for name in limit.names_among(known) if name not in known]
        return [name for name in self.names if name not in metrics] + limited

    def misfit(self, trial: Trial) -> str | None:
        """What to do, if a failed trial shows that the objective and the goal are not made for each other."""
        metrics, numbers = trial.metrics, trial.measured.numbers
        undefined = _gave_up(metrics) or any(_is_nan(metrics.get(name)) for name in self.names)
        if trial.measured.error is not None or undefined:
            return None
        if list(metrics) == [VALUE] and not numbers:
            return (
                f"the objective returned {reprlib.repr(metrics[VALUE])}, values without names; return a "
                "dict, such as {'loss': ..., 'ms': ...}, and name the goal; or for residuals, use fit"
            )
        if self.open and numbers:
            return f"the objective returned several metrics ({', '.join(numbers)}); {_which(numbers[0])}"
        if numbers and (lacking := self.lacking(trial)):
            return f"{unknown('metric', lacking[0], metrics)} (mend the goal or limit that names it)"
        for name in self.names:
            value = metrics.get(name)
            if isinstance(value, np.ndarray) or (isinstance(value, str) and NUMERAL.fullmatch(value)):
                return f"the goal {name!r} is {reprlib.repr(value)}; return one float for it"
        return None

    def rivalry(self, trial: Trial) -> str | None:
        """What to do, if the result that settled an open goal may have been a penalty or an error's code."""
        numbers = trial.measured.numbers
        if trial.measured.error is not None or not numbers or {VALUE, *self.names} & set(trial.metrics):
            return None
        return (
            f"the objective returned {self.names[0]!r} at first, and now {numbers[0]!r}; {_which(numbers[0])}"
        )

    def losses(self, trial: Trial) -> tuple[float, ...]:
        """Each goal's value, to be minimised; infinite if the trial has none."""
        if not trial.values:
            return (math.inf,) * len(self.names)
        return tuple(sign * value for sign, value in zip(self.signs, trial.values, strict=True))

    def same_as(self, other: Goal) -> bool:
        return str(self).replace(" ", "") == str(other).replace(" ", "")

    def __str__(self) -> str:
        aims = " and ".join(f"{direction} {name}" for name, direction in self.directions.items())
        return aims + f", with {' and '.join(limit.text for limit in self.limits)}" * bool(self.limits)

    def __repr__(self) -> str:
        return f"Goal({str(self)!r})"


def margins_of(limit: Inequality, trial: Trial) -> tuple[float, ...]:
    """A name is a metric, or else a variable. The limit holds where such a variable is inactive."""
    space = trial.space
    try:
        margins = limit.margins(ChainMap(trial.metrics, {LONE_NAME: trial.x} if space.lone else trial.x))  # type: ignore[arg-type]
    except KeyError as missing:
        if missing.args[0] in space.variables:
            return (-math.inf,)
        raise Unusable(f"the objective returned no {missing.args[0]!r}") from None
    except InputError as error:
        raise Unusable(str(error)) from None
    if any(map(math.isnan, margins)):
        raise Unusable(f"the limit {limit.text!r} cannot be judged: a metric in it is NaN")
    return tuple(margins) if len(margins) <= MOST_MARGINS else (max(margins),)


def _curve_of(name: str, measured: Measurement) -> Curve | None:
    """None if it is the measured one. Of another metric, only where a stopped trial stood is known."""
    before_goal_was_settled = measured.curve_of == VALUE and VALUE not in measured.metrics
    if measured.curve_of in ("", name) or before_goal_was_settled:
        return None
    known = measured.stopped and name in measured.numbers
    return [(measured.curve[-1][0], measured.metrics[name])] if known else ()


def _which(example: str) -> str:
    return f"say which to optimise, as in goal={example!r} or --goal {example}"


def _gave_up(metrics: Mapping[str, Any]) -> bool:
    """A bare NaN or infinity says only that there is no result, not what a result looks like."""
    value = metrics.get(VALUE)
    return isinstance(value, float | np.ndarray) and not np.isfinite(value).any()


def _is_nan(value: Any) -> bool:
    return isinstance(value, float) and math.isnan(value)


def _value(metrics: Mapping[str, Any], name: str, sign: int) -> float:
    value = metrics.get(name)
    if isinstance(value, float) and sign * value > -math.inf:
        return value
    which = f" for {name!r}" * (name != VALUE)
    if value is None and _gave_up(metrics):
        raise Unusable(f"the objective returned {reprlib.repr(metrics[VALUE])}, and no {name!r}")
    if value is None:
        raise Unusable(f"the objective returned no {name!r}, only {reprlib.repr(list(metrics))}")
    if not isinstance(value, float):
        raise Unusable(f"the objective returned {reprlib.repr(value)}{which}, not a number")
    if math.isnan(value):
        raise Unusable(f"the objective returned NaN{which}")
    raise Unusable(f"the objective returned {value}{which}, which nothing could beat")


def checked_goal(goal: Goals) -> list[str] | dict[str, str] | None:
    """As plain data: a list of bare names, or a dict that gives each a direction."""
    if goal is None:
        return None
    names = list(goal) if isinstance(goal, Iterable) and not isinstance(goal, str) else [goal]
    if not names or not all(isinstance(name, str) and name for name in names):
        raise InputError(
            f"goal must be a metric's name, a list of them, or a dict of directions, not {goal!r}"
        )
    if len(set(names)) < len(names):
        raise InputError(f"goal names a metric twice: {names}")
    if len(names) > MOST_GOALS:
        raise InputError(f"goal has {len(names)} metrics; the limit is {MOST_GOALS}, so require the others")
    if not isinstance(goal, Mapping):
        return names
    for direction in goal.values():
        if direction not in list(SIGNS):
            raise InputError(f"in goal, {unknown('direction', direction, SIGNS)}")
    return dict(goal)


def checked_limits(require: Limits) -> list[str] | None:
    if require is None:
        return None
    several = isinstance(require, Iterable) and not isinstance(require, str | Mapping)
    texts: list[Any] = list(require) if several else [require]
    for text in texts:
        if not isinstance(text, str):
            raise InputError(f"require takes inequalities as text, such as 'ms <= 60', not {text!r}")
        Inequality(text)
    return texts
