"""Objects that hold variables, and the names that lead from one to the next.

A model is a graph of Python objects: attributes, list items and dict values are its edges. A
checkpoint finds each variable by its path in that graph, such as `layers/0/kernel`.

A model may be restored before it has made its variables. So a `Trackable` reports each new
attribute to the restores that are waiting for one.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from minitf.core import nest
from minitf.ops.state.variable import Variable

__all__ = ["Trackable", "children_of", "holds_state"]


class Trackable:
    """An object whose attributes a checkpoint follows."""

    _on_growth: Callable[[], None] | None = None  # Set by a restore that has values left over.

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if self._on_growth is not None and isinstance(value, _EDGES):
            self._on_growth()

    def _grew(self) -> None:
        """To be called after making a variable that is not simply set as an attribute."""
        if self._on_growth is not None:
            self._on_growth()

    def _tracked_children(self) -> dict[str, Any]:
        """What it holds, by name. Values that cannot lead to a variable are ignored."""
        return vars(self)

    def _tracked_slots(self) -> list[tuple[Variable, str, Variable]]:
        """For optimizers: (variable, name, slot) for the state that it keeps for others."""
        return []


_EDGES = (Variable, Trackable, list, tuple, dict)


def children_of(parent: Any) -> dict[str, Any]:
    """The variables, trackable objects and containers directly inside `parent`, by name."""
    if isinstance(parent, Trackable):
        items: Any = parent._tracked_children().items()
    elif isinstance(parent, dict):
        items = parent.items()
    elif isinstance(parent, (list, tuple)):
        items = zip(getattr(parent, "_fields", range(len(parent))), parent)
    else:
        items = ()
    return {str(name): child for name, child in items if isinstance(child, _EDGES)}


def holds_state(value: Any) -> bool:
    """Whether `value` is a variable or a trackable object, or a container with one inside."""
    stack, seen = [value], set()
    while stack:
        item = stack.pop()
        if not nest.is_nested(item):
            return isinstance(item, _EDGES)
        if id(item) not in seen:
            seen.add(id(item))
            stack += children_of(item).values()
    return False
