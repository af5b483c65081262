"""What all elementwise ops share: one shape rule, one kernel, and one way to undo broadcasting.

Adding a bias of shape (3,) to a batch of shape (2, 3) uses each bias entry twice. A value that is
used twice collects two gradients, so the reverse of a broadcast is a sum:

>>> from minitf import ops
>>> unbroadcast(ops.ones([2, 3]), like=ops.zeros([3])).numpy()
array([2., 2., 2.], dtype=float32)

When static shapes show that nothing was stretched, `g` comes back as it is and no node is added.
Otherwise `broadcasting.py` finds the axes to sum over.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from minitf.core import NUMBERS, DType, Node, OpDef, Spec, Tensor, broadcast_shapes
from minitf.ops import batching
from minitf.ops.math.broadcasting import sum_stretched_axes
from minitf.ops.native.elementwise import native_call, one_formula
from minitf_c.slopes import gradient_rule

Slope = Callable[..., Tensor]


def unbroadcast(g: Tensor, like: Tensor, op: Node | None = None) -> Tensor:
    """Sum `g` down to the shape of `like`, an input of the broadcasting `op`."""
    dims = like.dims
    if dims == g.dims and dims is not None and None not in dims:
        return g
    return sum_stretched_axes(g, like, op)


def _as_it_is(g: Tensor, like: Tensor, op: Node) -> Tensor:
    return g  # An op of one input stretches nothing.


class ElementwiseOp(OpDef):
    """An op that broadcasts its inputs, and then works element by element."""

    loops: Callable[..., Any]  # Its part of a program for the elementwise kernel.
    slopes: dict[int, Slope]  # They give tangents too.

    def slope(self, of: str, formula: str) -> Callable[[Slope], Slope]:
        """Register `rule(g, *inputs, z)`: `g` times the slope of the output `z` in one input."""
        index = self.index_of(of)

        def register(rule: Slope) -> Slope:
            undo = unbroadcast if len(self.declared_roles) > 1 else _as_it_is
            self.gradient(of, formula, reads=formula)(gradient_rule(rule, index, undo))
            self.slopes[index] = rule
            return rule

        return register


def define_elementwise(
    type: str,
    inputs: str,
    reference: Callable[..., Any],
    result: DType | None = None,
    **fields: Any,
) -> ElementwiseOp:
    """Define an elementwise op. Its output has its last input's dtype, unless `result` says other.

    It runs natively if the elementwise kernel has a loop of its name.
    """

    def broadcast(*inputs: Spec, **attrs: Any) -> Spec:
        shape = functools.reduce(broadcast_shapes, [x.shape for x in inputs])
        return Spec(result or inputs[-1].dtype, shape)

    fields = {"infer": broadcast, "accepts": NUMBERS, "batch_rule": batching.broadcasting, **fields}
    op = ElementwiseOp(type, inputs, reference=reference, is_elementwise=True, **fields)
    op.loops, op.native = one_formula(type), functools.partial(native_call, op)
    op.slopes = {}
    return op.register()
