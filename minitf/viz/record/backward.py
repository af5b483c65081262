"""Run the real traversal, and keep what its observer reports.

Nothing here works a gradient out. On a graph the traversal builds its backward ops, in a copy of
the user's graph; on a tape it computes at once. Either way, this file only listens.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from minitf.autodiff import tape
from minitf.autodiff.reverse import gradients
from minitf.core import Node, Recorder, eagerly, paused, recording, uncaptured
from minitf.ops.array.indexed_slices import IndexedSlices
from minitf.viz.record.events import Backward
from minitf.viz.record.program import Program
from minitf.viz.record.run import run


def differentiate(program: Program, forgiving: bool = False) -> None:
    """Record the backward pass of `program`. If `forgiving`, an op with no rule is no error."""
    program.backward = backward = Backward()
    try:
        with paused():
            results = _on_graph(program) if program.graph else _on_tape(program)
    except LookupError:
        op = backward.popped.op
        if not forgiving or op is None or op.rules.by_input or op.rules.joint:
            raise
        backward.failed, results = op, [None] * len(program.sources)
    results = _dense(results)
    backward.finish(program.sources, results)
    if program.graph is not None:
        run(program, [g for g in results if g is not None])


def differentiate_by(traversal: Callable[..., list[Any]], program: Program) -> None:
    """Record the backward pass that a user's `traversal` makes over a tape."""
    program.backward = backward = Backward()
    with paused(), eagerly():
        results = traversal(program.ops, program.targets[0], program.sources, backward)
    backward.finish(program.sources, results)


def seed_with(program: Program, seed: Any) -> None:
    """Take `seed` for the gradient of the target, or for several targets, one for each."""
    if seed is None:
        return
    seeds = [seed] if len(program.targets) == 1 else list(seed)
    program.seeds = [np.asarray(g, y.dtype.as_numpy_dtype) for g, y in zip(seeds, program.targets)]
    given, wanted = [np.shape(g) for g in seeds], [y.shape for y in program.targets]
    if len(given) != len(wanted) or not all(y.is_compatible_with(g) for y, g in zip(wanted, given)):
        raise ValueError(
            f"seed= is the gradient of the result, so it needs its shape, "
            f"{', '.join(map(str, wanted))}. It has {', '.join(map(str, given))}."
        )


def _seeds(program: Program) -> list[Any]:
    return program.seeds or [None] * len(program.targets)


def _dense(item: Any) -> Any:
    """A picture shows a sparse gradient as the whole tensor."""
    if type(item) is list:
        return list(map(_dense, item))
    return item.dense() if type(item) is IndexedSlices else item


def _on_graph(program: Program) -> list[Any]:
    graph, backward = program.graph, program.backward
    assert graph is not None and backward is not None
    forward_count = graph.version
    with graph.as_default():
        results = gradients(program.targets, program.sources, _seeds(program), observer=backward)
    saves = [visit.details for visit in backward.visits if visit.hook == "save"]
    popped = {pop.outputs[1]: tensor for tensor, _, pop in saves}
    for op in graph.operations_since(forward_count):
        if op.forward_op is None or op.op_def.reads_shape_only:
            continue
        own = {uncaptured(x): x for x in (*op.forward_op.inputs, *op.forward_op.outputs)}
        for x in map(uncaptured, op.inputs):
            if (read := own.get(popped.get(x, x))) is not None:
                backward.saved.setdefault(op.forward_op, {})[id(read)] = read
                backward.stacks.update({id(read): (popped[x], x)} if x in popped else {})
    return results


class _Reads(Recorder):
    """Notes which tensors have had their elements read."""

    def __init__(self) -> None:
        self.read: dict[int, Any] = {}

    def follows(self, inputs: tuple[Any, ...]) -> bool:
        return True

    def record(self, op: Node) -> None:
        if not op.op_def.reads_shape_only:
            self.read.update({id(x): x for x in op.inputs})


def _on_tape(program: Program) -> list[Any]:
    backward, reads = program.backward, _Reads()
    assert backward is not None

    def hear(event: str, *details: Any) -> None:
        backward(event, *map(_dense, details))
        if event == "pop":
            reads.read.clear()
        elif event == "rule":
            op = details[0]
            backward.saved[op] = {id(x): x for x in op.inputs + op.outputs if id(x) in reads.read}

    with eagerly(), recording(reads):
        weights = _seeds(program)
        return tape.backward(program.tape, program.targets, weights, program.sources, observer=hear)
