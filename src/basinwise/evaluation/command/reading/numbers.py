"""The last number in what a program printed."""

import math
import re
from collections import deque
from decimal import Decimal

from basinwise.evaluation.command.reading.doubts import (
    NOT_AVAILABLE,
    NOTHING,
    TOO_WIDE,
    doubt_about,
    overflows_after,
)
from basinwise.evaluation.command.reading.units import CLOCK, Reading, unit_at

_GROUPED = r"\d{1,3}(?:['’_\xa0\u2009\u202f]\d{3})+(?!\d)"
_TIMES_TEN = r"[eEdDQ]| ?[x×*·] ?10(?:\^|\*\*)|\*\^"
_FORTRAN = r"\d?\.\d+[-+][1-9]\d\d(?!\.?\d)"  # it drops the E before three digits
_DECIMAL = rf"{_FORTRAN}|(?:(?:{_GROUPED}|\d+(?:,\d+)*)(?:\.\d*)?|\.\d+)(?:(?:{_TIMES_TEN})[-+−]?\d+)?"
_NOT_A_NUMBER = r"1\.#(?:IND|[QS]NAN)\d*|(?i:nanq?)\b"
# Digits within a word (x86, run_2.log) or a version (1.2.3) are not a number; a unit may follow one (12ms).
_START = r"(?:(?<![\w)])[-+−]|(?<!\w)(?<!\w\.))"
_PLAIN = rf"(?:(?P<nan>{_NOT_A_NUMBER})|(?>{_DECIMAL})(?!\.\d)|(?i:inf(?:inity)?)\b)"
_DAYS = r"(?P<days>\d{1,3})(?:-(?=\d\d:\d\d:)| days?,? |d ?)"  # as ps, Slurm and Python print them
_CLOCK = rf"(?:{_DAYS})?(?P<clock>\d+(?::[0-5]\d){{1,2}}(?:\.\d+)?)(?!\.?\d|[eE][-+]?\d)"
_PART = r"(\d+(?:\.\d+)?) ?(d(?:ays?)?|h(?:ours?|rs?)?|ms|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)(?![a-zA-Z])"
_DURATION = rf"(?=\d+ ?(?:[dh]|m(?!s))|\d+s ?\d+ ?ms){_PART}(?:,?(?: and)? ?{_PART}){{1,4}}"
NUMBER = re.compile(rf"{_START}(?:{_CLOCK}|(?P<duration>(?i:{_DURATION}))|{_PLAIN})", re.ASCII)
PLAIN_NUMBER = re.compile(_START + _PLAIN, re.ASCII)
PARTS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(?:(?:,\d{3}){2,}(?:\.\d*)?|,\d{3}\.\d*)")
SPACED_THOUSANDS = re.compile(r"\s*[-+−]?[1-9]\d{0,2}(?: \d{3})+(?:\.\d+)?(?=\D*$)")
_MISSING = rf"(?P<missing>{NOT_AVAILABLE}|{NOTHING}(?![^\s,;}}]))"
# After a value's label:
SPOILT = rf"[ \t]*[-+]?(?:(?P<stars>\*{{2,}})(?![ *]*\w[^\n]*\*\*)|{_NOT_A_NUMBER}|{_MISSING})"
NEAR_THE_END = 4096  # characters in which the last number is looked for first


class Unreadable(Exception):
    """The output does not hold the value."""


def last(pattern: re.Pattern[str], text: str, start: int = 0) -> re.Match[str] | None:
    return next(iter(deque(pattern.finditer(text, start), 1)), None)


def last_number(text: str, following: str = "", convert: bool = True) -> Reading:
    """`following` may hold the unit. Without `convert`, as in release 0.1, the last digits are the number."""
    pattern = NUMBER if convert else PLAIN_NUMBER
    near = text.rfind("\n", 0, max(0, len(text) - NEAR_THE_END)) + 1
    if (found := last(pattern, text, near) or last(pattern, text)) is None:
        raise Unreadable("printed no number")
    if overflows_after(found):
        raise Unreadable(TOO_WIDE)
    if convert and (doubt := doubt_about(found)):
        raise Unreadable(doubt)
    sign = -1 if found[0][0] in "-−" else 1
    if convert and found["duration"]:
        parts = re.findall(_PART, found[0].lower())
        seconds = (Decimal(n) / 1000 if unit == "ms" else Decimal(n) * PARTS[unit[0]] for n, unit in parts)
        return Reading(sign * float(sum(seconds)), "s")
    if convert and found["clock"]:
        places = enumerate(reversed(found["clock"].split(":")))
        days = int(found["days"] or 0) * PARTS["d"]
        return Reading(sign * float(days + sum(Decimal(n) * 60**place for place, n in places)), CLOCK)
    number = math.nan if found["nan"] else _float(found[0])
    return Reading(number, unit_at(text[found.end() : found.end() + 80] + following))


def lone_number(text: str, following: str = "", convert: bool = True) -> Reading:
    """From text that is meant to hold one number, so that spaces in it can only group its digits."""
    if convert and (spaced := SPACED_THOUSANDS.match(text)):
        text = spaced[0].replace(" ", "") + text[spaced.end() :]
    return last_number(text, following, convert)


def group_number(found: re.Match[str], convert: bool = True) -> Reading:
    """From the first group that matched, or else the whole match. A unit may stand just after it."""
    text, group = found.string, next((i for i, each in enumerate(found.groups(), 1) if each), 0)
    start, end = found.span(group)
    label = r"[ \t]*".join(map(re.escape, text[found.start() : start].split()))
    if re.search(r"[^\W\d]", label) and (spoilt := re.compile(label + SPOILT).search(text, end)):
        if spoilt["stars"]:
            raise Unreadable(TOO_WIDE)
        if spoilt["missing"]:
            raise Unreadable(f"printed {spoilt[0]!r} after its last value")
        return Reading(math.nan, "")
    # A pattern such as ([\d.]+) may end or begin within 1m2.5s or 1.5e-3, of which a part would mislead.
    for whole in NUMBER.finditer(text, max(0, start - 40), end + 40) if convert else ():
        first = whole.start() + (whole[0][0] in "-+−")  # a pattern may mean to leave the sign out
        cut = first < start == found.start() < whole.end() or first < end == found.end() < whole.end()
        if cut and ("," not in whole[0] or whole["duration"] or whole["clock"]):
            start, end = min(start, first), max(end, whole.end())
    return lone_number(text[start:end], text[end : end + 80], convert)


def _float(text: str) -> float:
    text = re.sub(r"['’_\s]", "", text).replace("−", "-")
    text = re.sub(rf"{_TIMES_TEN}|(?<=\d)(?=[-+])", "e", text)
    if THOUSANDS.fullmatch(text):
        return float(text.replace(",", ""))
    if text.count(",") == 1 and "." not in text:
        raise Unreadable(
            f"printed {text!r}, whose comma may be a decimal mark, group thousands or part two numbers; "
            "print the value alone and without it"
        )
    return float(text.rpartition(",")[2])
