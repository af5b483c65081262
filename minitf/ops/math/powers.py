"""Powers and roots."""

import numpy as np

from minitf import ops
from minitf.core import FLOATS, Tensor, TensorLike
from minitf.ops.math.division import MulNoNan
from minitf.ops.math.elementwise import define_elementwise

Pow = define_elementwise("Pow", "x y", np.power)


@Pow.slope("x", formula="g * y * x ** (y - 1)")
def _(g: Tensor, x: Tensor, y: Tensor, z: Tensor) -> Tensor:
    base, exponent = x, getattr(y, "known", None)
    if exponent is None or not exponent.all():
        # x ** 0 is flat, but at x = 0 the formula would say 0 * infinity.
        base = ops.where(ops.equal(x, 0) & ops.equal(y, 0), 1.0, x)
    return g * y * base ** (y - 1)


@Pow.slope("y", formula="g * z * log(x)")
def _(g: Tensor, x: Tensor, y: Tensor, z: Tensor) -> Tensor:
    # Where x has no logarithm, log(1) = 0 stands in for it.
    return g * z * ops.log(ops.where(x > 0, x, 1.0))


def pow(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x ** y."""
    return Pow(x, y, name=name)


SquaredDifference = define_elementwise("SquaredDifference", "x y", lambda x, y: np.square(x - y))


@SquaredDifference.slope("x", formula="2 * g * (x - y)")
def _(g: Tensor, x: Tensor, y: Tensor, z: Tensor) -> Tensor:
    return g * (2 * (x - y))


@SquaredDifference.slope("y", formula="-2 * g * (x - y)")
def _(g: Tensor, x: Tensor, y: Tensor, z: Tensor) -> Tensor:
    return -(g * (2 * (x - y)))


def squared_difference(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """(x - y) ** 2."""
    return SquaredDifference(x, y, name=name)


Square = define_elementwise("Square", "x", np.square)


@Square.slope("x", formula="g * 2 * x")
def _(g: Tensor, x: Tensor, z: Tensor) -> Tensor:
    return g * (x * 2)


def square(x: TensorLike, name: str | None = None) -> Tensor:
    """x * x."""
    return Square(x, name=name)


Sqrt = define_elementwise("Sqrt", "x", np.sqrt, accepts=FLOATS)
# Its own op, because no gradient must stay no gradient where the slope is infinite.
SqrtGrad = define_elementwise(
    "SqrtGrad", "y dy", lambda y, dy: np.where(dy == 0, 0, dy / (2 * y)), accepts=FLOATS
)


@Sqrt.slope("x", formula="g / (2 * z)")
def _(g: Tensor, x: Tensor, z: Tensor) -> Tensor:
    return SqrtGrad(z, g)


@SqrtGrad.slope("y", formula="-g * z / y")
def _(g: Tensor, y: Tensor, dy: Tensor, z: Tensor) -> Tensor:
    return -MulNoNan(z / y, g)


@SqrtGrad.slope("dy", formula="g / (2 * y)")
def _(g: Tensor, y: Tensor, dy: Tensor, z: Tensor) -> Tensor:
    return SqrtGrad(y, g)


def sqrt(x: TensorLike, name: str | None = None) -> Tensor:
    """The square root; NaN below zero."""
    return Sqrt(x, name=name)


Rsqrt = define_elementwise("Rsqrt", "x", lambda x: 1 / np.sqrt(x), accepts=FLOATS)


@Rsqrt.slope("x", formula="-g * z ** 3 / 2")
def _(g: Tensor, x: Tensor, z: Tensor) -> Tensor:
    return g * -0.5 * (z * z * z)


def rsqrt(x: TensorLike, name: str | None = None) -> Tensor:
    """1 / sqrt(x)."""
    return Rsqrt(x, name=name)


Reciprocal = define_elementwise("Reciprocal", "x", np.reciprocal, accepts=FLOATS)


@Reciprocal.slope("x", formula="-g * z ** 2")
def _(g: Tensor, x: Tensor, z: Tensor) -> Tensor:
    return -g * Square(z)


def reciprocal(x: TensorLike, name: str | None = None) -> Tensor:
    """1 / x."""
    return Reciprocal(x, name=name)
