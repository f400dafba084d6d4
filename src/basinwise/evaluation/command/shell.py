"""Just enough of the shell's syntax to put a value into the script of `sh -c` so that it stays text."""

import re
from collections.abc import Sequence
from pathlib import PurePath

SHELLS = {"ash", "bash", "dash", "ksh", "sh", "zsh"}
TOKEN = re.compile(r"\$\(\(|\$\(|\)\)|[\\'\"`()]")
OPENS = {"$((": "))", "$(": ")", "(": ")", "`": "`", "'": "'", '"': '"'}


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


def context_after(script: str) -> str:
    """What would close the innermost quote or bracket that is open at the end of this text."""
    closers, at = [""], 0
    while found := TOKEN.search(script, at):
        token, at, closer = found[0], found.end(), closers[-1]
        if token == "))" and closer != "))":
            token, at = ")", at - 1
        if token == closer:
            closers.pop()
        elif closer == "'":
            continue
        elif token == "\\":
            at += 1
        elif token in OPENS and not (closer == '"' and token in "'("):
            closers.append(OPENS[token])
    return closers[-1]


def expansion(variable: str, context: str) -> str:
    """The variable's value as one word. A shell does not read an expanded value as code."""
    return {"'": "'\"${%s}\"'", '"': "${%s}"}.get(context, '"${%s}"') % variable
