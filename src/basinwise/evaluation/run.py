"""One run of a search on an open study, from the checks before it to the way that it ends."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from basinwise.errors import ObjectiveError, StudyError
from basinwise.evaluation.fingerprint import accepted, differs, fingerprint, settled
from basinwise.evaluation.loop import Loop
from basinwise.evaluation.outage import streak
from basinwise.evaluation.progress import showing
from basinwise.evaluation.rechecking import Recheck
from basinwise.evaluation.schedule import Callback, Schedule, only_failures
from basinwise.evaluation.signals import Terminated
from basinwise.phrases import say
from basinwise.study import Result, Stopping, Study
from basinwise.study.capacity import default_budget
from basinwise.study.file.locks import is_led
from basinwise.study.result import copy_of, result_of
from basinwise.study.settings import Ending
from basinwise.trials import Trial

UNCHECKED = "the objective may have been edited since these values were measured, and none was checked"


@dataclass
class Run:
    study: Study
    loop: Loop
    stopping: Stopping
    callback: Callback
    progress: bool | None
    objective: Any  # with its instances, for the fingerprint
    join: bool
    _fingerprinted: bool = False
    _unchecked: bool = False

    def result(self, trust: bool) -> Result:
        """Any exception that ends the run has what was found so far as its `result`."""
        study, record = self.study, self.study.record
        if study.budget is None and not self.stopping.given and not self._is_second:
            study.budget = record.earlier_budget or default_budget(study.space, study.asker.strategy)
        try:
            if study.path:
                self._recheck(trust)
            return self._search()
        except BaseException as error:
            # Until the search begins, the ending is still that of the last run, which the recheck goes by.
            if isinstance(error, KeyboardInterrupt | Terminated) and not record.settings.ending:
                how = " by SIGTERM" * isinstance(error, Terminated) + "; it can be resumed" * bool(study.path)
                with suppress(StudyError):
                    self._end("interrupted", f"the run was interrupted{how}")
            vars(error)["result"] = self._so_far()
            raise
        finally:
            with suppress(StudyError):
                self._settle_fingerprint()

    def _recheck(self, trust: bool) -> None:
        record = self.study.record
        stored, now = record.settings.fingerprint, fingerprint(self.objective)
        edited = bool(stored) and differs(stored, now)
        recheck = Recheck(self.study, self.loop, self.callback.observe)
        if not recheck.run(edited and not trust, self._is_second):
            self._unchecked = True
            say(f"{UNCHECKED}; raise the budget by 2 to check, or pass trust=True (--trust)")
            return
        if edited and not trust and record.has_succeeded and not record.done():
            return  # nothing could be checked, until an old trial is back in the space
        record.update(fingerprint=accepted(stored, now) if stored else now)
        self._fingerprinted = True

    def _settle_fingerprint(self) -> None:
        if self._fingerprinted:
            record = self.study.record
            record.update(fingerprint=settled(record.settings.fingerprint, fingerprint(self.objective)))

    def _search(self) -> Result:
        study, record = self.study, self.study.record
        schedule = Schedule(study, self.stopping, self.callback, self.join)
        self._end("", "")
        with showing(record, study.budget, self.progress) as observers:
            self.loop.run(study, schedule.next, [*observers, self.callback.observe])
        if record.misfit:
            record.update(ending="failing", message="a result did not fit the study")
            raise ObjectiveError(f"{record.misfit}. What was measured is kept")
        if schedule.outage.is_certain():
            raise self._stopped_working(streak(record))
        if only_failures(record) and not self.callback.stopped:
            record.update(ending="failing", message="every evaluation failed")
            first, cause = self.loop.first_failure or (
                next(t for t in record.trials if t.state == "failed"),
                None,
            )
            which = "the only evaluation" if record.failures == 1 else f"all {record.failures:,} evaluations"
            raise ObjectiveError(
                f"{which} failed; trial {first.id}, at {first.x!r}: {first.error}"
            ) from cause
        self._end("finished", schedule.message)
        result = study.result()
        message = schedule.message or result.message
        return replace(result, message=f"{message}; {UNCHECKED}" if self._unchecked else message)

    @property
    def _is_second(self) -> bool:
        """Whether it has joined a run that is still going."""
        return bool(self.join and self.study.path and is_led(self.study.path))

    def _end(self, ending: Ending, message: str) -> None:
        if not self._is_second:
            self.study.record.update(ending=ending, message=message)

    def _stopped_working(self, failures: list[Trial]) -> ObjectiveError:
        with (record := self.study.record).writing():
            record.forget(failures)
            record.update(ending="failing", message="the objective stopped working; it can be resumed")
        return ObjectiveError(
            f"the objective has stopped working: the last {len(failures):,} evaluations failed, even at "
            f"a point that had worked, with: {failures[-1].error}\n"
            "They do not count, so mend the cause and resume"
        )

    def _so_far(self) -> Result:
        """With the results that the file could not take."""
        result = result_of(self.study.record)
        if not self.loop.unsaved:
            return result
        record = copy_of(result)
        for trial, measured in self.loop.unsaved:
            if record.log[trial.id].state == "pending":
                record.finish(record.log[trial.id], measured)
        return replace(result_of(record), message="the study could not be written")
