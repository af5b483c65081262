"""Adding, subtracting, multiplying and dividing.

Each op stands with a rule for each input. The rule gets `g`, the gradient of the op's output, then
the inputs and the output `z`. It returns `g` times the slope of `z` in that input: the chain rule.
The `formula` is shown in pictures, and tells a tape which of them to keep.
"""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    FLOATS,
    NUMBERS,
    Node,
    Spec,
    Tensor,
    TensorLike,
    common_dtype,
    convert,
    current_graph,
    dtypes,
    uncut,
)
from minitf.ops import batching
from minitf.ops.math.elementwise import define_elementwise
from minitf.ops.native.elementwise import running_sum
from minitf_c.tensor import list_items, new_list

AddV2 = define_elementwise("AddV2", "x y", np.add, accepts=(*NUMBERS, dtypes.string))


@AddV2.slope("x", formula="g")
def _(g: Tensor, x: Tensor, y: Tensor, z: Tensor) -> Tensor:
    return g


@AddV2.slope("y", formula="g")
def _(g: Tensor, x: Tensor, y: Tensor, z: Tensor) -> Tensor:
    return g


def add(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x + y."""
    return AddV2(x, y, name=name or "Add")


Sub = define_elementwise("Sub", "x y", np.subtract)


@Sub.slope("x", formula="g")
def _(g: Tensor, x: Tensor, y: Tensor, z: Tensor) -> Tensor:
    return g


@Sub.slope("y", formula="-g")
def _(g: Tensor, x: Tensor, y: Tensor, z: Tensor) -> Tensor:
    return -g


def subtract(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x - y."""
    return Sub(x, y, name=name)


Neg = define_elementwise("Neg", "x", np.negative)


@Neg.slope("x", formula="-g")
def _(g: Tensor, x: Tensor, z: Tensor) -> Tensor:
    return -g


def negative(x: TensorLike, name: str | None = None) -> Tensor:
    """-x."""
    return Neg(x, name=name)


Mul = define_elementwise("Mul", "x y", np.multiply)


@Mul.slope("x", formula="g * y")
def _(g: Tensor, x: Tensor, y: Tensor, z: Tensor) -> Tensor:
    return g * y


@Mul.slope("y", formula="g * x")
def _(g: Tensor, x: Tensor, y: Tensor, z: Tensor) -> Tensor:
    return g * x


def multiply(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x * y, element by element."""
    return Mul(x, y, name=name)


RealDiv = define_elementwise("RealDiv", "x y", np.divide, accepts=FLOATS)


@RealDiv.slope("x", formula="g / y")
def _(g: Tensor, x: Tensor, y: Tensor, z: Tensor) -> Tensor:
    return g / y


@RealDiv.slope("y", formula="-g * z / y")
def _(g: Tensor, x: Tensor, y: Tensor, z: Tensor) -> Tensor:
    return -g * (z / y)


def realdiv(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x / y, for floats only."""
    return RealDiv(x, y, name=name)


def divide(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x / y. Integers become floats first, as in Python."""
    dtype = x.dtype if isinstance(x, Tensor) else common_dtype([x, y])
    if dtype is not None and dtype.is_integer:
        real = dtypes.float32 if dtype.size <= 2 else dtypes.float64
        x, y = (convert(uncut(side, dtype), dtype, current_graph(), None) for side in (x, y))
        if x.dtype == y.dtype:
            x, y = ops.cast(x, real), ops.cast(y, real)
    return RealDiv(x, y, name=name or "truediv")


def _infer_sum(*terms: Spec) -> Spec:
    if not terms[0].dtype.is_numeric and not terms[0].dtype.is_list:
        raise TypeError(f"it does not work on {terms[0].dtype.name}")
    return Spec(
        terms[0].dtype, functools.reduce(lambda a, b: a.merge_with(b), [x.shape for x in terms])
    )


def _add_all(*terms: Any) -> Any:
    if isinstance(terms[0], np.ndarray):
        return functools.reduce(np.add, terms)
    # Lists add up item by item, and an item that is not set counts as zeros.
    columns = itertools.zip_longest(*map(list_items, terms))
    present = [tuple(item for item in column if item is not None) for column in columns]
    return new_list([AddN.run(items, {}) if items else None for items in present])


AddN = define_elementwise(
    "AddN",
    "*inputs",
    _add_all,
    infer=_infer_sum,
    accepts=None,
    linear_in="inputs",
    batch_rule=batching.unchanged,
)
AddN.loops = running_sum


@AddN.gradients(formula="g")
def _(op: Node, g: Tensor) -> list[Tensor]:
    return [g] * len(op.inputs)


def add_n(inputs: Sequence[Any], name: str | None = None) -> Tensor:
    """The sum of tensors of one shape. The traversal adds up partial gradients with it."""
    if not isinstance(inputs, (list, tuple)) or not inputs:
        raise ValueError(f"tf.add_n takes a list of at least one tensor, not {inputs!r}.")
    return AddN(*inputs, name=name)
