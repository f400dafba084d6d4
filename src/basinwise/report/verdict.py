"""The verdict: what the study found, in a few sentences."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from basinwise.landscape import Slice
from basinwise.phrases import counted, sentence
from basinwise.report import words
from basinwise.report.content import Finding, Verdict
from basinwise.report.subject import Subject

# A run is still improving if its last quarter brought these shares of its gain: since the first quarter,
# and in all.
LATE_SHARE, WHOLE_SHARE = 0.1, 0.02
LEAST_FOR_TREND = 12  # evaluations
SLOPE_OVER = 0.005  # of a range: over less, a value printed to a few digits may not change


def verdict(subject: Subject) -> Verdict:
    parts = (_noise, _gain, _effects, _interactions, _simplest, _bounds, _trend, _trouble)
    notes = [words.printable(note, 1000) for note in subject.landscape.notes] if subject.landscape else []
    findings = [finding for part in parts for finding in part(subject)]
    return Verdict(_headline(subject), _summary(subject), findings, notes)


def _headline(subject: Subject) -> str:
    result = subject.result
    if result.best is None:
        if not result.nfev:
            return "No trial has finished yet"
        return "No trial has met the constraints" if result.closest else "No trial has given a usable value"
    best = "lowest" if result.settings.sign > 0 else "highest"
    when = "found" if result.settings.message else "so far"
    value = f"about {_estimate(subject, result.fun)}" if result.noisy else subject.course.value(result.fun)
    return f"The {best} value {when} is {value}"


def _summary(subject: Subject) -> str:
    result, course = subject.result, subject.course
    probes, pending = result.nfev - course.searched, len(result.trials) - result.nfev
    return (
        counted(course.searched, "evaluation")
        + f" of {counted(len(subject.parameters), 'parameter')}"
        + f" and {counted(probes, 'probe')}" * (probes > 0)
        + f", taking {words.duration(course.seconds)}" * (course.seconds >= 1)
        + f"; {pending:,} pending" * (pending > 0)
        + f". {sentence(words.printable(result.message))}"
    )


def _estimate(subject: Subject, value: float) -> str:
    """To the digits that the interval's width can support."""
    low, high = subject.result.interval or (value, value)
    if not 0 < high - low < math.inf:
        return subject.course.value(value)
    return words.number(round(value, 1 - math.floor(math.log10(high - low))), 15)


def _noise(subject: Subject) -> Iterator[Finding]:
    result = subject.result
    if result.noisy and result.interval:
        source = f"the mean of {counted(result.repeats, 'fresh evaluation')}"
        low, high = (_estimate(subject, end) for end in result.interval)
        spread = f"its 95% interval is {low} to {high}"
        yield Finding(
            "The objective is noisy.",
            f"That value is {source if result.repeats else 'an estimate from a model'}, and "
            f"{spread if np.isfinite(result.interval).all() else 'too little is known to give an interval'}.",
        )


def _gain(subject: Subject) -> Iterator[Finding]:
    result, course = subject.result, subject.course
    if result.best is None or not len(course.improvements):
        return
    first = course.trials[course.improvements[0]]
    assert first.value is not None
    which = "the first trial" if first is course.trials[0] else "the first usable trial"
    gain = course.sign * (first.value - result.fun)
    if np.array_equal(first.numbers, result.best.numbers) and result.nfev > 1:
        yield Finding(f"Nothing has beaten {which}.")
    elif gain > 0 and not result.noisy:  # one noisy value is nothing to measure a gain from
        began, best = course.value(first.value), f"The best is trial {result.best.id}."
        # A percentage means something only on one side of zero, and says little near 0 or 100.
        if first.value * result.fun > 0 and 1e-3 < (share := gain / abs(first.value)) < 0.99:
            way = "lower" if course.sign > 0 else "higher"
            claim = f"That is {words.rough(100 * share)}% {way} than {which},"
            yield Finding(claim, f"which gave {began}. {best}")
        else:
            yield Finding(f"That is {'down' if course.sign > 0 else 'up'} from {began} at {which}.", best)


def _effects(subject: Subject) -> Iterator[Finding]:
    matter, negligible, unknown = map(subject.named, ("matters", "negligible", "unknown"))
    if matter:
        share = f"{len(matter):,} of {counted(len(subject.parameters), 'parameter')}"
        if len(matter) == len(subject.parameters):
            share = {1: "The parameter", 2: "Both parameters"}.get(
                len(matter), f"All {len(matter):,} parameters"
            )
        verb = "matters" if len(matter) == 1 else "matter"
        yield Finding(f"{share} {verb}:", f"{words.listed(matter)}{', largest first' * (len(matter) > 1)}.")
    if negligible:
        verb = "makes" if len(negligible) == 1 else "make"
        yield Finding(
            f"{counted(len(negligible), 'parameter')} {verb} little difference:",
            f"{words.listed(negligible)}.",
        )
    if unknown:
        claim = f"The effect of {counted(len(unknown), 'parameter')} is not settled:"
        yield Finding(claim, f"{words.listed(unknown)}.", caution=True)


def _interactions(subject: Subject) -> Iterator[Finding]:
    hiding = {pair.names: subject.hiding(pair) for pair in subject.interacting}
    if pairs := [" with ".join(names) for names, hides in hiding.items() if not hides]:
        claim = "1 pair interacts" if len(pairs) == 1 else f"{len(pairs):,} pairs interact"
        yield Finding(f"{claim}, and should be tuned together:", f"{words.listed(pairs, 3)}.")
    if hidden := [" hides ".join(hides) for hides in hiding.values() if hides]:
        count = counted(len(hidden), "more pair" if pairs else "interacting pair")
        yield Finding(
            f"In {count}, a bad value of one hides the other's effect:", f"{words.listed(hidden, 3)}."
        )


def _simplest(subject: Subject) -> Iterator[Finding]:
    if not subject.landscape or not (simplest := subject.landscape.simplest):
        return
    if not (count := len(simplest.changes)):
        yield Finding("The baseline is as good as the best point.")
        return
    kept = "the best value" if math.isnan(simplest.kept) else f"{simplest.kept:.0%} of the gain"
    yield Finding(
        f"{count:,} of {counted(simplest.differing, 'change')} from the baseline "
        f"{'keeps' if count == 1 else 'keep'} {kept}:",
        f"{words.listed(list(simplest.changes))}.",
    )


def _bounds(subject: Subject) -> Iterator[Finding]:
    if not (landscape := subject.landscape):
        return
    ends = [
        f"{name} ({end} end)"
        for name in subject.named("matters")
        if (end := subject.parameters[name].end_at(subject.best.get(name)))
        and _gain_beyond(landscape.effects[name].slice, end) > landscape.threshold
    ]
    if ends:
        detail = f"The best point is at the end of the range for {words.listed(ends)}."
        yield Finding("A wider range may do better.", detail, caution=True)


def _gain_beyond(line: Slice | None, end: str) -> float:
    """From doubling the range, if the slope at this end were to hold."""
    if line is None:
        return 0
    inwards, values = slice(None, None, 1 if end == "lower" else -1), np.array(line.values, dtype=float)
    places, change = (np.log(values) if line.scale == "log" else values)[inwards], line.change[inwards]
    shares = (places - places[0]) / (places[-1] - places[0])
    near = int(np.searchsorted(shares, SLOPE_OVER))
    return (float(change[near]) - float(change[0])) / shares[near]


def _trend(subject: Subject) -> Iterator[Finding]:
    best = subject.course.best_so_far[: subject.course.searched]
    if subject.result.noisy or len(best) < LEAST_FOR_TREND:  # under noise, a new record is mostly luck
        return
    quarter = len(best) // 4
    if not math.isfinite(best[quarter]):
        return
    late, since_early, whole = best[[-quarter - 1, quarter, subject.course.improvements[0]]] - best[-1]
    if late > max(LATE_SHARE * since_early, WHOLE_SHARE * whole):
        detail = f"Its last {quarter:,} evaluations gained {words.rough(late)}."
        yield Finding("The search was still improving, so more evaluations may pay.", detail, caution=True)


def _trouble(subject: Subject) -> Iterator[Finding]:
    result, course = subject.result, subject.course
    if failed := int(course.failed.sum()):
        claim = f"{failed:,} of {counted(result.nfev, 'evaluation')} failed."
        yield Finding(claim, "The causes are listed under Failures.", caution=True)
    if broken := sum(not trial.feasible for trial in course.trials):
        closest = f"Trial {result.closest.id} came closest." if result.closest else ""
        yield Finding(f"{counted(broken, 'trial')} broke a constraint.", closest, caution=bool(closest))
