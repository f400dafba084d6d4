"""The search that a Gaussian process guides: `archive` keeps its data, `outlook` scores its `candidates`."""

from basinwise.strategies.searches.surrogate.search import Surrogate

__all__ = ["Surrogate"]
