"""Inverses, determinants and linear systems, for batches of small matrices.

All the rules follow from one fact: if `a @ z = b`, then a small change obeys
`a @ dz = db - da @ z`. So the gradient of a solution is one more solution, with `a` transposed.
"""

from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    FLOATS,
    GraphTensor,
    Node,
    Spec,
    Tensor,
    TensorLike,
    TensorShape,
    broadcast_shapes,
    convert_to_tensor,
    define_op,
)
from minitf.ops import batching
from minitf.ops.composite import composite
from minitf.ops.math.elementwise import unbroadcast


def square_shape(a: Spec) -> TensorShape:
    """For shape rules: the shape of `a`, which must hold square matrices."""
    shape = a.shape.with_rank_at_least(2)
    if not shape[-2:-1].is_compatible_with(shape[-1:]):
        raise ValueError(f"the matrix must be square, not {shape[-2]} by {shape[-1]}")
    size = shape[-2:-1].merge_with(shape[-1:])
    return shape[:-2] + size + size


def _turned(a: np.ndarray, adjoint: bool) -> np.ndarray:
    return a.swapaxes(-1, -2) if adjoint else a


def _solve(a: np.ndarray, b: np.ndarray, *, adjoint: bool) -> np.ndarray:
    rank = max(a.ndim, b.ndim)  # With one axis fewer, NumPy 1 would take `b` for vectors.
    try:
        return np.linalg.solve(_turned(a, adjoint), b[(None,) * (rank - b.ndim)])
    except np.linalg.LinAlgError:
        raise ValueError("the matrix is not invertible") from None


MatrixInverse = define_op(
    "MatrixInverse",
    "a",
    infer=lambda a, *, adjoint: Spec(a.dtype, square_shape(a)),
    reference=lambda a, *, adjoint: _solve(a, np.eye(a.shape[-1]), adjoint=adjoint),
    accepts=FLOATS,
    batch_rule=batching.unchanged,
)


@MatrixInverse.gradient("a", formula="-z.T @ g @ z.T")
def _(op: Node, g: Tensor) -> Tensor:
    (z,) = op.outputs
    slope = -ops.matmul(z, ops.matmul(g, z, transpose_b=True), transpose_a=True)
    return ops.matrix_transpose(slope) if op.attrs["adjoint"] else slope


def inv(input: TensorLike, adjoint: bool = False, name: str | None = None) -> Tensor:
    """The inverse of each matrix, or with `adjoint` of its transpose."""
    return MatrixInverse(input, adjoint=bool(adjoint), name=name)


MatrixDeterminant = define_op(
    "MatrixDeterminant",
    "a",
    infer=lambda a: Spec(a.dtype, square_shape(a)[:-2]),
    reference=np.linalg.det,
    accepts=FLOATS,
    batch_rule=batching.unchanged,
)


@MatrixDeterminant.gradient("a", formula="g * z * inv(a).T")
def _(op: Node, g: Tensor) -> Tensor:
    return (g * op.outputs[0])[..., None, None] * inv(op.inputs[0], adjoint=True)


def det(input: TensorLike, name: str | None = None) -> Tensor:
    """The determinant of each matrix. Its gradient needs the matrix to be invertible."""
    return MatrixDeterminant(input, name=name)


LogMatrixDeterminant = define_op(
    "LogMatrixDeterminant",
    "a",
    infer=lambda a: [Spec(a.dtype, square_shape(a)[:-2])] * 2,
    reference=lambda a: list(np.linalg.slogdet(a)),
    accepts=FLOATS,
    batch_rule=batching.unchanged,
)


@LogMatrixDeterminant.gradient("a", formula="g * inv(a).T")
def _(op: Node, g: list[Tensor]) -> Tensor:
    return g[1][..., None, None] * inv(op.inputs[0], adjoint=True)


def slogdet(input: TensorLike, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The sign of each determinant, and the logarithm of its size."""
    return LogMatrixDeterminant(input, name=name)


def _infer_solution(a: Spec, b: Spec, **attrs: bool) -> Spec:
    matrix, rhs = square_shape(a), b.shape.with_rank_at_least(2)
    if not matrix[-1:].is_compatible_with(rhs[-2:-1]):
        raise ValueError(f"the matrix has {matrix[-1]} rows and the right-hand side {rhs[-2]}")
    rows = matrix[-1:].merge_with(rhs[-2:-1])
    return Spec(a.dtype, broadcast_shapes(matrix[:-2], rhs[:-2]) + rows + rhs[-1:])


def _triangular_solve(a: np.ndarray, b: np.ndarray, *, lower: bool, adjoint: bool) -> np.ndarray:
    return _solve(np.tril(a) if lower else np.triu(a), b, adjoint=adjoint)


MatrixSolve = define_op(
    "MatrixSolve",
    "a b",
    infer=_infer_solution,
    reference=_solve,
    accepts=FLOATS,
    batch_rule=batching.broadcasting,
)
MatrixTriangularSolve = define_op(
    "MatrixTriangularSolve",
    "a b",
    infer=_infer_solution,
    reference=_triangular_solve,
    accepts=FLOATS,
    batch_rule=batching.broadcasting,
)


@MatrixSolve.gradients(formula="b: solve(a.T, g); a: -solve(a.T, g) @ z.T")
@MatrixTriangularSolve.gradients(formula="b: solve(a.T, g); a: -solve(a.T, g) @ z.T")
def _(op: Node, g: Tensor) -> list[Tensor]:
    (a, b), (z,), adjoint = op.inputs, op.outputs, op.attrs["adjoint"]
    for_b = op.op_def(a, g, **{**op.attrs, "adjoint": not adjoint})
    left, right = (z, for_b) if adjoint else (for_b, z)
    for_a = -ops.matmul(left, right, transpose_b=True)
    if op.op_def is MatrixTriangularSolve:
        for_a = ops.band_part(for_a, *((-1, 0) if op.attrs["lower"] else (0, -1)))
    return [unbroadcast(for_a, a), unbroadcast(for_b, b)]


def solve(matrix: Any, rhs: Any, adjoint: bool = False, name: str | None = None) -> Tensor:
    """The `x` for which `matrix @ x = rhs`; with `adjoint`, the matrix is transposed first."""
    shapes = [x.shape for x in (matrix, rhs) if isinstance(x, GraphTensor)]
    if len(shapes) == 2 and not shapes[0][:-2].is_compatible_with(shapes[1][:-2]):
        # TensorFlow's op does not broadcast, so a graph that may be exported does that first.
        matrix, rhs = matrix + _zero_batch(rhs), rhs + _zero_batch(matrix)
    return MatrixSolve(matrix, rhs, adjoint=bool(adjoint), name=name)


def _zero_batch(x: Tensor) -> Tensor:
    return ops.zeros(ops.concat([ops.shape(x)[:-2], [1, 1]], 0), x.dtype)


def triangular_solve(
    matrix: TensorLike,
    rhs: TensorLike,
    lower: bool = True,
    adjoint: bool = False,
    name: str | None = None,
) -> Tensor:
    """`solve`, which reads only the lower triangle of the matrix, or only the upper one."""
    return MatrixTriangularSolve(matrix, rhs, lower=bool(lower), adjoint=bool(adjoint), name=name)


def _cholesky(a: np.ndarray) -> np.ndarray:
    try:
        return np.linalg.cholesky(a)
    except np.linalg.LinAlgError:
        raise ValueError(
            "the matrix is not positive definite.\nAdding a small multiple of tf.eye may help."
        ) from None


Cholesky = define_op(
    "Cholesky",
    "a",
    infer=lambda a: Spec(a.dtype, square_shape(a)),
    reference=_cholesky,
    accepts=FLOATS,
    batch_rule=batching.unchanged,
)


@Cholesky.gradient("a", formula="symmetric(inv(z).T @ lower_half(z.T @ g) @ inv(z))")
def _(op: Node, g: Tensor) -> Tensor:
    (z,) = op.outputs
    middle = ops.matmul(z, g, transpose_a=True)
    middle = ops.band_part(middle, -1, 0) - ops.band_part(middle, 0, 0) / 2
    inverse = inv(z)
    slope = ops.matmul(inverse, middle, transpose_a=True) @ inverse
    return (slope + ops.matrix_transpose(slope)) / 2


def cholesky(input: TensorLike, name: str | None = None) -> Tensor:
    """The lower triangular `l` with `l @ l.T = input`, for a symmetric, positive definite input."""
    return Cholesky(input, name=name)


@composite
def cholesky_solve(chol: TensorLike, rhs: TensorLike, name: str | None = None) -> Tensor:
    """`solve(a, rhs)`, given `chol = cholesky(a)`."""
    chol = convert_to_tensor(chol)
    return triangular_solve(chol, triangular_solve(chol, rhs), adjoint=True)


@composite
def logdet(matrix: TensorLike, name: str | None = None) -> Tensor:
    """log(det(matrix)) of a positive definite matrix, even where the determinant would overflow."""
    return 2 * ops.reduce_sum(ops.log(ops.diag_part(cholesky(matrix))), -1)
