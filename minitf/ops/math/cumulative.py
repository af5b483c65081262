"""Running sums and products, and the product of all.

The slope of a product for one factor is the product of the others. Dividing the whole by that
factor would be shorter, but gives 0 / 0 where the factor is zero. So no rule here divides.

>>> cumprod([2, 3, 4], exclusive=True).numpy()
array([1, 2, 6], dtype=int32)
"""

from __future__ import annotations

from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    NUMBERS,
    Axis,
    Node,
    OpDef,
    Spec,
    Tensor,
    TensorLike,
    axis_from_start,
    define_op,
    known_int,
)
from minitf.ops import batching
from minitf.ops.math.reductions import define_reduction, is_reduced, reduce, with_kept_axes


def _define_running(type: str, combine: np.ufunc, **more: Any) -> OpDef:
    def infer(x: Spec, axis: Spec, *, exclusive: bool, reverse: bool) -> Spec:
        if known_int(axis) is not None and x.dims is not None:
            axis_from_start(known_int(axis), len(x.dims))
        return Spec(x.dtype, x.shape)

    def reference(x: np.ndarray, axis: np.ndarray, *, exclusive: bool, reverse: bool) -> Any:
        direction = -1 if reverse else 1
        rows = np.moveaxis(x, axis.item(), 0)[::direction]
        if exclusive:
            rows = np.concatenate([np.full_like(rows[:1], combine.identity), rows[:-1]])
        totals = combine.accumulate(rows, dtype=np.float64 if x.dtype.kind == "f" else x.dtype)
        return np.moveaxis(totals[::direction], 0, axis.item())

    return define_op(
        type,
        "x axis:int",
        infer=infer,
        reference=reference,
        accepts=NUMBERS,
        static="axis",
        batch_rule=batching.shifting("axis"),
        **more,
    )


Cumsum = _define_running("Cumsum", np.add, linear_in="x")


@Cumsum.gradient("x", formula="cumsum(g), the other way")
def _(op: Node, g: Tensor) -> Tensor:
    return cumsum(g, op.inputs[1], op.attrs["exclusive"], not op.attrs["reverse"])


def cumsum(
    x: TensorLike,
    axis: Axis = 0,
    exclusive: bool = False,
    reverse: bool = False,
    name: str | None = None,
) -> Tensor:
    """The sums so far along `axis`. If `exclusive`, each leaves out its own element."""
    return Cumsum(x, axis, exclusive=bool(exclusive), reverse=bool(reverse), name=name)


Cumprod = _define_running("Cumprod", np.multiply)


@Cumprod.gradient("x", formula="(the factors before) * sum(g * the factors after)")
def _(op: Node, g: Tensor) -> Tensor:
    (x, axis), reverse = op.inputs, op.attrs["reverse"]
    size = ops.shape(x)[axis]

    def ahead(values: Tensor, distance: int) -> Tensor:
        """For each place, the value that far ahead, or 0 beyond the end."""
        step = ops.minimum(distance, size)
        places = ops.range(size) + (2 * size - step if reverse else step)
        padded = ops.concat([values, ops.zeros_like(values)], axis)
        return ops.gather(padded, places % ops.maximum(2 * size, 1), axis=axis)

    # after[i] = g[i] + x[i + 1] * after[i + 1]. Each round doubles how far ahead it has looked.
    after, factors = ahead(g, 1) if op.attrs["exclusive"] else g, ahead(x, 1)
    longest = 2**30 if known_int(size) is None else known_int(size)
    for distance in (2**n for n in range(max(longest - 1, 0).bit_length())):
        after = after + factors * ahead(after, distance)
        factors = factors * ahead(factors, distance)
    return cumprod(x, axis, True, reverse) * after


def cumprod(
    x: TensorLike,
    axis: Axis = 0,
    exclusive: bool = False,
    reverse: bool = False,
    name: str | None = None,
) -> Tensor:
    """The products so far along `axis`. If `exclusive`, each leaves out its own element."""
    return Cumprod(x, axis, exclusive=bool(exclusive), reverse=bool(reverse), name=name)


Prod = define_reduction("Prod", np.prod)


@Prod.gradient("x", formula="g * (the product of the others)")
def _(op: Node, g: Tensor) -> Tensor:
    (x, axes), (z,) = op.inputs, op.outputs
    # Move the reduced axes to the end, so that the factors of each product are one row.
    order = ops.argsort(ops.cast(is_reduced(x, axes), "int32"))
    moved = ops.transpose(x, order)
    rows = ops.reshape(moved, [ops.size(z), ops.size(x) // ops.maximum(ops.size(z), 1)])
    others = cumprod(rows, 1, exclusive=True) * cumprod(rows, 1, exclusive=True, reverse=True)
    others = ops.transpose(ops.reshape(others, ops.shape(moved)), ops.argsort(order))
    return with_kept_axes(op, g) * ops.reshape(others, ops.shape_of(x))


def reduce_prod(
    input_tensor: TensorLike,
    axis: Axis | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Tensor:
    """The product along `axis`, or of everything."""
    return reduce(Prod, input_tensor, axis, keepdims, name)
