"""A gradient that is zero but for a few rows.

Looking up 3 words in a table of 50,000 gives a gradient for 3 rows. `IndexedSlices` holds just
those, with their numbers. Sums, clipping and some optimizers keep it that way, and wherever else
it is used it turns into the whole tensor.

>>> g = IndexedSlices(ops.constant([1.0, 2.0]), ops.constant([2, 2]), [4])
>>> (g * 10).numpy()
array([ 0.,  0., 30.,  0.], dtype=float32)
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from minitf import ops
from minitf.core import (
    Concrete,
    EagerTensor,
    GraphTensor,
    Shape,
    Tensor,
    TensorLike,
    TensorShape,
    convert_to_tensor,
    eagerly,
    known_ints,
    listening,
)


class IndexedSlices(Concrete, Tensor):
    """The tensor of shape `dense_shape` that has `values[i]` added to its row `indices[i]`."""

    __hash__ = object.__hash__

    def __init__(
        self, values: TensorLike, indices: TensorLike, dense_shape: Shape | None = None
    ) -> None:
        self.values, self.indices = convert_to_tensor(values), convert_to_tensor(indices)
        self.dense_shape = None if dense_shape is None else convert_to_tensor(dense_shape)
        self.dtype = self.values.dtype
        self.shape = TensorShape(None if dense_shape is None else known_ints(self.dense_shape))
        self.dims = self.shape.sizes
        self._dense: Any = None

    def __tf_tensor__(self) -> Tensor:
        return convert_to_tensor(self.dense())

    def dense(self) -> Any:
        """The whole tensor."""
        if self.dense_shape is None:
            raise ValueError("These IndexedSlices have no dense_shape, so they are no tensor yet.")
        if self._dense is None:
            values = self.values
            with eagerly() if type(values) is EagerTensor else values.graph.inside(values.context):
                rows = self.dense_shape[0] if self.shape[0] is None else self.shape[0]
                self._dense = ops.unsorted_segment_sum(values, self.indices, rows)
        return self._dense

    def with_values(self, values: Tensor) -> IndexedSlices:
        """The same rows, holding other values."""
        return IndexedSlices(values, self.indices, self.dense_shape)

    def summed(self) -> IndexedSlices:
        """The same tensor, with no row named twice. Whatever squares the values needs that."""
        rows, places = ops.unique(ops.reshape(self.indices, [-1]))
        places = ops.reshape(places, ops.shape_of(self.indices))
        values = ops.unsorted_segment_sum(self.values, places, ops.size(rows))
        return IndexedSlices(values, rows, self.dense_shape)

    def numpy(self) -> Any:  # type: ignore[override]
        """The whole tensor as an array."""
        return self.dense().numpy()

    def _as_graph_element(self, graph: Any) -> Tensor:
        return self.dense()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.dense(), name)

    def __repr__(self) -> str:
        parts = f"indices={self.indices}, values={self.values}, dense_shape={self.dense_shape}"
        return f"IndexedSlices({parts})"


def rows_of_zeros(rows: Tensor, indices: Tensor, shape: Any) -> Tensor:
    """The gradient of a lookup. It is dense where something listens that must see all of it.

    In a graph it is dense too, but only computed if it is needed: see `sparse_form`.
    """
    rows = convert_to_tensor(rows)
    if type(rows) is not EagerTensor or any(r.follows((rows,)) for r in listening()):
        return ops.unsorted_segment_sum(rows, indices, shape[0])
    return _flat(rows, indices, shape)


def _flat(rows: Tensor, indices: Tensor, shape: Any) -> IndexedSlices:
    if indices.ndim != 1:
        count = ops.size(indices) if None in indices.dims else indices.shape.num_elements()
        rows, indices = ops.reshape(rows, [count, *shape[1:]]), ops.reshape(indices, [-1])
    return IndexedSlices(rows, indices, shape)


def add_up(terms: Sequence[Tensor]) -> Tensor:
    """The sum of several sparse gradients."""
    dtype = terms[0].indices.dtype
    indices = ops.concat([ops.cast(g.indices, dtype) for g in terms], 0)
    return IndexedSlices(ops.concat([g.values for g in terms], 0), indices, terms[0].dense_shape)


def sparse_form(g: Any, lookups: Sequence[GraphTensor], shape: Any) -> IndexedSlices:
    """A graph's gradient `g`, which is the sum of the gradients of `lookups`, as slices."""
    parts = [_flat(y.op.inputs[0], y.op.inputs[1], shape) for y in lookups]
    slices: Any = add_up(parts) if len(parts) > 1 else parts[0]
    slices._dense = g
    return slices
