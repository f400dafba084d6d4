"""Whether the repeat of a known point gives what the study holds for it."""

import math
from collections import defaultdict

import numpy as np

from basinwise.study.noise.outliers import last_digit
from basinwise.trials import LARGEST_VALUE, Trial

ROUNDING = 1e-9  # of a value, or of the values' usual spread
CONFIDENCE = 0.995  # that one repeat of an unchanged objective is within the tolerance
UNKNOWN_NOISE = 10  # times the difference between two repeats, where no earlier ones tell the noise
NEARLY_ZERO = 1e-4  # of the usual value
Measure = int | str  # a place among a trial's values and margins, or the name of any metric


class Known:
    """A study's finished trials, gathered by point, the best first."""

    def __init__(self, done: list[Trial], sign: int) -> None:
        points = defaultdict[bytes, list[Trial]](list)
        for trial in done:
            points[trial.numbers.tobytes()].append(trial)
        self._points = dict(sorted(points.items(), key=lambda point: point[1][0].loss(sign)))

    def telling(self, noisy: bool) -> list[Trial]:
        """The best and a middling one, or under noise the best measured. Not 0, which any scale leaves."""
        ranked = self._points.values()
        size = np.median([abs(trials[0].values[0]) for trials in ranked])
        best, *others = (trials for trials in ranked if abs(trials[0].values[0]) >= NEARLY_ZERO * size)
        chosen = [max([best, *others], key=len)] if noisy else [best, *others[len(others) // 2 :][:1]]
        return [trials[0] for trials in chosen]

    def at(self, repeat: Trial) -> Trial:
        return self._points[repeat.numbers.tobytes()][0]

    def misses(self, repeat: Trial) -> dict[Measure, float]:
        """By how much each value or margin differs, where that is more than the study's noise explains."""
        places = range(max(len(_judged(repeat)), len(_judged(self.at(repeat)))))
        return {place: miss for place in places if (miss := self._miss(repeat, place))}

    def is_one_digit_off(self, repeat: Trial) -> bool:
        """Whether it misses by no more than the last digit of values that are rounded."""
        return all(
            abs(miss) <= (1 + ROUNDING) * self._last_digit(place)
            for place, miss in self.misses(repeat).items()
        )

    def may_be_rounding(self, first: Trial, second: Trial) -> bool:
        """Noise that rounding hid moves a last digit now and then. An edit would move two points alike."""
        misses = self.misses(first)
        alike = any(miss * misses.get(place, 0) > 0 for place, miss in self.misses(second).items())
        return self.is_one_digit_off(first) and self.is_one_digit_off(second) and not alike

    def is_new_noise(self, first: Trial, second: Trial) -> bool:
        """Whether two repeats of a point differ enough to explain a miss, in a study that has no others."""
        return max(map(len, self._points.values())) == 1 and all(
            abs(miss) <= UNKNOWN_NOISE * abs(_read(first, place) - _read(second, place))
            for place, miss in self.misses(first).items()
        )

    def changed_metrics(self, repeat: Trial) -> list[str]:
        return [name for name in repeat.measured.numbers if 0 < abs(self._miss(repeat, name)) < math.inf]

    def _miss(self, repeat: Trial, measure: Measure) -> float:
        """0 within rounding, and within the interval in which the noise would put one more repeat."""
        from scipy.special import stdtrit  # slow to load

        points = self._values(measure)
        if math.isnan(now := _read(repeat, measure)) or not (own := points.get(repeat.numbers.tobytes())):
            return math.inf
        centre = float(np.mean(own))
        tolerance = ROUNDING * (abs(centre) + np.median([abs(each[0] - centre) for each in points.values()]))
        if freedom := sum(len(each) - 1 for each in points.values()):
            variance = sum(len(each) * np.var(each) for each in points.values() if len(each) > 1) / freedom
            tolerance += stdtrit(freedom, (1 + CONFIDENCE) / 2) * math.sqrt(variance * (1 + 1 / len(own)))
        return now - centre if abs(now - centre) > tolerance else 0

    def _last_digit(self, measure: Measure) -> float:
        values = (value for each in self._values(measure).values() for value in each)
        return min(map(last_digit, values), default=0)

    def _values(self, measure: Measure) -> dict[bytes, list[float]]:
        return {
            point: values
            for point, trials in self._points.items()
            if (values := [value for trial in trials if not math.isnan(value := _read(trial, measure))])
        }


def _judged(trial: Trial) -> tuple[float, ...]:
    return trial.values + trial.constraints


def _read(trial: Trial, measure: Measure) -> float:
    """NaN if the trial has none."""
    if isinstance(measure, str):
        value = trial.metrics.get(measure)
    else:
        value = judged[measure] if measure < len(judged := _judged(trial)) else None
    if not isinstance(value, float | int) or math.isnan(value):
        return math.nan
    return max(-LARGEST_VALUE, min(value, LARGEST_VALUE))
