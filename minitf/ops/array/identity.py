"""Ops whose output is their input: one to give it a name, and one to hide it from gradients."""

from __future__ import annotations

from typing import Any

from minitf.core import Native, Node, OpDef, Spec, Tensor, define_op


def define_pass_through(type: str, **more: Any) -> OpDef:
    """Define an op whose output is its input."""
    return define_op(
        type,
        more.pop("inputs", "x"),
        infer=lambda x, **attrs: Spec(x.dtype, x.shape),
        reference=lambda x, **attrs: x,
        native=lambda x, **attrs: Native("identity"),
        **more,
    )


Identity = define_pass_through("Identity", moves_elements=True)


@Identity.gradient("x", formula="g")
def _(op: Node, g: Tensor) -> Tensor:
    return g


def identity(input: Any, name: str | None = None) -> Tensor:
    """The same value from a new op, which can have its own name and control dependencies."""
    return Identity(input, name=name)


StopGradient = define_pass_through("StopGradient", differentiable=False)


def stop_gradient(input: Any, name: str | None = None) -> Tensor:
    """The same value, which differentiation takes for a constant."""
    return StopGradient(input, name=name)
