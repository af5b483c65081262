"""where, maximum and minimum. The gradient goes to the input that was chosen."""

import numpy as np

from minitf.core import Spec, Tensor, TensorLike, define_op, dtypes
from minitf.ops.math.elementwise import define_elementwise

SelectV2 = define_elementwise("SelectV2", "condition:bool t e", np.where, accepts=dtypes.ALL)


@SelectV2.slope("t", formula="where(condition, g, 0)")
def _(g: Tensor, condition: Tensor, t: Tensor, e: Tensor, z: Tensor) -> Tensor:
    return SelectV2(condition, g, 0)


@SelectV2.slope("e", formula="where(condition, 0, g)")
def _(g: Tensor, condition: Tensor, t: Tensor, e: Tensor, z: Tensor) -> Tensor:
    return SelectV2(condition, 0, g)


Where = define_op(
    "Where",
    "input",
    infer=lambda x: Spec(dtypes.int64, [None, x.shape.rank]),
    reference=np.argwhere,
    differentiable=False,
)


def where(
    condition: TensorLike,
    x: TensorLike | None = None,
    y: TensorLike | None = None,
    name: str | None = None,
) -> Tensor:
    """`x` where `condition` holds and `y` elsewhere; or, without them, the indices where it holds.

    Both `x` and `y` are computed everywhere, so a NaN in the slope of either spoils the gradient.
    """
    if x is None and y is None:
        return Where(condition, name=name)
    if x is None or y is None:
        raise ValueError("tf.where takes both x and y, or neither.")
    return SelectV2(condition, x, y, name=name)


Maximum = define_elementwise("Maximum", "x y", np.maximum)


@Maximum.slope("x", formula="g * (x >= y)")
def _(g: Tensor, x: Tensor, y: Tensor, z: Tensor) -> Tensor:
    return SelectV2(x >= y, g, 0)


@Maximum.slope("y", formula="g * (x < y)")
def _(g: Tensor, x: Tensor, y: Tensor, z: Tensor) -> Tensor:
    return SelectV2(x >= y, 0, g)


def maximum(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """The larger of x and y. In a tie, x gets the gradient."""
    return Maximum(x, y, name=name)


Minimum = define_elementwise("Minimum", "x y", np.minimum)


@Minimum.slope("x", formula="g * (x <= y)")
def _(g: Tensor, x: Tensor, y: Tensor, z: Tensor) -> Tensor:
    return SelectV2(x <= y, g, 0)


@Minimum.slope("y", formula="g * (x > y)")
def _(g: Tensor, x: Tensor, y: Tensor, z: Tensor) -> Tensor:
    return SelectV2(x <= y, 0, g)


def minimum(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """The smaller of x and y. In a tie, x gets the gradient."""
    return Minimum(x, y, name=name)
