"""Finding NaN and infinity.

They spread silently: one NaN in a weight soon makes every number NaN. `check_numerics` stops the
program at the first tensor that holds one, in the forward or the backward pass.
"""

import math
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import FLOATS, Node, Spec, Tensor, TensorLike, convert_to_tensor, define_op
from minitf.ops import batching
from minitf.ops.composite import composite


def _floats(x: Any) -> Tensor:
    x = convert_to_tensor(x)
    if not x.dtype.is_floating:
        raise TypeError(f"Only floats can be NaN or infinite, and this is {x.dtype.name}.")
    return x


@composite
def is_nan(x: TensorLike, name: str | None = None) -> Tensor:
    """Which elements are NaN: the only value that differs from itself."""
    x = _floats(x)
    return ops.not_equal(x, x)


@composite
def is_inf(x: TensorLike, name: str | None = None) -> Tensor:
    """Which elements are infinite, of either sign."""
    return ops.equal(ops.abs(_floats(x)), math.inf)


@composite
def is_finite(x: TensorLike, name: str | None = None) -> Tensor:
    """Which elements are neither NaN nor infinite."""
    return ops.abs(_floats(x)) < math.inf


@composite
def xlogy(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x * log(y), but 0 where x is 0, as an entropy needs."""
    x = convert_to_tensor(x)
    y = convert_to_tensor(y, x.dtype)
    return x * ops.log(ops.where(ops.equal(x, 0) & ~((y > 0) & is_finite(y)), 1, y))


def _checked(x: np.ndarray, *, message: str) -> np.ndarray:
    bad = ~np.isfinite(x)
    if bad.any():
        kinds = [kind for kind, test in [("Inf", np.isinf), ("NaN", np.isnan)] if test(x).any()]
        raise ValueError(
            f"{message} : Tensor had {' and '.join(kinds)} values, {bad.sum()} of {x.size}, "
            f"the first at {np.argwhere(bad)[0].tolist()}"
        )
    return x


CheckNumerics = define_op(
    "CheckNumerics",
    "x",
    infer=lambda x, *, message: Spec(x.dtype, x.shape),
    reference=_checked,
    accepts=FLOATS,
    stateful=True,
    linear_in="x",
    batch_rule=batching.unchanged,  # So that a tf.function runs it even if nothing uses its result.
)


@CheckNumerics.gradient("x", formula="check_numerics(g)")
def _(op: Node, g: Tensor) -> Tensor:
    return CheckNumerics(g, message=f"the gradient of: {op.attrs['message']}")


def check_numerics(tensor: TensorLike, message: str, name: str | None = None) -> Tensor:
    """`tensor` itself, or an error with `message` if it or its gradient holds NaN or infinity."""
    return CheckNumerics(tensor, message=str(message), name=name)
