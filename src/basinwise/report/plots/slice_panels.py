"""A panel for each parameter: the change as it alone moves."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from basinwise.landscape import Effect, Slice
from basinwise.report import words
from basinwise.report.plots.style import BAD, INK, QUIET, VERDICTS, WIDTH, Plot, label, number_ticks, styled

PANEL = 1.65  # inches high
LEAST_HEIGHT = 4  # in thresholds, so that a negligible change looks it
MOST_OPTIONS = 6  # labelled on one axis
LINE_OF_LABELS = 30  # characters that fit under a panel


def slices(effects: Sequence[Effect], threshold: float) -> Plot:
    columns = 4 if len(effects) > 9 or len(effects) in (4, 7, 8) else 3
    rows = max(1, math.ceil(len(effects) / columns))
    with styled():
        # Fixed margins: working them out would double the time, and the labels' lengths are bounded.
        figure = Plot(PANEL * rows, fitted=False)
        grid = figure.add_gridspec(
            rows, columns, left=0.62 / WIDTH, right=0.985, top=1 - 0.16 / rows, bottom=0.17 / rows,
            wspace=0.1 * columns - 0.03, hspace=0.58,
        )  # fmt: skip
        for index, effect in enumerate(effects):
            axes = figure.add_subplot(grid[index])
            axes.set_title(label(effect.name), loc="left", y=1, fontsize=9.5, fontweight="bold")
            axes.tick_params(labelsize=8, length=2)
            if effect.slice:
                _draw(axes, effect, effect.slice, threshold)
            else:
                axes.text(0.5, 0.5, "not known", ha="center", color=QUIET)
                axes.set(xticks=[], yticks=[])
    return figure


def _draw(axes: Axes, effect: Effect, line: Slice, threshold: float) -> None:
    colour = QUIET if effect.verdict == "negligible" else VERDICTS[effect.verdict]
    labelled = line.scale == "options"
    places = np.arange(len(line.values)) if labelled else np.array(line.values, dtype=float)
    failed, known = line.change == math.inf, np.isfinite(line.change)
    change = np.where(known, line.change, np.nan)
    ends = np.concatenate([change, line.low, line.high])
    ends = ends[np.isfinite(ends)]
    top, bottom = max(ends.max(initial=0), LEAST_HEIGHT * threshold) or 1, ends.min(initial=0)
    low, high = (np.clip(end, bottom - top, 2 * top) for end in (line.low, line.high))
    if labelled:
        axes.vlines(places[known], low[known], high[known], color=colour, alpha=0.25, linewidth=6)
        axes.plot(places, change, "_", color=colour, markersize=10)
        _name_options(axes, line)
    else:
        axes.set_xscale(line.scale)
        axes.fill_between(places, low, high, where=known, color=colour, alpha=0.15, linewidth=0)
        axes.plot(places, change, color=colour, linewidth=1.4)
        number_ticks(axes.xaxis, 3, whole=isinstance(line.values[0], int))
    axes.plot(places[line.measured], change[line.measured], "o", color=colour, markersize=3.5)
    axes.plot(places[failed], np.full(failed.sum(), 1.08 * top), "x", color=BAD, markersize=5)
    best = [words.setting(value, 17) == words.setting(effect.best, 17) for value in line.values]
    axes.plot(places[best], np.zeros(sum(best)), "o", color=INK, markerfacecolor="white", markersize=6)
    axes.set_ylim(bottom - 0.12 * (top - bottom), top + 0.16 * (top - bottom))
    number_ticks(axes.yaxis, 3, short=True)


def _name_options(axes: Axes, line: Slice) -> None:
    places = range(0, len(line.values), math.ceil(len(line.values) / MOST_OPTIONS))
    names = [words.printable(words.setting(line.values[i]), LINE_OF_LABELS // len(places)) for i in places]
    axes.set_xticks(places, names)
    axes.set_xlim(-0.5, len(line.values) - 0.5)
