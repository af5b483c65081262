"""Matrix products.

For z = a @ b, the gradients are `g @ b.T` and `a.T @ g`: the only products of those shapes that
fit. The transposes are flags of the op, so no matrix is ever turned over in memory.
"""

import math
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    NUMBERS,
    Native,
    Node,
    Operand,
    Spec,
    Tensor,
    TensorLike,
    TensorShape,
    broadcast_shapes,
    define_op,
)
from minitf.ops import batching
from minitf.ops.batching import Batch
from minitf.ops.math.elementwise import unbroadcast


def product_sizes(
    a: TensorShape, b: TensorShape, flip_a: bool, flip_b: bool
) -> tuple[Any, Any, Any]:
    """(m, n, k) for an m × k matrix times a k × n one, each on the last two axes."""
    if any(shape.rank is not None and shape.rank < 2 for shape in (a, b)):
        raise ValueError(
            f"both must be matrices, but their shapes are {a} and {b}.\n"
            "Make a vector a row with v[None, :] or a column with v[:, None]."
        )
    m, columns = (a[-1], a[-2]) if flip_a else (a[-2], a[-1])
    rows, n = (b[-1], b[-2]) if flip_b else (b[-2], b[-1])
    if None not in (columns, rows) and columns != rows:
        hint = f"\nThey fit if the second is transposed: transpose_b={not flip_b}." * (columns == n)
        raise ValueError(f"the first has {columns} columns and the second has {rows} rows.{hint}")
    return m, n, columns


def _multiply(a: np.ndarray, b: np.ndarray, flip_a: bool, flip_b: bool) -> np.ndarray:
    return np.matmul(a.swapaxes(-1, -2) if flip_a else a, b.swapaxes(-1, -2) if flip_b else b)


def _infer_product(a: Spec, b: Spec, *, transpose_a: bool, transpose_b: bool) -> Spec:
    m, n, _ = product_sizes(a.shape, b.shape, transpose_a, transpose_b)
    a.shape.with_rank(2), b.shape.with_rank(2)
    return Spec(a.dtype, [m, n])


def _operands(a: Spec, b: Spec, transpose_a: bool, transpose_b: bool) -> dict[str, int]:
    m, n, k = product_sizes(a.shape, b.shape, transpose_a, transpose_b)
    return dict(m=m, n=n, k=k, transpose_a=transpose_a, transpose_b=transpose_b)


def _native_product(a: Spec, b: Spec, *, transpose_a: bool, transpose_b: bool) -> Native:
    operands = _operands(a, b, transpose_a, transpose_b)
    return Native("matmul", dict(operands=operands, addend=False, relu=False))


MatMul = define_op(
    "MatMul",
    "a b",
    infer=_infer_product,
    reference=lambda a, b, *, transpose_a, transpose_b: _multiply(a, b, transpose_a, transpose_b),
    native=_native_product,
    accepts=NUMBERS,
    bilinear_in="a b",
)


def _infer_products(a: Spec, b: Spec, *, adj_x: bool, adj_y: bool) -> Spec:
    m, n, _ = product_sizes(a.shape, b.shape, adj_x, adj_y)
    return Spec(a.dtype, broadcast_shapes(a.shape[:-2], b.shape[:-2]) + [m, n])


def _native_products(a: Spec, b: Spec, *, adj_x: bool, adj_y: bool) -> Native:
    """Number the matrices of each input, and let broadcasting pair the numbers up."""
    if len(b.dims) == 2 and not adj_x:  # The rows of all of `a` make one tall matrix.
        tall = Spec(a.dtype, [math.prod(a.dims[:-1]), a.dims[-1]])
        return _native_product(tall, b, transpose_a=False, transpose_b=adj_y)
    numbers = [np.arange(math.prod(x.dims[:-2])).reshape(x.dims[:-2]) for x in (a, b)]
    pairs = np.stack(np.broadcast_arrays(*numbers), axis=-1).ravel().tolist()
    operands = _operands(a, b, adj_x, adj_y)
    return Native("batch_matmul", dict(operands=operands, count=len(pairs) // 2, pairs=pairs))


BatchMatMulV2 = define_op(
    "BatchMatMulV2",
    "a b",
    infer=_infer_products,
    reference=lambda a, b, *, adj_x, adj_y: _multiply(a, b, adj_x, adj_y),
    native=_native_products,
    accepts=NUMBERS,
    bilinear_in="a b",
    batch_rule=batching.broadcasting,
)


def _flags(op: Node) -> tuple[bool, bool]:
    names = ("transpose_a", "transpose_b") if op.op_def is MatMul else ("adj_x", "adj_y")
    return op.attrs[names[0]], op.attrs[names[1]]


def _like(op: Node, a: Tensor, b: Tensor, flip_a: bool, flip_b: bool) -> Tensor:
    """Another product of the kind that `op` is."""
    if op.op_def is MatMul:
        return MatMul(a, b, transpose_a=flip_a, transpose_b=flip_b)
    return BatchMatMulV2(a, b, adj_x=flip_a, adj_y=flip_b)


@MatMul.gradient("a", formula="g @ b.T")
@BatchMatMulV2.gradient("a", formula="g @ b.T")
def _(op: Node, g: Tensor) -> Tensor:
    (a, b), (flip_a, flip_b) = op.inputs, _flags(op)
    partial = _like(op, b, g, flip_b, True) if flip_a else _like(op, g, b, False, not flip_b)
    return partial if op.op_def is MatMul else unbroadcast(partial, a)


@MatMul.gradient("b", formula="a.T @ g")
@BatchMatMulV2.gradient("b", formula="a.T @ g")
def _(op: Node, g: Tensor) -> Tensor:
    (a, b), (flip_a, flip_b) = op.inputs, _flags(op)
    if op.op_def is BatchMatMulV2 and b.ndim == 2 and all(b.dims) and not flip_a:
        # One product over all rows, in place of one for each matrix of `a` and then their sum.
        a, g = ops.reshape(a, [-1, b.dims[flip_b]]), ops.reshape(g, [-1, b.dims[not flip_b]])
        return MatMul(*((g, a) if flip_b else (a, g)), transpose_a=True, transpose_b=False)
    partial = _like(op, g, a, True, flip_a) if flip_b else _like(op, a, g, not flip_a, False)
    return partial if op.op_def is MatMul else unbroadcast(partial, b)


@MatMul.batch
def _(op: Node, batch: Batch) -> Any:
    (a, b), (flip_a, flip_b) = batch.inputs, _flags(op)
    if not batch.batched[1]:  # The rows of all examples make one tall matrix.
        a = ops.matrix_transpose(a) if flip_a else a
        z = _like(op, batching.folded(a), b, False, flip_b)
        return ops.reshape(z, [*batching.sizes(a)[:2], batching.sizes(z)[1]])
    if not batch.batched[0]:  # Likewise for their columns: (a @ b).T is b.T @ a.T.
        b = b if flip_b else ops.matrix_transpose(b)
        z = _like(op, batching.folded(b), a, False, not flip_a)
        return ops.matrix_transpose(ops.reshape(z, [*batching.sizes(b)[:2], batching.sizes(z)[1]]))
    if op.inputs[0].shape[0 if flip_a else 1] == 1:  # An outer product has nothing to add up.
        return ops.reshape(a, [batch.size, batch.sizes(0)[flip_a], 1]) * ops.reshape(
            b, [batch.size, 1, batch.sizes(1)[not flip_b]]
        )
    return BatchMatMulV2(a, b, adj_x=flip_a, adj_y=flip_b)


def _is_stack(x: Any) -> bool:
    """Whether `x` is, or may be, more than one matrix."""
    if isinstance(x, Operand):
        return (dims := x.dims) is None or len(dims) > 2
    depth = 0
    while isinstance(x, (list, tuple)) and x:
        x, depth = x[0], depth + 1
    return depth + (2 if x.ndim is None else x.ndim) > 2 if hasattr(x, "ndim") else depth > 2


def matmul(
    a: TensorLike,
    b: TensorLike,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    *,
    name: str | None = None,
) -> Tensor:
    """a @ b. Axes before the last two are batches, and broadcast. Sparseness is only a hint."""
    flip_a, flip_b = bool(transpose_a or adjoint_a), bool(transpose_b or adjoint_b)
    if _is_stack(a) or _is_stack(b):
        return BatchMatMulV2(a, b, adj_x=flip_a, adj_y=flip_b, name=name or "MatMul")
    return MatMul(a, b, transpose_a=flip_a, transpose_b=flip_b, name=name)
