"""Adding, multiplying, dividing and raising to a power.

Each op stands with its gradient rules. A rule gets the op and `g`, the gradient of the op's output,
and returns the gradient of one input: `g` times the local slope, summed back to that input's shape.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import FLOATS, DType, Node, Spec, Tensor, common_dtype, convert_to_tensor, dtypes
from minitf.ops.math.elementwise import FUSABLE, define_elementwise, unbroadcast
from minitf.ops.native.elementwise import Formula
from minitf_c.tensor import list_items, new_list

AddV2 = define_elementwise("AddV2", "x y", np.add)


@AddV2.gradient("x", formula="g")
def _(op: Node, g: Tensor) -> Tensor:
    return unbroadcast(g, op.inputs[0], op)


@AddV2.gradient("y", formula="g")
def _(op: Node, g: Tensor) -> Tensor:
    return unbroadcast(g, op.inputs[1], op)


def add(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x + y."""
    return AddV2(x, y, name=name or "Add")


Sub = define_elementwise("Sub", "x y", np.subtract)


@Sub.gradient("x", formula="g")
def _(op: Node, g: Tensor) -> Tensor:
    return unbroadcast(g, op.inputs[0], op)


@Sub.gradient("y", formula="-g")
def _(op: Node, g: Tensor) -> Tensor:
    return -unbroadcast(g, op.inputs[1], op)


def subtract(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x - y."""
    return Sub(x, y, name=name)


Neg = define_elementwise("Neg", "x", np.negative)


@Neg.gradient("x", formula="-g")
def _(op: Node, g: Tensor) -> Tensor:
    return -g


def negative(x: Any, name: str | None = None) -> Tensor:
    """-x."""
    return Neg(x, name=name)


Mul = define_elementwise("Mul", "x y", np.multiply)


@Mul.gradient("x", formula="g * y")
def _(op: Node, g: Tensor) -> Tensor:
    x, y = op.inputs
    return unbroadcast(g * y, x, op)


@Mul.gradient("y", formula="g * x")
def _(op: Node, g: Tensor) -> Tensor:
    x, y = op.inputs
    return unbroadcast(g * x, y, op)


def multiply(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x * y, element by element."""
    return Mul(x, y, name=name)


RealDiv = define_elementwise("RealDiv", "x y", np.divide, accepts=FLOATS)


@RealDiv.gradient("x", formula="g / y")
def _(op: Node, g: Tensor) -> Tensor:
    x, y = op.inputs
    return unbroadcast(g / y, x, op)


@RealDiv.gradient("y", formula="-g * z / y")
def _(op: Node, g: Tensor) -> Tensor:
    (_, y), (z,) = op.inputs, op.outputs
    return unbroadcast(-g * (z / y), y, op)


def realdiv(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x / y, for floats only."""
    return RealDiv(x, y, name=name)


def divide(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x / y. Integers become floats first, as in Python."""
    dtype = x.dtype if isinstance(x, Tensor) else common_dtype([x, y])
    if dtype is not None and dtype.is_integer:
        real = dtypes.float32 if dtype.size <= 2 else dtypes.float64
        x, y = (convert_to_tensor(side, dtype_hint=dtype) for side in (x, y))
        if x.dtype == y.dtype:
            x, y = ops.cast(x, real), ops.cast(y, real)
    return RealDiv(x, y, name=name or "truediv")


def _infer_sum(*terms: Spec) -> Spec:
    if not terms[0].dtype.is_numeric and not terms[0].dtype.is_list:
        raise TypeError(f"it does not work on {terms[0].dtype.name}")
    return Spec(
        terms[0].dtype, functools.reduce(lambda a, b: a.merge_with(b), [x.shape for x in terms])
    )


def _running_sum(terms: Sequence[int], free: int, dtype: DType, result: DType) -> list[Formula]:
    totals = [terms[0], *range(free, free + len(terms) - 2)]
    sums = [Formula("AddV2", pair, dtype, result) for pair in zip(totals, terms[1:])]
    return sums or [Formula("Identity", (terms[0],), dtype, result)]


def _add_all(*terms: Any) -> Any:
    if isinstance(terms[0], np.ndarray):
        return functools.reduce(np.add, terms)
    # Lists add up item by item, and an item that is not set counts as zeros.
    columns = itertools.zip_longest(*map(list_items, terms))
    present = [tuple(item for item in column if item is not None) for column in columns]
    return new_list([AddN.run(items, {}) if items else None for items in present])


FUSABLE["AddN"] = _running_sum
AddN = define_elementwise(
    "AddN", "*inputs", _add_all, infer=_infer_sum, accepts=None, for_lists="list_add"
)


@AddN.gradients(formula="g")
def _(op: Node, g: Tensor) -> list[Tensor]:
    return [g] * len(op.inputs)


def add_n(inputs: Sequence[Any], name: str | None = None) -> Tensor:
    """The sum of tensors of one shape. The traversal adds up partial gradients with it."""
    if not isinstance(inputs, (list, tuple)) or not inputs:
        raise ValueError(f"tf.add_n takes a list of at least one tensor, not {inputs!r}.")
    return AddN(*inputs, name=name)
