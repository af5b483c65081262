"""Do for a whole batch what was written for one example.

The function is traced once, on a placeholder for one example. That graph is then replayed op by op
(`loops/replay.py`). An op that has an input with a batch axis goes through its batch rule, which is
usually the same op with its axes shifted; any other op stays as it is. For `x @ w + b`:

    one example    (1, 3) @ (3, 2) + (2,)
    a batch of 5   (5, 1, 3) -> (5, 3) @ (3, 2) -> (5, 1, 2) + (2,)
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from minitf import ops
from minitf.autodiff.loops.replay import Replay
from minitf.autodiff.loops.template import Template
from minitf.control_flow.checks import mistake
from minitf.core import Graph, Tensor, convert_to_tensor, current_graph, nest


def map_over(fn: Callable[[Any], Any], elems: Any, graph: Graph, fallback: str) -> Any:
    """`fn` on each row of `elems`, stacked. It is traced in `graph`.

    `fallback` says what an op without a batch rule does: "warn" and loop, "loop", or "raise".
    """
    batches = [convert_to_tensor(x) for x in nest.flatten(elems)]
    size, batches = _common_size(batches)
    is_eager = current_graph() is None
    template = Template(graph, is_eager)
    with template.tracing():
        examples = [ops.placeholder(x.dtype, x.shape[1:], "example") for x in batches]
        results = fn(nest.pack_sequence_as(elems, examples))
        ys = [y if y is None else convert_to_tensor(y) for y in nest.flatten(results)]
    replay = Replay(template, size, fallback)
    stacked = replay.run(dict(zip(examples, batches)), [y for y in ys if y is not None])
    found = iter(stacked)
    return nest.pack_sequence_as(results, [None if y is None else next(found) for y in ys])


def _common_size(batches: list[Any]) -> tuple[Any, list[Any]]:
    """The number of examples, and the batches. A single row is repeated, as in a broadcast."""
    shapes = [x.dims for x in batches]
    known = {x.shape[0] for x in batches if x.shape.rank} - {None}
    if not batches or () in shapes or len(known - {1}) > 1:
        raise mistake(
            ValueError,
            "tf.vectorized_map",
            f"elems must have rows, equally many in each, but the shapes are {shapes}.\n"
            "Let the function close over what all examples share.",
        )
    if known - {1} or all(x.shape[0] == 1 for x in batches):
        size = max(known - {1}, default=1)
    else:
        sizes = ops.stack([ops.shape(x)[0] for x in batches if x.shape[0] != 1])
        size = (
            sizes[0] if len(sizes) == 1 else ops.reduce_max(sizes) * ops.sign(ops.reduce_min(sizes))
        )
    is_whole = [len(batches) == 1 or (type(size) is int and x.shape[0] == size) for x in batches]
    return size, [x if whole else _stretched(x, size) for x, whole in zip(batches, is_whole)]


def _stretched(x: Tensor, size: Any) -> Tensor:
    whole = ops.broadcast_to(x, ops.concat([[size], ops.shape(x)[1:]], 0), "equal_batch_sizes")
    whole.set_shape([size if type(size) is int else None] + x.shape[1:])
    return whole
