"""where, maximum and minimum. The gradient goes to the input that was chosen."""

from __future__ import annotations

from typing import Any

import numpy as np

from minitf.core import Node, Spec, Tensor, define_op, dtypes
from minitf.ops.math.elementwise import define_elementwise, unbroadcast

SelectV2 = define_elementwise("SelectV2", "condition:bool t e", np.where, accepts=dtypes.ALL)


@SelectV2.gradient("t", formula="where(condition, g, 0)")
def _(op: Node, g: Tensor) -> Tensor:
    return unbroadcast(SelectV2(op.inputs[0], g, 0), op.inputs[1], op)


@SelectV2.gradient("e", formula="where(condition, 0, g)")
def _(op: Node, g: Tensor) -> Tensor:
    return unbroadcast(SelectV2(op.inputs[0], 0, g), op.inputs[2], op)


Where = define_op(
    "Where",
    "input",
    infer=lambda x: Spec(dtypes.int64, [None, x.shape.rank]),
    reference=np.argwhere,
    differentiable=False,
)


def where(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Tensor:
    """`x` where `condition` holds and `y` elsewhere; or, without them, the indices where it holds.

    Both `x` and `y` are computed everywhere, so a NaN in the slope of either spoils the gradient.
    """
    if x is None and y is None:
        return Where(condition, name=name)
    if x is None or y is None:
        raise ValueError("tf.where takes both x and y, or neither.")
    return SelectV2(condition, x, y, name=name)


Maximum = define_elementwise("Maximum", "x y", np.maximum)


@Maximum.gradient("x", formula="g * (x >= y)")
def _(op: Node, g: Tensor) -> Tensor:
    x, y = op.inputs
    return unbroadcast(SelectV2(x >= y, g, 0), x, op)


@Maximum.gradient("y", formula="g * (x < y)")
def _(op: Node, g: Tensor) -> Tensor:
    x, y = op.inputs
    return unbroadcast(SelectV2(x >= y, 0, g), y, op)


def maximum(x: Any, y: Any, name: str | None = None) -> Tensor:
    """The larger of x and y. In a tie, x gets the gradient."""
    return Maximum(x, y, name=name)


Minimum = define_elementwise("Minimum", "x y", np.minimum)


@Minimum.gradient("x", formula="g * (x <= y)")
def _(op: Node, g: Tensor) -> Tensor:
    x, y = op.inputs
    return unbroadcast(SelectV2(x <= y, g, 0), x, op)


@Minimum.gradient("y", formula="g * (x > y)")
def _(op: Node, g: Tensor) -> Tensor:
    x, y = op.inputs
    return unbroadcast(SelectV2(x <= y, 0, g), y, op)


def minimum(x: Any, y: Any, name: str | None = None) -> Tensor:
    """The smaller of x and y. In a tie, x gets the gradient."""
    return Minimum(x, y, name=name)
