"""Each value in the order that it came, and the best so far."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from basinwise.report.course import Course
from basinwise.report.plots.style import BAD, FAINT, GOOD, QUIET, Plot, number_ticks, styled
from basinwise.report.subject import Subject

MOST_AS_SHAPES = 1000  # more dots than this are drawn as one picture
LOG_RATIO = 100  # positive values that span more than this go on a log scale
OUTLIER = 2  # a value this many times further from the best than most are is drawn at the edge


def progress(subject: Subject) -> Plot:
    course = subject.course
    count = len(course.trials)
    with styled():
        figure = Plot(2.9)
        axes = figure.add_subplot(xlabel="Evaluations", ylabel="Value", xlim=(0, 1.02 * count + 0.5))
        _draw_trials(axes, course)
        _draw_best(axes, subject)
        if course.searched < count:
            axes.axvspan(course.searched + 0.5, count + 0.5, color=FAINT, zorder=0, label="probes")
        axes.grid(axis="y")
        number_ticks(axes.xaxis, 8, whole=True)
        number_ticks(axes.yaxis, 5)
        if axes.get_legend_handles_labels()[0]:
            enlarged = 2 if count > MOST_AS_SHAPES else 1
            figure.legend(loc="outside upper right", ncols=5, labelcolor=QUIET, markerscale=enlarged)
    return figure


def _draw_trials(axes: Axes, course: Course) -> None:
    crowded = len(course.trials) > MOST_AS_SHAPES
    beyond = course.usable & (course.losses > _scaled(axes, course))
    inside = course.usable & ~beyond
    dots: dict[str, Any] = {"linestyle": "", "markersize": 2 if crowded else 4.5, "rasterized": crowded}
    if inside.any():
        faint = float(np.clip(5000 / inside.sum(), 0.08, 0.45))
        places = np.flatnonzero(inside) + 1, course.sign * course.losses[inside]
        axes.plot(*places, marker="o", color=QUIET, alpha=faint, markeredgewidth=0, label="a trial", **dots)
    dots |= {"transform": axes.get_xaxis_transform(), "clip_on": False}
    worst_edge, arrow = (1, "^") if course.sign > 0 else (0, "v")
    for marked, marker, colour, name in (
        (beyond, arrow, QUIET, "off the scale"),
        (course.failed, "x", BAD, "failed"),
    ):
        if marked.any():
            places = np.flatnonzero(marked) + 1, np.full(marked.sum(), worst_edge)
            axes.plot(*places, marker=marker, color=colour, label=name, **dots)


def _draw_best(axes: Axes, subject: Subject) -> None:
    course, result = subject.course, subject.result
    if result.noisy and result.interval:
        axes.axhline(result.fun, color=GOOD, label="estimate at the best point")
        if np.isfinite(result.interval).all():
            axes.axhspan(*result.interval, color=GOOD, alpha=0.15, linewidth=0)
    elif len(course.improvements):
        rows = np.append(course.improvements, len(course.trials) - 1)
        values = course.sign * course.best_so_far[rows]
        axes.step(rows + 1, values, where="post", color=GOOD, linewidth=2, label="best so far")


def _scaled(axes: Axes, course: Course) -> float:
    """Choose a scale on which a few terrible values do not flatten the rest; return its worst loss."""
    losses, sign = course.losses[course.usable], course.sign
    if not len(losses):
        return np.inf
    # The first value stays on the scale, to show how far the search has come.
    searched = losses[: max(1, course.usable[: course.searched].sum())]
    best, typical = losses.min(), max(np.quantile(searched, 0.75, method="lower"), losses[0])
    if sign > 0 and best > 0 and losses.max() > LOG_RATIO * best:
        axes.set_yscale("log")
        return np.inf
    worst = best + OUTLIER * (typical - best)
    if best < worst < losses.max():
        axes.set_ylim(*sorted([sign * (best - 0.06 * (worst - best)), sign * worst]))
        return worst
    return np.inf
