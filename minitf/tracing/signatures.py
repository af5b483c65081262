"""Which calls of a `tf.function` can share a trace.

A tensor argument becomes a placeholder, so only its dtype and shape matter. Any other argument is
frozen into the graph, so its value matters; for an object, such as a variable, its identity.

>>> signature([ops.zeros([2]), 3]) == signature([ops.ones([2]), 3]) != signature([ops.ones([2]), 4])
True
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import Operand, Reference, Tensor, TensorSpec, convert_to_tensor, nest


def is_input(leaf: Any) -> bool:
    """Whether an argument becomes a placeholder."""
    return isinstance(leaf, (Tensor, TensorSpec))


def map_inputs(change: Callable[[Any], Any], arguments: Any) -> Any:
    """`arguments`, with `change(x)` in place of each `x` that becomes a placeholder."""
    return nest.map_structure(lambda x: change(x) if is_input(x) else x, arguments)


def with_arrays_as_tensors(arguments: Any) -> Any:
    """NumPy data counts as tensors, and Python numbers do not."""
    leaves = [
        convert_to_tensor(x) if isinstance(x, (np.ndarray, np.generic)) else x
        for x in nest.flatten(arguments)
    ]
    return nest.refill(arguments, iter(leaves))


def signature(value: Any) -> Any:
    """A key that is equal for arguments that can share a trace."""
    if is_input(value):
        return value.dtype, value.shape.dims
    if isinstance(value, dict):
        return type(value), *[(key, signature(value[key])) for key in sorted(value)]
    if nest.is_nested(value):
        return type(value), *map(signature, value)
    if isinstance(value, float):
        return float, repr(value)  # NaN does not equal itself, and 0.0 equals -0.0.
    hashable = type(value).__hash__ is not None and not isinstance(value, Operand)
    return type(value), value if hashable else Reference(value)


def fitted(function: str, name: str, spec: Any, value: Any) -> Any:
    """The argument `value` as tensors that fit `spec`, a `TensorSpec` or a nest of them."""
    if nest.is_nested(spec):
        try:
            keys = sorted(spec) if isinstance(spec, dict) else range(len(spec))
            if len(value) != len(spec):
                raise IndexError
            parts = [fitted(function, f"{name}[{key!r}]", spec[key], value[key]) for key in keys]
        except (IndexError, KeyError):
            raise TypeError(f"'{function}' takes {name} as {spec}, not {value!r:.80}.") from None
        return nest.pack_sequence_as(spec, nest.flatten(parts))
    if not is_input(spec):
        if signature(spec) != signature(value):
            raise TypeError(
                f"'{function}' was traced with {name}={spec!r}, so it cannot take {value!r:.80}."
            )
        return value
    try:
        tensor = convert_to_tensor(value, spec.dtype)
        spec.shape.assert_is_compatible_with(tensor.shape)
    except (TypeError, ValueError) as error:
        raise TypeError(
            f"'{function}' takes {name} as {spec.dtype.name} of shape {spec.shape}: {error}"
        ) from None
    return (
        tensor if tensor.shape.is_subtype_of(spec.shape) else ops.ensure_shape(tensor, spec.shape)
    )
