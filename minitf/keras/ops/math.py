"""The part of `keras.ops` that is mathematics beyond NumPy."""

from typing import Any

from minitf import ops
from minitf.core import TensorLike, convert_to_tensor as _tensor
from minitf.keras.engine.operators import symbolic_too
from minitf.keras.ops.operands import alike, reduction, unary

__all__ = ["erf", "logsumexp", "norm", "rsqrt", "top_k"]

erf = unary("erf", ops.erf, family="math")
rsqrt = unary("rsqrt", ops.rsqrt, family="math")
logsumexp = reduction("logsumexp", ops.reduce_logsumexp, float, "math")


@symbolic_too
def top_k(x: TensorLike, k: int, sorted: bool = True) -> Any:
    """The `k` largest of each row, and their places."""
    return tuple(ops.top_k(x, k, sorted))


def norm(x: TensorLike, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    """The length of vectors, or the Frobenius norm of matrices."""
    if ord not in (None, "fro") and _tensor(x).ndim != 1 and not isinstance(axis, int):
        raise NotImplementedError("Of the norms of matrices, keras.ops.norm has only Frobenius's.")
    return ops.norm(
        alike(x, floats=True)[0],
        ord="euclidean" if ord in (None, "fro") else ord,
        axis=axis,
        keepdims=keepdims,
    )
