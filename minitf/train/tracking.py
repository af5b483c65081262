"""Objects that hold variables, and the names that lead from one to the next.

A model is a graph of Python objects: attributes, list items and dict values are its edges. A
checkpoint finds each variable by its path in that graph, such as `layers/0/kernel`.

A model may be restored before it has made its variables. So a `Trackable` reports each new
attribute to the restores that are waiting for one.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from minitf.ops.state.variable import Variable


class Stored:
    """Declares an attribute whose name in checkpoints is `key`, whatever the code calls it.

    minitf's own classes use it for each private attribute that leads to a variable.
    """

    def __init__(self, key: str, *default: Any) -> None:
        self._key, self._default = key, default

    def __get__(self, holder: Any, kind: type | None = None) -> Any:
        try:
            return self if holder is None else holder.__dict__[self._key]
        except KeyError:
            if self._default:
                return self._default[0]
            raise AttributeError(f"{type(holder).__name__} has no {self._key} yet.") from None

    def __set__(self, holder: Any, value: Any) -> None:
        holder.__dict__[self._key] = value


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


def _edges(parent: Any) -> Iterable[tuple[Any, Any]]:
    if isinstance(parent, Trackable):
        return parent._tracked_children().items()
    if isinstance(parent, dict):
        return parent.items()
    is_sequence = isinstance(parent, (list, tuple))
    return zip(getattr(parent, "_fields", range(len(parent))), parent) if is_sequence else ()


def children_of(parent: Any) -> dict[str, Any]:
    """The variables, trackable objects and containers directly inside `parent`, by name."""
    return {str(name): child for name, child in _edges(parent) if isinstance(child, _EDGES)}


def members(root: Any, by_name: bool = False, seen: set[int] | None = None) -> Iterator[Any]:
    """The variables and trackable objects that `root` holds, itself or in containers, once each.

    They come in the order in which they were set, or `by_name`. Those whose id is in `seen` are
    left out, and the others are added to it.
    """
    seen = {id(root)} if seen is None else seen
    stack = _last_first(root, by_name)
    while stack:
        item = stack.pop()
        if id(item) not in seen:
            seen.add(id(item))
            if isinstance(item, (Variable, Trackable)):
                yield item
            else:
                stack += _last_first(item, by_name)


def _last_first(parent: Any, by_name: bool) -> list[Any]:
    edges = _edges(parent)
    if by_name and not isinstance(parent, (list, tuple)):
        edges = sorted(edges, key=lambda edge: str(edge[0]))
    return [child for _, child in edges if isinstance(child, _EDGES)][::-1]


def holds_state(value: Any) -> bool:
    """Whether `value` is a variable or a trackable object, or a container with one inside."""
    return next(members([value]), None) is not None
