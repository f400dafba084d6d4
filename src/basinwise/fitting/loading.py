"""Tells fits from other studies, without loading what only a fit needs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

from basinwise import study
from basinwise.strategies.registry import name_of
from basinwise.study import Result, StudyPath
from basinwise.trials import VALUE
from basinwise.trials.goal import Goals, Limits

if TYPE_CHECKING:
    from basinwise.fitting.objective import Setup

NOTE = "fit"  # in the study's notes


def as_fit(result: Result) -> Result:
    """A `Fit` if the study is one, seen under its own goal; and else the result as it is."""
    if NOTE not in result.settings.notes or result.goal.names != (VALUE,):
        return result
    from basinwise.fitting.result import Fit, fit_of

    return result if isinstance(result, Fit) else fit_of(result)


def load(path: StudyPath, goal: Goals = None, require: Limits = None) -> Result:
    """Read a stored study, finished or still running, without disturbing it. A fit comes back as a `Fit`.

    Args:
        path: The study's file.
        goal: Another goal under which to see its trials, as for `minimize`.
        require: Other limits.
    """
    return as_fit(study.load(path, goal, require))


class Study(study.Study):
    __doc__ = study.Study.__doc__
    _setup: Setup | None = None

    @classmethod
    def load(cls, path: StudyPath) -> Self:
        """Go on with a stored study, in its own space and with its own settings.

        A fit goes on with its own search: tell it what its model returns.
        """
        opened = super().load(path)
        if NOTE in (record := opened.record).settings.notes and record.goal.names == (VALUE,):
            from basinwise.fitting.objective import Setup

            opened._setup = setup = Setup.of(record)
            if record.settings.strategy == name_of(search := setup.search()):
                opened._attach(record, search)
        return opened

    def result(self) -> Result:
        """What the study has found so far."""
        return as_fit(super().result())

    def _told(self, value: Any) -> Any:
        return self._setup.told(value) if self._setup else value
