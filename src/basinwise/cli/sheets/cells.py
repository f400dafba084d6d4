"""Values as cells, and what a cell may mean after a spreadsheet has had it."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from basinwise.errors import InputError

TRUE = {"true", "1", "yes", "y", "on", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "sant"}
FALSE = {"false", "0", "no", "n", "off", "falsch", "faux", "falso", "onwaar", "falskt"}
TRUTHS = dict.fromkeys(TRUE, True) | dict.fromkeys(FALSE, False)
FAILED = "failed"
FAILURES = {FAILED, "fail", "failure", "error", "nan"}
INFINITIES = {"inf", "+inf", "-inf"}
OTHER_MARK = {".": ",", ",": "."}
FORMULA_STARTS = ("=", "+", "-", "@")
# For each decimal mark: the other one, a space or an apostrophe may group the thousands.
NUMBERS = {
    mark: re.compile(
        rf"([-+]?(?:(?:[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][-+]?\d{1,3})?) ?(%)?",
        re.ASCII,
    )
    for mark, group in OTHER_MARK.items()
}


def cell(value: Any, mark: str = ".") -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, (float, int)):
        return str(value).replace(".", mark)
    text = "" if value is None else str(value).replace("\r", " ")
    # A leading apostrophe keeps a spreadsheet from running text as a formula.
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text


def tidy(text: str) -> str:
    """Without the spaces, the odd Unicode forms and the apostrophe that a spreadsheet may add or drop."""
    if not text.isascii():  # raised digits and fractions stay, or 10² would be 102
        letters = unicodedata.normalize("NFC", text)
        text = "".join(
            c if unicodedata.category(c) == "No" else unicodedata.normalize("NFKC", c) for c in letters
        )
    return text.strip().removeprefix("'").strip()


def folded(text: str) -> str:
    return tidy(text).casefold()


def readings(text: str) -> dict[str, Decimal]:
    """The number under each decimal mark with which the text is one. Decimal keeps the digits shown."""
    text = tidy(text).replace("−", "-").replace("–", "-")
    found = {}
    for mark, pattern in NUMBERS.items():
        if number := pattern.fullmatch(text):
            digits = Decimal(re.sub(f"[{OTHER_MARK[mark]} '’]", "", number[1]).replace(mark, "."))
            found[mark] = digits.scaleb(-2) if number[2] else digits
    return found


def shows(text: str, value: float, whole: bool = False) -> bool:
    """Whether the cell is this value, rounded or cut short to the digits that it has."""
    exact = Decimal(repr(value))
    for number in readings(text).values() if exact.is_finite() else ():
        unit, error = Decimal(1).scaleb(int(number.as_tuple().exponent)), abs(exact - number)
        if not whole and error <= abs(exact) / 20:  # 1200 may be 1234.5 to two figures
            unit = max(unit, Decimal(1).scaleb(int(number.normalize().as_tuple().exponent)))
        # A spreadsheet keeps 15 digits, and pads with zeros beyond them.
        if error <= max(unit / 2, abs(exact).scaleb(-14)) or (
            error < unit and 0 <= number / (exact or 1) < 1
        ):
            return True
    return False


class Numbers:
    """Reads a column. Only a cell such as 1,234 or 1.234 is in doubt, and the other cells may settle it."""

    def __init__(
        self, column: Iterable[str], others: Iterable[str], separator: str, mark: str | None
    ) -> None:
        column, self._given = list(column), mark
        self._marks = _marks_in(column) or _marks_in(others) or {"," if separator == ";" else "."}
        # Without proof that this column groups thousands, the other mark may be a slip of the finger.
        self._grouped = any(re.search(r"[.,]\d{3}[.,]", text) for text in column if readings(text))

    def read(self, text: str) -> float:
        if not (found := readings(text)):
            raise InputError(f"{text!r} is not a number")
        if len(set(found.values())) == 1:
            return float(next(iter(found.values())))
        if self._given:
            return float(found[self._given])
        own = "." if "." in text else ","
        if self._marks == {own} or (self._marks == {OTHER_MARK[own]} and self._grouped):
            return float(found[next(iter(self._marks))])
        low, high = sorted(found.values(), key=abs)
        raise InputError(f"{text!r} may be {low} or {high}; give --decimal point or --decimal comma")


def _marks_in(cells: Iterable[str]) -> set[str]:
    return {next(iter(found)) for found in map(readings, cells) if len(found) == 1}
