"""Before a study resumes: does the objective still give its values, and do its failures still fail?"""

import math

import numpy as np

from basinwise.errors import StudyError
from basinwise.evaluation.agreement import Known
from basinwise.evaluation.backend import Job
from basinwise.evaluation.loop import Loop
from basinwise.evaluation.outage import streak
from basinwise.evaluation.progress import Observer
from basinwise.evaluation.schedule import only_failures, taken_over
from basinwise.phrases import say
from basinwise.space import Array
from basinwise.study import Study
from basinwise.study.record import AS_RELATED, outdated
from basinwise.trials import Origin, Trial

# Failures at the end of the last run that may have been an outage: one that the user saw, or the budget hid.
SUSPECT_STREAK = {"interrupted": 3, "finished": 5}


class Recheck:
    def __init__(self, study: Study, loop: Loop, observer: Observer) -> None:
        self._study, self._record, self._loop, self._observer = study, study.record, loop, observer

    def run(self, edited: bool, joined: bool) -> bool:
        """One to three evaluations, and only if the objective was edited or the last run ended in failures.

        Returns False if the budget has no room to check an edit.
        """
        record, ending = self._record, "" if joined else self._record.settings.ending
        with record.writing():
            record.orphans()
            if cut_short := [t for t in record.pending.values() if t.origin == "rechecking" and not t.hand]:
                record.forget(cut_short)
        done = [trial for trial in record.done() if np.isfinite(trial.values).all()]
        failed = [t for t in record.trials if t.state == "failed" and (t.started or only_failures(record))]
        running = sum(bool(trial.hand) for trial in record.pending.values())
        room = (record.settings.budget or math.inf) - record.used - running
        has_room = room > 0 and record.used < record.space.count
        if edited and done:
            if room < 1:
                return False
            say("the objective may have been edited; checking it at known points (trust=True skips this)")
            # A value typed by hand need not be the objective's to the last digit.
            own = [trial for trial in done if trial.started and not trial.earlier]
            if self._check_values(Known(own or done, record.sign), room, bool(failed)) < min(room, 2):
                self._check_failures(failed)
        elif only_failures(record) and (edited or ending in ("failing", "interrupted")):
            # If failures have used up everything, the caller can only mean to try a mended objective.
            (self._check_failures if has_room else self._set_aside)(failed)
        elif has_room and len(last := streak(record)) >= SUSPECT_STREAK.get(ending, math.inf):
            self._check_failures(last)
        return True

    def _check_failures(self, failed: list[Trial]) -> None:
        """Set them all aside if the first now works. Else they would keep the search from good points."""
        if first := next((trial for trial in failed if trial.space is self._record.space), None):
            if (retry := self._evaluate(first.numbers, "given")).state == "done":
                self._set_aside(failed)
            self._observer(retry)

    def _set_aside(self, failed: list[Trial]) -> None:
        say(f"starting anew, with the {len(failed):,} failures set aside")
        with self._record.writing():
            self._record.forget(failed)

    def _check_values(self, known: Known, room: float, spare_one: bool) -> int:
        """Repeat known points, and refuse the objective if it gives other values. Returns how many."""
        point, *others = known.telling(self._record.noise.noisy)
        repeats = [first := self._evaluate(point.numbers, "rechecking")]
        agreed = not known.misses(first)
        if room > 1 and others and known.is_one_digit_off(first) and not (agreed and spare_one):
            repeats.append(self._evaluate(others[0].numbers, "rechecking"))
            is_exact = self._record.settings.noisy is False
            agreed = not any(map(known.misses, repeats)) if is_exact else known.may_be_rounding(*repeats)
        if not agreed and room > len(repeats):
            missed = next(filter(known.misses, repeats))
            repeats.append(again := self._evaluate(missed.numbers, "rechecking"))
            agreed = not known.misses(again) or known.is_new_noise(missed, again)
        if not agreed:
            raise _refusal(known.at(repeats[-1]), repeats[-1])
        with self._record.writing():
            self._record.restore(repeats)
            self._note_changed({name for repeat in repeats for name in known.changed_metrics(repeat)})
        for repeat in repeats:
            self._observer(repeat)
        return len(repeats)

    def _note_changed(self, metrics: set[str]) -> None:
        """They do not bear on this goal, but may on a later one."""
        record = self._record
        if changed := sorted(metrics.difference(record.goal.names)):
            say(outdated(changed))
            record.update(outdated=sorted({*record.settings.outdated, *changed}))

    def _evaluate(self, numbers: Array, origin: Origin) -> Trial:
        job: Job = []

        def once(*_: int) -> Job:
            if job:
                return []
            job.append(taken_over(self._record, numbers, origin))
            return job

        self._loop.run(self._study, once)
        return job[0]


def _refusal(known: Trial, repeat: Trial) -> StudyError:
    def gave(trial: Trial) -> str:
        values, margins = (
            ", ".join(f"{v:.10g}" for v in each[:8]) for each in (trial.values, trial.constraints)
        )
        return (
            values + f" (with margins {margins})" * bool(margins) if values else f"a failure ({trial.error})"
        )

    return StudyError(
        f"the objective has changed: at trial {known.id}'s point it gave {gave(known)}, and now gives "
        f"{gave(repeat)}. Undo the edit; or {AS_RELATED}; or, to go on with the old values all the same, "
        "pass trust=True (--trust)"
    )
