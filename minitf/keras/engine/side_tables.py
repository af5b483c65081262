"""What Keras knows about a tensor beyond its value: its mask, and the logits that it came from.

A tensor has no room for that, and an eager one cannot be the key of a dict. So a table goes by
`id`, and drops an entry when its tensor dies.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import Any

from minitf.core import EagerTensor, GraphTensor, TensorLike


class SideTable:
    """A value for each of some tensors. It keeps none of those tensors alive."""

    def __init__(self) -> None:
        self._entries: dict[int, tuple[weakref.ref[Any], Callable[[], Any]]] = {}

    def get(self, tensor: object, default: Any = None) -> Any:
        """The value for `tensor`, or `default`."""
        entry = self._entries.get(id(tensor))
        return default if entry is None else entry[1]()

    def set(self, tensor: TensorLike, value: TensorLike | None) -> None:
        """Keep `value` for as long as `tensor` lives."""
        key, entries = id(tensor), self._entries
        # A graph's tensor holds its whole graph, `tensor` included, and the graph holds it in turn.
        holds_tensor = value is tensor or isinstance(value, GraphTensor)
        read = weakref.ref(value) if holds_tensor else lambda: value
        entries[key] = weakref.ref(tensor, lambda _: entries.pop(key, None)), read


MASKS, SIGMOID_LOGITS, SOFTMAX_LOGITS = SideTable(), SideTable(), SideTable()


def _keras_mask(tensor: TensorLike) -> TensorLike:
    if (mask := MASKS.get(tensor)) is None:
        raise AttributeError("_keras_mask")
    return mask


# Lessons on masking read and set this attribute. Keras itself only uses the table.
EagerTensor._keras_mask = GraphTensor._keras_mask = property(_keras_mask, MASKS.set)  # type: ignore[attr-defined]
