"""`TensorArray`: a list of tensors that a loop can fill, one for each trip.

>>> squares = TensorArray("int32", size=3)
>>> for i in range(3):
...     squares = squares.write(i, i * i)
>>> squares.stack().numpy()
array([0, 1, 4], dtype=int32)
"""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any

from minitf import ops
from minitf.control_flow import lists, stacking
from minitf.control_flow.checks import mistake
from minitf.core import (
    Tensor,
    TensorLike,
    TensorShape,
    as_dtype,
    as_shape,
    convert_to_tensor,
    errors,
    executing_eagerly,
    known_value,
)


class TensorArray:
    """A list of `size` tensors, or more if `dynamic_size`. An element that is not written is zeros.

    Each change returns the array to use from then on. With `infer_shape`, all elements must have
    the shape of the first. With `clear_after_read=True`, an eager element can be read only once.

    In a graph, `flow` is the tensor that holds the list. In eager mode it is a Python list.
    """

    def __init__(
        self,
        dtype: Any,
        size: Any = None,
        dynamic_size: bool | None = None,
        clear_after_read: bool | None = None,
        *,
        tensor_array_name: str | None = None,
        infer_shape: bool = True,
        element_shape: Any = None,
        name: str | None = None,
    ) -> None:
        if size is None:
            raise ValueError("A TensorArray needs a size. With dynamic_size=True it may be 0.")
        self.dtype, self.dynamic_size = as_dtype(dtype), bool(dynamic_size)
        self._infer_shape, self._clears = infer_shape, bool(clear_after_read)
        self._cleared: frozenset[int] = frozenset()
        self._shared = {"shape": as_shape(element_shape)}  # What a loop's body learns, all know.
        size = convert_to_tensor(size, dtype_hint="int32")
        length = known_value(size)
        self._length = None if dynamic_size else length
        if length is not None and length.ndim == 0:
            _check_length(length)
        self.flow: Any
        if executing_eagerly():
            self.flow = [None] * int(size)
        else:
            self.flow = lists.TensorListReserve(
                self._shape_input,
                size,
                element_dtype=self.dtype,
                name=name or tensor_array_name or "TensorArray",
            )

    @property
    def element_shape(self) -> TensorShape:
        """What is known of the shape of every element."""
        return self._shared["shape"]

    @property
    def _shape_input(self) -> Any:
        return lists.shape_input(self.element_shape)

    def with_flow(self, flow: Any) -> TensorArray:
        """An array like this one that holds another list."""
        twin = copy.copy(self)
        twin.flow, twin._cleared = flow, frozenset()
        return twin

    def _admit(self, shape: TensorShape) -> None:
        if not self.element_shape.is_compatible_with(shape):
            raise ValueError(
                f"This TensorArray holds elements of shape {self.element_shape}, not {shape}.\n"
                "Make it with infer_shape=False if they should differ."
            )
        if self._infer_shape:
            self._shared["shape"] = self.element_shape.merge_with(shape)

    def _place(self, index: Any, length: float) -> int:
        if not 0 <= int(index) < length:
            message = (
                f"Index {int(index)} is out of range for a TensorArray of size {len(self.flow)}."
            )
            raise errors.OutOfRangeError(None, None, message)
        return int(index)

    def _unwritten_shape(self) -> Any:
        """In eager mode, the shape of the zeros that stand for an element that was not written."""
        if self.element_shape.is_fully_defined():
            return self.element_shape.dims
        for item in self.flow:
            if item is not None:
                return item.dims
        raise ValueError(
            "No element of this TensorArray was written, so their shape is unknown.\n"
            "Write one first, or give it an element_shape."
        )

    def size(self, name: str | None = None) -> Tensor:
        """The number of elements."""
        if isinstance(self.flow, list):
            return ops.constant(len(self.flow))
        return lists.TensorListLength(self.flow, name=name)

    def write(self, index: Any, value: TensorLike, name: str | None = None) -> TensorArray:
        """The array with `value` at `index`."""
        value = convert_to_tensor(value, self.dtype)
        self._admit(value.shape)
        if isinstance(self.flow, list):
            place = self._place(index, float("inf") if self.dynamic_size else len(self.flow))
            _check_length(place + 1)
            self.flow += [None] * (place + 1 - len(self.flow))
            self.flow[place] = value
            self._cleared -= {place}
            return self
        grows = self.dynamic_size
        return self.with_flow(
            lists.TensorListSetItem(
                self.flow, index, value, resize_if_index_out_of_bounds=grows, name=name
            )
        )

    def read(self, index: Any, name: str | None = None) -> Tensor:
        """The element at `index`."""
        if isinstance(self.flow, list):
            place = self._place(index, len(self.flow))
            if place in self._cleared:
                message = f"Element {place} was read before, and clear_after_read is set."
                raise errors.InvalidArgumentError(None, None, message)
            if (item := self.flow[place]) is None:
                return ops.zeros(self._unwritten_shape(), self.dtype)
            if self._clears:
                self._cleared |= {place}
            return item
        return lists.TensorListGetItem(
            self.flow, index, self._shape_input, element_dtype=self.dtype, name=name
        )

    def stack(self, name: str | None = None) -> Tensor:
        """All elements, joined along a new first axis."""
        if not isinstance(self.flow, list):
            count = -1 if self._length is None else int(self._length)
            return stacking.TensorListStack(
                self.flow,
                self._shape_input,
                element_dtype=self.dtype,
                num_elements=count,
                name=name,
            )
        if not self.flow:
            return ops.zeros(
                [0, *(size or 0 for size in self.element_shape.dims or ())], self.dtype
            )
        written = {i: item for i, item in enumerate(self.flow) if item is not None}
        if len(written) == len(self.flow):
            return ops.stack(self.flow)
        zeros = ops.zeros([len(self.flow), *self._unwritten_shape()], self.dtype)
        if not written:
            return zeros
        rows = ops.stack(list(written.values()))
        return ops.tensor_scatter_nd_update(zeros, [[i] for i in written], rows)

    def unstack(self, value: TensorLike, name: str | None = None) -> TensorArray:
        """The array whose elements are the rows of `value`."""
        value = convert_to_tensor(value, self.dtype)
        self._admit(value.shape.with_rank_at_least(1)[1:])
        eager = isinstance(self.flow, list)
        twin = self.with_flow(
            ops.unstack(value)
            if eager
            else stacking.TensorListFromTensor(value, self._shape_input, name=name)
        )
        twin._length = None if self.dynamic_size else value.shape[0]
        return twin

    def gather(self, indices: TensorLike, name: str | None = None) -> Tensor:
        """The elements at `indices`, stacked."""
        return ops.gather(self.stack(), indices, name=name)

    scatter: Callable[..., TensorArray]  # It is a loop, so it stands in `folds.py`.

    def concat(self, name: str | None = None) -> Tensor:
        """All elements, joined along their first axis."""
        if isinstance(self.flow, list):
            return ops.concat([self.read(i) for i in range(len(self.flow))], 0)
        return stacking.TensorListConcatV2(
            self.flow, self._shape_input, [], element_dtype=self.dtype, name=name
        )[0]

    def split(self, value: TensorLike, lengths: TensorLike, name: str | None = None) -> TensorArray:
        """The array whose elements are consecutive parts of `value`, of these lengths."""
        value, lengths = convert_to_tensor(value, self.dtype), ops.cast(lengths, "int64")
        self._admit([None] + value.shape.with_rank_at_least(1)[1:])
        eager = isinstance(self.flow, list)
        twin = self.with_flow(
            ops.split(value, lengths)
            if eager
            else stacking.TensorListSplit(value, -1, lengths, name=name)
        )
        twin._length = None if self.dynamic_size else lengths.shape[0]
        return twin

    def identity(self) -> TensorArray:
        """The same array, from an op that can have control dependencies."""
        return self if isinstance(self.flow, list) else self.with_flow(ops.identity(self.flow))


def _check_length(length: Any) -> None:
    try:
        lists.checked_length(length)
    except ValueError as error:
        raise mistake(ValueError, "tf.TensorArray", str(error)) from None


def flow_of(value: TensorLike, dtype_hint: Any = None) -> Any:
    """The tensor that takes `value`, which may be a `TensorArray`, through a cond or a loop."""
    if isinstance(value, TensorArray):
        return value.flow
    return convert_to_tensor(value, dtype_hint=dtype_hint)


def either_array(one: TensorArray, other: TensorArray, flow: Tensor) -> TensorArray:
    """The array for a `flow` that is the one's or the other's. It knows what holds for both."""
    twin = one.with_flow(flow)
    if other._shared is not one._shared:
        shape = one.element_shape.most_specific_compatible_shape(other.element_shape)
        twin._shared = {"shape": shape}
    twin._length = one._length if one._length == other._length else None
    return twin
