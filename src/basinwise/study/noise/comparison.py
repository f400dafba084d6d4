"""Whether one point is really better than another, from fresh runs of both in turn."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from basinwise.phrases import counted, sentence
from basinwise.study.noise.interval import rounded
from basinwise.study.noise.paired import Difference, difference, unseen_share
from basinwise.study.noise.ranking import alike, table_of
from basinwise.trials import VALUE, Goal, Trial
from basinwise.trials.trial import seed_of

Verdict = Literal["better", "worse", "undecided"]
# By how many failures one side must exceed the other, in deviations of a toss of a coin for each:
FAILING, DECISIVE = 1.4, 2.2  # not to be called the better one; to be called the worse
RARE = 0.2  # of runs. If spikes that are more common could have been missed, the verdict is worded so


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """How `x` fares against `baseline`.

    Attributes:
        verdict: "better", "worse" or "undecided".
        gain: In the first goal's own units, and positive if `x` is better. NaN if no pair gave two values.
        interval: 95%, for the true gain.
        x: The point that was put to the test.
        baseline: The point that it was held against.
        against: What that is: "the baseline", "the start" or "a typical trial".
        usual: The baseline's median value in these runs.
        pairs: How many times both were run.
        unseen: The verdict bars spikes that no run showed. These may come in up to this share of runs.
        notes: What else bears on the verdict: spikes, failures, limits, and a loss in another goal.
        trials: The runs, in order.
    """

    verdict: Verdict
    gain: float
    interval: tuple[float, float]
    x: Any
    baseline: Any
    against: str
    usual: float
    pairs: int
    notes: list[str]
    trials: list[Trial]
    metric: str = VALUE
    unit: str = ""
    unseen: float = 1.0

    def __repr__(self) -> str:
        if not self.trials:
            return " ".join(map(sentence, self.notes))
        opening = {"better": "better than", "worse": "worse than", "undecided": "undecided against"}
        words = f"{opening[self.verdict]} {self.against}"
        barring = self.verdict == "better" and self.unseen > RARE and 0 < self.interval[0] < self.interval[1]
        words += ", barring spikes" * barring
        if not math.isnan(self.gain):
            (low, high), unit = self.interval, f" {self.unit}" * bool(self.unit)
            gain, least, most = (rounded(value, high - low) for value in (self.gain, low, high))
            share = f", or {self.gain / abs(self.usual):.1%}" if abs(self.gain) < 10 * abs(self.usual) else ""
            bounds = f"95% interval {least} to {most}" if high < math.inf else "no interval"
            bounds = "the same each time" if low == high else bounds
            words += f": a gain{f' in {self.metric}' * (self.metric != VALUE)} of {gain}{unit}{share}"
            words += f" ({bounds}; {counted(self.pairs, 'fresh pair')} of runs)"
        few = f"so few runs can miss spikes that come in {self.unseen:.0%} of runs; compare more to see"
        return " ".join(map(sentence, [words, *self.notes, *[few] * barring]))


def is_baselines_turn(seed: int, run: int) -> bool:
    """Each four runs are ABBA or BAAB, by the toss of a coin, so that a steady drift favours neither."""
    return (run % 4 in (1, 2)) == bool(seed_of(seed, run // 4) & 1)


def compared(
    point: Trial,
    baseline: Trial,
    runs: Sequence[Trial],
    goal: Goal,
    against: str,
    units: dict[str, str],
    excess: float = 0.0,
) -> Comparison:
    """`point` and `baseline` are any trials at the two points.

    `excess` is the mean of the spikes that a search met near `point`, which a few fresh runs may miss.
    """
    if alike(point, baseline):
        notes = [f"the point is {against} itself, so there is nothing to gain"]
        return Comparison("undecided", 0.0, (0.0, 0.0), point.x, point.x, against, math.nan, 0, notes, [])
    ours, theirs = (
        [t for t in runs if alike(t, side) and t.state != "pending"] for side in (point, baseline)
    )
    pairs = min(len(ours), len(theirs))
    trials = ours[:pairs] + theirs[len(theirs) - pairs :]  # a winner may have been replaced along the way
    own, other = np.split(table_of(trials, goal), 2)
    failed, failed_too = own[:, 0] == math.inf, other[:, 0] == math.inf
    whole = ~(failed | failed_too)
    cold = bool(trials) and trials[0].origin != "confirming"  # which follow a search
    found = difference(other[whole, 0], own[whole, 0], cold)
    notes = _on_spikes(found)
    if 0 < found.low < excess and not (found.discounted or found.suspect):
        found = found._replace(low=found.low - excess)
        notes.append(f"the interval allows for spikes that the search met near it, as {against} showed none")
    if not whole.all():
        notes.append(f"it failed in {failed.sum()} of {pairs} runs, and {against} in {failed_too.sum()}")
    for column, name in enumerate(goal.names[1:], 1):  # a front's point may owe its gain to these
        if (side := difference(other[whole, column], own[whole, column])).high < 0:
            notes.append(f"it is worse in {name}, by {-side.mean:.3g}")
    breaks = {"it": _breaks(own[~failed], goal), against: _breaks(other[~failed_too], goal)}
    notes += [f"{side} breaks a limit" for side, broken in breaks.items() if broken]
    failing = (int(failed.sum()) - int(failed_too.sum())) / math.sqrt(max(1, (failed ^ failed_too).sum()))
    better = (found.low > 0 or failing <= -DECISIVE) and failing < FAILING and not breaks["it"]
    worse = (found.high < 0 and failing > -FAILING) or failing >= DECISIVE
    usual = math.nan if failed_too.all() else goal.signs[0] * float(np.median(other[~failed_too, 0]))
    return Comparison(
        "worse" if worse else "better" if better and found.high >= 0 else "undecided",
        *(found.mean, (found.low, found.high), point.x, baseline.x, against, usual, pairs, notes),
        *(sorted(trials, key=lambda trial: trial.id), goal.names[0], units.get(goal.names[0], "")),
        unseen_share(int(whole.sum()) - cold),
    )


def _on_spikes(found: Difference) -> list[str]:
    spikes = counted(found.discounted, "spike")
    if found.suspect and found.discounted:
        return [f"the gain leaves out {spikes}, but the interval allows that one side has more"]
    return [f"left out as noise: {spikes}"] * bool(found.discounted)


def _breaks(table: np.ndarray, goal: Goal) -> bool:
    """Whether a margin's mean is above 0 beyond doubt."""
    margins = table[:, len(goal.names) :]
    margins = margins[:, np.isfinite(margins).all(axis=0)]
    return bool(len(table) and (margins.mean(axis=0) > 2 * margins.std(axis=0) / math.sqrt(len(table))).any())
