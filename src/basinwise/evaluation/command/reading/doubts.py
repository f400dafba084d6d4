"""Signs that the last number in an output is not the value: it is part of one, or the value is missing."""

import re

# Fortran fills a field that is too narrow with asterisks. A line that begins with them is a rule or a banner.
OVERFLOW = re.compile(r"^[ \t]*[^*\s][^*\n]*?(?:[=:][ \t]*\*{2,}|\*{4,})(?![ *]*\w[^\n]*\*\*)", re.MULTILINE)
TOO_WIDE = "printed asterisks in place of its last number, which was too wide for its field"
NOT_AVAILABLE = r"(?:(?i:#?n/a)|<NA>|NA)(?![\w/])"
NOTHING = r"(?:None|null|NULL|nil|undefined|missing|-+|\?+)"
LABEL = r"""\b(?P<label>[^\W\d]\w*)["']?[ \t]*(?P<sign>[=:])[ \t]*"""
LABELLED = re.compile(rf"{LABEL}(?P<value>[^\s,;}}]*)(?P<alone>[ \t\r]*(?:[,;}}]|$))?", re.MULTILINE)
RIGHTLY_EMPTY = re.compile(r"(?i)err|warn|exception|fail|message|note|status")  # labels
# 1/3 and 2^10; but not the list 1/2/3, whose last number is its last.
JOINED = re.compile(r"(?<![\w./])\d[\d.]* ?[/^] ?$")
OTHERWISE_GROUPED = re.compile(r"[1-9]\d?(?:,\d\d)+,\d{3}(?:\.\d*)?|[1-9]\d{0,2}(?:\.\d{3})+,\d+")
NEARBY = 200  # characters before the number, in which its label or its other part would be
REMEDY = "print the value last and as a plain number, or pick it out with a regex: metric"


def overflows_after(found: re.Match[str]) -> bool:
    text, line = found.string, found.string.rfind("\n", 0, found.start()) + 1
    if "**" not in text[found.end() :]:
        return False
    labelled = text[line : found.start()].rstrip().endswith(("=", ":"))
    if labelled and (rule := re.match(r"[ \t]*\w*[ \t]+\*+", text[found.end() :])):
        line = found.end() + rule.end()
    return any(stars.end() > found.end() for stars in OVERFLOW.finditer(text, line))


def doubt_about(found: re.Match[str]) -> str | None:
    before = found.string[max(0, found.start() - NEARBY) : found.start()].rpartition("\n")[2]
    if missing := _missing_value(before, found.string[found.end() :]):
        return f"printed {missing!r} after its last number, as if the value were missing; {REMEDY}"
    if joined := JOINED.search(before):
        return f"printed {joined[0] + found[0]!r}, which may be one number or two; {REMEDY}"
    digits = before[len(before.rstrip("0123456789.,")) :] + found[0].lstrip("-+−")
    if OTHERWISE_GROUPED.fullmatch(digits):
        return f"printed {digits!r}, whose commas may lie within one number or part several; {REMEDY}"
    return None


def _missing_value(before: str, after: str) -> str | None:
    """A mark for no value; or any word under a label that has just had a number."""
    if mark := re.search(rf"(?<![\w/]){NOT_AVAILABLE}", after):
        return mark[0]
    numeric = re.findall(rf"{LABEL}(?=[-+]?\.?\d|$)", before)
    for each in LABELLED.finditer(after):
        is_empty = re.fullmatch(NOTHING, each["value"]) or (each["sign"] == "=" and not each["value"])
        if (each["label"], each["sign"]) in numeric or (
            is_empty and each["alone"] is not None and not RIGHTLY_EMPTY.search(each["label"])
        ):
            return each[0].strip(" \t\r,;}")
    return None
