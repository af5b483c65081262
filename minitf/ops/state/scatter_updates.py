"""Read or change some rows or elements of a variable.

Adding rows is an op that touches only those rows, which is what makes a sparse step cheap. The
others build the whole new value.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    NUMBERS,
    EagerTensor,
    Native,
    Spec,
    Tensor,
    TensorLike,
    convert_to_tensor,
    define_op,
    method_of,
)
from minitf.ops.array.indexed_slices import IndexedSlices
from minitf.ops.state.variable import Variable
from minitf.ops.state.variable_ops import value_of
from minitf_c.tensor import from_numpy, store


def _infer_rows(handle: Spec, indices: Spec, rows: Spec) -> list[Spec]:
    if handle.dtype.element != rows.dtype:
        raise TypeError(f"the variable does not hold {rows.dtype.name}")
    rows.shape.assert_is_compatible_with(indices.shape + handle.shape[1:])
    return []


def _add_rows(handle: EagerTensor, indices: np.ndarray, rows: np.ndarray) -> list[Any]:
    table = np.array(value_of(handle).numpy())
    if not table.ndim or rows.shape != indices.shape + table.shape[1:]:
        raise ValueError(f"rows of shape {rows.shape} do not fit a variable of shape {table.shape}")
    for index in indices[(indices < 0) | (indices >= len(table))][:1]:
        raise IndexError(f"index {index} is out of range for a variable of {len(table)} rows")
    np.add.at(table, indices, rows)
    store(handle, from_numpy(table, handle.dtype.element.kind))  # type: ignore[union-attr]
    return []


ResourceScatterAdd = define_op(
    "ResourceScatterAdd",
    "resource:resource indices:int updates",
    infer=_infer_rows,
    reference=_add_rows,
    native=lambda *inputs: Native("add_rows"),
    accepts=NUMBERS,
    stateful=True,
    differentiable=False,
)


def add_rows(variable: Variable, indices: Tensor, rows: TensorLike, name: str | None = None) -> Any:
    """`variable[indices] += rows`, in place. In a graph, the op that does it."""
    return ResourceScatterAdd(variable.handle, indices, rows, name=name)


def _parts(variable: Variable, delta: IndexedSlices) -> tuple[Tensor, Tensor]:
    """The indices, and a row for each."""
    if not isinstance(delta, IndexedSlices):
        raise TypeError(f"A scatter takes tf.IndexedSlices(values, indices), not {delta!r:.80}.")
    rows = convert_to_tensor(delta.values, variable.dtype)
    if rows.dims == ():
        shape = ops.concat([ops.shape(delta.indices), ops.shape(variable)[1:]], 0)
        rows = ops.broadcast_to(rows, shape)
    return delta.indices, rows


def _by_rows(name: str, doc: str, change: Callable[[Variable, Tensor, Tensor, Any], Any]) -> None:
    def method(
        self: Variable,
        sparse_delta: IndexedSlices,
        use_locking: bool = False,
        name: str | None = None,
    ) -> Any:
        return self._after(change(self, *_parts(self, sparse_delta), name), True)

    method.__name__, method.__doc__ = name, f"{doc} at the rows that `sparse_delta` names."
    method_of(Variable)(method)


def _by_positions(name: str, doc: str, change: Callable[..., Tensor]) -> None:
    def method(
        self: Variable, indices: TensorLike, updates: TensorLike, name: str | None = None
    ) -> Any:
        return self.assign(change(self, indices, convert_to_tensor(updates, self.dtype)), name=name)

    method.__name__, method.__doc__ = name, f"{doc} at the positions, as `tf.scatter_nd` has them."
    method_of(Variable)(method)


def _assigning(new_value: Callable[[Tensor, Tensor, Tensor], Tensor]) -> Any:
    def change(variable: Variable, indices: Tensor, rows: Tensor, name: str | None) -> Any:
        old = variable.read_value()
        indices = ops.gather(ops.range(ops.shape(old)[0]), indices)  # It refuses a wrong one.
        return variable.assign(new_value(old, indices, rows), name=name, read_value=False)

    return change


def _updated(old: Tensor, indices: Tensor, rows: Tensor) -> Tensor:
    return ops.tensor_scatter_nd_update(old, indices[..., None], rows)


def _largest(old: Tensor, indices: Tensor, rows: Tensor) -> Tensor:
    return ops.maximum(old, ops.unsorted_segment_max(rows, indices, ops.shape(old)[0]))


def _smallest(old: Tensor, indices: Tensor, rows: Tensor) -> Tensor:
    return ops.minimum(old, ops.unsorted_segment_min(rows, indices, ops.shape(old)[0]))


def _factors(old: Tensor, indices: Tensor, rows: Tensor) -> Tensor:
    """For each row of `old`, the product of the `rows` for it."""
    named = ops.equal(ops.reshape(indices, [-1, 1]), ops.range(ops.shape(old)[0]))
    rows = ops.reshape(rows, ops.concat([[-1, 1], ops.shape(old)[1:]], 0))
    named = ops.reshape(named, ops.concat([ops.shape(named), ops.ones([old.ndim - 1], "int32")], 0))
    return ops.reduce_prod(ops.where(named, rows, 1), 0)


_by_rows("scatter_add", "Add", add_rows)
_by_rows(
    "scatter_sub", "Subtract", lambda v, indices, rows, name: add_rows(v, indices, -rows, name)
)
_by_rows("scatter_update", "Replace the values", _assigning(_updated))
_by_rows("scatter_max", "Keep the larger values", _assigning(_largest))
_by_rows("scatter_min", "Keep the smaller values", _assigning(_smallest))
_by_rows("scatter_mul", "Multiply", _assigning(lambda old, *new: old * _factors(old, *new)))
_by_rows(
    "scatter_div",
    "Divide",
    _assigning(lambda old, *new: ops.cast(old / _factors(old, *new), old.dtype)),
)
_by_positions("scatter_nd_add", "Add", lambda *args: ops.tensor_scatter_nd_add(*args))
_by_positions("scatter_nd_sub", "Subtract", lambda *args: ops.tensor_scatter_nd_sub(*args))
_by_positions(
    "scatter_nd_update", "Replace the values", lambda *args: ops.tensor_scatter_nd_update(*args)
)


@method_of(Variable)
def sparse_read(self: Variable, indices: TensorLike, name: str | None = None) -> Tensor:
    """The rows at `indices`."""
    return ops.gather(self, indices, name=name)
