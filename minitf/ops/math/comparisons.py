"""Comparisons and logic. They give booleans, and no gradient flows through a boolean."""

from collections.abc import Callable
from typing import Any

import numpy as np

from minitf.core import OpDef, Tensor, TensorLike, dtypes
from minitf.ops.math.elementwise import define_elementwise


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


def less(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x < y."""
    return Less(x, y, name=name)


def less_equal(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x <= y."""
    return LessEqual(x, y, name=name)


def greater(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x > y."""
    return Greater(x, y, name=name)


def greater_equal(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x >= y."""
    return GreaterEqual(x, y, name=name)


def equal(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x == y, element by element."""
    return Equal(x, y, name=name)


def not_equal(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x != y, element by element."""
    return NotEqual(x, y, name=name)


def logical_and(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x & y, for booleans."""
    return LogicalAnd(x, y, name=name)


def logical_or(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x | y, for booleans."""
    return LogicalOr(x, y, name=name)


def logical_not(x: TensorLike, name: str | None = None) -> Tensor:
    """~x, for booleans."""
    return LogicalNot(x, name=name)


def logical_xor(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x ^ y, for booleans."""
    return LogicalAnd(LogicalOr(x, y), LogicalNot(LogicalAnd(x, y)), name=name or "LogicalXor")
