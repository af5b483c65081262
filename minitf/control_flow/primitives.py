"""The five ops that all branches and loops are made of.

A graph has no jumps. Instead a value can be *dead*, and an op with a dead input does not run.

    Switch(data, pred)   sends `data` to its true or its false output. The other output is dead.
    Merge(a, b)          passes on whichever input is live, and says which one that was.
    Enter(x)             takes `x` into a loop's *frame*: for the first trip, or for all of them.
    NextIteration(x)     takes `x` round to a Merge, for the next trip.
    Exit(x)              takes `x` out of the frame.

The executor runs these itself, so they have no kernels. Their gradients are made of the same five
ops, and stand in `minitf.autodiff.loops.rules`.
"""

import functools
from collections.abc import Sequence
from typing import Any, NoReturn

from minitf.core import (
    Operation,
    Spec,
    Tensor,
    TensorLike,
    TensorShape,
    define_op,
    dtypes,
    require_graph,
)


def _needs_a_graph(*inputs: Any, **attrs: Any) -> NoReturn:
    raise ValueError("it works only in a graph.\nIn eager mode, use Python's `if` and `while`.")


def check_predicate(shape: TensorShape) -> None:
    """Raise ValueError unless a tensor of this shape could be one truth value."""
    if any(size not in (1, None) for size in shape.dims or ()):
        raise ValueError(
            f"the predicate must be one boolean, and it has shape {shape}.\n"
            "Use tf.reduce_any or tf.reduce_all, or tf.where to choose element by element."
        )


def _infer_switch(data: Spec, pred: Spec) -> list[Spec]:
    check_predicate(pred.shape)
    return [Spec(data.dtype, data.shape)] * 2


def _infer_merge(*inputs: Spec) -> list[Spec]:
    shape = functools.reduce(TensorShape.most_specific_compatible_shape, [x.shape for x in inputs])
    return [Spec(inputs[0].dtype, shape), Spec(dtypes.int32, [])]


def _infer_condition(pred: Spec) -> Spec:
    check_predicate(pred.shape)
    return Spec(pred.dtype, pred.shape)


def _infer_enter(data: Spec, *, frame_name: str, is_constant: bool = False) -> Spec:
    return Spec(data.dtype, data.shape)


def _same(data: Spec) -> Spec:
    return Spec(data.dtype, data.shape)


_define = functools.partial(define_op, reference=_needs_a_graph, is_control_flow=True)
Switch = _define("Switch", "data pred:bool", infer=_infer_switch)
Merge = _define("Merge", "*inputs", infer=_infer_merge)
Enter = _define("Enter", "data", infer=_infer_enter, passes_on=True)
Exit = _define("Exit", "data", infer=_same, passes_on=True)
NextIteration = _define("NextIteration", "data", infer=_same, passes_on=True)
LoopCond = _define(
    "LoopCond", "input:bool", infer=_infer_condition, passes_on=True, differentiable=False
)


def switch(data: TensorLike, pred: TensorLike, name: str | None = None) -> tuple[Tensor, Tensor]:
    """(if_false, if_true): one of them is `data`, and the other is dead."""
    require_graph("Switch", "Use Python's `if`")
    return Switch(data, pred, name=name)


def merge(inputs: Sequence[Any], name: str | None = None) -> tuple[Tensor, Tensor]:
    """(value, index): the one of `inputs` that is live, and its place in the list."""
    require_graph("Merge", "Use Python's `if`")
    return Merge(*inputs, name=name)


def close_loop(merge_op: Operation, next_value: Tensor) -> None:
    """Make the output of a NextIteration the last input of a loop's Merge.

    A cycle cannot be built in order, so the Merge is first made with its Enter twice. This is the
    one change that is ever made to an op.
    """
    if not merge_op.is_a(Merge) or not next_value.op.is_a(NextIteration):
        raise ValueError(
            f"A loop goes from a NextIteration to a Merge, not from {next_value.op.type} to"
            f" {merge_op.type}."
        )
    if next_value.dtype != merge_op.outputs[0].dtype:
        raise TypeError(
            f"'{merge_op.name}' carries {merge_op.outputs[0].dtype.name}, not"
            f" {next_value.dtype.name}."
        )
    merge_op.inputs = (*merge_op.inputs[:-1], next_value)
