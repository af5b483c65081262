"""Attach a value to a tensor, for as long as that tensor lives."""

import weakref
from typing import Any


class IdentityMap:
    """A dict whose keys are tensors, by identity. It keeps none of them alive."""

    def __init__(self) -> None:
        self._items: dict[int, tuple[Any, Any]] = {}

    def __setitem__(self, tensor: Any, value: Any) -> None:
        key, owner = id(tensor), weakref.ref(self)

        def forget(_: object) -> None:
            if (table := owner()) is not None:
                table._items.pop(key, None)

        self._items[key] = weakref.ref(tensor, forget), value

    def get(self, tensor: Any) -> Any:
        """The value for `tensor`, or None."""
        item = self._items.get(id(tensor))
        return None if item is None else item[1]

    def has_any(self, tensors: tuple[Any, ...]) -> bool:
        """Whether one of `tensors` has a value."""
        return not self._items.keys().isdisjoint(map(id, tensors))
