"""Lists and dicts that tell a waiting restore of their new items.

A plain list reports nothing. So while a restore waits for an item, the list's holder gets a
stand-in, which passes every call on to the list itself. Whoever else has the list still shares it.
"""

import itertools
from collections.abc import Callable
from typing import Any

Listener = Callable[[dict[str, Any]], None]

_NOT_PASSED_ON = {*vars(object), "__class_getitem__", "__getstate__", "fromkeys"}
_COMPARISONS = ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__", "__repr__")


class Watched:
    """The base of the stand-ins. `listener` hears of new items, by name."""

    listener: Listener | None = None

    def __init__(self, items: Any = ()) -> None:
        self.original = (dict if isinstance(self, dict) else list)(items)
        self._length = len(self.original)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return unwatched, (self.original,)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.original, name)  # What a subclass adds, such as `move_to_end`.

    def __radd__(self, other: Any) -> Any:
        return other + self.original

    def _report(self, method: str, args: tuple[Any, ...]) -> None:
        items, known, self._length = self.original, self._length, len(self.original)
        if self.listener is None:
            return
        keys = items if isinstance(items, dict) else range(len(items))
        new = list(itertools.islice(reversed(keys), max(len(items) - known, 0)))
        if method == "__setitem__" and not isinstance(args[0], slice):
            new.append(args[0] if keys is items else keys[args[0]])
        elif method in ("__setitem__", "insert") or (method == "update" and not new):
            new = list(keys)
        if new:
            self.listener({str(key): items[key] for key in new})


def _passed_on(name: str) -> Callable[..., Any]:
    def method(self: Watched, *args: Any, **kwargs: Any) -> Any:
        self._report("", ())  # The original may have grown behind its back.
        result = getattr(self.original, name)(*map(unwatched, args), **kwargs)
        self._report(name, args)
        if name in ("setdefault", "__getitem__") and isinstance(self.original, dict):
            return self.original.get(args[0], result)  # A new list has just got its stand-in.
        return self if result is self.original else result

    return method


def _stand_in_for(base: type) -> type:
    names = [name for name in vars(base) if name not in _NOT_PASSED_ON] + list(_COMPARISONS)
    return type(base.__name__, (Watched, base), {name: _passed_on(name) for name in names})


_STAND_INS: dict[type, type] = {list: _stand_in_for(list), dict: _stand_in_for(dict)}


def watched(container: Any, listener: Listener) -> Any:
    """A stand-in for a list or dict. Anything else comes back as it is."""
    original = unwatched(container)
    if not isinstance(original, (list, dict)):
        return container
    stand_in = _STAND_INS[list if isinstance(original, list) else dict]()
    stand_in.original, stand_in._length, stand_in.listener = original, len(original), listener
    return stand_in


def unwatched(value: Any) -> Any:
    """The list or dict behind a stand-in, or else `value`."""
    return value.original if isinstance(value, Watched) else value
