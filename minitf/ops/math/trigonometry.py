"""Sines and cosines, their hyperbolic cousins, and their inverses."""

import numpy as np

from minitf import ops
from minitf.core import FLOATS, Tensor, TensorLike
from minitf.ops.math.elementwise import define_elementwise

Sin = define_elementwise("Sin", "x", np.sin, accepts=FLOATS)


@Sin.slope("x", formula="g * cos(x)")
def _(g: Tensor, x: Tensor, z: Tensor) -> Tensor:
    return g * Cos(x)


def sin(x: TensorLike, name: str | None = None) -> Tensor:
    """The sine of an angle in radians."""
    return Sin(x, name=name)


Cos = define_elementwise("Cos", "x", np.cos, accepts=FLOATS)


@Cos.slope("x", formula="-g * sin(x)")
def _(g: Tensor, x: Tensor, z: Tensor) -> Tensor:
    return -g * Sin(x)


def cos(x: TensorLike, name: str | None = None) -> Tensor:
    """The cosine of an angle in radians."""
    return Cos(x, name=name)


Tan = define_elementwise("Tan", "x", np.tan, accepts=FLOATS)


@Tan.slope("x", formula="g * (1 + z ** 2)")
def _(g: Tensor, x: Tensor, z: Tensor) -> Tensor:
    return g * (1 + ops.square(z))


def tan(x: TensorLike, name: str | None = None) -> Tensor:
    """The tangent of an angle in radians."""
    return Tan(x, name=name)


Asin = define_elementwise("Asin", "x", np.arcsin, accepts=FLOATS)


@Asin.slope("x", formula="g / sqrt(1 - x ** 2)")
def _(g: Tensor, x: Tensor, z: Tensor) -> Tensor:
    return g * ops.rsqrt(1 - ops.square(x))


def asin(x: TensorLike, name: str | None = None) -> Tensor:
    """The angle whose sine is x."""
    return Asin(x, name=name)


Acos = define_elementwise("Acos", "x", np.arccos, accepts=FLOATS)


@Acos.slope("x", formula="-g / sqrt(1 - x ** 2)")
def _(g: Tensor, x: Tensor, z: Tensor) -> Tensor:
    return -g * ops.rsqrt(1 - ops.square(x))


def acos(x: TensorLike, name: str | None = None) -> Tensor:
    """The angle whose cosine is x."""
    return Acos(x, name=name)


Atan = define_elementwise("Atan", "x", np.arctan, accepts=FLOATS)


@Atan.slope("x", formula="g / (1 + x ** 2)")
def _(g: Tensor, x: Tensor, z: Tensor) -> Tensor:
    return g / (1 + ops.square(x))


def atan(x: TensorLike, name: str | None = None) -> Tensor:
    """The angle whose tangent is x."""
    return Atan(x, name=name)


Atan2 = define_elementwise("Atan2", "y x", np.arctan2, accepts=FLOATS)


@Atan2.slope("y", formula="g * x / (x ** 2 + y ** 2)")
def _(g: Tensor, y: Tensor, x: Tensor, z: Tensor) -> Tensor:
    return g * x / (x * x + y * y)


@Atan2.slope("x", formula="-g * y / (x ** 2 + y ** 2)")
def _(g: Tensor, y: Tensor, x: Tensor, z: Tensor) -> Tensor:
    return -g * y / (x * x + y * y)


def atan2(y: TensorLike, x: TensorLike, name: str | None = None) -> Tensor:
    """The angle of the point (x, y), from -pi to pi."""
    return Atan2(y, x, name=name)


Sinh = define_elementwise("Sinh", "x", np.sinh, accepts=FLOATS)


@Sinh.slope("x", formula="g * cosh(x)")
def _(g: Tensor, x: Tensor, z: Tensor) -> Tensor:
    return g * Cosh(x)


def sinh(x: TensorLike, name: str | None = None) -> Tensor:
    """The hyperbolic sine."""
    return Sinh(x, name=name)


Cosh = define_elementwise("Cosh", "x", np.cosh, accepts=FLOATS)


@Cosh.slope("x", formula="g * sinh(x)")
def _(g: Tensor, x: Tensor, z: Tensor) -> Tensor:
    return g * Sinh(x)


def cosh(x: TensorLike, name: str | None = None) -> Tensor:
    """The hyperbolic cosine."""
    return Cosh(x, name=name)


Asinh = define_elementwise("Asinh", "x", np.arcsinh, accepts=FLOATS)


@Asinh.slope("x", formula="g / cosh(z)")
def _(g: Tensor, x: Tensor, z: Tensor) -> Tensor:
    return g / Cosh(z)


def asinh(x: TensorLike, name: str | None = None) -> Tensor:
    """The inverse of sinh."""
    return Asinh(x, name=name)


Acosh = define_elementwise("Acosh", "x", np.arccosh, accepts=FLOATS)


@Acosh.slope("x", formula="g / sinh(z)")
def _(g: Tensor, x: Tensor, z: Tensor) -> Tensor:
    return g / Sinh(z)


def acosh(x: TensorLike, name: str | None = None) -> Tensor:
    """The inverse of cosh."""
    return Acosh(x, name=name)


Atanh = define_elementwise("Atanh", "x", np.arctanh, accepts=FLOATS)


@Atanh.slope("x", formula="g / (1 - x ** 2)")
def _(g: Tensor, x: Tensor, z: Tensor) -> Tensor:
    return g / (1 - ops.square(x))


def atanh(x: TensorLike, name: str | None = None) -> Tensor:
    """The inverse of tanh."""
    return Atanh(x, name=name)
