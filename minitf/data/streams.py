"""The steps of an input pipeline, as plain generators.

An *element* is a NumPy array, or tuples and dicts of them. Nothing here knows about tensors.

>>> [batch.tolist() for batch in batches(rows(np.arange(5)), 2, drop_remainder=False)]
[[0, 1], [2, 3], [4]]
"""

from __future__ import annotations

import itertools
import random
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from minitf.core import errors, nest


def rows(arrays: Any) -> Iterator[Any]:
    """The first row of each of the nested `arrays`, then the second of each, and so on."""
    columns = nest.flatten(arrays)
    if len({len(column) for column in columns}) > 1:
        message = f"These arrays differ in length: {[column.shape for column in columns]}."
        raise errors.InvalidArgumentError(None, None, message)
    if not nest.is_nested(arrays):
        return iter(arrays)
    if type(arrays) is tuple and not any(map(nest.is_nested, arrays)):
        return zip(*columns)
    return (nest.refill(arrays, iter(row)) for row in zip(*columns))


def batches(elements: Iterator[Any], size: int, drop_remainder: bool) -> Iterator[Any]:
    """Stack each `size` elements along a new first axis."""
    while group := list(itertools.islice(elements, size)):
        if len(group) == size or not drop_remainder:
            yield _stacked(group)


def _stacked(group: list[Any]) -> Any:
    first = group[0]
    if isinstance(first, dict):
        return {key: _stacked([element[key] for element in group]) for key in first}
    if isinstance(first, tuple):
        return same_kind(first, [_stacked(list(column)) for column in zip(*group)])
    try:
        return np.array(group, object if type(first) is bytes else first.dtype)
    except ValueError:
        shapes = sorted({np.shape(element) for element in group})
        message = f"Elements of shapes {shapes} cannot be in one batch. Pad them to one shape."
        raise errors.InvalidArgumentError(None, None, message) from None


def same_kind(original: tuple[Any, ...], items: list[Any]) -> tuple[Any, ...]:
    """`items` as a tuple, or as a named tuple if `original` is one."""
    return type(original)(*items) if hasattr(original, "_fields") else tuple(items)


def shuffled(elements: Iterator[Any], buffer_size: int, chance: random.Random) -> Iterator[Any]:
    """Keep a buffer of elements, and hand out a random one for each that comes in."""
    buffer = list(itertools.islice(elements, buffer_size))
    for element in elements:
        place = int(chance.random() * buffer_size)
        yield buffer[place]
        buffer[place] = element
    chance.shuffle(buffer)
    yield from buffer


def repeated(one_pass: Callable[[], Iterable[Any]], count: int | None) -> Iterator[Any]:
    """`count` passes, or passes without end. An empty pass ends it, as it would never yield."""
    for _ in itertools.count() if count is None else range(count):
        empty = True
        for element in one_pass():
            empty = False
            yield element
        if empty:
            return


class Cache:
    """Remembers the first pass that runs to its end, and replays it."""

    def __init__(self, one_pass: Callable[[], Iterable[Any]]) -> None:
        self._one_pass = one_pass
        self._elements: list[Any] | None = None

    def __call__(self) -> Iterator[Any]:
        """One pass."""
        if self._elements is not None:
            yield from self._elements
            return
        seen = []
        for element in self._one_pass():
            seen.append(element)
            yield element
        self._elements = seen
