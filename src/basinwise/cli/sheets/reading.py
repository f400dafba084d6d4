"""Finds the table in a file that a spreadsheet has saved."""

from __future__ import annotations

import csv
import io
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from basinwise.cli.sheets.cells import FAILURES, INFINITIES, folded, readings, tidy
from basinwise.cli.sheets.writing import RESULT, TRIAL, headings
from basinwise.errors import InputError
from basinwise.space import Space

LARGEST_FILE = 200 << 20  # bytes
SEPARATORS = ",;\t|"
HEADER_WITHIN = 100  # rows from the top
QUANTITY = re.compile(r"[-+<>~]?[\d.,]*\d(?![\d/])")  # 5 mg begins so, and the unit 1/s does not
SAVE_AS = 'save the sheet as "CSV UTF-8"'


class Row(NamedTuple):
    number: int  # as the spreadsheet shows it
    trial: str
    settings: dict[str, str]  # those cells that are filled
    result: str


class Sheet:
    """Columns are known by their headings. Others, such as notes, are passed over."""

    def __init__(self, path: Path, space: Space, result: str | None) -> None:
        self.name = "standard input" if str(path) == "-" else str(path)
        text = self._text(path)
        self._headings, self._result = headings(space), result or RESULT
        self._wanted = [TRIAL, self._result, *self._headings.values()]
        self.separator, top, header = self._find_header(text)
        with self.at(top):
            self._places = _places(header, self._wanted)
        self.rows: list[Row] = []
        width = max(i for i, heading in enumerate(header, 1) if heading)
        reader = csv.reader(io.StringIO(text), delimiter=self.separator, strict=True, skipinitialspace=True)
        number = top
        try:
            for number, cells in enumerate(islice(reader, top, None), top + 1):
                with self.at(number):
                    if any(cells) and list(map(tidy, cells)) != header:  # pasted sheets repeat the header
                        self._take(number, cells, width)
        except csv.Error as error:
            with self.at(number + 1):
                raise InputError(f"its quotation marks do not pair up ({error})") from None

    @contextmanager
    def at(self, row: int) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            advice = f"; {SAVE_AS}" * ("\ufffd" in str(error))
            raise InputError(f"{self.name}, row {row}: {error}{advice}. Nothing was recorded.") from None

    def _take(self, number: int, cells: list[str], width: int) -> None:
        # A note beside the table is fine, but digits there may be the end of a number such as 1,5.
        if self.separator == "," and len(cells) > width and cells[width].strip()[:1].isdigit():
            raise InputError("it has more cells than the header; is there a comma in a number?")

        def under(heading: str) -> str:
            place = self._places.get(heading)
            return cells[place].strip() if place is not None and place < len(cells) else ""

        settings = {name: text for name, heading in self._headings.items() if (text := under(heading))}
        row = Row(number, tidy(under(TRIAL)), settings, tidy(under(self._result)))
        has_outcome = QUANTITY.match(row.result) or folded(row.result) in FAILURES | INFINITIES
        if self.rows or has_outcome or any(map(readings, cells)):  # else it gives the columns' units
            self.rows.append(row)

    def _text(self, path: Path) -> str:
        try:
            with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as file:
                data = file.read(LARGEST_FILE + 1)
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        if len(data) > LARGEST_FILE:
            raise InputError(f"{self.name} is too large; the limit is {LARGEST_FILE >> 20} MB")
        if b"\0" in data:
            raise InputError(f"{self.name} is not UTF-8 text; {SAVE_AS}")
        return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "replace").read()

    def _find_header(self, text: str) -> tuple[str, int, list[str]]:
        """The first row that has the results' heading and another that is known."""
        result = folded(self._result)
        others = set(map(folded, self._wanted)) - {result}
        seen = None
        for separator in SEPARATORS:
            reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
            with suppress(csv.Error):
                for number, cells in enumerate(islice(reader, HEADER_WITHIN), 1):
                    found = set(map(folded, cells))
                    if found & others and result in found:
                        return separator, number, list(map(tidy, cells))
                    seen = seen or (cells if found & others else None)
        if seen:
            raise InputError(
                f"{self.name} has no column {self._result!r}, only {', '.join(seen[:20])}; "
                "name the one with the results: --column NAME"
            )
        raise InputError(f"{self.name} has no header with the columns {TRIAL!r} and {self._result!r}")


def _places(header: list[str], wanted: list[str]) -> dict[str, int]:
    """Letter case counts only where it tells two variables apart."""
    alike, columns = Counter(map(folded, wanted)), defaultdict(list)

    def key(heading: str) -> str:
        return tidy(heading) if alike[folded(heading)] > 1 else folded(heading)

    for place, heading in enumerate(header):
        columns[key(heading)].append(place)
    for heading in wanted:
        if len(columns[key(heading)]) > 1:
            raise InputError(f"two columns are named {heading!r}")
    return {heading: place for heading in wanted for place in columns[key(heading)]}
