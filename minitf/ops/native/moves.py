"""Describe an op that only moves elements, for the `moves` kernel.

A `Window` is a NumPy view without the memory: an offset, sizes and strides. Slicing or transposing
one changes those numbers and nothing else. A transpose, for instance, is one move:

>>> Window.of((2, 3)).transpose([1, 0])
Window(offset=0, dims=(3, 2), strides=(1, 3))
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from minitf.core import Dims, Native


class Window(NamedTuple):
    """Some of an array's elements: element `i` is at `offset + sum(i * strides)`."""

    offset: int
    dims: Dims
    strides: tuple[int, ...]

    @staticmethod
    def of(dims: Dims) -> Window:
        """The whole of an array in C order."""
        return Window(0, dims, tuple(math.prod(dims[axis + 1 :]) for axis in range(len(dims))))

    def transpose(self, axes: Sequence[int]) -> Window:
        """The axes in another order."""
        dims, strides = ([sizes[axis] for axis in axes] for sizes in (self.dims, self.strides))
        return Window(self.offset, tuple(dims), tuple(strides))

    def broadcast_to(self, dims: Any) -> Window:
        """Repeat along new axes and axes of size 1, with a stride of zero."""
        strides = [0 if size == 1 else stride for size, stride in zip(self.dims, self.strides)]
        return Window(self.offset, dims, (0,) * (len(dims) - len(strides)) + tuple(strides))

    def cut(self, key: Sequence[Any]) -> Window:
        """`array[key]`, for a slice, an index or None on each of the first axes."""
        offset, dims, strides = self.offset, [], []
        axes = iter(zip(self.dims, self.strides))
        for item in key:
            size, stride = (1, 0) if item is None else next(axes)
            picked = range(size)[slice(None) if item is None else item]
            if isinstance(picked, range):
                dims.append(len(picked))
                strides.append(picked.step * stride if len(picked) > 1 else 0)
            offset += stride * (picked.start if isinstance(picked, range) else picked)
        for size, stride in axes:
            dims.append(size)
            strides.append(stride)
        return Window(offset, tuple(dims), tuple(strides))

    def along(self, axis: int, item: int | slice) -> Window:
        """Index or slice one axis."""
        return self.cut([*[slice(None)] * axis, item])


class Move(NamedTuple):
    """Copy a window of one input onto a window, of the same sizes, of one output."""

    source: Window
    target: Window
    input: int = 0
    output: int = 0


def moves(all_moves: Iterable[Move], zero_first: bool = False) -> Native:
    """The kernel call that makes these moves."""
    real = [_parameters(*move) for move in all_moves if 0 not in move.target.dims]
    return Native("moves", dict(zero_first=zero_first, count=len(real), moves=real))


def _parameters(source: Window, target: Window, input: int, output: int) -> dict[str, object]:
    sizes, strides = collapse(target.dims, [source.strides, target.strides])
    axes = [dict(size=n, source_stride=s, target_stride=t) for n, s, t in zip(sizes, *strides)]
    offsets = dict(source_offset=source.offset, target_offset=target.offset)
    return dict(offsets, source=input, target=output, rank=len(axes), axes=axes)


def copy_of(source: Window, input: int = 0) -> Native:
    """The kernel call whose one output is a window of one input."""
    return moves([Move(source, Window.of(source.dims), input)])


def view_as(dims: Sequence[int]) -> Native:
    """The kernel call that gives the first input's memory another shape."""
    return Native("view", dict(rank=len(dims), shape=dims))


def collapse(dims: Dims, strides: Sequence[Sequence[int]]) -> tuple[list[int], list[list[int]]]:
    """Join neighbouring axes that every window walks as one, so that inner loops are long."""
    sizes: list[int] = []
    joined: list[list[int]] = [[] for _ in strides]
    for axis, size in enumerate(dims):
        if size == 1:
            continue
        if sizes and all(kept[-1] == own[axis] * size for kept, own in zip(joined, strides)):
            size *= sizes.pop()
            joined = [kept[:-1] for kept in joined]
        sizes.append(size)
        joined = [[*kept, own[axis]] for kept, own in zip(joined, strides)]
    return (sizes, joined) if sizes else ([1], [[0] for _ in strides])
