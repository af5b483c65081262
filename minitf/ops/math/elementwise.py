"""What all elementwise ops share: one shape rule, one kernel, and one way to undo broadcasting.

Adding a bias of shape (3,) to a batch of shape (2, 3) uses each bias entry twice. A value that is
used twice collects two gradients, so the reverse of a broadcast is a sum:

>>> unbroadcast(ops.ones([2, 3]), like=ops.zeros([3])).numpy()
array([2., 2., 2.], dtype=float32)

When static shapes show that nothing was stretched, `g` comes back as it is and no node is added.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    NUMBERS,
    Dims,
    DType,
    Native,
    Node,
    OpDef,
    Spec,
    Tensor,
    TensorShape,
    broadcast_shapes,
    define_op,
    known_ints,
)
from minitf.ops.native.elementwise import Formula, write_program


def unbroadcast(g: Tensor, like: Tensor, op: Node | None = None) -> Tensor:
    """Sum `g` down to the shape of `like`, an input of the broadcasting `op`."""
    dims = like.dims
    if dims == g.dims and dims is not None and None not in dims:
        return g
    if dims == ():
        return ops.reduce_sum(g)
    others = (g.dims,) if op is None else tuple([x.dims for x in op.inputs if x is not like])
    found = _stretched_axes(dims, g.dims, others)
    if found is None:  # Equal ranks do not mean equal shapes: (None,) may be (1,) against (5,).
        shape = ops.shape(like)
        return ops.reshape(ops.reduce_sum(g, BroadcastGradientArgs(shape, ops.shape(g))[0]), shape)
    stretched, added = found
    if stretched:
        g = ops.reduce_sum(g, stretched, keepdims=True)
    return ops.reduce_sum(g, added) if added else g


@functools.lru_cache(maxsize=1024)
def _stretched_axes(dims: Any, full: Any, others: tuple[Any, ...]) -> tuple[Dims, Dims] | None:
    """The axes of `full` that a size of 1 in `dims` may have been stretched to, and the new ones.

    None if that depends on sizes that are not known yet.
    """
    if all(other == () for other in others):
        return (), ()
    if dims is None or full is None or None in others:
        return None
    axes = []
    for back in range(len(dims), 0, -1):
        if any(len(other) >= back and other[-back] != 1 for other in others):
            if dims[-back] is None:
                return None
            if dims[-back] == 1:
                axes.append(len(full) - back)
    return tuple(axes), tuple(range(len(full) - len(dims)))


# For each op that may be fused: (operand numbers, first free number, dtype, result) -> formulas.
FUSABLE: dict[str, Callable[[Sequence[int], int, DType, DType], list[Formula]]] = {}


def define_elementwise(
    type: str,
    inputs: str,
    reference: Callable[..., Any],
    result: DType | None = None,
    *,
    infer: Callable[..., Spec] | None = None,
    formula: str | None = None,
    for_lists: str = "",
    accepts: Sequence[DType] | None = NUMBERS,
    differentiable: bool = True,
) -> OpDef:
    """Define an op that broadcasts its inputs and works element by element.

    It runs natively if the elementwise kernel has a loop of its name, or of the name `formula`.
    One that also takes lists names its kernel `for_lists`.
    """

    def one_formula(operands: Sequence[int], free: int, *dtypes: DType) -> list[Formula]:
        return [Formula(formula or type, tuple(operands), *dtypes)]

    def broadcast(*inputs: Spec, **attrs: Any) -> Spec:
        shape = inputs[0].shape
        for x in inputs[1:]:
            shape = broadcast_shapes(shape, x.shape)
        return Spec(result or inputs[-1].dtype, shape)

    def native(*inputs: Spec, **attrs: Any) -> Native | None:
        if inputs[0].dtype.is_list:
            return Native(for_lists)
        output, count = shape_rule(*inputs, **attrs), len(inputs)
        formulas = FUSABLE[type](range(count), count, inputs[-1].dtype, output.dtype)
        if not all(formula.is_native() for formula in formulas):
            return None
        return write_program(inputs, formulas, [count + len(formulas) - 1], output.dims)

    shape_rule = infer or broadcast
    FUSABLE.setdefault(type, one_formula)
    return define_op(
        type,
        inputs,
        infer=shape_rule,
        reference=reference,
        native=native,
        accepts=accepts,
        differentiable=differentiable,
    )


def _summed_axes(first: Sequence[int], second: Sequence[int]) -> list[np.ndarray]:
    rank = len(broadcast_shapes(TensorShape(first), TensorShape(second)))
    padded = [[1] * (rank - len(dims)) + list(dims) for dims in (first, second)]
    return [np.flatnonzero(np.equal(dims, 1)) for dims in padded]


def _infer_summed_axes(s0: Spec, s1: Spec) -> list[Spec]:
    shapes = [known_ints(s0), known_ints(s1)]
    if any(dims is None or None in dims for dims in shapes):
        return [Spec(s0.dtype, [None])] * 2
    return [Spec(s0.dtype, axes.shape, axes) for axes in _summed_axes(*shapes)]  # type: ignore


BroadcastGradientArgs = define_op(
    "BroadcastGradientArgs",
    "s0:int s1:int",
    infer=_infer_summed_axes,
    reference=_summed_axes,
    static="s0 s1",
    differentiable=False,
)
