"""Elements on their way into and out of a pipeline: tensors outside, NumPy arrays inside.

Only tuples and dicts nest. A list is data, so `[1, 2]` is one tensor and `(1, 2)` is two.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    EagerTensor,
    Graph,
    GraphTensor,
    TensorSpec,
    convert,
    convert_to_tensor,
    current_graph,
    dtypes,
    errors,
    first_tensor,
)
from minitf.data.streams import same_kind
from minitf_c.tensor import view


def map_leaves(function: Callable[..., Any], element: Any, *others: Any) -> Any:
    """Call `function` on each leaf of `element`, and on what `others` have in its place."""
    if isinstance(element, dict):
        return {k: map_leaves(function, v, *(o[k] for o in others)) for k, v in element.items()}
    if isinstance(element, tuple):
        parts = [map_leaves(function, *group) for group in zip(element, *others, strict=True)]
        return same_kind(element, parts)
    return function(element, *others)


def as_tuples(structure: Any) -> Any:
    """A structure of things that are not data, such as dtypes, with its lists made tuples."""
    return map_leaves(lambda x: as_tuples(tuple(x)) if isinstance(x, list) else x, structure)


def to_array(value: Any, dtype: Any = None) -> Any:
    """The value of a tensor or of plain data, which later changes to `value` do not reach."""
    tensor = convert(value, dtype, None, None)
    if isinstance(tensor, GraphTensor):
        raise TypeError(f"A pipeline's function cannot use '{tensor.name}', a tensor of a graph.")
    if dtype is not None and tensor.dtype != dtype:
        raise TypeError(f"An element should be {dtype.name}, but it is {tensor.dtype.name}.")
    return tensor.numpy() if tensor.dtype is dtypes.string else view(tensor)


def to_tensors(element: Any) -> Any:
    """An element as eager tensors."""
    return map_leaves(convert_to_tensor, element)


def call(function: Callable[..., Any], tensors: Any) -> Any:
    """Call a user's function on an element. A plain tuple is spread over its parameters."""
    result = function(*tensors) if type(tensors) is tuple else function(tensors)
    return tuple(result) if isinstance(result, list) else result


def traced_spec(function: Callable[..., Any], specs: Any) -> Any:
    """The dtypes and shapes that `function` returns, found by building it into a spare graph."""
    with Graph().as_default():
        inputs = map_leaves(lambda spec: ops.placeholder(spec.dtype, spec.shape), specs)
        return map_leaves(spec_of, call(function, inputs))


def spec_of(value: Any) -> TensorSpec:
    """The dtype and shape of a tensor or of plain data."""
    tensor = convert_to_tensor(value)
    return TensorSpec(tensor.shape, tensor.dtype)


def conforming(spec: TensorSpec, value: Any) -> Any:
    """What a generator yielded, as the array that it promised."""
    array = to_array(value, spec.dtype)
    if not spec.shape.is_compatible_with(np.shape(array)):
        message = f"The generator promised shape {spec.shape}, but yielded {np.shape(array)}."
        raise errors.InvalidArgumentError(None, None, message)
    return array


class Argument:
    """What a pipeline is given. A graph's tensor gets its value when an iterator is initialised."""

    def __init__(self, value: Any) -> None:
        self.tensor, self._value = None, None
        if first_tensor(value) is None or isinstance(value, EagerTensor) or current_graph() is None:
            tensor = value if isinstance(value, EagerTensor) else convert(value, None, None, None)
            self._value = to_array(tensor)
        else:
            tensor = self.tensor = convert_to_tensor(value)
        self.spec = TensorSpec(tensor.shape, tensor.dtype)

    def set(self, value: Any) -> None:
        """Take the value that a session computed."""
        self._value = to_array(value, self.spec.dtype)

    def get(self) -> Any:
        """The value, as an array."""
        if self._value is None:
            message = (
                "This dataset depends on a graph's tensor. First run an iterator's initializer."
            )
            raise errors.FailedPreconditionError(None, None, message)
        return self._value
