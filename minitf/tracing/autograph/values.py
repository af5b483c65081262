"""Which of Python's values a graph can carry through a cond or a loop, and how they must match."""

from typing import Any

import numpy as np

from minitf import ops
from minitf.control_flow import TensorArray, cond
from minitf.core import GraphTensor, Operand, convert_to_tensor, nest
from minitf.tracing.autograph.jumps import RESULT
from minitf.tracing.autograph.refusals import describe, refusal
from minitf.tracing.autograph.state import MISSING, Values


def is_symbolic(value: Any) -> bool:
    """Whether `value` is known only when the graph runs. While tracing, a Variable is too."""
    return isinstance(value, Operand) and isinstance(convert_to_tensor(value), GraphTensor)


def truth(value: Any) -> Any:
    """`bool(value)`, as a scalar tensor if the value is symbolic."""
    if not is_symbolic(value):
        return bool(value)
    value = convert_to_tensor(value)
    if value.shape.rank and any(size not in (1, None) for size in value.shape.as_list()):
        raise refusal(
            f"A condition must be one value, but this one has shape {value.shape}.",
            "Use tf.reduce_any or tf.reduce_all, or tf.where to choose element by element.",
        )
    value = value if value.shape.rank == 0 else ops.reshape(value, [])
    return value if value.dtype.name == "bool" else ops.cast(value, "bool")


def is_data(leaf: Any) -> bool:
    """Whether a graph can carry `leaf`. Anything else, such as None, stays in Python."""
    return isinstance(leaf, Operand | TensorArray | int | float | np.ndarray | np.generic)


def data_of(values: Values) -> list[Any]:
    """The leaves of `values` that a graph can carry."""
    return [leaf for name in sorted(values) for leaf in nest.flatten(values[name]) if is_data(leaf)]


def with_data(values: Values, data: Any) -> Values:
    """`values`, with the leaves that `data_of` lists replaced by `data`."""
    remaining = iter(nest.flatten(data))

    def replace(value: Any) -> Any:
        leaves = nest.flatten(value)
        if not any(map(is_data, leaves)):
            return value
        return nest.pack_sequence_as(value, [next(remaining) if is_data(x) else x for x in leaves])

    return {name: replace(values[name]) for name in sorted(values)}


def stand_in(value: Any, unknown: Any) -> Any:
    """Zeros like `value`, for a path on which it is never read. `unknown` is any symbolic bool."""

    def zeros(leaf: Any) -> Any:
        if isinstance(leaf, TensorArray):
            return TensorArray(leaf.dtype, size=0)
        if not isinstance(leaf, Operand):
            return leaf
        sizes = None if leaf.shape.rank is None else leaf.shape.as_list()
        if sizes is not None and None not in sizes:
            return ops.zeros(sizes, leaf.dtype)
        # A choice between two shapes is as vague as the shape of `leaf`.
        one = [] if sizes is None else [0 if size is None else size for size in sizes]
        other = [1] if sizes is None else [1 if size is None else size for size in sizes]
        return cond(
            unknown, lambda: ops.zeros(one, leaf.dtype), lambda: ops.zeros(other, leaf.dtype)
        )

    return nest.map_structure(zeros, value)


def matched(name: str, value: Any, model: Any, where: str) -> Any:
    """Check that `value` can take the place of `model`, and give Python numbers its dtypes."""
    advice = "A graph needs the same structure and dtypes on every path; only numbers may differ."
    if name == RESULT:
        advice += " End every path with a `return` of the same kind."
    if value is model:
        return value
    if value is MISSING or not _alike(value, model):
        shown = "undefined" if value is MISSING else repr(value)
        raise refusal(f"{describe(name)} is {model!r} {where.format(shown)}.", advice)

    def match(leaf: Any, other: Any) -> Any:
        if not is_data(leaf) or isinstance(leaf, TensorArray):
            return leaf
        dtype = _dtype(other)
        widens = type(leaf) is int and (dtype.is_floating or dtype.is_integer)
        if widens or (type(leaf) is float and dtype.is_floating):
            return convert_to_tensor(leaf, dtype)
        if _dtype(leaf) != dtype:
            raise refusal(
                f"{describe(name)} is {dtype.name} {where.format(_dtype(leaf).name)}.",
                "Use one dtype: write 0.0 in place of 0, or use tf.constant(0, dtype) or tf.cast.",
                TypeError,
            )
        return leaf

    return nest.pack_sequence_as(model, list(map(match, nest.flatten(value), nest.flatten(model))))


def _dtype(leaf: Any) -> Any:
    return (leaf if isinstance(leaf, Operand) else convert_to_tensor(leaf)).dtype


def _alike(value: Any, model: Any) -> bool:
    def outline(leaf: Any) -> Any:
        if is_data(leaf):
            return TensorArray if isinstance(leaf, TensorArray) else Operand
        return leaf if isinstance(leaf, str | bytes) else id(leaf)

    return bool(nest.map_structure(outline, value) == nest.map_structure(outline, model))
