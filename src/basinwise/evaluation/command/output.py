"""Reads what a command prints, in bounded memory."""

import re
import threading
from collections.abc import Callable
from typing import IO

KEPT = 4 << 20  # bytes: at least this much of the end of each stream
QUOTED = 400  # characters of that, in a failure
TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")  # colours, whose digits would pass for numbers


class Output(threading.Thread):
    """`passing` is given, in whole lines where it can be, the text that is too far from the end to keep."""

    def __init__(self, stream: IO[bytes], passing: Callable[[str], None] | None = None) -> None:
        super().__init__(daemon=True)
        self._stream, self._passing, self._kept = stream, passing, bytearray()
        self.start()

    def run(self) -> None:
        with self._stream:
            while chunk := self._stream.read(1 << 16):
                self._kept += chunk
                if len(self._kept) > 2 * KEPT:
                    cut = self._kept.rfind(b"\n", KEPT // 2, -KEPT) + 1 or KEPT
                    if self._passing:
                        self._passing(_text(self._kept[:cut]))
                    del self._kept[:cut]

    @property
    def text(self) -> str:
        return _text(self._kept[:])

    def quote(self) -> str:
        text = self.text.strip()
        return ("..." if len(text) > QUOTED else "") + repr(text[-QUOTED:]) if text else ""


def _text(raw: bytearray) -> str:
    return TERMINAL_CODE.sub("", raw.decode(errors="replace")).replace("\r\n", "\n")
