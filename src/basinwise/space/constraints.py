"""Rules that a point must meet before it is evaluated: callables, or expressions such as "a + b <= 4"."""

import ast
import math
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from basinwise.errors import InputError, unknown

Constraint = Callable[[Any], Any] | str

FUNCTIONS = {f.__name__: f for f in (abs, all, any, len, max, min, round, sum)} | {
    name: getattr(math, name) for name in ("ceil", "exp", "floor", "log", "log2", "log10", "sqrt")
}
WORDS = {"true": True, "false": False}


class Expression:
    """A constraint in text. It holds wherever a variable that it needs is inactive."""

    def __init__(self, text: str, names: Collection[str], lone: bool) -> None:
        import simpleeval

        self._text, self._names, self._lone = text, list(names), lone
        self._inactive = simpleeval.NameNotDefined
        self._evaluator = simpleeval.EvalWithCompoundTypes(functions=dict(FUNCTIONS))
        try:
            self._tree = ast.parse(text.strip(), mode="eval").body
        except SyntaxError as error:
            raise InputError(f"constraint {text!r} is not an expression: {error.msg}") from None
        used = [node for node in ast.walk(self._tree) if isinstance(node, ast.Name)]
        known = {*names, *FUNCTIONS, *WORDS, *(n.id for n in used if isinstance(n.ctx, ast.Store))}
        for node in used:
            if node.id not in known:
                raise InputError(f"in constraint {text!r}, {unknown('variable', node.id, names)}")

    def __call__(self, x: Any) -> Any:
        self._evaluator.names = WORDS | ({"x": x} if self._lone else x)
        try:
            return self._evaluator.eval(self._text, self._tree)
        except self._inactive:
            return True

    def __reduce__(self) -> tuple[Any, ...]:
        """The evaluator cannot be pickled."""
        return Expression, (self._text, self._names, self._lone)

    def __repr__(self) -> str:
        return repr(self._text)


def holds(rule: Callable[[Any], Any], x: Any) -> bool:
    """A rule may return an array of answers, which must all be true."""
    try:
        answer = rule(x)
    except Exception as error:
        raise InputError(f"constraint {name_of(rule)} raised {error!r} at {x!r}") from error
    if answer is True or answer is False:
        return answer
    if getattr(answer, "dtype", None) != "bool":  # a number would pass as true wherever it is not 0
        raise InputError(f"constraint {name_of(rule)} must return True or False, not {answer!r}")
    return bool(answer.all())


def name_of(rule: object) -> str:
    return getattr(rule, "__name__", None) or repr(rule)


def listed(constraints: Any) -> list[Any]:
    """One constraint, several or none, as a list."""
    if constraints is None:
        return []
    several = isinstance(constraints, Iterable) and not isinstance(constraints, str | Mapping)
    return list(constraints) if several else [constraints]


def rule_of(constraint: object, names: Collection[str], lone: bool) -> Callable[[Any], Any]:
    if isinstance(constraint, str):
        return Expression(constraint, names, lone)
    if not callable(constraint):
        raise InputError(f"a constraint must be a function of the point or text, not {constraint!r}")
    return constraint
