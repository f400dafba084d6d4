"""Reads a study of basinwise 0.1.0 as the log that format 2 would hold, and so without secrets."""

import json
import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from basinwise.cmdline.secrets import Mask, lifted, sifted
from basinwise.trials import VALUE

ENDINGS = {"": "", "every evaluation failed": "failing", "the run was interrupted": "interrupted"}


def options_to_read(path: Path) -> str:
    """Format 1 has a write-ahead log, which an ordinary reader would merge into the file, or try to make."""
    if path.with_name(f"{path.name}-wal").exists():
        return "?mode=ro"
    if path.exists() and not os.access(path.parent, os.W_OK):
        immutable = "?immutable=1"
        with closing(sqlite3.connect(path.as_uri() + immutable, uri=True)) as db:
            return immutable * (db.execute("PRAGMA user_version").fetchone() == (1,))
    return ""


def settings(db: sqlite3.Connection) -> dict[str, Any]:
    stored, _ = _settings_and_mask(db)
    message = stored.get("message", "")
    return stored and stored | {"ending": ENDINGS.get(message.partition(";")[0], "finished")}


def _settings_and_mask(db: sqlite3.Connection) -> tuple[dict[str, Any], Callable[[str], str]]:
    """A command was stored as it was typed, and its failures quote its output."""
    stored = {name: json.loads(value) for name, value in db.execute("SELECT * FROM settings")}
    if not {"command", "constants"} <= stored.get("objective", {}).keys() or "command" not in stored["notes"]:
        return stored, str
    measured, secrets = stored["objective"], dict[str, str]()
    measured["constants"] = sifted(measured["constants"], secrets)
    measured["command"] = lifted(measured["command"], secrets)
    stored["notes"]["command"]["secrets"] = list(secrets)
    return stored, Mask(secrets.values())


def rows(db: sqlite3.Connection) -> list[Any]:
    ticked, firsts, (_, mask) = [], dict[int, int](), _settings_and_mask(db)
    for row in db.execute("SELECT * FROM trials ORDER BY id"):
        trial, space, numbers, origin, asked, budget, fresh, finished, value, error, seconds, margins = row
        data = {"space": space, "origin": origin, "budget": budget, "fresh": bool(fresh)}
        data["with"] = firsts.setdefault(asked, trial)
        ticked.append((asked, ("asked", trial, json.dumps(data), numbers)))
        if finished is not None:
            data = {"error": mask(error or "")} if value is None else {"metrics": {VALUE: value}}
            data |= {"seconds": seconds, "margins": json.loads(margins or "[]")}
            ticked.append((finished, ("measured", trial, json.dumps(data), None)))
    return [row for _, row in sorted(ticked, key=lambda pair: pair[0])]
