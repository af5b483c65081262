"""The sum over all processes, as an op.

Every process gets the sum, so each input reaches every output. Its gradient is therefore the sum of
all the outputs' gradients: `AllReduce` again.
"""

from collections.abc import Iterator, Sequence

from minitf import ops
from minitf.core import (
    NUMBERS,
    Node,
    Spec,
    Tensor,
    TensorLike,
    convert_to_tensor,
    define_op,
    name_scope,
)
from minitf.distribute.world import world
from minitf.ops import batching

BUCKET = 2**22  # Elements. A message has a fixed cost, so gradients travel together.

AllReduce = define_op(
    "AllReduce",
    "x",
    infer=lambda x: Spec(x.dtype, x.shape),
    reference=lambda x: world().sum(x),
    accepts=NUMBERS,
    stateful=True,  # So all processes run them in one order, and no pass takes one away.
    linear_in="x",
    batch_rule=batching.unchanged,
    defined_by="distribute",
)


@AllReduce.gradient("x", formula="all_reduce(g)")
def _(op: Node, g: Tensor) -> Tensor:
    return AllReduce(g)


def _buckets(tensors: Sequence[Tensor]) -> Iterator[list[Tensor]]:
    bucket: list[Tensor] = []
    room = BUCKET
    for x in tensors:
        size = x.shape.num_elements() or 0
        if bucket and (size > room or x.dtype != bucket[0].dtype):
            yield bucket
            bucket, room = [], BUCKET
        bucket.append(x)
        room -= size
    if bucket:
        yield bucket


def sum_in_buckets(tensors: Sequence[TensorLike]) -> list[Tensor]:
    """`AllReduce` of each tensor, in a few large messages. A sparse gradient travels whole."""
    totals = []
    with name_scope("all_reduce"):
        for bucket in _buckets(list(map(convert_to_tensor, tensors))):
            joined = AllReduce(ops.concat([ops.reshape(x, [-1]) for x in bucket], 0))
            parts = ops.split(joined, [ops.size(x) for x in bucket])
            totals += [ops.reshape(part, ops.shape_of(x)) for part, x in zip(parts, bucket)]
    return totals
