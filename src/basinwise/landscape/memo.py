"""What a study remembers of being explained, so that its probes stay usable even if one beat their centre."""

from __future__ import annotations

import contextlib
from dataclasses import asdict, dataclass

import numpy as np

from basinwise.study import Result, Study

KEY = "explained"


@dataclass
class Memo:
    centre: int  # a trial's id
    since: int  # the first probe's
    until: int  # the id after the last probe's
    negligible: float = 0.0  # a gain that is no reason to move the centre
    threshold: float | None = None  # the user's
    baseline: list[float] | None = None

    @classmethod
    def of(cls, result: Result, given: Result, probing: bool) -> Memo:
        """`result` is the study as it stands, which may have gone on since the result `given`."""
        assert result.best
        trials, memo = result.trials, None
        with contextlib.suppress(KeyError, TypeError):
            memo = cls(**result.settings.notes[KEY])
        if memo is None or memo.centre >= len(trials) or trials[memo.centre].space is not result.space:
            return cls(result.best.id, len(trials), len(trials))
        centre, sign = trials[memo.centre], result.settings.sign
        only_probed = all(trial.origin == "given" for trial in trials[memo.until :])
        worth_moving = (
            len(given.trials) > memo.since and centre.loss(sign) - sign * result.fun > memo.negligible
        )
        if np.array_equal(centre.numbers, result.best.numbers) or (
            only_probed and not (probing and worth_moving)
        ):
            return memo
        return cls(result.best.id, len(trials), len(trials), 0.0, memo.threshold, memo.baseline)

    def save(self, study: Study) -> None:
        self.until = len(study.record.trials)
        study.record.update(notes=study.record.settings.notes | {KEY: asdict(self)})
