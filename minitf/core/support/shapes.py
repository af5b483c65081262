"""Shapes that may be only partly known.

While a graph is built, a size may be unknown (`None`), and so may the number of axes. Shape rules
work out as much as they can, so that a mistake shows on the line that made it.

>>> TensorShape([None, 3]).merge_with([5, None])
TensorShape([5, 3])
>>> broadcast_shapes(TensorShape([None, 1]), TensorShape([4]))
TensorShape([None, 4])
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Iterator
from typing import Any

import numpy as np

Dims = tuple[Any, ...]  # Each an int, or None where it is unknown.


class Dimension(int):
    """A known size, which version 1 programs ask for its `value`."""

    value = property(int)


@functools.lru_cache(maxsize=1024)
def _dimensions(sizes: Dims) -> Dims:
    return tuple([None if size is None else Dimension(size) for size in sizes])


class TensorShape:
    """A tensor's sizes. `TensorShape(None)` leaves even the rank open."""

    __slots__ = ("sizes",)
    sizes: Dims | None

    def __init__(self, dims: Any) -> None:
        if isinstance(dims, TensorShape):
            self.sizes = dims.sizes
        elif dims is None:
            self.sizes = None
        else:
            sizes = dims if isinstance(dims, (list, tuple)) or np.iterable(dims) else [dims]
            self.sizes = tuple([None if size is None else _size(size) for size in sizes])

    @property
    def dims(self) -> Dims | None:
        """The sizes as a tuple, with None for an unknown one; or None if the rank is unknown."""
        return self.sizes and _dimensions(self.sizes)

    @property
    def rank(self) -> Any:
        """The number of axes, or None."""
        return None if self.sizes is None else len(self.sizes)

    ndims = rank

    def as_list(self) -> list[Any]:
        """The sizes, with None for an unknown one."""
        if self.sizes is None:
            raise ValueError("This shape has no list of sizes, because even its rank is unknown.")
        return list(self.sizes)

    def is_fully_defined(self) -> bool:
        """Whether every size is known."""
        return self.sizes is not None and None not in self.sizes

    def num_elements(self) -> Any:
        """The product of the sizes, or None."""
        return None if self.sizes is None or None in self.sizes else math.prod(self.sizes)

    def is_compatible_with(self, other: Any) -> bool:
        """Whether one tensor could have both shapes."""
        theirs = as_shape(other).sizes
        if self.sizes is None or theirs is None or self.sizes == theirs:
            return True
        return len(self.sizes) == len(theirs) and all(
            a is None or b is None or a == b for a, b in zip(self.sizes, theirs)
        )

    def assert_is_compatible_with(self, other: Any) -> None:
        """Raise ValueError unless one tensor could have both shapes."""
        if not self.is_compatible_with(other):
            raise ValueError(f"the shapes {self} and {as_shape(other)} do not match")

    def is_subtype_of(self, other: Any) -> bool:
        """Whether every tensor of this shape also has the shape `other`."""
        return self.is_compatible_with(other) and self.merge_with(other).sizes == self.sizes

    def merge_with(self, other: Any) -> TensorShape:
        """All that is known of a tensor that has both shapes."""
        other = as_shape(other)
        if self.sizes is None or other.sizes is None or self.sizes == other.sizes:
            return other if self.sizes is None else self
        self.assert_is_compatible_with(other)
        return TensorShape([b if a is None else a for a, b in zip(self.sizes, other.sizes)])

    def most_specific_compatible_shape(self, other: Any) -> TensorShape:
        """All that is known of a tensor that has one shape or the other."""
        theirs = as_shape(other).sizes
        if self.sizes is None or theirs is None or len(self.sizes) != len(theirs):
            return TensorShape(None)
        return TensorShape([a if a == b else None for a, b in zip(self.sizes, theirs)])

    def with_rank(self, rank: int) -> TensorShape:
        """This shape, which must have `rank` axes."""
        if self.sizes is None:
            return TensorShape([None] * rank)
        if len(self.sizes) != rank:
            raise ValueError(
                f"the shape {self} has {len(self.sizes)} axes, where {rank} are needed"
            )
        return self

    def with_rank_at_least(self, rank: int) -> TensorShape:
        """This shape, which must have `rank` axes or more."""
        if self.sizes is not None and len(self.sizes) < rank:
            raise ValueError(f"the shape {self} has too few axes: at least {rank} are needed")
        return self

    def concatenate(self, other: Any) -> TensorShape:
        """These axes, then those of `other`."""
        theirs = as_shape(other).sizes
        return TensorShape(None if self.sizes is None or theirs is None else self.sizes + theirs)

    __add__ = concatenate

    def __radd__(self, other: Any) -> TensorShape:
        return as_shape(other).concatenate(self)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return TensorShape(None if self.sizes is None else self.sizes[key])
        return None if self.sizes is None else self.sizes[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.as_list())

    def __len__(self) -> int:
        return len(self.as_list())

    def __bool__(self) -> bool:
        return self.sizes is not None

    def __eq__(self, other: object) -> bool:
        try:
            return self.sizes == as_shape(other).sizes
        except (TypeError, ValueError):
            return False

    def __hash__(self) -> int:
        return hash(self.sizes)

    def __repr__(self) -> str:
        return f"TensorShape({None if self.sizes is None else list(self.sizes)})"

    def __str__(self) -> str:
        return "<unknown>" if self.sizes is None else str(self.sizes)


def _size(size: Any) -> int:
    size = operator.index(size)
    if size < 0:
        raise ValueError(f"a size cannot be negative, and this one is {size}")
    return size


def as_shape(shape: Any) -> TensorShape:
    """`shape` as a `TensorShape`."""
    return shape if isinstance(shape, TensorShape) else TensorShape(shape)


def broadcast_shapes(first: TensorShape, second: TensorShape) -> TensorShape:
    """Line two shapes up from the right, and stretch each size of 1 to fit the other."""
    if first.sizes == second.sizes or second.sizes == ():
        return first
    if first.sizes is None or second.sizes is None:
        return TensorShape(None)
    rank = max(len(first.sizes), len(second.sizes))
    sizes = []
    for a, b in zip(*[(1,) * (rank - len(dims)) + dims for dims in (first.sizes, second.sizes)]):
        if a not in (1, None) and b not in (1, None, a):
            raise ValueError(
                f"the shapes {first} and {second} cannot be broadcast together: {a} meets {b}.\n"
                "Shapes are lined up from the right, and each pair of sizes must be equal or "
                "hold a 1. tf.reshape or tf.expand_dims can add an axis of size 1."
            )
        sizes.append(b if a == 1 or (a is None and b != 1) else a)
    return TensorShape(sizes)


def axis_from_start(axis: int, rank: int) -> int:
    """Check an axis, and count a negative one from the start."""
    if not -rank <= axis < rank:
        raise ValueError(f"there is no axis {axis} in a tensor of rank {rank}")
    return int(axis) % rank
