"""The largest effects, with their intervals."""

import math
from collections.abc import Sequence

from basinwise.landscape import Effect
from basinwise.report import words
from basinwise.report.plots.style import INK, QUIET, VERDICTS, Plot, label, number_ticks, styled

MOST_BARS = 20


def effects(every: Sequence[Effect], dust: float) -> Plot:
    known = [effect for effect in every if not math.isnan(effect.size)]
    shown = known[:MOST_BARS]
    largest = max((effect.size for effect in shown if 0 < effect.size < math.inf), default=1)
    highs = [effect.high for effect in shown if math.isfinite(effect.high)]
    edge = min(max([largest, *highs]), 2 * largest) * 1.02  # a wide interval must not squash the bars
    title = "Worse by" + f" (the {len(shown)} largest of {len(every):,})" * (len(known) > len(shown))
    with styled():
        figure = Plot(0.65 + 0.25 * max(1, len(shown)))
        axes = figure.add_subplot(xlabel=title, xlim=(0, 1.16 * edge), ylim=(len(shown) - 0.4, -0.6))
        for row, effect in enumerate(shown):
            size, low, high = (min(max(each, 0), edge) for each in (effect.size, effect.low, effect.high))
            axes.barh(row, size, height=0.62, color=VERDICTS[effect.verdict])
            if high > low:
                axes.plot([low, high], [row, row], color=INK, linewidth=1)
            if effect.high > edge:
                axes.plot(edge, row, marker=">", color=INK, markersize=4)
            text = words.size(effect, dust) + (" or more" if effect.size < effect.high == math.inf else "")
            place = (max(size, high), row)
            axes.annotate(text, place, (6, 0), textcoords="offset points", va="center", color=QUIET)
        axes.set_yticks(range(len(shown)), [label(effect.name) for effect in shown])
        axes.tick_params(axis="y", length=0, labelcolor=INK)
        axes.grid(axis="x")
        number_ticks(axes.xaxis, 6)
    return figure
