"""One op for a whole batch: by its batch rule, or else by a loop over the examples.

A batch of tensors is a tensor with one more axis in front. A batch of lists is a list of lists.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from typing import Any

from minitf import ops
from minitf.control_flow import cond, lists, stacking, while_loop
from minitf.core import DType, Node, TensorShape, messages, name_scope, nest
from minitf.ops import batching
from minitf.ops.batching import Batch


def batch_op(op: Node, batch: Batch, fallback: str) -> list[Any]:
    """The outputs of `op` for all examples."""
    rule, reason = op.op_def.batch_rule, "it has no batch rule"
    if rule is not None and not (reason := _obstacle(op, batch)):
        results = rule(op, batch)
        if results is not NotImplemented:
            return nest.flatten(results)
        reason = "its batch rule cannot take these inputs"
    if rule is not batching.each_example and not _takes_lists(op):
        report(op, reason, fallback)

    def one_example(i: Any) -> list[Any]:
        given = zip(batch.inputs, op.inputs, batch.batched)
        return ops.apply_like(op, [row(x, i, like) if own else x for x, like, own in given])

    with name_scope(f"{op.type}_for_each_example"):
        return for_each(batch.size, one_example, op.outputs)


def _takes_lists(op: Node) -> bool:
    return any(x.dtype.is_list for x in op.inputs)


def _obstacle(op: Node, batch: Batch) -> str:
    """Why the rule cannot be asked; "" if it can."""
    needs_ranks = not hasattr(op.op_def.batch_rule, "takes_any_rank")
    if _takes_lists(op) or (needs_ranks and any(x.dims is None for x in op.inputs + op.outputs)):
        return "the rank of one of its tensors is unknown"
    static = set(op.op_def.static.split()) - {"begin", "end"}  # As in x[i], with an i for each.
    for role, batched in zip(op.op_def.roles(len(op.inputs)), batch.batched):
        if batched and role.name in static:
            return f"its `{role.name}` differs by example"
    return ""


def report(op: Node, reason: str, fallback: str) -> None:
    """Say that `op` needs a loop, as `fallback` asks: "warn", "raise", or "loop" in silence."""
    is_users = op.op_def.defined_by != "minitf"
    hint = f"Give it a rule with @{op.type}.batch, or pass" if is_users else "Pass"
    if fallback == "raise":
        cause = ValueError(f"{reason}.\n{hint} fallback_to_while_loop=True.")
        raise ValueError(messages.explain(cause, f"{op.type} in tf.vectorized_map", (), op.origin))
    if fallback == "warn":
        code, line = op.origin
        text = f"tf.vectorized_map runs {op.type} once for each example, because {reason}."
        warnings.warn_explicit(text, UserWarning, code.co_filename, line)


def row(batch: Any, i: Any, like: Any) -> Any:
    """Example `i`, which has the dtype of `like`."""
    if not like.dtype.is_list:
        return ops.gather(batch, i)
    return lists.TensorListGetItem(batch, i, -1, element_dtype=like.dtype)


def for_each(size: Any, make: Callable[[Any], list[Any]], like: Sequence[Any]) -> list[Any]:
    """`make(i)` for each example, as batches of tensors or lists `like` these."""

    def body(i: Any, found: list[Any]) -> Any:
        return i + 1, [lists.TensorListPushBack(items, y) for items, y in zip(found, make(i))]

    empty = [lists.EmptyTensorList(-1, -1, element_dtype=y.dtype) for y in like]
    _, found = while_loop(lambda i, _: i < size, body, (0, empty))
    return [
        items if y.dtype.is_list else _stacked(items, y.dtype, y.shape)
        for items, y in zip(found, like)
    ]


def _stacked(items: Any, dtype: DType, shape: TensorShape) -> Any:
    sizes = lists.shape_input(shape)
    return stacking.TensorListStack(items, sizes, element_dtype=dtype, num_elements=-1)


def with_batch_axis(x: Any, size: Any) -> Any:
    """What all examples share, repeated for each."""
    if x.dtype.is_list:
        return for_each(size, lambda i: [x], [x])[0]
    return Batch(size, [x], [False]).spread(0)


def take(batch: Any, picks: Any, like: Any) -> Any:
    """The examples with the numbers `picks`."""
    if not like.dtype.is_list:
        return ops.gather(batch, picks)
    return for_each(ops.size(picks), lambda i: [row(batch, picks[i], like)], [like])[0]


def interleave(chosen: Any, others: Any, own: Any, like: Any) -> Any:
    """One batch from two: the next of `own` where `chosen` holds, and else the next of `others`."""
    ones = ops.cast(chosen, "int32")
    before = ops.cumsum(ones, exclusive=True)
    other_place = ops.range(ops.size(ones)) - before
    if not like.dtype.is_list:
        places = ops.where(chosen, ops.reduce_sum(1 - ones) + before, other_place)
        return ops.gather(ops.concat([others, own], 0), places)

    def pick(i: Any) -> list[Any]:
        return [
            cond(
                chosen[i],
                lambda: row(own, before[i], like),
                lambda: row(others, other_place[i], like),
            )
        ]

    return for_each(ops.size(ones), pick, [like])[0]
