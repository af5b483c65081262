"""Exponentials and logarithms.

Where the slope is easiest to write in terms of the result `z`, the rule uses it, and the forward
pass has already done the expensive part.
"""

import math

import numpy as np

from minitf.core import FLOATS, Tensor, TensorLike
from minitf.ops.math.elementwise import define_elementwise
from minitf.ops.math.powers import Square

Exp = define_elementwise("Exp", "x", np.exp, accepts=FLOATS)


@Exp.slope("x", formula="g * z")
def _(g: Tensor, x: Tensor, z: Tensor) -> Tensor:
    return g * z


def exp(x: TensorLike, name: str | None = None) -> Tensor:
    """e ** x."""
    return Exp(x, name=name)


Log = define_elementwise("Log", "x", np.log, accepts=FLOATS)


@Log.slope("x", formula="g / x")
def _(g: Tensor, x: Tensor, z: Tensor) -> Tensor:
    return g / x


def log(x: TensorLike, name: str | None = None) -> Tensor:
    """The natural logarithm; -infinity at zero and NaN below."""
    return Log(x, name=name)


Expm1 = define_elementwise("Expm1", "x", np.expm1, accepts=FLOATS)


@Expm1.slope("x", formula="g * exp(x)")
def _(g: Tensor, x: Tensor, z: Tensor) -> Tensor:
    return g * Exp(x)


def expm1(x: TensorLike, name: str | None = None) -> Tensor:
    """exp(x) - 1, accurate even where x is tiny."""
    return Expm1(x, name=name)


Log1p = define_elementwise("Log1p", "x", np.log1p, accepts=FLOATS)


@Log1p.slope("x", formula="g / (1 + x)")
def _(g: Tensor, x: Tensor, z: Tensor) -> Tensor:
    return g / (1 + x)


def log1p(x: TensorLike, name: str | None = None) -> Tensor:
    """log(1 + x), accurate even where x is tiny."""
    return Log1p(x, name=name)


Erf = define_elementwise("Erf", "x", np.vectorize(math.erf, otypes=[float]), accepts=FLOATS)


@Erf.slope("x", formula="g * 2 / sqrt(pi) * exp(-x ** 2)")
def _(g: Tensor, x: Tensor, z: Tensor) -> Tensor:
    return g * (2 / math.sqrt(math.pi)) * Exp(-Square(x))


def erf(x: TensorLike, name: str | None = None) -> Tensor:
    """The error function: the area under a bell curve from -x to x."""
    return Erf(x, name=name)
