"""The streams that change how elements are grouped: windows, padded batches and interleaving."""

from __future__ import annotations

import collections
import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from minitf.core import Tensor, TensorShape, TensorSpec, as_shape, dtypes, errors, known_value
from minitf.data.elements import map_leaves, to_array
from minitf.data.streams import Element, Stream


@dataclass
class Groups(Stream):
    """Lists of `size` elements that lie `stride` apart. Each starts `shift` after the last."""

    source: Stream
    size: int
    shift: int
    stride: int
    drop_remainder: bool
    waiting: collections.deque[Element] = field(default_factory=collections.deque)
    to_skip: int = 0

    def __next__(self) -> list[Element]:
        while self.to_skip:
            self.waiting.popleft() if self.waiting else next(self.source)
            self.to_skip -= 1
        span = (self.size - 1) * self.stride + 1
        self.waiting.extend(itertools.islice(self.source, span - len(self.waiting)))
        group = list(self.waiting)[:: self.stride]
        if not group or (self.drop_remainder and len(group) < self.size):
            raise StopIteration
        self.to_skip = self.shift
        return group


@dataclass
class Interleaved(Stream):
    """Keep `cycle_length` streams open, and take `block_length` elements of each in turn."""

    streams: Stream
    cycle_length: int
    block_length: int
    turn: int = 0
    taken: int = 0
    cycle: dict[int, Stream] = field(default_factory=dict)
    has_more: bool = True

    def __next__(self) -> Element:
        while self.has_more or self.cycle:
            if self.has_more and self.turn not in self.cycle:
                if (stream := next(self.streams, None)) is None:
                    self.has_more = False
                else:
                    self.cycle[self.turn] = stream
            for element in self.cycle.get(self.turn, ()):
                self.taken += 1
                if self.taken == self.block_length:
                    self._pass_turn()
                return element
            self.cycle.pop(self.turn, None)
            self._pass_turn()
        raise StopIteration

    def _pass_turn(self) -> None:
        self.turn, self.taken = (self.turn + 1) % self.cycle_length, 0


@dataclass
class Forgiving(Stream):
    """Leave out the elements that raise, and tell `report` of each."""

    source: Stream
    report: Callable[[Exception], object]

    def __next__(self) -> Element:
        while True:
            try:
                return next(self.source)
            except errors.OpError as error:
                self.report(error)


class Padding:
    """How one tensor of each element is padded: to `shape`, whose open sizes take the largest."""

    def __init__(self, spec: TensorSpec, shape: Any, value: Any) -> None:
        if shape is None and spec.shape.rank is None:
            raise ValueError("These elements have an unknown rank, so give padded_shapes.")
        if shape is not None and not isinstance(shape, TensorShape):
            given: Any = known_value(shape) if isinstance(shape, Tensor) else shape
            sizes = np.ravel(given).tolist()
            shape = [None if size == -1 else size for size in sizes]
        self.dtype, self.shape = spec.dtype, as_shape(spec.shape if shape is None else shape)
        if spec.shape.rank not in (None, self.shape.rank):
            raise ValueError(f"Elements of shape {spec.shape} cannot be padded to {self.shape}.")
        empty = b"" if spec.dtype is dtypes.string else spec.dtype.numpy.type(0)
        self._value = np.array(
            empty if value is None else to_array(value, spec.dtype), spec.dtype.numpy
        )

    def stacked(self, *arrays: Any) -> np.ndarray:
        """The arrays in one batch."""
        shapes = [np.shape(array) for array in arrays]
        for shape in shapes:
            fits = all(most is None or size <= most for size, most in zip(shape, self.shape))
            if len(shape) != self.shape.rank or not fits:
                message = f"An element of shape {shape} cannot be padded to {self.shape}."
                raise errors.DataLossError(None, None, message)
        sizes = [max(column) if n is None else n for n, column in zip(self.shape, zip(*shapes))]
        batch = np.full([len(arrays), *sizes], self._value)
        for i, (array, shape) in enumerate(zip(arrays, shapes)):
            place: Any = (i, *map(slice, shape))
            batch[place] = array
        return batch


def paddings_for(specs: Any, shapes: Any, values: Any) -> Any:
    """A `Padding` for each of `specs`. One value may serve them all."""
    if shapes is None:
        shapes = map_leaves(lambda _: None, specs)
    if not isinstance(values, (tuple, list, dict)):
        values = map_leaves(lambda _, value=values: value, specs)
    return map_leaves(Padding, specs, shapes, values)
