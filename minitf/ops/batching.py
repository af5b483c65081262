"""What batch rules share. A batch rule does an op of one example for all examples at once.

It is given the op, whose inputs and outputs have the shapes of one example, and a `Batch` with the
real inputs. Those that differ by example have one more axis in front, and so must the result:

    @Softmax.batch
    def _(op, batch):
        return Softmax(*batch.inputs)  # It works on the last axis, whatever comes before.

A rule may return `NotImplemented`, and `vectorized_map` then falls back to a loop.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from minitf import ops
from minitf.core import Node, Tensor, known_value

BatchRule = Callable[[Node, "Batch"], Any]


@dataclass
class Batch:
    """The `inputs` of an op for `size` examples. One that is not `batched` is shared by all."""

    size: Any  # A number, or in a graph perhaps a tensor.
    inputs: list[Any]
    batched: list[bool]

    def spread(self, i: int) -> Tensor:
        """Input `i` with a batch axis, even if it is shared."""
        x = self.inputs[i]
        return x if self.batched[i] else ops.broadcast_to(x, self.before(ops.shape_of(x)))

    def before(self, shape: Any) -> Any:
        """`shape`, with the size of the batch in front."""
        return prefixed(self.size, shape)

    def sizes(self, i: int) -> list[Any]:
        """The shape of one example of input `i`."""
        return sizes(self.inputs[i])[self.batched[i] :]


def sizes(x: Any) -> list[Any]:
    """The size of each axis: a number if it is known, and else a tensor."""
    return [ops.shape(x)[i] if size is None else size for i, size in enumerate(x.dims)]


def prefixed(first: Any, vector: Any) -> Any:
    """`vector`, which may be a tensor, with one more item in front."""
    if isinstance(vector, Tensor):
        known = known_value(vector)
        if known is None:
            return ops.concat([ops.cast([first], vector.dtype), ops.reshape(vector, [-1])], 0)
        vector = known.ravel().tolist()
    return [first, *vector]


def shifted(axis: Any) -> Any:
    """Axes of one example as axes of the batch. Those counted from the end stay as they are."""
    known = known_value(axis) if isinstance(axis, Tensor) else axis
    return axis + ops.cast(axis >= 0, axis.dtype) if known is None else known + (known >= 0)


def for_any_rank(rule: BatchRule) -> BatchRule:
    """Mark a rule that can be asked when the rank of a tensor is unknown. Others are not."""
    rule.takes_any_rank = True  # type: ignore[attr-defined]
    return rule


def with_data_spread(op: Node, batch: Batch) -> list[Any]:
    """The inputs, of which all but axes, sizes and other settings have a batch axis."""
    roles, static = op.op_def.roles(len(op.inputs)), op.op_def.static.split()
    return [x if roles[i].name in static else batch.spread(i) for i, x in enumerate(batch.inputs)]


@for_any_rank
def unchanged(op: Node, batch: Batch) -> Any:
    """The rule of an op that works on its last axes, whatever comes before them."""
    return op.op_def(*with_data_spread(op, batch), **op.attrs)


def lined_up(op: Node, batch: Batch) -> list[Any]:
    """The inputs with axes of size 1 after the batch axis, so that no example meets another."""
    rank, inputs = max(x.ndim for x in op.inputs), list(batch.inputs)
    for i, x in enumerate(op.inputs):
        if batch.batched[i] and x.ndim < rank:
            inputs[i] = ops.reshape(
                inputs[i], [batch.size, *[1] * (rank - x.ndim), *batch.sizes(i)]
            )
    return inputs


def broadcasting(op: Node, batch: Batch) -> Any:
    """The rule of an op that broadcasts its inputs."""
    return op.op_def(*lined_up(op, batch), **op.attrs)


def shifting(name: str) -> BatchRule:
    """The rule of an op that works along the axes which this input or attribute names."""

    @for_any_rank
    def rule(op: Node, batch: Batch) -> Any:
        roles, inputs = op.op_def.roles(len(op.inputs)), with_data_spread(op, batch)
        inputs = [shifted(x) if role.name == name else x for x, role in zip(inputs, roles)]
        attrs = {key: shifted(value) if key == name else value for key, value in op.attrs.items()}
        return op.op_def(*inputs, **attrs)

    return rule


def folded(x: Tensor) -> Tensor:
    """The first two axes as one."""
    examples, rows, *rest = sizes(x)
    return ops.reshape(x, [examples * rows, *rest])


def folding(op: Node, batch: Batch) -> Any:
    """The rule of an op whose first axis is a batch already: the examples join that one."""
    roles, inputs = op.op_def.roles(len(op.inputs)), with_data_spread(op, batch)
    data = [i for i, role in enumerate(roles) if role.name not in op.op_def.static.split()]
    rows = sizes(inputs[data[0]])[1]
    for i, role in enumerate(roles):
        if i in data:
            inputs[i] = folded(inputs[i])
        elif role.name in ("input_sizes", "orig_input_shape"):
            inputs[i] = prefixed(batch.size * rows, inputs[i][1:])
    results = ops.apply_like(op, inputs)
    return [ops.reshape(y, [batch.size, rows, *sizes(y)[1:]]) for y in results]


def each_example(op: Node, batch: Batch) -> Any:
    """The rule of an op for which nothing beats a loop, such as one that prints: no warning."""
    return NotImplemented
