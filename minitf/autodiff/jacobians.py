"""Whole matrices of derivatives, one backward pass for each row.

A backward pass seeded with 1 at one element of `y`, and 0 elsewhere, gives that element's gradient.
`map_fn` makes the passes: in Python for eager tensors, and as one loop in a graph.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from minitf import ops
from minitf.autodiff.reverse import as_list, gradients
from minitf.control_flow import map_fn
from minitf.core import Tensor, TensorShape, convert_to_tensor, name_scope

Backward = Callable[[Tensor], list[Any]]


def _rows(backward: Backward, y: Tensor, xs: list[Any], batch_axes: int) -> list[Any]:
    """For each x, its gradients stacked over the elements of `y` after its first `batch_axes`."""
    shape = ops.shape(y)[batch_axes:]
    count = y.shape[batch_axes:].num_elements()
    count = ops.size(ops.zeros(shape, bool)) if count is None else count
    connected = [count == 0 if isinstance(count, int) else False] * len(xs)

    def row(index: Tensor) -> list[Tensor]:
        pattern = ops.reshape(ops.cast(ops.equal(ops.range(count), index), y.dtype), shape)
        grads = backward(ops.broadcast_to(pattern, ops.shape_of(y)))
        connected[:] = [g is not None for g in grads]
        return [ops.zeros_like(x) if g is None else g for x, g in zip(xs, grads)]

    stacked = map_fn(row, ops.range(count), fn_output_signature=[x.dtype for x in xs])
    return [rows if found else None for rows, found in zip(stacked, connected)]


def _shaped(rows: Tensor, y: Tensor, x: Any, batch_axes: int) -> Tensor:
    result = ops.reshape(rows, ops.concat([ops.shape(y), ops.shape(x)[batch_axes:]], 0))
    result.set_shape(TensorShape(y.shape) + x.shape[batch_axes:])
    return result


def jacobian(backward: Backward, y: Tensor, xs: list[Any]) -> list[Any]:
    """dy[i...] / dx[j...] at [i..., j...], for each x; None where `y` does not depend on it."""
    return [
        None if rows is None else _shaped(rows, y, x, 0)
        for rows, x in zip(_rows(backward, y, xs, 0), xs)
    ]


def batch_jacobian(backward: Backward, y: Tensor, x: Any) -> Any:
    """dy[b, i...] / dx[b, j...] at [b, i..., j...]. One pass serves every row of the batch."""
    if not (y.shape[:1].is_compatible_with(x.shape[:1]) and min(y.ndim or 2, x.ndim or 2) >= 2):
        raise ValueError(
            f"batch_jacobian needs two axes or more and equal batch sizes, not {y.shape} and"
            f" {x.shape}."
        )
    (rows,) = _rows(backward, y, [x], 1)
    if rows is None:
        return None
    by_pass = ops.reshape(rows, [ops.shape(rows)[0], ops.shape(x)[0], -1])
    return _shaped(ops.transpose(by_pass, [1, 0, 2]), y, x, 1)


def hessians(
    ys: Any,
    xs: Any,
    gate_gradients: bool = False,
    aggregation_method: int | None = None,
    name: str = "hessians",
) -> list[Tensor]:
    """The second derivatives of the sum of `ys` for each of `xs`, in the shape of that x twice."""
    options: dict[str, Any] = {
        "gate_gradients": gate_gradients,
        "aggregation_method": aggregation_method,
        "unconnected_gradients": "zero",
    }

    def hessian(slope: Tensor, x: Any) -> Tensor:
        return jacobian(lambda seed: gradients(slope, x, seed, **options), slope, [x])[0]

    with name_scope(name):
        return list(map(hessian, map(convert_to_tensor, gradients(ys, xs, **options)), as_list(xs)))
