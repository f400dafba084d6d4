"""The look that the plots share."""

from __future__ import annotations

import io
import warnings
from contextlib import AbstractContextManager

import matplotlib.style
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FuncFormatter, LogLocator, MaxNLocator, NullLocator

from basinwise.report import words

INK, QUIET, LINE, FAINT = "#1d2a31", "#5f6d75", "#b9c0c2", "#f0f2f1"
GOOD, CAUTION, BAD = "#0f766e", "#d99a2b", "#b4372f"
VERDICTS = {"matters": GOOD, "negligible": LINE, "unknown": CAUTION}
WIDTH = 8.8  # inches: the width of the page's text
LONGEST_LABEL = 28

SETTINGS = {
    "text.parse_math": False,  # a dollar sign in a name is only that
    "svg.fonttype": "none",  # the browser sets the text, in any script
    "svg.hashsalt": "basinwise",  # the same study gives the same file
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 9.5,
    "text.color": INK,
    "axes.edgecolor": LINE,
    "axes.labelcolor": QUIET,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.axisbelow": True,
    "grid.color": "#e4e6e5",
    "legend.frameon": False,
    "xtick.color": LINE,
    "ytick.color": LINE,
    "xtick.labelcolor": QUIET,
    "ytick.labelcolor": QUIET,
}


def styled() -> AbstractContextManager[None]:
    """Whatever the user's own Matplotlib settings are, and leaving them as they were."""
    return matplotlib.style.context(SETTINGS, after_reset=True)


class Plot(Figure):
    """A figure that a notebook shows without pyplot."""

    def __init__(self, height: float, width: float = WIDTH, fitted: bool = True) -> None:
        super().__init__(figsize=(width, height), layout="constrained" if fitted else None)

    def svg(self) -> str:
        text = io.StringIO()
        with styled(), warnings.catch_warnings():
            warnings.filterwarnings(
                "ignore", "Glyph .* missing"
            )  # from Matplotlib's fonts, not the browser's
            self.savefig(
                text, format="svg", dpi=150, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
            )
        return text.getvalue()

    _repr_svg_ = svg


def label(name: str) -> str:
    """Cut in the middle, since long names tend to share a beginning or an end."""
    text, half = words.printable(name), LONGEST_LABEL // 2
    return text if len(text) <= LONGEST_LABEL else f"{text[: half - 1]}…{text[-half:]}"


def number_ticks(axis: Axis, most: int, whole: bool = False, short: bool = False) -> None:
    """If `short`, with 1.5k for 1500."""
    if axis.get_scale() == "log":
        low, high = sorted(axis.get_view_interval())
        axis.set_major_locator(LogLocator(numticks=most + 1, subs=(1,) if high > 30 * low else (1, 2, 5)))
        axis.set_minor_locator(NullLocator())
    else:
        axis.set_major_locator(MaxNLocator(most, integer=whole, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: _tick(value, short)))


def _tick(value: float, short: bool) -> str:
    return EngFormatter(sep="")(value) if short and 1e3 <= abs(value) < 1e9 else words.number(value, 13)
