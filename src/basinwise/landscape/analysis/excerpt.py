"""The trials of a long study that say most about its best point."""

from __future__ import annotations

import numpy as np

from basinwise.trials import Trial

MOST_TRIALS = 6000
CHUNK = 5000


def excerpt(trials: list[Trial], centre: Trial, since: int, sign: int) -> list[Trial]:
    """The probes, the centre's neighbours, the repeats, the best, and an even sample."""
    if len(trials) <= MOST_TRIALS:
        return trials
    chunks = (trials[first : first + CHUNK] for first in range(0, len(trials), CHUNK))
    moved = np.concatenate([(np.array([t.numbers for t in c]) != centre.numbers).sum(axis=1) for c in chunks])
    share = MOST_TRIALS // 4
    keep = np.array([trial.id >= since for trial in trials])
    keep[np.argsort(moved, kind="stable")[:share]] = True
    keep[np.argsort([trial.loss(sign) for trial in trials], kind="stable")[:share]] = True
    keep[:: len(trials) // share] = keep[:share] = True
    keys = np.array([hash(trial.numbers.tobytes()) for trial in trials])
    _, groups, counts = np.unique(keys, return_inverse=True, return_counts=True)
    keep[np.flatnonzero(counts[groups] > 1)[:share]] = True
    return [trial for trial, kept in zip(trials, keep, strict=True) if kept]
