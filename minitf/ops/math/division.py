"""Quotients and remainders, and arithmetic in which a zero wins over NaN."""

import numpy as np

from minitf.core import FLOATS, Tensor, TensorLike
from minitf.ops.math.elementwise import define_elementwise

DivNoNan = define_elementwise(
    "DivNoNan", "x y", lambda x, y: np.where(y == 0, 0, x / y), accepts=FLOATS
)


@DivNoNan.slope("x", formula="g / y, or 0 where y = 0")
def _(g: Tensor, x: Tensor, y: Tensor, z: Tensor) -> Tensor:
    return DivNoNan(g, y)


@DivNoNan.slope("y", formula="-g * z / y, or 0 where y = 0")
def _(g: Tensor, x: Tensor, y: Tensor, z: Tensor) -> Tensor:
    return -g * DivNoNan(z, y)


def divide_no_nan(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x / y, but 0 where y is 0."""
    return DivNoNan(x, y, name=name or "div_no_nan")


MulNoNan = define_elementwise(
    "MulNoNan", "x y", lambda x, y: np.where(y == 0, 0, x * y), accepts=FLOATS
)


@MulNoNan.slope("x", formula="g * y")
def _(g: Tensor, x: Tensor, y: Tensor, z: Tensor) -> Tensor:
    return MulNoNan(g, y)


@MulNoNan.slope("y", formula="x * g")
def _(g: Tensor, x: Tensor, y: Tensor, z: Tensor) -> Tensor:
    return MulNoNan(x, g)


def multiply_no_nan(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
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


def floordiv(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x // y, rounded down."""
    return FloorDiv(x, y, name=name or "floordiv")


FloorMod = define_elementwise("FloorMod", "x y", lambda x, y: np.mod(x, _nonzero(y)))


@FloorMod.slope("x", formula="g")
def _(g: Tensor, x: Tensor, y: Tensor, z: Tensor) -> Tensor:
    return g


@FloorMod.slope("y", formula="-g * (x // y)")
def _(g: Tensor, x: Tensor, y: Tensor, z: Tensor) -> Tensor:
    return -g * (x // y)


def floormod(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x % y, with the sign of y."""
    return FloorMod(x, y, name=name)
