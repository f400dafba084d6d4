"""A map of the pairs among the parameters that interact most."""

import itertools
import math
from collections.abc import Container
from typing import Any

from matplotlib.collections import PatchCollection
from matplotlib.patches import Patch, Rectangle

from basinwise.landscape import Estimate, Landscape
from basinwise.report.plots.style import BAD, FAINT, GOOD, INK, LINE, QUIET, Plot, label, styled

MOST_NAMES = 20
LEAST_NAMES = 8  # up to so many, parameters that do not interact are shown too
FAINTEST = 0.22  # of the full colour, so that the smallest interaction still shows
LETTER = 0.075  # inches
KEY = {
    "worse together than the sum": Estimate(1, verdict="matters"),
    "better together than the sum": Estimate(-1, verdict="matters"),
    "negligible": Estimate(0, verdict="negligible"),
    "unknown": Estimate(),
}


def interactions(landscape: Landscape, active: Container[str]) -> Plot:
    found = [pair for pair in landscape.interactions.values() if pair.verdict == "matters"]
    involved = dict.fromkeys(name for pair in found for name in pair.names)
    count = min(MOST_NAMES, max(LEAST_NAMES, len(involved)))
    names = list(involved | {name: None for name in landscape.effects if name in active})[:count]
    largest = max((abs(pair.size) for pair in found if math.isfinite(pair.size)), default=1)
    cells = [
        Rectangle((column - 0.45, row - 0.45), 0.9, 0.9, **_look(landscape.interactions[a, b], largest))
        for (column, a), (row, b) in itertools.combinations(enumerate(names), 2)
    ]
    labels, side = list(map(label, names)), max(1, len(names) - 1)
    margin, square = 0.2 + LETTER * max(map(len, labels), default=0), side * (0.36 if side < 10 else 0.24)
    width, height = margin + square + 2.5, max(1.1, 0.75 * margin + 0.2 + square)
    with styled():
        figure = Plot(height, width, fitted=False)
        axes = figure.add_axes(
            (margin / width, 1 - (square + 0.05) / height, square / width, square / height)
        )
        axes.set(xlim=(-0.5, side - 0.5), ylim=(side + 0.5, 0.5), frame_on=False)
        axes.add_collection(PatchCollection(cells, match_original=True), autolim=False)
        axes.set_xticks(range(len(names) - 1), labels[:-1], rotation=45, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(1, len(names)), labels[1:])
        axes.tick_params(length=0, labelcolor=INK)
        key = [Patch(label=text, **_look(estimate, 1)) for text, estimate in KEY.items()]
        title = f"{len(names)} of {len(involved):,} that interact" if len(involved) > len(names) else None
        figure.legend(
            handles=key, loc="upper right", title=title, labelcolor=QUIET, handlelength=0.8, alignment="left"
        )
    return figure


def _look(estimate: Estimate, largest: float) -> dict[str, Any]:
    if estimate.verdict == "matters":
        depth = FAINTEST + (1 - FAINTEST) * min(1, abs(estimate.size) / largest)
        return {"facecolor": (BAD if estimate.size > 0 else GOOD, depth), "linewidth": 0}
    if estimate.verdict == "negligible":
        return {"facecolor": FAINT, "linewidth": 0}
    return {"facecolor": "white", "edgecolor": LINE, "linewidth": 0.5}
