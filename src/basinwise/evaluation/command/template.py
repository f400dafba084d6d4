"""A command line with placeholders."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from basinwise.evaluation.command.shell import context_after, expansion, script_index

ALL_FLAGS = "flags"
NAME = r"[^\W\d][\w.-]*"
# Other braces, as in ${HOME}, JSON or awk's {print $1}, are left alone. {{name}} stands for {name}.
PLACEHOLDER = re.compile(rf"\{{(?P<literal>\{{{NAME}\}})\}}|(?<!\$)\{{(?P<name>{NAME})\}}")


class Flag(NamedTuple):
    """What a Bool puts on the command line when it is true, and when it is false."""

    on: str
    off: str = ""


def names_in(text: str) -> list[str]:
    return [found["name"] for found in PLACEHOLDER.finditer(text) if found["name"]]


def text_of(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def fill(text: str, words: Mapping[str, list[str]]) -> str:
    return PLACEHOLDER.sub(lambda found: found["literal"] or " ".join(words[found["name"]]), text)


def render(arguments: Sequence[str], words: Mapping[str, list[str]], inactive: Sequence[str]) -> list[str]:
    """Each placeholder stands for a list of words: one for a value, and any number for flags."""
    script, rendered = script_index(arguments), list[str]()
    for i, argument in enumerate(arguments):
        if i == script:
            rendered.append(_script(argument, words, inactive))
        elif any(re.fullmatch(_setting(name), argument) for name in inactive):
            if argument.startswith("{") and i and re.fullmatch(_OPTION, arguments[i - 1]):
                rendered.pop()
        elif (whole := PLACEHOLDER.fullmatch(argument)) and whole["name"]:
            rendered += words[whole["name"]]
        else:
            rendered.append(fill(_without_listed(argument, inactive), words))
    return rendered


# An inactive variable takes its option with it: --name={x}, -n{x}, --name {x}, a=1,name={x}.
_OPTION = r"--?[^\W\d][\w.-]*"


def _setting(name: str) -> str:
    return rf"(?:[\w.:-]+=|{_OPTION})?\{{{re.escape(name)}\}}\w*"


def _without_listed(text: str, inactive: Sequence[str]) -> str:
    for name in inactive:
        text = re.sub(rf",[\w.-]+=\{{{re.escape(name)}\}}\w*", "", text)
    return text


def _script(script: str, words: Mapping[str, list[str]], inactive: Sequence[str]) -> str:
    def drop(found: re.Match[str]) -> str:
        return "" if context_after(found.string[: found.start()]) in ("", ")", "`") else found[0]

    script = _without_listed(script, inactive)
    for name in inactive:
        script = re.sub(rf"(?: +{_OPTION}(?= +\{{))? +{_setting(name)}(?=[\s;|&)`]|$)", drop, script)
    variables: dict[str, str] = {}

    def quoted(word: str, at: int) -> str:
        if shlex.quote(word) == word:
            return word
        return expansion(variables.setdefault(word, f"bw{len(variables)}"), context_after(script[:at]))

    filled = PLACEHOLDER.sub(
        lambda found: found["literal"] or " ".join(quoted(w, found.start()) for w in words[found["name"]]),
        script,
    )
    return "".join(f"{variable}={shlex.quote(word)}; " for word, variable in variables.items()) + filled
