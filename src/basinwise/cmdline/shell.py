"""Just enough of the shell's syntax to put a value into the script of `sh -c` so that it stays text."""

import re
import shlex
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

SHELLS = {"ash", "bash", "dash", "ksh", "sh", "zsh"}
TOKEN = re.compile(
    r"""\$\(\(|\$\(|\)\)|\$'|<<<|[\\'"`()\n]|(?<![^\s;&|(])(?:#|case(?=\s+\S+\s+in\s)|esac\b)"""
    r"""|<<(?P<tabs>-?)[ \t]*(?P<word>(?:'[^'\n]*'|"[^"\n]*"|\\.|[^\s;&|<>()'"\\])+)"""
)
OPENS = {
    "$((": "))",
    "$(": ")",
    "(": ")",
    "`": "`",
    "'": "'",
    '"': '"',
    "$'": "$'",
    "#": "\n",
    "case": "esac",
}
STAND_IN = re.compile(r"@environment (\w+)@")  # in a line to paste, for the variable that holds a secret
CODE = ("", ")", "`", "esac")


class HereDocument(NamedTuple):
    end: re.Pattern[str]
    literal: bool  # its delimiter is quoted, so nothing in it is expanded


# What would close the innermost open quote, bracket or comment; or the here-document that is open.
Context = str | HereDocument


def script_index(arguments: Sequence[str]) -> int | None:
    """Which argument a shell would run as its script."""
    in_shell = has_script = False
    for i, argument in enumerate(arguments):
        if in_shell and argument.startswith(("-", "+")):
            has_script = has_script or bool(re.fullmatch(r"-[a-zA-Z]*c[a-zA-Z]*", argument))
        elif in_shell and re.fullmatch(r"[-+][a-zA-Z]*[oO]", arguments[i - 1]):
            continue  # as in -o pipefail
        elif has_script:
            return i
        else:
            in_shell = PurePath(argument).stem in SHELLS
    return None


def context_after(script: str, outermost: Context = "") -> Context:
    contexts, announced, at = [outermost], list[HereDocument](), 0
    while found := TOKEN.search(script, at):
        token, at, context = found[0], found.end(), contexts[-1]
        if context not in CODE and (token == "$'" or found["word"]):
            at = found.start() + 1  # plain text here, and a quote in it may be the closing one
            continue
        if token == "))" and context != "))":
            token, at = ")", at - 1
        if token == context or (token, context) == ("'", "$'"):
            contexts.pop()
        elif context in ("'", "\n"):
            continue
        elif token == "\\":
            at += 1
        elif found["word"]:
            announced.append(_here_document(found["word"], bool(found["tabs"])))
        elif token in _opening_in(context):
            contexts.append(OPENS[token])
        while token == "\n" and announced and contexts[-1] in CODE:
            document = announced.pop(0)
            if not (end := document.end.search(script, at)):
                return document if document.literal else context_after(script[at:], document)
            at = end.end()
    return contexts[-1]


def _opening_in(context: Context) -> Sequence[str]:
    if context in CODE:
        return tuple(OPENS)
    return {"$'": (), "))": ("$((", "$(", "`", "(")}.get(str(context), ("$((", "$(", "`"))


def _here_document(word: str, tabs: bool) -> HereDocument:
    delimiter = shlex.split(word)[0]
    indent = r"\t*" * tabs
    return HereDocument(re.compile(rf"^{indent}{re.escape(delimiter)}\n", re.MULTILINE), delimiter != word)


def spelling(word: str, context: Context, variables: dict[str, str]) -> str:
    """The word as it is written there: if need be as a variable, whose value a shell never reads as code."""
    ends = isinstance(context, HereDocument) and context.end.search(word + "\n")
    if isinstance(context, HereDocument) and context.literal:
        if ends:
            raise ValueError(f"the value {word!r} would end its here-document")
        return word
    if shlex.quote(word) == word and not ends:
        return word
    inherited = STAND_IN.fullmatch(word)
    expansion = f"${{{inherited[1] if inherited else variables.setdefault(word, f'bw{len(variables)}')}}}"
    if context == '"' or isinstance(context, HereDocument):
        return expansion
    return f'\'"{expansion}"{context}' if context in ("'", "$'") else f'"{expansion}"'
