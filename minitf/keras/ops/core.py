"""The part of `keras.ops` that converts, measures and loops."""

from typing import Any

import numpy as np

from minitf import control_flow, ops
from minitf.core import DTypeLike, Operand, TensorLike, as_dtype, convert_to_tensor as _tensor
from minitf.keras.engine.operators import symbolic_too
from minitf.keras.engine.symbolic import KerasTensor
from minitf.keras.engine.tensors import sizes_of
from minitf.keras.ops.operands import unary

__all__ = [
    "cast",
    "cond",
    "convert_to_numpy",
    "convert_to_tensor",
    "dtype",
    "fori_loop",
    "is_tensor",
    "shape",
    "stop_gradient",
    "unstack",
    "while_loop",
]

cond = control_flow.cond
stop_gradient = unary("stop_gradient", ops.stop_gradient, False, "core")


@symbolic_too
def cast(x: TensorLike, dtype: DTypeLike) -> Any:
    """`x` in another dtype."""
    return ops.cast(x, dtype)


def convert_to_tensor(x: TensorLike, dtype: DTypeLike | None = None) -> Any:
    """`x` as a tensor, cast if need be."""
    return _tensor(x) if dtype is None else ops.cast(_tensor(x, dtype_hint=as_dtype(dtype)), dtype)


def convert_to_numpy(x: TensorLike) -> Any:
    """The value of `x`, as an array."""
    return np.array(x)


def is_tensor(x: object) -> Any:
    """Whether `x` is a tensor or a variable."""
    return isinstance(x, Operand)


def shape(x: Any) -> Any:
    """A tuple of sizes: numbers where they are known, and else tensors."""
    return tuple(x.shape if isinstance(x, KerasTensor) else sizes_of(_tensor(x)))


def dtype(x: Any) -> Any:
    """The name of the dtype of `x`."""
    return x.dtype.name


@symbolic_too
def unstack(x: TensorLike, num: int | None = None, axis: int = 0) -> Any:
    """The slices of `x` along an axis."""
    return ops.unstack(x, num, axis)


def while_loop(cond: Any, body: Any, loop_vars: Any, maximum_iterations: Any = None) -> Any:
    """Apply `body` to the loop variables for as long as `cond` holds."""
    if isinstance(loop_vars, (list, tuple)):
        return tuple(
            control_flow.while_loop(
                cond, body, tuple(loop_vars), maximum_iterations=maximum_iterations
            )
        )
    return while_loop(cond, lambda x: (body(x),), (loop_vars,), maximum_iterations)[0]


def fori_loop(lower: Any, upper: Any, body_fun: Any, init_val: Any) -> Any:
    """Apply `body_fun(i, value)` for each `i` from `lower` up to `upper`."""
    return while_loop(
        lambda i, _: i < upper, lambda i, x: (i + 1, body_fun(i, x)), (lower, init_val)
    )[1]
