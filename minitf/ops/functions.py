"""Functions of one variable: powers, exponentials, kinks and steps.

Where the slope is easiest to write in terms of the result `z`, the rule uses it, and the forward
pass has already done the expensive part.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from minitf import ops
from minitf.framework import FLOATS, Node, Tensor
from minitf.ops.arithmetic import MulNoNan
from minitf.ops.elementwise import define_elementwise

__all__ = [
    "abs",
    "ceil",
    "erf",
    "exp",
    "expm1",
    "floor",
    "log",
    "log1p",
    "reciprocal",
    "round",
    "rsqrt",
    "sign",
    "sqrt",
    "square",
]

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


Exp = define_elementwise("Exp", "x", np.exp, accepts=FLOATS)


@Exp.gradient("x", formula="g * z")
def _(op: Node, g: Tensor) -> Tensor:
    return g * op.outputs[0]


def exp(x: Any, name: str | None = None) -> Tensor:
    """e ** x."""
    return Exp(x, name=name)


Log = define_elementwise("Log", "x", np.log, accepts=FLOATS)


@Log.gradient("x", formula="g / x")
def _(op: Node, g: Tensor) -> Tensor:
    return g / op.inputs[0]


def log(x: Any, name: str | None = None) -> Tensor:
    """The natural logarithm; -infinity at zero and NaN below."""
    return Log(x, name=name)


Expm1 = define_elementwise("Expm1", "x", np.expm1, accepts=FLOATS)


@Expm1.gradient("x", formula="g * exp(x)")
def _(op: Node, g: Tensor) -> Tensor:
    return g * Exp(op.inputs[0])


def expm1(x: Any, name: str | None = None) -> Tensor:
    """exp(x) - 1, accurate even where x is tiny."""
    return Expm1(x, name=name)


Log1p = define_elementwise("Log1p", "x", np.log1p, accepts=FLOATS)


@Log1p.gradient("x", formula="g / (1 + x)")
def _(op: Node, g: Tensor) -> Tensor:
    return g / (1 + op.inputs[0])


def log1p(x: Any, name: str | None = None) -> Tensor:
    """log(1 + x), accurate even where x is tiny."""
    return Log1p(x, name=name)


Erf = define_elementwise("Erf", "x", np.vectorize(math.erf, otypes=[float]), accepts=FLOATS)


@Erf.gradient("x", formula="g * 2 / sqrt(pi) * exp(-x ** 2)")
def _(op: Node, g: Tensor) -> Tensor:
    return g * (2 / math.sqrt(math.pi)) * Exp(-Square(op.inputs[0]))


def erf(x: Any, name: str | None = None) -> Tensor:
    """The error function: the area under a bell curve from -x to x."""
    return Erf(x, name=name)


Abs = define_elementwise("Abs", "x", np.abs)


@Abs.gradient("x", formula="g * sign(x)")
def _(op: Node, g: Tensor) -> Tensor:
    return g * Sign(op.inputs[0])


def abs(x: Any, name: str | None = None) -> Tensor:
    """The distance from zero. Its slope at zero counts as 0."""
    return Abs(x, name=name)


Sign = define_elementwise("Sign", "x", np.sign)


@Sign.gradient("x", formula="0")
def _(op: Node, g: Tensor) -> Tensor:
    return ops.zeros_like(g)


def sign(x: Any, name: str | None = None) -> Tensor:
    """-1, 0 or 1."""
    return Sign(x, name=name)


Floor = define_elementwise("Floor", "x", np.floor, accepts=FLOATS, differentiable=False)


def floor(x: Any, name: str | None = None) -> Tensor:
    """The largest whole number that is not above x."""
    return Floor(x, name=name)


Ceil = define_elementwise("Ceil", "x", np.ceil, accepts=FLOATS, differentiable=False)


def ceil(x: Any, name: str | None = None) -> Tensor:
    """The smallest whole number that is not below x."""
    return Ceil(x, name=name)


Round = define_elementwise("Round", "x", np.round, differentiable=False)


def round(x: Any, name: str | None = None) -> Tensor:
    """The nearest whole number. A half goes to the even one."""
    return Round(x, name=name)
