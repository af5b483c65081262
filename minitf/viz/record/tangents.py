"""Move tangents through recorded ops, by the rules that forward mode itself uses."""

from typing import Any

import numpy as np

from minitf.autodiff.tangents import output_tangents
from minitf.core import Node, eagerly, paused, to_eager
from minitf.viz.record.program import Program, is_input


def tangents_of(program: Program, op: Any, moving: list[Any]) -> list[Any]:
    """An eager tangent, or None, for each output of `op`. `moving` has those of its inputs."""
    with eagerly(), paused():
        given = [None if dx is None else to_eager(dx, None) for dx in moving]
        return output_tangents(op if program.graph is None else _eager_twin(program, op), given)


def _eager_twin(program: Program, op: Any) -> Node:
    """An op of a graph, on the values that it had."""
    trips = [program.values(x) or [] for x in (*op.inputs, *op.outputs)]
    has_values = all(len(values) == 1 and isinstance(values[0], np.ndarray) for values in trips)
    if not has_values or op.op_def.is_control_flow or op.rules is not op.op_def.rules:
        raise ValueError(
            f"{op.type} '{op.name}' is part of a graph's control flow or has a custom gradient, so "
            "it has no one slope to show.\nPass a function and its arguments, or a tape."
        )
    twin, tensors = Node(), [to_eager(values[0], None) for values in trips]
    twin.op_def, twin.rules, twin.attrs, twin.origin = op.op_def, op.rules, op.attrs, op.origin
    twin.inputs, twin.outputs = tuple(tensors[: len(op.inputs)]), tuple(tensors[len(op.inputs) :])
    return twin


def _directions(program: Program, along: Any) -> list[np.ndarray]:
    values = [(program.values(x) or [None])[0] for x in program.sources]
    if not values or any(x is None or x.dtype.kind != "f" for x in values):
        raise ValueError("A tangent is of floats that have values, as in viz.tangents(f, 7.0).")
    if along is None:
        return [np.ones_like(x) for x in values]
    given = [along] if len(values) == 1 or not isinstance(along, (list, tuple)) else list(along)
    shapes, wanted = [np.shape(v) for v in given], [x.shape for x in values]
    if shapes != wanted:
        raise ValueError(
            f"along= needs one direction for each input, in its shape: {wanted}, not {shapes}."
        )
    return [np.asarray(v, x.dtype) for v, x in zip(given, values)]


def carry_forward(program: Program, along: Any) -> dict[int, Any]:
    """The tangent of each tensor, by id, when the sources move `along` these directions."""
    pairs = zip(program.sources, _directions(program, along))
    found = {id(x): to_eager(v, None) for x, v in pairs}
    for op in [op for op in program.ops if not is_input(op)]:
        moved = tangents_of(program, op, [found.get(id(x)) for x in op.inputs])
        found.update({id(y): dy for y, dy in zip(op.outputs, moved) if dy is not None})
    return found
