"""The steps of an input pipeline, each as a Python iterator that reads from the one before.

An *element* is a NumPy array, or tuples and dicts of them. Nothing here knows about tensors.

>>> [batch.tolist() for batch in Batched(rows(np.arange(5)), 2, drop_remainder=False)]
[[0, 1], [2, 3], [4]]

The steps are classes, because a generator ends for good when an error passes through it. These
keep their place: after one bad element, `next` gives the element that follows.
"""

from __future__ import annotations

import itertools
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from minitf.core import errors, nest

Element = Any  # An array, a NumPy scalar or bytes; or tuples and dicts of those.
Stream = Iterator[Element]


def count_rows(arrays: Element) -> int:
    """The length of the nested `arrays`, which must all have the same."""
    columns = nest.flatten(arrays)
    if len({len(column) for column in columns}) > 1:
        message = f"These arrays differ in length: {[column.shape for column in columns]}."
        raise errors.InvalidArgumentError(None, None, message)
    return len(columns[0])


def rows(arrays: Element) -> Stream:
    """The first row of each of the nested `arrays`, then the second of each, and so on."""
    count_rows(arrays)
    columns = nest.flatten(arrays)
    if not nest.is_nested(arrays):
        return iter(arrays)
    if type(arrays) is tuple and not any(map(nest.is_nested, arrays)):
        return zip(*columns)
    return (nest.refill(arrays, iter(row)) for row in zip(*columns))


@dataclass
class Batched(Stream):
    """Stack each `size` elements along a new first axis."""

    source: Stream
    size: int
    drop_remainder: bool
    waiting: list[Element] = field(default_factory=list)  # Those that came before an error.

    def __next__(self) -> Element:
        self.waiting.extend(itertools.islice(self.source, self.size - len(self.waiting)))
        group, self.waiting = self.waiting, []
        if not group or (self.drop_remainder and len(group) < self.size):
            raise StopIteration
        return stacked(group)


def stacked(group: Sequence[Element]) -> Element:
    """One element with the structure of those in `group`, whose arrays have one more axis."""
    first = group[0]
    if isinstance(first, dict):
        return {key: stacked([element[key] for element in group]) for key in first}
    if isinstance(first, tuple):
        return same_kind(first, [stacked(column) for column in zip(*group)])
    try:
        batch = np.array(group, object if type(first) is bytes else None)
    except ValueError:
        shapes = sorted({np.shape(element) for element in group})
        message = f"Elements of shapes {shapes} cannot be in one batch. Pad them to one shape."
        raise errors.InvalidArgumentError(None, None, message) from None
    if type(first) is bytes or batch.dtype == first.dtype:
        return batch
    with np.errstate(invalid="ignore"):
        if batch.dtype.kind in "biuf" and np.array_equal(cast := batch.astype(first.dtype), batch):
            return cast
    found = sorted({np.asarray(element).dtype.name for element in group})
    message = f"Elements of dtypes {found} cannot be in one batch. Use tf.cast, or write 0.0 for 0."
    raise errors.InvalidArgumentError(None, None, message)


def same_kind(original: tuple[Any, ...], items: list[Any]) -> tuple[Any, ...]:
    """`items` as a tuple, or as a named tuple if `original` is one."""
    return type(original)(*items) if hasattr(original, "_fields") else tuple(items)


@dataclass
class Shuffled(Stream):
    """Keep a buffer of elements, and hand out a random one for each that comes in."""

    source: Stream
    size: int
    chance: random.Random
    buffer: list[Element] = field(default_factory=list)
    is_draining: bool = False

    def __next__(self) -> Element:
        buffer = self.buffer
        if not self.is_draining:
            for element in self.source:
                if len(buffer) == self.size:
                    place = int(self.chance.random() * self.size)
                    chosen, buffer[place] = buffer[place], element
                    return chosen
                buffer.append(element)
            self.chance.shuffle(buffer)
            buffer.reverse()
            self.is_draining = True
        if not buffer:
            raise StopIteration
        return buffer.pop()


@dataclass
class Chained(Stream):
    """The elements of each stream in turn."""

    streams: Iterator[Stream]
    ends_if_empty: bool = False  # Or repeating nothing would never return.
    current: Stream = iter(())

    def __next__(self) -> Element:
        for element in self.current:
            return element
        for self.current in self.streams:  # noqa: B020
            for element in self.current:
                return element
            if self.ends_if_empty:
                self.streams = iter(())
                break
        raise StopIteration


@dataclass
class Sliced(Stream):
    """Leave out `skip` elements, and then give `take` of them. A negative count never runs out."""

    source: Stream
    skip: int = 0
    take: int = -1

    def __next__(self) -> Element:
        if self.take == 0:
            raise StopIteration
        while self.skip:
            next(self.source)
            self.skip -= 1
        element = next(self.source)
        self.take -= 1
        return element


@dataclass
class Zipped(Stream):
    """One element of each source at a time, nested like `structure`."""

    sources: list[Stream]
    structure: Any

    def __next__(self) -> Element:
        group: list[Element] = []
        failures: list[Exception] = []
        for source in self.sources:
            try:
                group.append(next(source))
            except StopIteration:
                if not failures:
                    raise
            except Exception as error:  # The others move on too, so that the pairs stay together.
                failures.append(error)
        if failures:
            raise failures[0]
        return nest.refill(self.structure, iter(group))


@dataclass
class Recorded(Stream):
    """Pass the elements on, and hand them all to `keep` if the pass ends without an error."""

    source: Stream
    keep: Callable[[list[Element]], object]
    seen: list[Element] = field(default_factory=list)
    is_whole: bool = True

    def __next__(self) -> Element:
        try:
            self.seen.append(next(self.source))
        except StopIteration:
            if self.is_whole:
                self.keep(self.seen)
            raise
        except BaseException:
            self.is_whole = False
            raise
        return self.seen[-1]
