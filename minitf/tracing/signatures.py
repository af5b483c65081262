"""Which calls of a `tf.function` can share a trace.

A tensor argument becomes a placeholder, so only its dtype and shape matter. Any other argument is
frozen into the graph, so its value matters; for an object, such as a variable, its identity.
A signature refers to such an object weakly, so that a trace does not keep a whole model alive.

>>> signature([ops.zeros([2]), 3]) == signature([ops.ones([2]), 3]) != signature([ops.ones([2]), 4])
True
"""

import dataclasses
import weakref
from collections.abc import Callable, Collection, Mapping
from types import MethodType
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import Operand, Reference, Tensor, TensorSpec, convert_to_tensor, nest

Arguments = dict[str, Any]


def is_input(leaf: Any) -> bool:
    """Whether an argument becomes a placeholder."""
    return isinstance(leaf, (Tensor, TensorSpec))


def inputs_of(arguments: Arguments) -> list[Any]:
    """The arguments that become placeholders, flat."""
    return [x for x in nest.flatten(list(arguments.values())) if is_input(x)]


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
        return value.dtype, value.shape.sizes
    if isinstance(value, dict):  # In order, since the function may loop over it.
        return type(value), *[(key, signature(item)) for key, item in value.items()]
    if nest.is_nested(value):
        return type(value), *map(signature, value)
    if isinstance(value, float):
        return float, repr(value)  # NaN does not equal itself, and 0.0 equals -0.0.
    if hasattr(type(value), "__tf_tracing_type__"):
        return "chosen by the object", value.__tf_tracing_type__(None)
    if isinstance(value, MethodType):
        return MethodType, signature(value.__self__), value.__func__
    if isinstance(value, Operand) or type(value).__hash__ is object.__hash__:
        return type(value), weakly(value)
    if type(value).__hash__ is None:  # Such as a dataclass, which may change between calls.
        return type(value), weakly(value), _contents(value, ())
    try:
        hash(value)
    except TypeError:  # A frozen dataclass that holds a list.
        return type(value), _contents(value, ())
    return type(value), value


class Weak(weakref.ref):  # type: ignore[type-arg]
    """A weak reference that goes by the identity of its object, whatever `==` means for that."""

    def __init__(self, target: Any) -> None:
        self._id = id(target)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Weak) and self._id == other._id and self() is other()

    def __hash__(self) -> int:
        return self._id


def weakly(value: Any) -> Any:
    """Something that stands for this very object, and lets it go if Python allows that."""
    return Weak(value) if type(value).__weakrefoffset__ else Reference(value)


def _contents(value: Any, around: tuple[int, ...]) -> Any:
    """What a mutable object holds now. Tensors in it are frozen into the trace, not fed."""
    if id(value) in around:
        return None
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, hash(value.tobytes())
    if isinstance(value, Operand):
        return Reference(value)
    if isinstance(value, Mapping):
        parts = [part for pair in value.items() for part in pair]
    elif isinstance(value, tuple) or (
        isinstance(value, Collection) and type(value).__hash__ is None
    ):
        parts = list(value)
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        parts = [getattr(value, field.name, None) for field in dataclasses.fields(value)]
    elif type(value).__hash__ is None:
        parts = [getattr(value, "__dict__", None)]
    else:
        return signature(value)
    return tuple(_contents(part, (*around, id(value))) for part in parts)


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
    if isinstance(spec, Weak):
        spec, value = spec(), value() if value is spec else value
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


def as_spec(leaf: Any) -> Any:
    """What a trace remembers of an argument, for `fitted` to check later ones against."""
    if is_input(leaf):
        return TensorSpec.from_tensor(leaf)
    key = signature(leaf)
    return key[-1] if isinstance(key[-1], Weak) else leaf
