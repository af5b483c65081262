"""Eigenvalues, singular values and other decompositions.

A change of the matrix, seen in the basis of its vectors, moves the values by its diagonal. The rest
turns the vectors towards one another, the more the closer their values are.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from minitf import ops
from minitf.core import FLOATS, Node, Spec, Tensor, TensorLike, convert_to_tensor, define_op
from minitf.ops import batching
from minitf.ops.composite import composite
from minitf.ops.linalg.solving import square_shape


def _over_gaps(turn: Tensor, values: Tensor) -> Tensor:
    """turn[i, j] / (values[j] - values[i]), and 0 where the two are equal."""
    return ops.divide_no_nan(turn, ops.expand_dims(values, -2) - ops.expand_dims(values, -1))


SelfAdjointEigV2 = define_op(
    "SelfAdjointEigV2",
    "a",
    infer=lambda a: [Spec(a.dtype, square_shape(a)[:-1]), Spec(a.dtype, square_shape(a))],
    reference=lambda a: list(np.linalg.eigh(a)),
    accepts=FLOATS,
    batch_rule=batching.unchanged,
)


@SelfAdjointEigV2.gradient("a", formula="v @ (diag(g_values) + v.T @ g_vectors / gaps) @ v.T")
def _(op: Node, g: list[Tensor]) -> Tensor:
    (values, v), (g_values, g_vectors) = op.outputs, g
    middle = ops.diag(g_values) + _over_gaps(ops.matmul(v, g_vectors, transpose_a=True), values)
    slope = ops.matmul(v @ middle, v, transpose_b=True)
    # Only the lower triangle is read, and each of its elements stands for two.
    both = ops.band_part(slope + ops.matrix_transpose(slope), -1, 0)
    return both - ops.band_part(slope, 0, 0)


def eigh(tensor: TensorLike, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The eigenvalues of a symmetric matrix, smallest first, and its eigenvectors as columns."""
    return SelfAdjointEigV2(tensor, name=name)


def eigvalsh(tensor: TensorLike, name: str | None = None) -> Tensor:
    """The eigenvalues of a symmetric matrix, smallest first."""
    return eigh(tensor, name)[0]


def _infer_svd(a: Spec, *, full_matrices: bool) -> list[Spec]:
    shape = a.shape.with_rank_at_least(2)
    sides = shape[-2], shape[-1]
    count = None if None in sides else min(sides)
    bases = [[side, side if full_matrices else count] for side in sides]
    return [Spec(a.dtype, shape[:-2] + own) for own in ([count], *bases)]


def _svd(a: np.ndarray, *, full_matrices: bool) -> list[np.ndarray]:
    if not np.isfinite(a).all():
        raise ValueError("the matrix holds NaN or infinity")  # LAPACK might never return.
    u, s, v_transposed = np.linalg.svd(a, full_matrices)
    return [s, u, v_transposed.swapaxes(-1, -2)]


Svd = define_op(
    "Svd", "a", infer=_infer_svd, reference=_svd, accepts=FLOATS, batch_rule=batching.unchanged
)


@Svd.gradient("a", formula="u @ (diag(g_s) + the turns of u and v) @ v.T")
def _(op: Node, g: list[Tensor]) -> Tensor:
    (s, u, v), (g_s, g_u, g_v) = op.outputs, g
    if op.attrs["full_matrices"]:
        raise ValueError("tf.linalg.svd has a gradient only with full_matrices=False.")
    row, column = ops.expand_dims(s, -2), ops.expand_dims(s, -1)

    def split(basis: Tensor, g: Tensor) -> tuple[Tensor, Tensor]:
        """How `g` turns the basis within its own span, and how it pulls it out of that span."""
        inside = ops.matmul(basis, g, transpose_a=True)
        turn = _over_gaps(inside - ops.matrix_transpose(inside), ops.square(s))
        return turn, ops.divide_no_nan(g - basis @ inside, row)

    (turn_u, pull_u), (turn_v, pull_v) = split(u, g_u), split(v, g_v)
    middle = ops.diag(g_s) + turn_u * row + column * turn_v
    return ops.matmul(u @ middle + pull_u, v, False, True) + ops.matmul(u, pull_v, False, True)


def svd(
    tensor: TensorLike,
    full_matrices: bool = False,
    compute_uv: bool = True,
    name: str | None = None,
) -> Any:
    """(s, u, v) with `tensor = u @ diag(s) @ v.T` and `s` falling; or `s` alone."""
    s, u, v = Svd(tensor, full_matrices=bool(full_matrices and compute_uv), name=name)
    return (s, u, v) if compute_uv else s


@composite
def pinv(a: TensorLike, rcond: Any = None, *, name: str | None = None) -> Tensor:
    """The pseudo-inverse. Singular values below `rcond` times the largest count as zero."""
    s, u, v = svd(a)
    if rcond is None:
        longer_side = ops.cast(ops.reduce_max(ops.shape(a)[-2:]), s.dtype)
        rcond = 10 * float(np.finfo(s.dtype.name).eps) * longer_side
    floor = ops.expand_dims(ops.reduce_max(s, -1) * rcond, -1)
    inverses = ops.divide_no_nan(1.0, ops.where(s > floor, s, 0))
    return ops.matmul(v * ops.expand_dims(inverses, -2), u, transpose_b=True)


@composite
def lstsq(
    matrix: TensorLike,
    rhs: TensorLike,
    l2_regularizer: Any = 0.0,
    fast: bool = True,
    name: str | None = None,
) -> Tensor:
    """The shortest `x` that minimises |matrix @ x - rhs|² + l2_regularizer * |x|².

    `fast` is only a hint.
    """
    if isinstance(l2_regularizer, (int, float)) and l2_regularizer == 0:
        return pinv(matrix) @ rhs
    a = convert_to_tensor(matrix)
    ridge = ops.eye(ops.shape(a)[-1], dtype=a.dtype) * ops.cast(l2_regularizer, a.dtype)
    return ops.solve(ops.matmul(a, a, True) + ridge, ops.matmul(a, rhs, True))


def _infer_qr(a: Spec, *, full_matrices: bool) -> list[Spec]:
    q = _infer_svd(a, full_matrices=full_matrices)[1]
    return [q, Spec(a.dtype, a.shape[:-2] + q.shape[-1:] + a.shape[-1:])]


Qr = define_op(
    "Qr",
    "a",
    infer=_infer_qr,
    reference=lambda a, *, full_matrices: [
        *np.linalg.qr(a, "complete" if full_matrices else "reduced")
    ],
    accepts=FLOATS,
    batch_rule=batching.unchanged,
)


@Qr.gradient("a", formula="(g_q + q @ mirrored(r @ g_r.T - g_q.T @ q)) @ inv(r).T")
def _(op: Node, g: list[Tensor]) -> Tensor:
    (q, r), (g_q, g_r) = op.outputs, g
    if not r.shape[-2:-1].is_compatible_with(r.shape[-1:]):
        raise ValueError(f"tf.linalg.qr has a gradient only if r is square, not {r.shape}.")
    middle = ops.matmul(r, g_r, transpose_b=True) - ops.matmul(g_q, q, transpose_a=True)
    lower = ops.band_part(middle, -1, 0)
    mirrored = lower + ops.matrix_transpose(lower) - ops.band_part(middle, 0, 0)
    return ops.matmul(g_q + q @ mirrored, ops.inv(r), transpose_b=True)


def qr(
    input: TensorLike, full_matrices: bool = False, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """(q, r) with `input = q @ r`: orthonormal columns, times an upper triangle."""
    return Qr(input, full_matrices=bool(full_matrices), name=name)
