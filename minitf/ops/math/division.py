"""Quotients and remainders, and arithmetic in which a zero wins over NaN."""

from __future__ import annotations

from typing import Any

import numpy as np

from minitf.core import FLOATS, Node, Tensor
from minitf.ops.math.elementwise import define_elementwise, unbroadcast

DivNoNan = define_elementwise(
    "DivNoNan", "x y", lambda x, y: np.where(y == 0, 0, x / y), accepts=FLOATS
)


@DivNoNan.gradient("x", formula="g / y, or 0 where y = 0")
def _(op: Node, g: Tensor) -> Tensor:
    x, y = op.inputs
    return unbroadcast(DivNoNan(g, y), x, op)


@DivNoNan.gradient("y", formula="-g * z / y, or 0 where y = 0")
def _(op: Node, g: Tensor) -> Tensor:
    (_, y), (z,) = op.inputs, op.outputs
    return unbroadcast(-g * DivNoNan(z, y), y, op)


def divide_no_nan(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x / y, but 0 where y is 0."""
    return DivNoNan(x, y, name=name or "div_no_nan")


MulNoNan = define_elementwise(
    "MulNoNan", "x y", lambda x, y: np.where(y == 0, 0, x * y), accepts=FLOATS
)


@MulNoNan.gradient("x", formula="g * y")
def _(op: Node, g: Tensor) -> Tensor:
    x, y = op.inputs
    return unbroadcast(MulNoNan(g, y), x, op)


@MulNoNan.gradient("y", formula="x * g")
def _(op: Node, g: Tensor) -> Tensor:
    x, y = op.inputs
    return unbroadcast(MulNoNan(x, g), y, op)


def multiply_no_nan(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x * y, but 0 where y is 0, even if x is infinite or NaN."""
    return MulNoNan(x, y, name=name or "multiply_no_nan")


def _nonzero(y: np.ndarray) -> np.ndarray:
    if y.dtype.kind != "f" and not y.all():
        raise ZeroDivisionError("an integer is divided by zero")
    return y


def _floor_divide(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.floor(x / y) if x.dtype.kind == "f" else x // _nonzero(y)


# A staircase is flat wherever it has a slope at all.
FloorDiv = define_elementwise("FloorDiv", "x y", _floor_divide, differentiable=False)


def floordiv(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x // y, rounded down."""
    return FloorDiv(x, y, name=name or "floordiv")


FloorMod = define_elementwise("FloorMod", "x y", lambda x, y: np.mod(x, _nonzero(y)))


@FloorMod.gradient("x", formula="g")
def _(op: Node, g: Tensor) -> Tensor:
    return unbroadcast(g, op.inputs[0], op)


@FloorMod.gradient("y", formula="-g * (x // y)")
def _(op: Node, g: Tensor) -> Tensor:
    x, y = op.inputs
    return unbroadcast(-g * (x // y), y, op)


def floormod(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x % y, with the sign of y."""
    return FloorMod(x, y, name=name)
