"""What matters around the best point, what interacts, and how the objective curves there."""

from basinwise.landscape.explanation import explain
from basinwise.landscape.findings import (
    Direction,
    Effect,
    Estimate,
    Interaction,
    Interactions,
    Quality,
    Simplest,
    Slice,
)
from basinwise.landscape.landscape import Landscape

__all__ = [
    "Direction",
    "Effect",
    "Estimate",
    "Interaction",
    "Interactions",
    "Landscape",
    "Quality",
    "Simplest",
    "Slice",
    "explain",
]
