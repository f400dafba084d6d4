"""The search that a Gaussian process guides.

`archive` keeps its data and `outlook` scores points. A `scout` finds the best of the `candidates`, some drawn
from the `ellipsoid` of the good points. `search` says which kind of step comes next, `detours` among them.
"""

from basinwise.strategies.searches.surrogate.search import Surrogate

__all__ = ["Surrogate"]
