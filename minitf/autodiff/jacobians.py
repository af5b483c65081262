"""Whole matrices of derivatives: one backward pass, batched over the rows.

A backward pass seeded with 1 at one element of `y`, and 0 elsewhere, gives that element's gradient.
A Jacobian is a map over those seeds. In a graph that is `vectorized_map`. On a tape, a recorder
hears each op of one backward pass, and does it for all the other seeds too.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from minitf import ops
from minitf.autodiff.batch_ops import batch_op, with_batch_axis
from minitf.autodiff.batching import map_over
from minitf.autodiff.identity_map import IdentityMap
from minitf.autodiff.reverse import UnconnectedGradients, as_list, gradients
from minitf.autodiff.tape import GradientTape, backward
from minitf.control_flow import map_fn
from minitf.core import (
    Nest,
    Node,
    Operand,
    Recorder,
    Tensor,
    TensorLike,
    TensorShape,
    convert_to_tensor,
    current_graph,
    method_of,
    name_scope,
    nest,
    recording,
)
from minitf.ops.batching import Batch
from minitf_c.tape import Tape

Backward = Callable[[Tensor], list[Any]]
_MOST_ELEMENTS = 2**26  # Of the largest tensor on a tape, times the seeds that go back together.


class _EverySeed(Recorder):
    """For each tensor that depends on one seed, the batch of it for all seeds."""

    def __init__(self, seed: Tensor, seeds: Tensor) -> None:
        self.size, self.batches = len(seeds), IdentityMap()
        self.batches[seed] = seeds

    def follows(self, inputs: tuple[Any, ...]) -> bool:
        return self.batches.has_any(inputs)

    def record(self, op: Node) -> None:
        if op.op_def.reads_shape_only:
            return
        found = [self.batches.get(x) for x in op.inputs]
        inputs = [x if batch is None else batch for x, batch in zip(op.inputs, found)]
        batch = Batch(self.size, inputs, [batch is not None for batch in found])
        for y, value in zip(op.outputs, batch_op(op, batch, "loop")):
            self.batches[y] = value


def _on_tape(one_pass: Backward, seeds: Tensor) -> list[Any]:
    seed = ops.zeros(seeds.dims[1:], seeds.dtype)  # type: ignore[index]
    every = _EverySeed(seed, seeds)
    with recording(every):
        grads = [None if g is None else convert_to_tensor(g) for g in one_pass(seed)]
    pairs = [(g, g if g is None else every.batches.get(g)) for g in grads]
    return [
        rows if g is None or rows is not None else with_batch_axis(g, every.size)
        for g, rows in pairs
    ]


def _rows(one_pass: Backward, y: Tensor, xs: list[Any], batch_axes: int, at_once: float) -> Any:
    """For each x, its gradients stacked over the elements of `y` after its first `batch_axes`."""
    shape = ops.shape_of(y)[batch_axes:]
    count = y.shape[batch_axes:].num_elements()
    count = ops.reduce_prod(shape) if count is None else count
    graph, connected = current_graph(), [True] * len(xs)
    numbers: Any = np.arange if graph is None else ops.range

    def seeds_for(rows: Any) -> Tensor:
        pattern = ops.cast(ops.equal(rows[..., None], numbers(count)), y.dtype)
        rows = ops.shape_of(pattern)[:-1]
        patterns = ops.reshape(pattern, _joined(rows, [1] * batch_axes, shape))
        return (
            ops.broadcast_to(patterns, _joined(rows, ops.shape_of(y))) if batch_axes else patterns
        )

    def whole(grads: list[Any]) -> list[Any]:
        connected[:] = [g is not None for g in grads]
        return [ops.zeros_like(x) if g is None else convert_to_tensor(g) for x, g in zip(xs, grads)]

    if at_once <= 1 and not (type(count) is int and count == 0):
        dtypes = [x.dtype for x in xs]
        stacked = map_fn(
            lambda i: whole(one_pass(seeds_for(i))), numbers(count), fn_output_signature=dtypes
        )
        return [rows if found else None for rows, found in zip(stacked, connected)]
    step = at_once if type(count) is int and at_once < count else None
    parts = []
    for first in range(0, count, step) if step else [0]:  # type: ignore[call-overload]
        seeds = seeds_for(numbers(first, min(first + step, count) if step else count))
        seeds.set_shape([None] + y.shape)
        parts.append(
            _on_tape(one_pass, seeds) if graph is None else map_over(one_pass, seeds, graph, "loop")
        )
    return [
        part[0] if part[0] is None or len(part) == 1 else ops.concat(part, 0)
        for part in zip(*parts)
    ]


def _joined(*shapes: Any) -> Any:
    if not any(isinstance(shape, Tensor) for shape in shapes):
        return [size for shape in shapes for size in shape]
    return ops.concat([ops.cast(shape, "int32") for shape in shapes], 0)


def _shaped(rows: Tensor, y: Tensor, x: Any, batch_axes: int) -> Tensor:
    result = ops.reshape(rows, _joined(ops.shape_of(y), ops.shape_of(x)[batch_axes:]))
    result.set_shape(TensorShape(y.shape) + x.shape[batch_axes:])
    return result


def _seeds_at_once(record: Tape, parallel_iterations: int | None, use_pfor: bool) -> float:
    """A user's rule may look at its gradient in Python, so on a tape it gets one at a time."""
    if not use_pfor:
        return 1
    entries = [] if current_graph() else [op for op in record.producers.values() if op.op_def]
    if any(op.rules is not op.op_def.rules or op.op_def.defined_by == "user" for op in entries):
        return 1
    largest = max([math.prod(x.dims) for op in entries for x in op.inputs], default=0)
    return parallel_iterations or (_MOST_ELEMENTS // largest if largest else math.inf)


@method_of(GradientTape)
def jacobian(
    self: GradientTape,
    target: Operand,
    sources: Nest[Operand],
    unconnected_gradients: Any = UnconnectedGradients.NONE,
    parallel_iterations: int | None = None,
    experimental_use_pfor: bool = True,
) -> Any:
    """Every element's gradient, in the shape of `target` followed by that of each source.

    `parallel_iterations` rows go back together, or without `experimental_use_pfor` one at a time.
    """
    xs, zeros = nest.flatten(sources), UnconnectedGradients(unconnected_gradients).value == "zero"
    with self._used_up([target]) as (record, (y,)):
        at_once = _seeds_at_once(record, parallel_iterations, experimental_use_pfor)
        found = _rows(lambda seed: backward(record, [y], [seed], xs, zeros), y, xs, 0, at_once)
    results = [None if rows is None else _shaped(rows, y, x, 0) for rows, x in zip(found, xs)]
    return nest.refill(sources, iter(results))


@method_of(GradientTape)
def batch_jacobian(
    self: GradientTape,
    target: Operand,
    source: Operand,
    unconnected_gradients: Any = UnconnectedGradients.NONE,
    parallel_iterations: int | None = None,
    experimental_use_pfor: bool = True,
) -> Any:
    """The Jacobian of each row of `target` for the same row of `source`. Rows must not mix.

    It is zeros if they are not connected, as in TensorFlow.
    """
    x, _ = source, UnconnectedGradients(unconnected_gradients)
    if (
        not target.shape[:1].is_compatible_with(x.shape[:1])
        or min(target.ndim or 2, x.ndim or 2) < 2
    ):
        raise ValueError(
            f"batch_jacobian needs two axes or more and equal batch sizes, not {target.shape} and"
            f" {x.shape}."
        )
    with self._used_up([target]) as (record, (y,)):
        at_once = _seeds_at_once(record, parallel_iterations, experimental_use_pfor)
        (rows,) = _rows(lambda seed: backward(record, [y], [seed], [x], True), y, [x], 1, at_once)
    by_pass = ops.reshape(rows, [ops.shape(rows)[0], ops.shape(x)[0], -1])
    return _shaped(ops.transpose(by_pass, [1, 0, 2]), y, x, 1)


def hessians(
    ys: Nest[TensorLike],
    xs: Nest[Operand],
    gate_gradients: bool = False,
    aggregation_method: int | None = None,
    name: str = "hessians",
) -> list[Tensor]:
    """The second derivatives of the sum of `ys` for each of `xs`, in the shape of that x twice."""
    options: dict[str, Any] = {
        "gate_gradients": gate_gradients,
        "aggregation_method": aggregation_method,
        "unconnected_gradients": "zero",
    }

    def hessian(slope: Tensor, x: Any) -> Tensor:
        with slope.graph.as_default():
            (rows,) = _rows(
                lambda seed: gradients(slope, x, seed, **options), slope, [x], 0, math.inf
            )
            return _shaped(rows, slope, x, 0)

    with name_scope(name):
        return list(map(hessian, map(convert_to_tensor, gradients(ys, xs, **options)), as_list(xs)))
