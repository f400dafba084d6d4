"""Command lines and files with placeholders."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from basinwise.cmdline.shell import CODE, context_after, script_index, spelling

ALL_FLAGS = "flags"
NAME = r"[^\W\d][\w.-]*"
FORMAT = r"(?:[^{}]?[<>^])?[-+ ]?#?\d*(?:\.\d+)?[bdeEfFgGosxX%]|[^{}]?[<>^]\d+|[,;]"
# Other braces, as in ${HOME}, JSON or awk's {print $1}, are left alone. {{name}} stands for {name}.
PLACEHOLDER = re.compile(
    rf"\{{(?P<literal>\{{{NAME}\}})\}}|(?<!\$)\{{(?P<name>{NAME}(?:\[[^][{{}}]+\])?)(?::(?P<format>{FORMAT}))?\}}"
)
IN_F_STRING = re.compile(r"""\bf(\\?['"])(?:(?!\1).)*$""")  # where {loss:.3f} is Python's own
Values = Mapping[str, Any]  # by placeholder; a list stands for any number of words


class Flag(NamedTuple):
    """What a Bool puts on the command line when it is true, and when it is false."""

    on: str
    off: str = ""


def names_in(text: str, unsure: bool = True) -> list[str]:
    """`unsure` ones, such as {a:2d} and {a[0]}, may be code in another language unless the name is known."""
    found = PLACEHOLDER.finditer(text)
    return [each["name"] for each in found if each["name"] and (unsure or re.fullmatch(NAME, each[0][1:-1]))]


def text_of(value: Any) -> str:
    if isinstance(value, list):
        return " ".join(map(text_of, value))
    if isinstance(value, dict):
        return " ".join(f"{name}={text_of(each)}" for name, each in value.items())
    return str(value).lower() if isinstance(value, bool) else str(value)


def fill(text: str, values: Values) -> str:
    return PLACEHOLDER.sub(lambda found: " ".join(_words(found, values)), text)


def fill_file(text: str, values: Values) -> str:
    """A file's own language may have braces around names, as C and SPICE do, so those unknown here stay."""

    def filled(found: re.Match[str]) -> str:
        known = (found["name"] or found["literal"][1:-1]) in values
        return " ".join(_words(found, values)) if known else found[0]

    return PLACEHOLDER.sub(filled, text)


def render(arguments: Sequence[str], values: Values, inactive: Sequence[str]) -> list[str]:
    script, rendered = script_index(arguments), list[str]()
    for i, argument in enumerate(arguments):
        if i == script:
            rendered.append(_script(argument, values, inactive))
        elif any(re.fullmatch(_setting(name), argument) for name in inactive):
            if argument.startswith("{") and i and re.fullmatch(_OPTION, arguments[i - 1]):
                rendered.pop()
        elif whole := PLACEHOLDER.fullmatch(argument):
            rendered += _words(whole, values)
        else:
            rendered.append(fill(_without_listed(argument, inactive), values))
    return rendered


def _words(found: re.Match[str], values: Values) -> list[str]:
    if found["name"] not in values:
        return [found["literal"] or found[0]]
    value, form = values[found["name"]], found["format"]
    line = found.string.rfind("\n", 0, found.start()) + 1
    if form and IN_F_STRING.search(found.string, line, found.start()):
        return [found[0]]
    items = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else [value]
    if form in (",", ";"):
        return [form.join(map(text_of, items))]
    try:
        return [_formatted(item, form) if form else text_of(item) for item in items]
    except ValueError:
        raise ValueError(f"{found[0]} cannot show {value!r}") from None


def _formatted(value: Any, form: str) -> str:
    if form[-1] in "eEfFgG%":
        return format(float(value), form)
    if form[-1] in "bdoxX":
        whole = isinstance(value, str) or float(value).is_integer()
        return format(int(value) if whole else value, form)
    return format(text_of(value), form)


# An inactive variable takes its option with it: --name={x}, -n{x}, --name {x}, a=1,name={x}.
_OPTION = r"--?[^\W\d][\w.-]*"


def _placeholder(name: str) -> str:
    return rf"\{{{re.escape(name)}(?::(?:{FORMAT}))?\}}\w*"


def _setting(name: str) -> str:
    return rf"(?:[\w.:-]+=|{_OPTION})?{_placeholder(name)}"


def _without_listed(text: str, inactive: Sequence[str]) -> str:
    for name in inactive:
        text = re.sub(rf",[\w.-]+={_placeholder(name)}", "", text)
    return text


def _script(script: str, values: Values, inactive: Sequence[str]) -> str:
    def drop(found: re.Match[str]) -> str:
        return "" if context_after(found.string[: found.start()]) in CODE else found[0]

    script = _without_listed(script, inactive)
    for name in inactive:
        script = re.sub(rf"(?: +{_OPTION}(?= +\{{))? +{_setting(name)}(?=[\s;|&)`]|$)", drop, script)
    variables: dict[str, str] = {}

    def quoted(found: re.Match[str]) -> str:
        if found["name"] not in values:
            return found["literal"] or found[0]
        if (words := _words(found, values)) == [found[0]] and found["format"]:
            return found[0]
        if "<<" not in script and all(shlex.quote(word) == word for word in words):
            return " ".join(words)  # the same in any context, so the script need not be parsed
        context = context_after(script[: found.start()])
        return " ".join(spelling(word, context, variables) for word in words)

    filled = PLACEHOLDER.sub(quoted, script)
    return "".join(f"{variable}={shlex.quote(word)}; " for word, variable in variables.items()) + filled
