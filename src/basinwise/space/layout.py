"""Where each variable's numbers lie in a point's flat vector, and which variables are active."""

from __future__ import annotations

import graphlib
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from basinwise.errors import InputError, unknown
from basinwise.space.axes import Array
from basinwise.space.choices import Choice
from basinwise.space.intervals import Float
from basinwise.space.variables import Variable

MOST_COORDINATES = 100_000


@contextmanager
def about(name: str) -> Iterator[None]:
    """Put the variable's name on any complaint about it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"variable {name!r}: {error}") from None


@dataclass(eq=False)
class Slot:
    """A variable in its place. `needs` maps each parent to the numbers that make this one active."""

    name: str
    variable: Variable
    place: int | slice
    needs: dict[Slot, Array] = field(default_factory=dict)

    @property
    def first(self) -> int:
        return self.place.start if isinstance(self.place, slice) else self.place

    def names(self) -> list[str]:
        """Of its scalars."""
        return self._names

    @cached_property
    def _names(self) -> list[str]:
        if not self.variable.dims:
            return [self.name]
        return [f"{self.name}[{','.join(map(str, index))}]" for index in np.ndindex(self.variable.dims)]


class Layout:
    def __init__(self, variables: Mapping[str, Variable]) -> None:
        self.slots: dict[str, Slot] = {}
        self.size = 0
        for name, variable in variables.items():
            with about(name):
                count = math.prod(variable.dims)
            place = slice(self.size, self.size + count) if variable.dims else self.size
            self.slots[name] = Slot(name, variable, place)
            self.size += count
        if self.size > MOST_COORDINATES:
            raise InputError(f"the space has {self.size:,} variables; the limit is {MOST_COORDINATES:,}")
        for slot in self.slots.values():
            if slot.variable.when is not None:
                with about(slot.name):
                    slot.needs = self._needs(slot.variable.when)
        self.conditional = self._parents_first()
        self._gates = self._shared_conditions()

    def active(self, numbers: Array) -> Array:
        """Which of these numbers belong to variables whose conditions hold."""
        active = np.ones(numbers.shape, dtype=bool)
        for parent, wanted, places in self._gates:
            holds = active[..., parent] & (numbers[..., parent, None] == wanted).any(-1)
            active[..., places] &= holds[..., None]
        return active

    def _needs(self, when: object) -> dict[Slot, Array]:
        if not isinstance(when, Mapping):
            raise InputError(f"when must be a dict such as {{'kernel': 'poly'}}, not {when!r}")
        needs = {}
        for name, wanted in when.items():
            if name not in self.slots:
                raise InputError(f"in when, {unknown('variable', name, self.slots)}")
            parent = self.slots[name].variable
            if parent.dims or (isinstance(parent, Float) and parent.step is None):
                raise InputError(f"when can name only a single Choice, Bool or Int, and {name!r} is not one")
            several = isinstance(wanted, list | tuple | set | frozenset | range)
            if several and isinstance(parent, Choice) and repr(wanted) in parent.labels:
                several = False  # the tuple is itself an option
            if several and not wanted:
                raise InputError(f"when lists no value of {name!r}")
            try:
                numbers = [parent.numbers(value) for value in (wanted if several else [wanted])]
            except InputError as error:
                raise InputError(f"in when, for {name!r}, {error}") from None
            needs[self.slots[name]] = np.unique(numbers)
        return needs

    def _shared_conditions(self) -> list[tuple[int | slice, Array, Array]]:
        """Each condition once: the parent's place, the numbers wanted there, and the places that it gates."""
        gated: dict[tuple[Slot, tuple[float, ...]], list[int]] = defaultdict(list)
        for slot in self.conditional:
            for parent, wanted in slot.needs.items():
                gated[parent, tuple(wanted)] += range(slot.first, slot.first + math.prod(slot.variable.dims))
        # A condition is first met at a child, which comes after its parent and so after the parent's own.
        return [(parent.place, np.array(wanted), np.array(at)) for (parent, wanted), at in gated.items()]

    def _parents_first(self) -> list[Slot]:
        graph = {slot: list(slot.needs) for slot in self.slots.values() if slot.needs}
        try:
            return [slot for slot in graphlib.TopologicalSorter(graph).static_order() if slot.needs]
        except graphlib.CycleError as error:
            circle = " needs ".join(repr(slot.name) for slot in reversed(error.args[1]))
            raise InputError(f"the when conditions go in a circle: {circle}") from None
