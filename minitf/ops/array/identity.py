"""Ops whose output is their input: one to give it a name, and one to hide it from gradients."""

from typing import Any

from minitf.core import (
    Native,
    Node,
    OpDef,
    Shape,
    Spec,
    Tensor,
    TensorLike,
    TensorShape,
    as_shape,
    define_op,
)
from minitf.ops import batching
from minitf.ops.batching import Batch


def define_pass_through(type: str, **more: Any) -> OpDef:
    """Define an op whose output is its input."""
    return define_op(
        type,
        more.pop("inputs", "x"),
        infer=lambda x, **attrs: Spec(x.dtype, x.shape),
        reference=lambda x, **attrs: x,
        native=lambda x, **attrs: Native("identity"),
        batch_rule=batching.unchanged,
        **more,
    )


Identity = define_pass_through(
    "Identity", passes_on=True, moves_elements=True, linear_in="x", serves_as="identity"
)


@Identity.gradient("x", formula="g")
def _(op: Node, g: Tensor) -> Tensor:
    return g


def identity(input: TensorLike, name: str | None = None) -> Tensor:
    """The same value from a new op, which can have its own name and control dependencies."""
    return Identity(input, name=name)


StopGradient = define_pass_through("StopGradient", passes_on=True, differentiable=False)


def stop_gradient(input: TensorLike, name: str | None = None) -> Tensor:
    """The same value, which differentiation takes for a constant."""
    return StopGradient(input, name=name)


def _infer_default(x: Spec, *, shape: TensorShape) -> Spec:
    x.shape.assert_is_compatible_with(shape)
    return Spec(x.dtype, shape)


PlaceholderWithDefault = define_op(
    "PlaceholderWithDefault",
    "input",
    infer=_infer_default,
    reference=lambda x, *, shape: x,
    native=lambda x, *, shape: Native("identity"),
    is_source=True,
    passes_on=True,
    linear_in="input",
)
PlaceholderWithDefault.is_pure = False  # Its value is not to be counted on: it may be fed.


@PlaceholderWithDefault.gradient("input", formula="g")
def _(op: Node, g: Tensor) -> Tensor:
    return g


@PlaceholderWithDefault.batch
@batching.for_any_rank
def _(op: Node, batch: Batch) -> Any:
    return batch.inputs[0]


def placeholder_with_default(input: TensorLike, shape: Shape, name: str | None = None) -> Tensor:
    """A placeholder that is `input` unless it is fed."""
    return PlaceholderWithDefault(input, shape=as_shape(shape), name=name)
