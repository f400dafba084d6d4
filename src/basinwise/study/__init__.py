"""Ask and tell: what to try next, what came of it, and the file that keeps both."""

from basinwise.study.outcome import Failure, Outcome, outcome_of
from basinwise.study.result import Result, load
from basinwise.study.stopping import Stopping
from basinwise.study.study import Study

__all__ = ["Failure", "Outcome", "Result", "Stopping", "Study", "load", "outcome_of"]
