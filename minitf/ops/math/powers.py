"""Powers and roots."""

from __future__ import annotations

from typing import Any

import numpy as np

from minitf import ops
from minitf.core import FLOATS, Node, Tensor
from minitf.ops.math.division import MulNoNan
from minitf.ops.math.elementwise import define_elementwise, unbroadcast

Pow = define_elementwise("Pow", "x y", np.power)


@Pow.gradient("x", formula="g * y * x ** (y - 1)")
def _(op: Node, g: Tensor) -> Tensor:
    x, y = op.inputs
    base, exponent = x, getattr(y, "known", None)
    if exponent is None or not exponent.all():
        # x ** 0 is flat, but at x = 0 the formula would say 0 * infinity.
        base = ops.where(ops.equal(x, 0) & ops.equal(y, 0), 1.0, x)
    return unbroadcast(g * y * base ** (y - 1), x, op)


@Pow.gradient("y", formula="g * z * log(x)")
def _(op: Node, g: Tensor) -> Tensor:
    (x, y), (z,) = op.inputs, op.outputs
    # Where x has no logarithm, log(1) = 0 stands in for it.
    return unbroadcast(g * z * ops.log(ops.where(x > 0, x, 1.0)), y, op)


def pow(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x ** y."""
    return Pow(x, y, name=name)


SquaredDifference = define_elementwise("SquaredDifference", "x y", lambda x, y: np.square(x - y))


@SquaredDifference.gradients(formula="±2 * g * (x - y)")
def _(op: Node, g: Tensor) -> list[Tensor]:
    x, y = op.inputs
    slope = 2 * g * (x - y)
    return [unbroadcast(slope, x, op), -unbroadcast(slope, y, op)]


def squared_difference(x: Any, y: Any, name: str | None = None) -> Tensor:
    """(x - y) ** 2."""
    return SquaredDifference(x, y, name=name)


Square = define_elementwise("Square", "x", np.square)


@Square.gradient("x", formula="g * 2 * x")
def _(op: Node, g: Tensor) -> Tensor:
    return g * (op.inputs[0] * 2)


def square(x: Any, name: str | None = None) -> Tensor:
    """x * x."""
    return Square(x, name=name)


Sqrt = define_elementwise("Sqrt", "x", np.sqrt, accepts=FLOATS)
# Its own op, because no gradient must stay no gradient where the slope is infinite.
SqrtGrad = define_elementwise(
    "SqrtGrad", "y dy", lambda y, dy: np.where(dy == 0, 0, dy / (2 * y)), accepts=FLOATS
)


@Sqrt.gradient("x", formula="g / (2 * z)")
def _(op: Node, g: Tensor) -> Tensor:
    return SqrtGrad(op.outputs[0], g)


@SqrtGrad.gradient("y", formula="-g * z / y")
def _(op: Node, g: Tensor) -> Tensor:
    return -MulNoNan(op.outputs[0] / op.inputs[0], g)


@SqrtGrad.gradient("dy", formula="g / (2 * y)")
def _(op: Node, g: Tensor) -> Tensor:
    return SqrtGrad(op.inputs[0], g)


def sqrt(x: Any, name: str | None = None) -> Tensor:
    """The square root; NaN below zero."""
    return Sqrt(x, name=name)


Rsqrt = define_elementwise("Rsqrt", "x", lambda x: 1 / np.sqrt(x), accepts=FLOATS)


@Rsqrt.gradient("x", formula="-g * z ** 3 / 2")
def _(op: Node, g: Tensor) -> Tensor:
    (z,) = op.outputs
    return g * -0.5 * (z * z * z)


def rsqrt(x: Any, name: str | None = None) -> Tensor:
    """1 / sqrt(x)."""
    return Rsqrt(x, name=name)


Reciprocal = define_elementwise("Reciprocal", "x", np.reciprocal, accepts=FLOATS)


@Reciprocal.gradient("x", formula="-g * z ** 2")
def _(op: Node, g: Tensor) -> Tensor:
    return -g * Square(op.outputs[0])


def reciprocal(x: Any, name: str | None = None) -> Tensor:
    """1 / x."""
    return Reciprocal(x, name=name)
