"""Ops that compute nothing, and are there to order or to shield other ops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from minitf.framework import (
    Native,
    Node,
    OpDef,
    Operation,
    Spec,
    Tensor,
    convert_to_tensor,
    define_op,
    nest,
)
from minitf.framework.apply import graph_of

__all__ = ["group", "identity", "no_op", "stop_gradient", "tuple"]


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


NoOp = define_op("NoOp", "", infer=lambda: [], reference=lambda: [], differentiable=False)


def no_op(name: str | None = None) -> Operation:
    """An op that does nothing but wait for its control inputs."""
    return NoOp(name=name)


def group(*inputs: Any, name: str | None = None) -> Any:
    """One op that runs all of `inputs`. Those on each device are first grouped on that device."""
    items = [item for item in nest.flatten(inputs) if item is not None]
    graph = next((item.graph for item in items if isinstance(item, Operation)), graph_of(items))
    if graph is None:
        return None  # Eager ops have run already.
    by_device: dict[str, list[Any]] = {}
    for item in map(graph.as_graph_element, items):
        by_device.setdefault(item.device, []).append(item)

    def wait_for(waits: list[Any], device: str, name: str) -> Operation:
        device = device or graph.scope.device
        with graph.as_default(), graph.control_dependencies(waits), graph.device(device):
            return no_op(name)

    name = name or "group_deps"
    if len(by_device) == 1:
        return wait_for(items, next(iter(by_device)), name)
    parts = [wait_for(by_device[device], device, f"{name}/NoOp") for device in sorted(by_device)]
    return wait_for(parts, "", name)


def tuple(
    tensors: Sequence[Any], control_inputs: Sequence[Any] | None = None, name: str | None = None
) -> list[Any]:
    """The same tensors, of which none is ready until all are, and `control_inputs` have run."""
    graph = graph_of(tensors)
    if graph is None:
        return list(tensors)
    with graph.as_default(), graph.name_scope(name or "tuple"):
        values = [
            x if x is None or isinstance(x, Operation) else convert_to_tensor(x) for x in tensors
        ]
        with graph.control_dependencies([group(values, list(control_inputs or ()))]):
            return [None if x is None else _waiting_twin(x) for x in values]


def _waiting_twin(x: Any) -> Any:
    return no_op() if isinstance(x, Operation) else identity(x, "control_dependency")
