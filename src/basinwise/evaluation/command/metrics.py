"""How a command's value is read: from what it prints, the time that it takes, or a file that it writes."""

from __future__ import annotations

import json
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from basinwise.errors import InputError, unknown

KINDS = {"last": "last", "time": "time", "regex": "regex:PATTERN", "json": "json:KEY", "size": "size:FILE"}
_DECIMAL = r"(?:\d+(?:,\d+)*(?:\.\d*)?|\.\d+)(?:[eEdD][-+]?\d+)?"
# Digits within a word (x86, run_2.log) or a version (1.2.3) are not a number; a unit may follow one (12ms).
NUMBER = re.compile(
    rf"(?:(?<![\w)])[-+−]|(?<!\w)(?<!\w\.))(?:(?>{_DECIMAL})(?!\.\d)|(?i:nan|inf(?:inity)?)\b)", re.ASCII
)
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(?:(?:,\d{3}){2,}(?:\.\d*)?|,\d{3}\.\d*)")
REQUIREMENT = re.compile(
    r"\s*(?P<key>[^<>]+?)\s*(?P<sense>[<>])=\s*(?P<limit>[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)\s*"
)
OPEN_LINE = re.compile(r'[{[\s]*$|[{[\s]*".*[^\]}\s]\s*$|.*[{[,]\s*$')  # JSON that goes on below
NEAR_THE_END = 4096  # characters in which the last number is looked for first


class Unreadable(Exception):
    """The output does not hold the value."""


class Metric:
    def __init__(self, text: str) -> None:
        kind, _, self.argument = text.partition(":")
        self.kind = kind.strip().lower()
        if self.kind not in KINDS:
            raise InputError(unknown("metric", text, KINDS.values()))
        if bool(self.argument) != (":" in KINDS[self.kind]):
            raise InputError(f"the metric {text!r} must have the form {KINDS[self.kind]}")
        try:
            self.pattern = re.compile(self.argument, re.MULTILINE) if self.kind == "regex" else None
        except re.error as error:
            raise InputError(f"the metric's pattern {self.argument!r} is not valid: {error}") from None


class Requirement:
    """A limit, such as "memory <= 512", on a number or list of numbers in a command's JSON output."""

    def __init__(self, text: str) -> None:
        if not (found := REQUIREMENT.fullmatch(text)):
            raise InputError(f"the requirement {text!r} must have the form KEY <= NUMBER or KEY >= NUMBER")
        self._key, self._limit = found["key"], float(found["limit"])
        self._sign = 1 if found["sense"] == "<" else -1

    def margins(self, output: str) -> list[float]:
        """Each is at most 0 if the requirement is met."""
        value = json_value(output, self._key)
        values = list(value.values()) if isinstance(value, dict) else value
        values = values if isinstance(values, list) else [values]
        return [self._sign * (json_number(each, self._key) - self._limit) for each in values]


def last_match(pattern: re.Pattern[str], text: str, start: int = 0) -> str | None:
    """The last match's first group that matched, or all of it."""
    for found in deque(pattern.finditer(text, start), 1):
        return next(filter(None, found.groups()), found[0])
    return None


def last_number(text: str) -> float:
    line = text.rfind("\n", 0, max(0, len(text) - NEAR_THE_END)) + 1
    if (found := last_match(NUMBER, text, line) or last_match(NUMBER, text)) is None:
        raise Unreadable("printed no number")
    found = re.sub("[dD]", "e", found).replace("−", "-")  # Fortran's exponent, and a typeset minus
    if THOUSANDS.fullmatch(found):
        return float(found.replace(",", ""))
    if found.count(",") == 1 and "." not in found:
        raise Unreadable(
            f"printed {found!r}, whose comma may be a decimal mark, group thousands or part two numbers; "
            "print the value alone and without it"
        )
    return float(found.rpartition(",")[2])


def json_value(text: str, key: str) -> Any:
    """From the last JSON document that has the key. Dots lead inwards, as in results.0.mean."""
    for document in _documents_from_last(text):
        try:
            for part in [key] if key in document else key.split("."):
                document = document[int(part) if isinstance(document, list) else part]
        except (LookupError, TypeError, ValueError):
            continue
        return document
    raise Unreadable(f"printed no JSON with the key {key!r}")


def json_number(value: Any, key: str) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        raise Unreadable(f"gave {key!r} as {json.dumps(value)[:80]}, not as a number") from None


def _documents_from_last(text: str) -> Iterator[Any]:
    """Those that begin a line, so that logs may surround them."""
    decoder, documents, end = json.JSONDecoder(), [], 0
    for line in re.finditer(r"^[ \t]*([{[].*)", text, re.MULTILINE):
        if (start := line.start(1)) < end:
            continue
        # An error costs as much as the text before it, so a line that stands alone is decoded alone.
        source, offset = (text, 0) if OPEN_LINE.match(line[1]) else (line[1], start)
        with suppress(ValueError, RecursionError):
            document, length = decoder.raw_decode(source, start - offset)
            documents.append(document)
            end = offset + length
    return reversed(documents)
