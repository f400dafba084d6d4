"""Opens a study's file to write: anew, as it was stored, or with what the caller now gives."""

import math
from contextlib import closing
from dataclasses import asdict, replace

from basinwise.errors import StudyError
from basinwise.phrases import say
from basinwise.space import Space
from basinwise.study.file.locks import is_led
from basinwise.study.file.store import Store, StudyPath, located
from basinwise.study.file.stored import StoredRecord, settings_in
from basinwise.study.record import AS_RELATED
from basinwise.study.settings import Settings


def resumed(path: StudyPath, space: Space, wanted: Settings, join: bool = False) -> StoredRecord:
    """Whatever is refused is refused before anything is written."""
    _check_objective(path, wanted, join)
    record = StoredRecord(path, space, wanted.first())
    try:
        if not (was_new := record.is_new):
            _follow(record, wanted, join)
        with record.writing():
            if was_new and not record.is_new:  # another process has just made it
                _follow(record, wanted, join)
            record.save()
    except BaseException:
        record.close()
        raise
    return record


def loaded(path: StudyPath) -> StoredRecord:
    record = StoredRecord(path)
    if record.lost_constraints:
        record.close()
        raise StudyError(
            f"{path} was made with constraints that are Python functions, which a study cannot store; "
            "open it with Study(space, path, constraints=...)"
        )
    return record


def seen_under(path: StudyPath, space: Space, own: Settings) -> StoredRecord:
    """Resumed with these settings, but with their goal in memory only."""
    record = resumed(path, space, replace(own, direction=None, goal=None, require=None))
    record.settings = replace(record.settings, direction=own.direction, goal=own.goal, require=own.require)
    record.review()
    return record


def _check_objective(path: StudyPath, wanted: Settings, join: bool) -> None:
    """Trials that measure different things never mix. Mere failures say nothing of the new objective."""
    if not located(path).is_file():
        return
    with closing(Store(located(path))) as store:
        store.check_whole(deeply=False)
        stored = store.settings()
    if not (difference := stored and wanted.differs_from(settings_in(stored))):
        return
    with closing(StoredRecord(path)) as record:
        running = any(trial.hand and record.is_alive(trial.hand) for trial in record.pending.values())
        by_hand = not record.failures and any(not trial.started for trial in record.pending.values())
        if record.has_succeeded or join or running or by_hand:
            raise StudyError(f"{difference}; {AS_RELATED}")
        with record.writing():
            record.forget(record.trials)
            record.update(**asdict(wanted.first()))


def _follow(record: StoredRecord, wanted: Settings, join: bool) -> None:
    stored, before = record.settings, record.goal
    record.earlier_budget = stored.budget or next((t.budget for t in reversed(record.log) if t.budget), None)
    record.settings = wanted.following(stored)
    record.aim(wanted)
    changed = not before.same_as(record.goal) and (stored.goal is not None or record.has_succeeded)
    if join:
        if changed or record.spaces.is_edited:
            raise StudyError(f"a run that joins must have the study's own {'goal' if changed else 'space'}")
        _share_budget(
            record, stored.budget or next((t.budget for t in reversed(record.log) if t.started), None)
        )
    if (stored.noisy, stored.steps) != (record.settings.noisy, record.settings.steps):
        record.review()
    if changed:
        say(f"the goal was to {before}; it is now to {record.goal}")
    if record.spaces.stored_functions and all(isinstance(rule, str) for rule in record.space.constraints):
        say("the study had constraints that are functions; since none is given now, they no longer hold")


def _share_budget(record: StoredRecord, budget: int | None) -> None:
    """A run that joins may raise it, but not cut another run short."""
    own = record.settings.budget
    if own and own < (budget or math.inf) and is_led(record.path):
        raise StudyError(f"a budget of {own:,} would cut short the run that you join; leave it out")
    record.settings.budget = own or budget
