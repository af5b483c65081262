"""Elements on their way into and out of a pipeline: tensors outside, NumPy arrays inside.

Only tuples and dicts nest. A list is data, so `[1, 2]` is one tensor and `(1, 2)` is two.
"""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from minitf.core import GraphTensor, TensorSpec, convert, convert_to_tensor, dtypes, errors
from minitf.data.streams import same_kind
from minitf_c.tensor import view


class Described:
    """The base of `Dataset`, by which an element that is itself a dataset is known."""

    def _spec(self) -> DatasetSpec:
        raise NotImplementedError


@dataclass(frozen=True)
class DatasetSpec:
    """In place of a `TensorSpec`, for an element that is a dataset, as a window is."""

    element_spec: Any
    _of_items: Any = field(default=None, repr=False, compare=False)

    def empty(self) -> Any:
        """A dataset of this kind, to try a function on."""
        return self._of_items(self.element_spec, [])


def map_leaves(function: Callable[..., Any], element: Any, *others: Any) -> Any:
    """Call `function` on each leaf of `element`, and on what `others` have in its place."""
    if type(element) is tuple and not others:  # The usual case, which every element of `map` meets.
        return tuple([map_leaves(function, part) for part in element])
    if isinstance(element, dict):
        kind = OrderedDict if type(element) is OrderedDict else dict
        return kind(
            (k, map_leaves(function, v, *(o[k] for o in others))) for k, v in element.items()
        )
    if isinstance(element, tuple):
        parts = [map_leaves(function, *group) for group in zip(element, *others, strict=True)]
        return same_kind(element, parts)
    return function(element, *others)


def as_tuples(structure: Any) -> Any:
    """A structure of things that are not data, such as dtypes, with its lists made tuples."""
    return map_leaves(lambda x: as_tuples(tuple(x)) if isinstance(x, list) else x, structure)


def to_array(value: Any, dtype: Any = None) -> Any:
    """The value of a tensor or of plain data, which later changes to `value` do not reach."""
    if isinstance(value, Described):
        return value
    tensor = convert(value, dtype, None, None)
    if isinstance(tensor, GraphTensor):
        raise TypeError(f"An element cannot be '{tensor.name}', a tensor of a graph.")
    if dtype is not None and tensor.dtype != dtype:
        raise TypeError(f"An element should be {dtype.name}, but it is {tensor.dtype.name}.")
    return tensor.numpy() if tensor.dtype is dtypes.string else view(tensor)


def to_tensors(element: Any) -> Any:
    """An element as eager tensors."""
    return map_leaves(_to_tensor, element)


def _to_tensor(leaf: Any) -> Any:
    return leaf if isinstance(leaf, Described) else convert_to_tensor(leaf)


def conforming(spec: TensorSpec, value: Any) -> Any:
    """What a generator yielded, as the array that it promised."""
    array = to_array(value, spec.dtype)
    if not spec.shape.is_compatible_with(np.shape(array)):
        message = f"The generator promised shape {spec.shape}, but yielded {np.shape(array)}."
        raise errors.InvalidArgumentError(None, None, message)
    return array
