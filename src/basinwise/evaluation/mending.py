"""A broken objective's failures would keep the search from good points. One repeat shows if it is mended."""

import sys

import numpy as np

from basinwise.evaluation.loop import Loop
from basinwise.evaluation.progress import Observer
from basinwise.study import Study
from basinwise.study.stored import StoredRecord
from basinwise.trials import Trial

# How a run may end with a broken objective: it is given up, or the user sees the first failure and stops it.
GIVEN_UP = "every evaluation failed"
INTERRUPTED = "the run was interrupted"


def start_anew_if_mended(study: Study, loop: Loop, observer: Observer) -> None:
    """All of it follows from the record, so it may itself be interrupted at any point."""
    record = study.record
    ending = record.settings.message.partition(";")[0]
    if not (isinstance(record, StoredRecord) and ending in (GIVEN_UP, INTERRUPTED)):
        return
    failed = next((t for t in record.trials if t.space is study.space and t.state == "failed"), None)
    retry = failed and _retry_of(failed, record.trials[-1])
    successes = record.finished - record.failures
    if not record.failures or successes > bool(retry and retry.state == "done"):
        return
    # If failures have used up everything, the caller can only mean to try a mended objective.
    if retry or len(record.trials) < min(study.budget or study.space.count, study.space.count):
        if failed is None:
            return
        if retry is None:
            with record.writing():
                (retry,) = record.begin([failed.numbers], "given")
        jobs = [[retry]] if retry.state == "pending" else []
        loop.run(study, lambda count, running: jobs.pop() if jobs else [], [observer])
        if retry.state == "failed":
            return
    print(f"basinwise: starting anew, with the {record.failures:,} failures set aside", file=sys.stderr)
    record.set_failures_aside()
    if not (record.trials or record.settings.start):  # as in a new study, the variables' own starts lead
        with record.writing():
            for numbers in study.space.starts:
                record.begin([numbers], "given")


def _retry_of(failed: Trial, last: Trial) -> Trial | None:
    """The last trial, if it is a retry that an earlier run began and did not see fail."""
    is_retry = last.origin == "given" and np.array_equal(last.numbers, failed.numbers)
    return last if is_retry and last.state != "failed" else None
