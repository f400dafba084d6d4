"""A space as plain data for a study to store, and points carried from one space to an edited one."""

from typing import Any

import numpy as np

from basinwise.errors import InputError, StudyError
from basinwise.space.axes import Array
from basinwise.space.choices import Bool, Choice
from basinwise.space.declaration import LONE_NAME
from basinwise.space.intervals import Float, Int
from basinwise.space.layout import Slot
from basinwise.space.options import StoredObject, revive
from basinwise.space.space import Space
from basinwise.space.variables import Variable

KINDS: dict[str, Any] = {kind.__name__: kind for kind in (Float, Int, Bool, Choice)}


def describe(space: Space) -> dict[str, Any]:
    """Constraints that are functions cannot be stored, so they are only counted."""
    texts = [constraint for constraint in space.constraints if isinstance(constraint, str)]
    return {
        "lone": space.lone,
        "variables": [_describe(slot) for slot in space.layout.slots.values()],
        "constraints": texts,
        "functions": len(space.constraints) - len(texts),
    }


def rebuild(description: dict[str, Any]) -> Space:
    entries = {entry["name"]: entry for entry in description["variables"]}
    variables: dict[str, Variable] = {}
    for name, entry in entries.items():
        arguments = {key: value for key, value in entry.items() if key not in ("name", "kind")}
        if "options" in entry:
            arguments["options"] = list(map(revive, entry["options"]))
            if "start" in entry:
                arguments["start"] = revive(entry["start"])
        if "when" in entry:
            arguments["when"] = {
                parent: [_value(entries[parent], number) for number in numbers]
                for parent, numbers in entry["when"].items()
            }
        variables[name] = KINDS[entry["kind"]](**arguments)
    return Space(variables[LONE_NAME] if description["lone"] else variables, description["constraints"])


def carry(numbers: Array, old: Space, new: Space) -> Array | None:
    """The same point in the edited space, or None if it now lies outside."""
    x = old.decode(numbers)
    values = {LONE_NAME: x} if old.lone else x
    for name in values:
        variable = old.variables[name]
        if name not in new.variables:
            raise StudyError(
                f"the study has a variable {name!r} that this space lacks; keep it with one value"
            )
        if (dims := new.variables[name].dims) != variable.dims:
            raise StudyError(
                f"the study's variable {name!r} has shape {variable.dims}, not {dims}; use another study file"
            )
        if isinstance(variable, Choice) and isinstance(new.variables[name], Choice):
            # By label, which alone tells two lambdas apart.
            values[name] = StoredObject(variable.labels[int(numbers[old.layout.slots[name].place])])
    try:
        carried = new.encode(values[LONE_NAME] if new.lone else values, complete=False)
    except InputError:
        return None
    active = new.layout.active(carried)
    for name, slot in new.layout.slots.items():
        if name not in values and active[slot.place].any() and slot.variable.start is ...:
            if name in old.variables:
                return None
            raise StudyError(
                f"variable {name!r} is new to the study; give it, as its start, the value that it had "
                "in the stored trials, or begin a new study"
            )
    return carried


def _describe(slot: Slot) -> dict[str, Any]:
    variable, given = slot.variable, slot.variable.given()
    kind = next(name for name, kind in KINDS.items() if isinstance(variable, kind))
    entry: dict[str, Any] = {"name": slot.name, "kind": kind}
    if isinstance(variable, Choice):
        entry |= {"options": variable.labels, "ordered": bool(variable.ordered)}
        if "start" in given:
            entry["start"] = variable.labels[variable.index(variable.start)]
    else:
        plain = (key for key in given if key not in ("when", "shape", "log"))
        entry |= {key: np.asarray(given[key], dtype=float).tolist() for key in plain}
        entry |= {"log": True} if given.get("log") else {}
        entry |= {"shape": list(variable.dims)} if variable.dims else {}
    if slot.needs:
        entry["when"] = {parent.name: numbers.tolist() for parent, numbers in slot.needs.items()}
    return entry


def _value(entry: dict[str, Any], number: float) -> Any:
    return revive(entry["options"][int(number)]) if "options" in entry else number
