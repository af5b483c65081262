"""Exponentials and logarithms.

Where the slope is easiest to write in terms of the result `z`, the rule uses it, and the forward
pass has already done the expensive part.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from minitf.core import FLOATS, Node, Tensor
from minitf.ops.math.elementwise import define_elementwise
from minitf.ops.math.powers import Square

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
