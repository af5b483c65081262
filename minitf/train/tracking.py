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
        self.key, self._default = key, default

    def __get__(self, holder: Any, kind: type | None = None) -> Any:
        try:
            return self if holder is None else holder.__dict__[self.key]
        except KeyError:
            if self._default:
                return self._default[0]
            raise AttributeError(f"{type(holder).__name__} has no {self.key} yet.") from None

    def __set__(self, holder: Any, value: Any) -> None:
        holder.__dict__[self.key] = value


class Trackable:
    """An object whose attributes a checkpoint follows."""

    _saved_as: dict[str, str] = {}  # The attributes that TensorFlow knows by another name.
    _on_growth: Callable[[dict[str, Any]], None] | None = None  # Set by a restore that waits.

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if self._on_growth is not None and isinstance(value, _EDGES):
            declared = getattr(type(self), name, None)
            key = declared.key if isinstance(declared, Stored) else name
            self._on_growth({key: value, self._saved_as.get(key, key): value})

    def __getstate__(self) -> dict[str, Any]:
        """A copy takes no part in a restore that is under way."""
        return {name: value for name, value in vars(self).items() if name != "_on_growth"}

    def _grew(self) -> None:
        """To be called after gaining a child that is not simply set as an attribute."""
        if self._on_growth is not None:
            self._on_growth(restorable_children(self))

    def _tracked_children(self) -> dict[str, Any]:
        """What it holds, by name. Values that cannot lead to a variable are ignored."""
        return vars(self)

    def _saved_children(self) -> dict[str, Any]:
        """What a checkpoint holds of it, by TensorFlow's names."""
        return {self._saved_as.get(k, k): child for k, child in self._tracked_children().items()}

    def _restored_children(self) -> dict[str, Any]:
        """What a restore may fill, by TensorFlow's names and by those in minitf's older files."""
        return {**self._tracked_children(), **self._saved_children()}

    def _tracked_slots(self) -> list[tuple[Variable, str, Variable]]:
        """For optimizers: (variable, name, slot) for the state that it keeps for others."""
        return []


class Migration:
    """Stands in for a variable that only older files have, and hands its value to `take`."""

    def __init__(self, take: Callable[[Any], object]) -> None:
        self.take = take


_EDGES = (Variable, Trackable, Migration, list, tuple, dict)


def _edges(parent: Any) -> Iterable[tuple[Any, Any]]:
    if isinstance(parent, Trackable):
        return parent._tracked_children().items()
    if isinstance(parent, dict):
        return parent.items()
    is_sequence = isinstance(parent, (list, tuple))
    return zip(getattr(parent, "_fields", range(len(parent))), parent) if is_sequence else ()


def saved_children(parent: Any) -> dict[str, Any]:
    """Those children of `parent` that lead to some state, by their names in a checkpoint."""
    edges = parent._saved_children().items() if isinstance(parent, Trackable) else _edges(parent)
    found: dict[str, Any] = {}
    for name, child in edges:
        if holds_state(child) and found.setdefault(str(name), child) is not child:
            raise ValueError(
                f"A dict has two keys that are both written '{name}', so a checkpoint could not"
                " tell their values apart. Use strings as keys."
            )
    return found


def restorable_children(parent: Any) -> dict[str, Any]:
    """The children of `parent`, by every name that a checkpoint may have for them."""
    edges = parent._restored_children().items() if isinstance(parent, Trackable) else _edges(parent)
    return {str(name): child for name, child in edges if isinstance(child, _EDGES)}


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
    return isinstance(value, _EDGES) and next(members([value]), None) is not None
