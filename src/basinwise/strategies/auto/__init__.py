"""The default strategy. `scheduler.py` picks a plan, and each plan says which search runs when."""

from basinwise.strategies.auto.scheduler import Auto

__all__ = ["Auto"]
