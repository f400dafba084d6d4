"""One loop at a time on a study: a second would take the trials in flight for interrupted ones."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from basinwise.errors import StudyError
from basinwise.study.store import StudyPath, check_place, located


@contextmanager
def sole_loop(study: StudyPath | None) -> Iterator[None]:
    """The lock is the operating system's, and ends with its process however that ends."""
    if study is None:
        yield
        return
    import filelock

    check_place(path := located(study).resolve())
    lock = filelock.FileLock(lock_path := path.with_name(f"{path.name}-lock"))
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise StudyError(
            f"another run is using {study}; wait for it, or stop it and resume with more workers"
        ) from None
    except OSError as error:
        raise StudyError(f"cannot write beside the study {study}: {error.strerror}") from None
    try:
        yield
    finally:
        with suppress(OSError):
            lock_path.unlink()
        lock.release()
