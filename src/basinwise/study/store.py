"""The study's file: SQLite, with no pickle. docs/studies.md gives the format."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from basinwise.errors import InputError, StudyError

APPLICATION_ID = int.from_bytes(b"bswi")
FORMAT_VERSION = 1
WAIT_FOR_WRITER = 600  # seconds

SCHEMA = (
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE spaces (id INTEGER PRIMARY KEY, description TEXT NOT NULL UNIQUE)",
    """CREATE TABLE trials (
        id INTEGER PRIMARY KEY, space INTEGER NOT NULL REFERENCES spaces, numbers BLOB NOT NULL,
        origin TEXT NOT NULL, asked INTEGER NOT NULL, budget INTEGER, fresh INTEGER NOT NULL,
        finished INTEGER, value REAL, error TEXT, seconds REAL, constraints TEXT
    )""",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


class Row(NamedTuple):
    id: int
    space: int
    numbers: bytes
    origin: str
    asked: int
    budget: int | None
    fresh: bool
    finished: int | None = None
    value: float | None = None
    error: str | None = None
    seconds: float | None = None
    constraints: str | None = None


StudyPath = str | os.PathLike[str]


def located(study: StudyPath) -> Path:
    if not isinstance(study, str | os.PathLike):
        raise InputError(f"a study must be the path of a file, not {study!r}")
    return Path(study).expanduser().absolute()


def check_place(path: Path) -> None:
    if path.is_dir():
        raise StudyError(f"{path} is a folder, not a study")
    if not path.parent.is_dir():
        raise StudyError(f"cannot create {path}: there is no folder {path.parent}")


class Store:
    """Readers never hold up a writer.

    A transaction that has ended survives the death of the process. One that holds a result survives a power
    cut as well; for the others, which lose nothing that took time to get, the wait for the disk is saved.
    """

    def __init__(self, path: Path, create: bool) -> None:
        self.path = path
        if not (create or path.exists()):
            raise StudyError(f"there is no study at {path}")
        check_place(path)
        real = path.resolve()
        log = real.with_name(f"{real.name}-wal")
        # Even a reader makes a log. Where it cannot, and there is none, no run has the file open.
        archived = not (create or log.exists() or os.access(real.parent, os.W_OK))
        with self._errors_explained():
            self._db = sqlite3.connect(
                f"{real.as_uri()}?immutable=1" if archived else path,
                timeout=WAIT_FOR_WRITER,
                isolation_level=None,
                check_same_thread=False,
                uri=archived,
            )
        self._seen: int | None = None
        self._log: Path | None = None
        self._holds_result = False
        try:
            self._open(create, log)
        except BaseException:
            self.close()
            raise

    def _open(self, create: bool, log: Path) -> None:
        with self._errors_explained():
            self._db.execute("PRAGMA synchronous = FULL")
            if create and self._is_blank():
                with self.transaction():
                    for statement in SCHEMA if self._is_blank() else ():
                        self._db.execute(statement)
            if self._pragma("application_id") != APPLICATION_ID:
                raise StudyError(f"{self.path} is not a basinwise study")
            if (version := self._pragma("user_version")) > FORMAT_VERSION:
                raise StudyError(
                    f"{self.path} is in format {version}, of a newer basinwise; upgrade to open it"
                )
            if self._pragma("journal_mode = WAL" if create else "journal_mode") == "wal":
                # FULL would only add a flush of the log to each commit, and must be chosen before one begins.
                self._db.execute("PRAGMA synchronous = NORMAL")
                self._log = log

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self, write: bool = True) -> Iterator[None]:
        with self._errors_explained(), self._db:
            self._db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield

    def flush(self) -> None:
        """Wait until the results that have been committed are on the disk."""
        if self._holds_result and self._log:
            with self._errors_explained(), self._log.open("rb+", buffering=0) as log:
                getattr(os, "fdatasync", os.fsync)(log)
        self._holds_result = False

    def changed_elsewhere(self) -> bool:
        """Whether another connection has written since this was last asked."""
        seen, self._seen = self._seen, self._pragma("data_version")
        return seen != self._seen

    def settings(self) -> dict[str, Any]:
        return {name: json.loads(value) for name, value in self._db.execute("SELECT * FROM settings")}

    def save_settings(self, settings: dict[str, Any]) -> None:
        rows = [(name, json.dumps(value)) for name, value in settings.items()]
        self._db.executemany("REPLACE INTO settings VALUES (?, ?)", rows)

    def space(self, number: int) -> dict[str, Any]:
        return json.loads(
            self._db.execute("SELECT description FROM spaces WHERE id = ?", [number]).fetchone()[0]
        )

    def save_space(self, description: dict[str, Any]) -> int:
        text = json.dumps(description, sort_keys=True)
        self._db.execute("INSERT OR IGNORE INTO spaces (description) VALUES (?)", [text])
        return self._db.execute("SELECT id FROM spaces WHERE description = ?", [text]).fetchone()[0]

    def rows(self, first: int) -> Iterator[Row]:
        return map(Row._make, self._db.execute("SELECT * FROM trials WHERE id >= ? ORDER BY id", [first]))

    def insert(self, rows: Iterable[Row]) -> None:
        self._db.executemany(f"INSERT INTO trials VALUES ({', '.join('?' * len(Row._fields))})", rows)

    def finish(self, trial: int, **outcome: Any) -> None:
        columns = ", ".join(f"{name} = ?" for name in outcome)
        self._db.execute(f"UPDATE trials SET {columns} WHERE id = ?", [*outcome.values(), trial])
        self._holds_result = True

    def has_values(self) -> bool:
        return self._db.execute("SELECT 1 FROM trials WHERE value IS NOT NULL").fetchone() is not None

    def set_aside(self) -> None:
        """Move the trials without a value to a table of their own. At most one may have a value."""
        self._db.execute("CREATE TABLE IF NOT EXISTS set_aside AS SELECT * FROM trials WHERE FALSE")
        self._db.execute("INSERT INTO set_aside SELECT * FROM trials WHERE value IS NULL")
        self._db.execute("DELETE FROM trials WHERE value IS NULL")
        self._db.execute("UPDATE trials SET id = 0, asked = 0, finished = 1")

    def _is_blank(self) -> bool:
        # Reading first rolls back a creation that was cut short. SQLite takes a one-byte file for empty.
        return self._pragma("schema_version") == 0 and self.path.stat().st_size == 0

    def _pragma(self, text: str) -> Any:
        return self._db.execute(f"PRAGMA {text}").fetchone()[0]

    @contextmanager
    def _errors_explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if getattr(error, "sqlite_errorname", "") == "SQLITE_NOTADB":
                raise StudyError(f"{self.path} is not a basinwise study") from None
            raise StudyError(f"cannot use the study {self.path}: {error}") from error
