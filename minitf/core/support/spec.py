"""What a shape rule is given and what it answers: a tensor without its value.

The same rule runs twice. While a graph is built it sees partly known shapes and says what it can.
Before a kernel first runs it sees the real shapes, and its answer is the memory to allocate.

Some shapes depend on the *values* of small inputs, such as the axes of a sum. `known_value` and
`known_ints` give those values where they can be told in advance.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from minitf.core.support import dtypes
from minitf.core.support.dtypes import DType
from minitf.core.support.shapes import TensorShape, as_shape
from minitf_c.tensor import NativeTensor, view

_MOST_STEPS_BACK = 12
_MOST_ELEMENTS = 64


class Spec:
    """A dtype and a shape. `known` is the value, if it is known, with None for open elements."""

    __slots__ = ("dtype", "known", "shape")

    def __init__(self, dtype: DType, shape: Any, known: np.ndarray | None = None) -> None:
        self.dtype, self.shape, self.known = dtype, as_shape(shape), known

    @property
    def dims(self) -> Any:
        """The shape as a plain tuple, or None if the rank is unknown."""
        return self.shape.sizes


class TensorSpec:
    """The shape and dtype that a tensor must have, as in a `tf.function`'s `input_signature`."""

    def __init__(self, shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> None:
        self.shape, self.dtype, self.name = as_shape(shape), dtypes.as_dtype(dtype), name

    @classmethod
    def from_tensor(cls, tensor: Any, name: str | None = None) -> TensorSpec:
        """The spec of `tensor`."""
        return cls(tensor.shape, tensor.dtype, name)

    def is_compatible_with(self, other: Any) -> bool:
        """Whether a tensor or another spec could fit this one."""
        return self.dtype == other.dtype and self.shape.is_compatible_with(other.shape)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TensorSpec) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self.shape, self.dtype))

    def __repr__(self) -> str:
        shape = self.shape if self.shape else "<unknown>"
        return f"TensorSpec(shape={shape}, dtype={self.dtype!r}, name={self.name!r})"


def known_value(tensor: Any) -> np.ndarray | None:
    """The value of a tensor or spec, if all of it can be told without running the graph."""
    value = _foresee(tensor, _MOST_STEPS_BACK)
    return None if value is None or _has_gaps(value, tensor.dtype) else _typed(value, tensor.dtype)


def known_ints(tensor: Any) -> list[Any] | None:
    """The elements of an integer tensor, flat, with None for open ones; None if of unknown size."""
    value = _foresee(tensor, _MOST_STEPS_BACK)
    if value is not None:
        return value.ravel().tolist()
    size = tensor.shape.num_elements()
    return None if size is None else [None] * size


def shape_from(vector: Spec) -> TensorShape:
    """For shape rules: what is known of the shape that an input spells out."""
    if (vector.shape.rank or 0) > 1:
        raise ValueError(f"a shape must be a vector, not a tensor of shape {vector.shape}")
    return TensorShape(known_ints(vector))


def known_int(scalar: Any) -> Any:
    """For shape rules: the value of an input that must be one integer, or None."""
    if scalar.shape.num_elements() not in (1, None):
        raise ValueError(f"one number is needed, not a tensor of shape {scalar.shape}")
    return (known_ints(scalar) or [None])[0]


def _has_gaps(value: np.ndarray, dtype: DType) -> bool:
    return value.dtype == object and dtype.is_integer and None in value.ravel().tolist()


def _typed(value: np.ndarray, dtype: DType) -> np.ndarray:
    return value.astype(dtype.numpy, copy=False)


def _foresee(tensor: Any, steps: int) -> np.ndarray | None:
    """Follow `tensor` back to constants and static shapes, a bounded number of steps."""
    if isinstance(tensor, NativeTensor):
        return view(tensor)
    if isinstance(tensor, Spec):
        return tensor.known
    value = tensor.known
    if tensor.outer is not None:
        value = _foresee(tensor.outer, steps)
    elif value is None and steps and tensor.dtype.is_integer and tensor.op.op_def.is_pure:
        value = tensor.known = _evaluate(tensor, steps - 1)
    if value is not None:
        tensor.graph.relied_on.add(tensor)  # Feeding it another value would falsify shapes.
    return value


def _is_small(tensor: Any) -> bool:
    return tensor.shape.is_fully_defined() and tensor.shape.num_elements() <= _MOST_ELEMENTS


def _evaluate(tensor: Any, steps: int) -> np.ndarray | None:
    """Run the op's reference now. An op that only moves elements can move the gaps too."""
    op, values = tensor.op, []
    if not _is_small(tensor):
        return None
    for x, role in zip(op.inputs, op.op_def.roles(len(op.inputs))):
        value = _foresee(x, steps)
        if op.op_def.moves_elements and role.kind == "T" and (value is not None or _is_small(x)):
            values.append(np.full(x.dims, None) if value is None else value.astype(object))
        elif value is None or _has_gaps(value, x.dtype):
            return None
        else:
            values.append(_typed(value, x.dtype))
    try:
        result = op.op_def.reference(*values, **op.attrs)
    except (ValueError, IndexError, ArithmeticError):
        return None  # The run will report it.
    return np.asarray(result[tensor.value_index] if isinstance(result, list) else result)
