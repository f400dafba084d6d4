"""Each scalar parameter, with its range and its value at the best point."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from basinwise.report import words
from basinwise.space import Bool, Choice, Int, Space, Variable

FEW_LEVELS = 5  # with no more values than this, the best lies at an end as often as not


@dataclass(frozen=True)
class Parameter:
    variable: Variable
    low: float
    high: float
    levels: int  # 0 if continuous

    def text(self, value: Any) -> str:
        return words.setting(value, words.digits_for(self.high, self.high - self.low))

    def between(self, low: Any, high: Any, digits: int = 3) -> str:
        """A range, with no more digits than it takes to tell its ends apart."""
        if isinstance(low, float) and isinstance(high, float):
            rounded = ((float(f"{low:.{n}g}"), float(f"{high:.{n}g}")) for n in range(digits, 18))
            ends = next(
                pair for pair in rounded if not abs(pair[1] - pair[0] - (high - low)) > (high - low) / 10
            )
            return " to ".join(dict.fromkeys(words.number(end, 15) for end in ends))
        return " to ".join(dict.fromkeys(map(words.setting, (low, high))))

    def searched(self) -> str:
        if isinstance(self.variable, Bool):
            return "False, True"
        if isinstance(self.variable, Choice):
            return options(self.variable.values)
        kind = int if isinstance(self.variable, Int) and self.high - self.low < float("inf") else float
        scale = ", log scale" * bool(getattr(self.variable, "log", False))
        return self.between(kind(self.low), kind(self.high), words.DIGITS) + scale

    def end_at(self, value: Any) -> str | None:
        """Which end of its range the value is at, where a wider range is conceivable."""
        if isinstance(self.variable, Bool | Choice) or 0 < self.levels <= FEW_LEVELS:
            return None
        return "lower" if value == self.low else "upper" if value == self.high else None


def parameters_of(space: Space) -> dict[str, Parameter]:
    """Those that are free to vary."""
    limits = zip(space.ranges.low.tolist(), space.ranges.high.tolist(), space.levels.tolist(), strict=True)
    return {
        name: Parameter(space.scalars[name], *each) for name, each in zip(space.names, limits, strict=True)
    }


def options(values: list[Any]) -> str:
    shown = [words.setting(value) for value in values[: words.MOST_LISTED]]
    return ", ".join(shown) + f" and {len(values) - len(shown):,} more" * (len(values) > len(shown))
