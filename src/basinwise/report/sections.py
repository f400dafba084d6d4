"""The sections that follow the verdict. One that has nothing to say is left out."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from basinwise.landscape import Effect, Estimate
from basinwise.report import words
from basinwise.report.content import Cell, Section, Table
from basinwise.report.failures import failures
from basinwise.report.parameters import Parameter, options
from basinwise.report.subject import Subject
from basinwise.report.trial_table import trials
from basinwise.space import Float, Int

MOST_IN_GIVEN_ORDER = 20  # more parameters than this are listed by their effects
MOST_SLICES = 24
MOST_IN_HESSIAN = 6  # a larger matrix is not read as a table
MILESTONES = 4


def sections(subject: Subject) -> list[Section]:
    builders = (_best, _simplest, _progress, _effects, _slices, _interactions, _directions, failures, trials)
    return [section for build in builders if (section := build(subject))]


def sliced(subject: Subject) -> list[str]:
    """The parameters whose slices are drawn. Among many, a flag's is left out: its effect says it all."""
    names = [effect.name for effect in subject.effects if effect.slice]
    if len(names) > MOST_SLICES:
        names = [name for name in names if subject.parameters[name].levels != 2]
    return names[:MOST_SLICES]


def _best(subject: Subject) -> Section | None:
    if not (landscape := subject.landscape):
        return None
    # The ranges are around the point that was explained, and do not hold for one that is much better.
    beaten = landscape.improved and abs(landscape.fun - subject.result.fun) > landscape.threshold
    effects, rows = {} if beaten else landscape.effects, []
    constants = [name for name in subject.best if name not in subject.parameters]
    many = len(subject.best) > MOST_IN_GIVEN_ORDER
    for name in [*subject.ranked_names, *constants] if many else subject.best:
        if name not in subject.best:
            continue
        value, parameter = subject.best[name], subject.parameters.get(name)
        cells = [Cell(words.setting(value), tone="value"), Cell(""), Cell("fixed", tone="quiet")]
        if parameter:
            cheap = _cheap(parameter, effects[name], value) if name in effects else ""
            cells = [
                Cell(parameter.text(value), tone="value"),
                Cell(cheap),
                Cell(parameter.searched(), tone="quiet"),
            ]
        rows.append([Cell(words.printable(name)), *cells])
    table, text = Table.of(["Parameter", "Best value", "Nearly as good", "Searched"], rows), ""
    if "Nearly as good" in table.columns:
        text = (
            "A value is nearly as good if moving there, with the others left alone, costs less than "
            f"{words.rough(landscape.threshold)}."
        )
    if inactive := [name for name in subject.parameters if name not in subject.best]:
        text += f" Not in use at this point: {words.listed(inactive)}."
    return Section("Best settings", text.strip(), [table])


def _cheap(parameter: Parameter, effect: Effect, best: Any) -> str:
    if isinstance(effect.cheap, tuple):
        low, high = effect.cheap
        left_by_a_probe = isinstance(parameter.variable, Float | Int) and not low <= best <= high
        return "" if left_by_a_probe else parameter.between(low, high)
    return options(effect.cheap or [])


def _simplest(subject: Subject) -> Section | None:
    if not subject.landscape or not (simplest := subject.landscape.simplest) or not simplest.changes:
        return None
    rows = [
        [Cell(words.printable(name)), Cell(words.setting(old)), Cell(words.setting(new), tone="value")]
        for name, (old, new) in simplest.changes.items()
    ]
    before, after = map(subject.course.value, (simplest.baseline_fun, simplest.fun))
    text = f"These alone take the baseline from {before} to {after}. "
    if not math.isfinite(simplest.baseline_fun):
        lack = "has not been evaluated" if math.isnan(simplest.baseline_fun) else "gives no usable value"
        text = f"The baseline {lack}; with these alone, the value is {after}. "
    text += "Each is needed." if simplest.minimal else "Fewer may do: not each was shown to be needed."
    return Section(
        "The simplest good setting", text, [Table.of(["Parameter", "Baseline", "Change to"], rows)]
    )


def _progress(subject: Subject) -> Section | None:
    course = subject.course
    if not len(course.improvements):
        return None
    if subject.result.noisy:
        return Section(
            "Progress",
            "The best single values owe something to luck, so the line is an estimate.",
            plot="progress",
        )
    first, last = (course.improvements[[0, -1]] + 1).tolist()
    counts = np.unique(np.geomspace(first, last, MILESTONES).round().astype(int)).tolist()
    steps = {course.value(course.sign * course.best_so_far[count - 1]): count for count in reversed(counts)}
    text = "; ".join(f"{value} after {count:,}" for value, count in reversed(steps.items()))
    since = len(course.trials) - last
    ending = f" Nothing better came in the last {since:,}." * (since > 1)
    return Section("Progress", f"The best value by evaluations spent: {text}.{ending}", plot="progress")


def _estimate(estimate: Estimate, dust: float) -> list[Cell]:
    size, interval = words.size(estimate, dust), words.interval(estimate, dust)
    return [
        Cell(estimate.verdict, tone=estimate.verdict),
        Cell(size, estimate.size),
        Cell("" if interval == size else interval, estimate.low),
    ]


def _effects(subject: Subject) -> Section | None:
    if not subject.landscape or not subject.effects:
        return None
    if all(math.isnan(effect.size) for effect in subject.effects):
        return Section("What matters", "The trials so far say nothing about the effect of any one parameter.")
    rows = []
    for effect in subject.effects:
        moved = effect.verdict == "matters" and effect.slice is not None
        worst = subject.parameters[effect.name].text(effect.worst) if moved else ""
        note = Cell(words.printable(effect.note), tone="quiet")
        rows.append([Cell(words.printable(effect.name)), *_estimate(effect, subject.dust), Cell(worst), note])
    text = (
        "How much worse the objective gets when one parameter alone moves over its range from the best point."
    )
    if subject.landscape.threshold > 0:
        text += f" Less than {words.rough(subject.landscape.threshold)} is negligible."
    table = Table.of(["Parameter", "Verdict", "Worse by", "95% interval", "Worst at", "Note"], rows)
    return Section("What matters", text, [table], "effects")


def _slices(subject: Subject) -> Section | None:
    if not (names := sliced(subject)):
        return None
    text = (
        "How much worse the objective gets along each parameter, with the others at their best. Dots were "
        "measured, the ring is the best point, and a band is a 95% interval. Each panel has its own scale."
    )
    if len(names) < sum(effect.slice is not None for effect in subject.effects):
        text += f" These {len(names)} have the largest effects; Report.plot_slices(names) draws any others."
    return Section("Slices", text, plot="slices")


def _interactions(subject: Subject) -> Section | None:
    active = {name for name in subject.centre if name in subject.parameters}
    if not subject.landscape or subject.landscape.ranks_only or (count := len(active)) < 2:
        return None
    interactions, pairs = subject.landscape.interactions, math.comb(count, 2)
    listed = [pair for pair in subject.pairs if active.issuperset(pair.names)]
    negligible = sum(pair.verdict == "negligible" for pair in listed)
    if interactions.rest.verdict == "negligible":
        covered = interactions.covered & active
        negligible += math.comb(len(covered), 2) - sum(covered.issuperset(pair.names) for pair in listed)
    found = len(subject.interacting)
    counts = {"interacting": found, "negligible": negligible, "unknown": pairs - found - negligible}
    text = (
        "Two parameters interact when the change from moving both is not the sum of their own. Pairs: "
        f"{words.listed([f'{number:,} {kind}' for kind, number in counts.items() if number > 0])}."
    )
    if not found:
        return Section("Interactions", text)
    rows = []
    for pair in subject.interacting:
        values = zip(pair.names, pair.values or (), strict=False)
        moved = " and ".join(subject.parameters[name].text(value) for name, value in values)
        note = Cell(words.printable(" hides ".join(subject.hiding(pair) or ())))
        rows.append([Cell(words.listed(pair.names)), *_estimate(pair, subject.dust)[1:], Cell(moved), note])
    table = Table.of(["Pair", "Worse than the sum by", "95% interval", "When moved to", "Note"], rows)
    return Section("Interactions", text, [table], "interactions" if count > 2 else None)


def _directions(subject: Subject) -> Section | None:
    landscape = subject.landscape
    if not landscape or not subject.result.space.floats.any():
        return None
    text = f"The estimate of the curvature is {words.printable(str(landscape.quality), 1000)}."
    if not landscape.directions or landscape.quality.grade not in ("good", "rough"):
        return Section("Directions", text)
    text = (
        "The best point is pinned down along a stiff direction, and free to slide along a sloppy one. "
        f"Each parameter is measured as a share of its range. {text}"
    )
    rows = [
        [
            Cell(each.kind),
            Cell(words.rough(each.curvature), each.curvature),
            Cell(words.rough(each.error, digits=2), each.error),
            Cell(words.printable(str(each))),
        ]
        for each in landscape.directions
    ]
    tables = [Table.of(["Kind", "Curvature", "Standard error", "Direction"], rows)]
    hessian, error = landscape.hessian, landscape.hessian_error
    if hessian is not None and error is not None and len(hessian) <= MOST_IN_HESSIAN:
        names = list(map(words.printable, landscape.names))
        rows = [
            [Cell(name), *map(_entry, hessian[i].tolist(), error[i].tolist())] for i, name in enumerate(names)
        ]
        note = (
            "Only its shape is known." if landscape.ranks_only else "Second derivatives, in your own units."
        )
        tables.append(Table(["Hessian", *names], rows, f"{note} A faint entry is within its error of zero."))
    return Section("Directions", text, tables)


def _entry(value: float, error: float) -> Cell:
    return Cell(words.rough(value, digits=4), value, "quiet" * (abs(value) < 2 * error))
