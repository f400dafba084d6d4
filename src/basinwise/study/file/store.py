"""An SQLite database with a rollback journal: between two commits, the one file holds everything."""

import io
import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from basinwise.errors import InputError, StudyError
from basinwise.space import Array
from basinwise.study.file import format1

APPLICATION_ID = int.from_bytes(b"bswi")
FORMAT_VERSION = 2
WAIT = 0.25  # seconds for which SQLite waits for a lock before Ctrl-C gets its chance
CHUNK = 5000  # entries read at a time, so that a reader delays a commit only briefly

SCHEMA = (
    "CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE IF NOT EXISTS spaces (id INTEGER PRIMARY KEY, description TEXT NOT NULL UNIQUE)",
    """CREATE TABLE log (
        position INTEGER PRIMARY KEY, change TEXT NOT NULL, trial INTEGER NOT NULL, data TEXT NOT NULL,
        numbers BLOB
    )""",
    "CREATE TABLE arrays (id INTEGER PRIMARY KEY, npy BLOB NOT NULL)",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
StudyPath = str | os.PathLike[str]
Row = tuple[str, int, str, bytes | None]  # of the log, without its position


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
    """A commit waits for readers as long as it must, and is on the disk when it returns."""

    def __init__(self, path: Path, create: bool = False) -> None:
        self.path, self.version = path, 0
        if not (create or path.exists()):
            raise StudyError(f"there is no study at {path}")
        check_place(path)
        self._seen: int | None = None
        self._ready_to_write = False
        with self._errors_explained():
            self._options = format1.options_to_read(path.resolve())
            self._db = self._connect()

    def _connect(self) -> sqlite3.Connection:
        uri = self.path.resolve().as_uri() + self._options
        return sqlite3.connect(uri, timeout=WAIT, isolation_level=None, check_same_thread=False, uri=True)

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def reading(self) -> Iterator[None]:
        with self._errors_explained():
            if self._db.in_transaction:
                yield
                return
            with self._db:
                self._db.execute("BEGIN")
                self._check_format()
                yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        """The first time, the tables are made, or brought to the present format."""
        with self._errors_explained():
            if not self._ready_to_write:
                self._prepare_to_write()
            with self._db:
                self._patiently("BEGIN IMMEDIATE")
                if self.version < FORMAT_VERSION:
                    self._upgrade()
                yield
                self._patiently("COMMIT")

    def check_whole(self, deeply: bool = True) -> None:
        """SQLite itself reads the missing end of a last page as zeros."""
        with self.reading():
            cut = self.path.stat().st_size % self._one("PRAGMA page_size")
            if cut or (deeply and self._one("PRAGMA quick_check(1)") != "ok"):
                raise self.damaged()

    def damaged(self) -> StudyError:
        return StudyError(
            f"the study {self.path} is damaged: it was cut short, or copied in the middle of a write. "
            "Copy it again, with its -journal file if it has one"
        )

    def changed_elsewhere(self) -> bool:
        """Whether another connection has written since this was last asked."""
        with self._errors_explained():
            seen, self._seen = self._seen, self._one("PRAGMA data_version")
        return seen != self._seen

    def settings(self) -> dict[str, Any]:
        with self.reading():
            if self.version < FORMAT_VERSION:
                return format1.settings(self._db) if self.version else {}
            return {name: json.loads(value) for name, value in self._db.execute("SELECT * FROM settings")}

    def save_settings(self, settings: dict[str, Any]) -> None:
        rows = [(name, json.dumps(value)) for name, value in settings.items()]
        self._db.executemany("REPLACE INTO settings VALUES (?, ?)", rows)

    def space(self, number: int) -> dict[str, Any]:
        with self.reading():
            return json.loads(self._one("SELECT description FROM spaces WHERE id = ?", [number]))

    def save_space(self, description: dict[str, Any]) -> int:
        text = json.dumps(description, sort_keys=True)
        self._db.execute("INSERT OR IGNORE INTO spaces (description) VALUES (?)", [text])
        return self._one("SELECT id FROM spaces WHERE description = ?", [text])

    def rows(self, known: int) -> list[Row]:
        """Those of the log after the first so many."""
        rows: list[Row] = []
        query = "SELECT change, trial, data, numbers FROM log WHERE position > ? ORDER BY position LIMIT ?"
        while True:
            with self.reading():
                if self.version < FORMAT_VERSION:
                    return format1.rows(self._db)[known:] if self.version else []
                chunk = self._db.execute(query, [known + len(rows), CHUNK]).fetchall()
            rows += chunk
            if len(chunk) < CHUNK:
                return rows

    def append(self, rows: Iterable[Row]) -> None:
        self._db.executemany("INSERT INTO log (change, trial, data, numbers) VALUES (?, ?, ?, ?)", rows)

    def array(self, number: int) -> Array:
        with self.reading():
            return np.load(io.BytesIO(self._one("SELECT npy FROM arrays WHERE id = ?", [number])))

    def save_array(self, array: Array) -> int:
        np.save(npy := io.BytesIO(), array)
        return self._db.execute("INSERT INTO arrays (npy) VALUES (?)", [npy.getbuffer()]).lastrowid or 0

    def _check_format(self) -> None:
        # Reading first rolls back a creation that was cut short. SQLite takes a one-byte file for empty.
        if self._one("PRAGMA schema_version") == 0 and self.path.stat().st_size == 0:
            self.version = 0
            return
        if self._one("PRAGMA application_id") != APPLICATION_ID:
            raise StudyError(f"{self.path} is not a basinwise study")
        self.version = self._one("PRAGMA user_version")
        if self.version > FORMAT_VERSION:
            raise StudyError(
                f"{self.path} is in format {self.version}, of a newer basinwise; upgrade to open it"
            )

    def _prepare_to_write(self) -> None:
        if self._options:
            self._db.close()
            self._options, self._seen = "", None
            self._db = self._connect()
        # EXTRA also syncs the folder once the journal is deleted; macOS needs to be asked for a real sync.
        for pragma in ("synchronous = EXTRA", "fullfsync = ON"):
            self._one(f"PRAGMA {pragma}")
        if self.version == 1:
            self._db.execute("PRAGMA journal_mode = DELETE")
            # A secret must not linger in what was deleted before, or in what the upgrade deletes.
            self._one("PRAGMA secure_delete = ON")
            self._one("VACUUM")
        self._ready_to_write = True

    def _upgrade(self) -> None:
        self._check_format()  # another process may have done it
        if self.version < FORMAT_VERSION:
            settings, rows = self.settings(), self.rows(0)
            for statement in (*SCHEMA, "DROP TABLE IF EXISTS trials"):
                self._db.execute(statement)
            self.save_settings(settings)
            self.append(rows)
            self.version = FORMAT_VERSION

    def _one(self, query: str, values: Any = ()) -> Any:
        return next(iter(self._patiently(query, values)), [None])[0]

    def _patiently(self, query: str, values: Any = ()) -> list[Any]:
        while True:
            try:
                return self._db.execute(query, values).fetchall()
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise

    @contextmanager
    def _errors_explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            name = getattr(error, "sqlite_errorname", "")
            if name == "SQLITE_NOTADB":
                raise StudyError(f"{self.path} is not a basinwise study") from None
            if name == "SQLITE_CORRUPT":
                raise self.damaged() from None
            raise StudyError(f"cannot use the study {self.path}: {error}") from error
