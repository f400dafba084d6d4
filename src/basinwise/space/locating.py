"""Finds where settings from another space lie in this one, by their names. They need not lie inside it."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, cast

import numpy as np

from basinwise.space.axes import Array
from basinwise.space.choices import Choice
from basinwise.space.options import label
from basinwise.space.space import Space

OVERHANG = 0.5  # ranges beyond a bound, past which all values count alike
UNLISTED = -1.0  # the coordinate of an option that the space lacks

Cell = float | str | None  # a setting as plain data; None if it was not set
Columns = Mapping[str, Sequence[Cell]]


def columns_of(rows: Sequence[Mapping[str, Any]], names: Iterable[str]) -> dict[str, list[Cell]]:
    """Those of the names that some row has, in any letter case."""
    folded = [{name.casefold(): value for name, value in row.items()} | dict(row) for row in rows]
    columns = {}
    for name in names:
        keys = [name if name in row else name.casefold() for row in folded]
        column = [_cell(row[key]) if key in row else None for row, key in zip(folded, keys, strict=True)]
        if any(cell is not None for cell in column):
            columns[name] = column
    return columns


def located(space: Space, columns: Columns, count: int) -> Array:
    """So many points, not snapped. What is not set takes its default."""
    numbers = np.tile(space.defaults, (count, 1))
    for place, (name, variable) in enumerate(space.scalars.items()):
        if isinstance(variable, Choice) and name in columns:
            numbers[:, place] = _indices(variable, columns[name], space.defaults[place])
        elif name in columns:
            numbers[:, place] = [c if isinstance(c, float) else space.defaults[place] for c in columns[name]]
    with np.errstate(all="ignore"):  # on a log scale, zero lies far below
        points = np.nan_to_num(space.points(numbers), nan=-math.inf)
    points = points.clip(space.lower - OVERHANG, space.upper + OVERHANG)
    return np.where(space.choices & (points < 0), UNLISTED, points)


def _indices(choice: Choice, cells: Sequence[Cell], default: float) -> list[float]:
    """A number between two ordered options lies between them."""
    options = [_cell(option) for option in choice.values]
    places: dict[Cell, float] = {option: place for place, option in enumerate(options)} | {None: default}
    sizes = sorted((option, place) for option, place in places.items() if isinstance(option, float))
    if len(options) == 2 or choice.ordered:
        between = {cell for cell in cells if isinstance(cell, float) and sizes}
        places |= {cell: float(np.interp(cell, *np.transpose(sizes))) for cell in between}
        return [places.get(cell, (len(options) - 1) / 2) for cell in cells]
    return [places.get(cell, UNLISTED) for cell in cells]


def _cell(value: Any) -> float | str:
    """Alike for a value and for the way that a sheet gives it back."""
    if isinstance(value, Real | np.bool_) and abs(cast(float, value)) <= sys.float_info.max:
        return float(value)
    return (value if isinstance(value, str) else label(value)).casefold()
