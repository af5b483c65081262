"""Functions with a kink or a step: abs, sign and rounding."""

import numpy as np

from minitf import ops
from minitf.core import FLOATS, Tensor, TensorLike
from minitf.ops.math.elementwise import define_elementwise

Abs = define_elementwise("Abs", "x", np.abs)


@Abs.slope("x", formula="g * sign(x)")
def _(g: Tensor, x: Tensor, z: Tensor) -> Tensor:
    return g * Sign(x)


def abs(x: TensorLike, name: str | None = None) -> Tensor:
    """The distance from zero. Its slope at zero counts as 0."""
    return Abs(x, name=name)


Sign = define_elementwise("Sign", "x", np.sign)


@Sign.slope("x", formula="0")
def _(g: Tensor, x: Tensor, z: Tensor) -> Tensor:
    return ops.zeros_like(g)


def sign(x: TensorLike, name: str | None = None) -> Tensor:
    """-1, 0 or 1."""
    return Sign(x, name=name)


Floor = define_elementwise("Floor", "x", np.floor, accepts=FLOATS, differentiable=False)


def floor(x: TensorLike, name: str | None = None) -> Tensor:
    """The largest whole number that is not above x."""
    return Floor(x, name=name)


Ceil = define_elementwise("Ceil", "x", np.ceil, accepts=FLOATS, differentiable=False)


def ceil(x: TensorLike, name: str | None = None) -> Tensor:
    """The smallest whole number that is not below x."""
    return Ceil(x, name=name)


Round = define_elementwise("Round", "x", np.round, differentiable=False)


def round(x: TensorLike, name: str | None = None) -> Tensor:
    """The nearest whole number. A half goes to the even one."""
    return Round(x, name=name)
