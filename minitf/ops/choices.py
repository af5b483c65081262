"""Comparing, choosing and casting.

A comparison gives booleans, and no gradient flows through a boolean. A choice passes the gradient
to whichever input was chosen, and zero to the other.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from minitf.framework import (
    DType,
    Node,
    OpDef,
    Spec,
    Tensor,
    as_dtype,
    convert_to_tensor,
    define_op,
    dtypes,
)
from minitf.ops.elementwise import define_elementwise, unbroadcast

__all__ = [
    "cast",
    "equal",
    "greater",
    "greater_equal",
    "less",
    "less_equal",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "maximum",
    "minimum",
    "not_equal",
    "where",
]


def _define_test(type: str, inputs: str, reference: Callable[..., Any], **more: Any) -> OpDef:
    return define_elementwise(type, inputs, reference, dtypes.bool, differentiable=False, **more)


Less = _define_test("Less", "x y", np.less)
LessEqual = _define_test("LessEqual", "x y", np.less_equal)
Greater = _define_test("Greater", "x y", np.greater)
GreaterEqual = _define_test("GreaterEqual", "x y", np.greater_equal)
Equal = _define_test("Equal", "x y", np.equal, accepts=dtypes.ALL)
NotEqual = _define_test("NotEqual", "x y", np.not_equal, accepts=dtypes.ALL)
LogicalAnd = _define_test("LogicalAnd", "x:bool y:bool", np.logical_and)
LogicalOr = _define_test("LogicalOr", "x:bool y:bool", np.logical_or)
LogicalNot = _define_test("LogicalNot", "x:bool", np.logical_not)


def less(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x < y."""
    return Less(x, y, name=name)


def less_equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x <= y."""
    return LessEqual(x, y, name=name)


def greater(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x > y."""
    return Greater(x, y, name=name)


def greater_equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x >= y."""
    return GreaterEqual(x, y, name=name)


def equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x == y, element by element."""
    return Equal(x, y, name=name)


def not_equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x != y, element by element."""
    return NotEqual(x, y, name=name)


def logical_and(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x & y, for booleans."""
    return LogicalAnd(x, y, name=name)


def logical_or(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x | y, for booleans."""
    return LogicalOr(x, y, name=name)


def logical_not(x: Any, name: str | None = None) -> Tensor:
    """~x, for booleans."""
    return LogicalNot(x, name=name)


def logical_xor(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x ^ y, for booleans."""
    return LogicalAnd(LogicalOr(x, y), LogicalNot(LogicalAnd(x, y)), name=name or "LogicalXor")


SelectV2 = define_elementwise("SelectV2", "condition:bool t e", np.where, accepts=dtypes.ALL)


@SelectV2.gradient("t", formula="where(condition, g, 0)")
def _(op: Node, g: Tensor) -> Tensor:
    return unbroadcast(SelectV2(op.inputs[0], g, 0), op.inputs[1], op)


@SelectV2.gradient("e", formula="where(condition, 0, g)")
def _(op: Node, g: Tensor) -> Tensor:
    return unbroadcast(SelectV2(op.inputs[0], 0, g), op.inputs[2], op)


Where = define_op(
    "Where",
    "input",
    infer=lambda x: Spec(dtypes.int64, [None, x.shape.rank]),
    reference=np.argwhere,
    differentiable=False,
)


def where(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Tensor:
    """`x` where `condition` holds and `y` elsewhere; or, without them, the indices where it holds.

    Both `x` and `y` are computed everywhere, so a NaN in the slope of either spoils the gradient.
    """
    if x is None and y is None:
        return Where(condition, name=name)
    if x is None or y is None:
        raise ValueError("tf.where takes both x and y, or neither.")
    return SelectV2(condition, x, y, name=name)


Maximum = define_elementwise("Maximum", "x y", np.maximum)


@Maximum.gradient("x", formula="g * (x >= y)")
def _(op: Node, g: Tensor) -> Tensor:
    x, y = op.inputs
    return unbroadcast(SelectV2(x >= y, g, 0), x, op)


@Maximum.gradient("y", formula="g * (x < y)")
def _(op: Node, g: Tensor) -> Tensor:
    x, y = op.inputs
    return unbroadcast(SelectV2(x >= y, 0, g), y, op)


def maximum(x: Any, y: Any, name: str | None = None) -> Tensor:
    """The larger of x and y. In a tie, x gets the gradient."""
    return Maximum(x, y, name=name)


Minimum = define_elementwise("Minimum", "x y", np.minimum)


@Minimum.gradient("x", formula="g * (x <= y)")
def _(op: Node, g: Tensor) -> Tensor:
    x, y = op.inputs
    return unbroadcast(SelectV2(x <= y, g, 0), x, op)


@Minimum.gradient("y", formula="g * (x > y)")
def _(op: Node, g: Tensor) -> Tensor:
    x, y = op.inputs
    return unbroadcast(SelectV2(x <= y, 0, g), y, op)


def minimum(x: Any, y: Any, name: str | None = None) -> Tensor:
    """The smaller of x and y. In a tie, x gets the gradient."""
    return Minimum(x, y, name=name)


def _infer_cast(x: Spec, *, DstT: DType) -> Spec:
    if not (DstT.is_numeric or DstT.is_bool):
        raise TypeError(f"nothing can be cast to {DstT.name}")
    return Spec(DstT, x.shape)


Cast = define_elementwise(
    "Cast",
    "x",
    lambda x, *, DstT: x.astype(DstT.numpy),
    infer=_infer_cast,
    accepts=(*dtypes.NUMBERS, dtypes.bool),
)


@Cast.gradient("x", formula="g")
def _(op: Node, g: Tensor) -> Tensor:
    return cast(g, op.inputs[0].dtype)


def cast(x: Any, dtype: Any, name: str | None = None) -> Tensor:
    """`x` in another dtype. Floats are cut towards zero, and no gradient passes an integer."""
    dtype = as_dtype(dtype)
    x = convert_to_tensor(x, dtype_hint=dtype if dtype.is_floating else None)
    return x if x.dtype is dtype else Cast(x, DstT=dtype, name=name)
