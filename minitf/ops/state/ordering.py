"""Ops that compute nothing, and are there to make others wait."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from minitf.core import Operation, convert_to_tensor, define_op, graph_of, nest
from minitf.ops.array.identity import identity

NoOp = define_op("NoOp", "", infer=list, reference=list, differentiable=False)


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
