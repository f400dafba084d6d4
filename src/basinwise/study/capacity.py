"""How many trials of a space this machine's memory can hold."""

import psutil

from basinwise.errors import InputError
from basinwise.space import Space
from basinwise.study.settings import MOST_TRIALS
from basinwise.trials import History

TRIAL_BYTES = 900  # of a trial's objects, whatever its size


def most_trials(space: Space) -> int:
    """Each is held as numbers and as a point, and the points twice while their array grows.

    Floats among other variables may be searched on their own, with a second history.
    """
    copies = 4 if 0 < space.floats.sum() < space.size else 2
    size = space.layout.size * space.dtype.itemsize + copies * space.size * History(space).points.itemsize
    return min(MOST_TRIALS, psutil.virtual_memory().total // (TRIAL_BYTES + size))


def largest_default(space: Space) -> int:
    """Of a budget that the caller has left open: the objective needs memory too."""
    return most_trials(space) // 2


def check_fits(space: Space, budget: int | None, most: int) -> None:
    if budget and budget > most:
        raise InputError(
            f"a budget of {budget:,} trials of {space.layout.size:,} variables would not fit in this "
            f"machine's memory, which holds {most:,} of them"
        )
