"""Values whose names mark them as secret reach the command, and nothing that is stored or shown."""

import os
import re
import shlex
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache

from basinwise.cmdline.shell import STAND_IN, script_index

SECRET_NAME = re.compile(
    r"(?:.*_)?(?:(?<!eos_)(?<!bos_)(?<!pad_)(?<!per_)(?<!max_)(?<!stop_)token|credentials?|authorization"
    r"|(?:api|access|secret|private|licen[cs]e|auth|signing|encryption)_?(?:key|token)(?:_id)?"
    r"|(?:db|sql|mysql|pg|smtp|ssh|admin|user|root)_?(?:pass|pwd?))"
    r"|.*(?:password|passwd|passphrase|passcode|secret)"
)
LIKELY_SECRET = re.compile(r".*_(?:key|pass|pwd|auth|pat)|.*(?:password|secret|token_).*")
KEY_LIKE = re.compile(r"(?!.*\.[a-z]{2,4}$)(?=.*[a-zA-Z])(?=.*\d|.{24})[^\s/]{12,}")  # and no file's name
_BARE = r"""[^\s'"{}$`\\;&|<>()]"""
_VALUE = rf"""(?P<value>(?<=')[^'{{}}$]+(?=')|(?<=")[^"{{}}$`\\]+(?=")|(?<!['"])(?!-){_BARE}+)"""
WRITTEN_OUT = [
    re.compile(rf"""(?<![\w.-])-*(?P<name>[a-zA-Z][\w.-]*)=['"]?{_VALUE}(?![^\s'";&|<>)])"""),
    re.compile(rf"""(?<!\S)--(?P<name>[a-zA-Z][\w.-]*) +['"]?{_VALUE}(?![^\s'";&|<>)])"""),
    re.compile(r"(?P<name>Authorization|X-Api-Key): *(?:Bearer |Basic )?(?P<value>[\w.~+/=-]{8,})", re.I),
    re.compile(r"://[^\s:/@]*:(?P<name>)(?P<value>[^\s@/{}$]+)@"),
]
SHORTEST = 4  # characters; to mask a shorter value would garble the output
MASK = "***"


def is_secret(name: str, value: str = "") -> bool:
    """A name that leaves it open, as do openai_key and sort_key, goes by the look of its value."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", name).lower()
    return bool(SECRET_NAME.fullmatch(name) or (LIKELY_SECRET.fullmatch(name) and KEY_LIKE.fullmatch(value)))


def variable_for(name: str) -> str:
    """The environment variable that supplies a secret when the job is not at hand."""
    return re.sub(r"\W", "_", name).upper()


def sifted(constants: Mapping[str, str], secrets: dict[str, str]) -> dict[str, str]:
    """Without those that are secret, which join `secrets`."""
    secrets.update(each for each in constants.items() if is_secret(*each))
    return {name: text for name, text in constants.items() if name not in secrets}


def lifted(arguments: list[str], secrets: dict[str, str]) -> list[str]:
    """With a placeholder for each secret that is written out in them, which joins `secrets`."""

    def placeholder(name: str, value: str) -> str:
        if len(value) < SHORTEST:
            return value
        name = variable_for(name)
        while secrets.setdefault(name, value) != value:
            name += "_"
        return f"{{{name}}}"

    def lift(found: re.Match[str]) -> str:
        if not is_secret(name := found["name"] or "password", found["value"]):
            return found[0]
        start, end = (at - found.start() for at in found.span("value"))
        return found[0][:start] + placeholder(name, found["value"]) + found[0][end:]

    kept, script = [], script_index(arguments)
    for i, (before, argument) in enumerate(zip(["", *arguments], arguments, strict=False)):
        name, equals, value = argument.partition("=")
        if (
            re.fullmatch(r"--[\w.-]+", before)
            and is_secret(before, argument)
            and re.fullmatch(r"[^-{][^{]*", argument)
        ):
            argument = placeholder(before[2:], argument)
        elif re.fullmatch(r"[\w.-]+", name) and is_secret(name, value) and "{" not in value and i != script:
            argument = name + equals + placeholder(name.lstrip("-"), value)
        else:
            for pattern in WRITTEN_OUT:
                argument = pattern.sub(lift, argument)
        kept.append(argument)
    return kept


class Mask:
    """Hides these values, and those of the environment's secret variables: if `eager`, of any likely ones."""

    def __init__(self, secrets: Iterable[str | None], eager: bool = True) -> None:
        self._secrets, self._eager = secrets, eager

    @cached_property
    def hidden(self) -> list[str]:
        inherited = (os.environ[name] for name in _secret_variables(tuple(os.environ), self._eager))
        values = {value for value in (*self._secrets, *inherited) if value and len(value) >= SHORTEST}
        return sorted(values, key=len, reverse=True)

    def __call__(self, text: str) -> str:
        for value in self.hidden:
            text = text.replace(value, MASK)
        return text


@lru_cache
def _secret_variables(names: tuple[str, ...], eager: bool) -> list[str]:
    return [name for name in names if is_secret(name) or (eager and LIKELY_SECRET.fullmatch(name.lower()))]


def stand_ins(names: Iterable[str]) -> dict[str, str]:
    """Words that a script, or else `pasted`, turns into environment variables."""
    return {name: f"@environment {variable_for(name)}@" for name in names}


def pasted(arguments: Iterable[str]) -> str:
    def quoted(argument: str) -> str:
        parts = enumerate(STAND_IN.split(argument))
        return "".join(f'"${part}"' if i % 2 else shlex.quote(part) for i, part in parts if part) or "''"

    return " ".join(map(quoted, arguments))


def from_environment(names: Iterable[str]) -> Mapping[str, str | None]:
    return {name: os.environ.get(variable_for(name)) for name in names}
