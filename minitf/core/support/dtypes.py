"""The types of a tensor's elements.

>>> as_dtype(np.float32), as_dtype("int64").is_integer
(tf.float32, True)

A float16 takes half the memory and has no kernels: an op's reference computes in float32, and its
result is rounded.

Two dtypes are not numbers. A `resource` tensor is a variable's handle and a `variant` tensor is a
list. Each knows the dtype of what it holds, which decides whether a gradient can flow through it.
"""

from __future__ import annotations

import builtins
import functools
from typing import Any

import numpy as np

from minitf_c.values import Kind

__all__ = [
    "DType",
    "as_dtype",
    "bool",
    "float16",
    "float32",
    "float64",
    "half",
    "int8",
    "int16",
    "int32",
    "int64",
    "resource",
    "string",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "variant",
]


class DType:
    """The type of a tensor's elements. It compares equal to the NumPy type and to its name."""

    def __init__(self, name: str, kind: Kind, element: DType | None = None) -> None:
        self.name, self.kind, self.element = name, int(kind), element
        self.numpy: Any = np.dtype(name if kind <= Kind.BOOL else object)
        self.is_floating = self.numpy.kind == "f"
        self.is_integer = self.numpy.kind in "iu"
        self.is_unsigned = self.numpy.kind == "u"
        self.is_bool = self.numpy.kind == "b"
        self.is_numeric = self.is_floating or self.is_integer
        self.is_complex = False
        self.is_list, self.is_handle = kind == Kind.LIST, kind == Kind.VARIABLE
        # An eager list does not say what it holds, and it may be floats.
        self.is_differentiable: builtins.bool = (
            element.is_differentiable if element else self.is_floating or self.is_list
        )

    @property
    def as_numpy_dtype(self) -> type:
        """The NumPy scalar type."""
        return self.numpy.type

    @property
    def base_dtype(self) -> DType:
        """The dtype itself: minitf has no reference types."""
        return self

    @property
    def size(self) -> int:
        """The bytes that one element takes."""
        return self.numpy.itemsize

    @property
    def min(self) -> Any:
        """The smallest finite value."""
        return np.finfo(self.numpy).min if self.is_floating else np.iinfo(self.numpy).min

    @property
    def max(self) -> Any:
        """The largest finite value."""
        return np.finfo(self.numpy).max if self.is_floating else np.iinfo(self.numpy).max

    def is_compatible_with(self, other: Any) -> builtins.bool:
        """Whether `other` names this dtype."""
        return self == other

    def __eq__(self, other: object) -> builtins.bool:
        if isinstance(other, DType):
            return self is other or (
                self.kind == other.kind and not (self.element and other.element)
            )
        try:
            return self is as_dtype(other)
        except TypeError:
            return False

    __hash__ = object.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return as_dtype, (self.name,)

    def __repr__(self) -> str:
        return f"tf.{self.name}"

    def __str__(self) -> str:
        return f"<dtype: '{self.name}'>"


ALL = [DType(kind.name.lower(), kind) for kind in Kind if kind <= Kind.STRING]
float32, float64, int8, int16, int32, int64, uint8, uint16, uint32, uint64 = ALL[:-3]
float16, bool, string = ALL[-3:]
half, double = float16, float64
resource = DType("resource", Kind.VARIABLE)
variant = DType("variant", Kind.LIST)

FLOATS = (float32, float64, float16)
INTEGERS = tuple(dtype for dtype in ALL if dtype.is_integer)
NUMBERS = FLOATS + INTEGERS

_SPELLINGS: dict[Any, DType] = {
    **{dtype.name: dtype for dtype in [*ALL, resource, variant]},
    **{dtype.numpy: dtype for dtype in ALL},
    **{"half": float16, "float": float32, "double": float64},
    **{float: float32, int: int64, str: string, bytes: string},
}


def as_dtype(spelling: Any) -> DType:
    """The `DType` for a name, a NumPy type or a Python type."""
    if isinstance(spelling, DType):
        return spelling
    try:
        if spelling in _SPELLINGS:
            return _SPELLINGS[spelling]
        if isinstance(spelling, (type, np.dtype)):
            numpy = np.dtype(spelling).newbyteorder("=")
            return string if numpy.kind in "SU" else _SPELLINGS[numpy]
    except (KeyError, TypeError):
        pass
    if isinstance(spelling, int):
        raise TypeError(f"{spelling} is not a dtype. A shape is one list, as in tf.zeros([2, 3]).")
    raise TypeError(
        f"{spelling!r} is not a dtype that minitf has. "
        f"It has {', '.join(dtype.name for dtype in ALL)}."
    )


@functools.cache
def handle_of(element: DType) -> DType:
    """The dtype of the handle of a variable that holds `element`."""
    return DType("resource", Kind.VARIABLE, element)


@functools.cache
def list_of(element: DType) -> DType:
    """The dtype of a list of `element` tensors."""
    return DType("variant", Kind.LIST, element)
