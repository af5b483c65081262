"""NumPy arrays as TensorProto messages, and back. Strings are object arrays of `bytes`.

>>> to_array(from_array(np.array([[1, 2]], np.int32)))
array([[1, 2]], dtype=int32)
"""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from minitf.core import TensorLike
from minitf.io.proto import schema

# TensorFlow's name: NumPy's name, and the field of a TensorProto that lists such values.
_TYPES = {
    "DT_HALF": ("float16", "half_val"),
    "DT_FLOAT": ("float32", "float_val"),
    "DT_DOUBLE": ("float64", "double_val"),
    "DT_INT8": ("int8", "int_val"),
    "DT_INT16": ("int16", "int_val"),
    "DT_INT32": ("int32", "int_val"),
    "DT_INT64": ("int64", "int64_val"),
    "DT_UINT8": ("uint8", "int_val"),
    "DT_UINT16": ("uint16", "int_val"),
    "DT_UINT32": ("uint32", "uint32_val"),
    "DT_UINT64": ("uint64", "uint64_val"),
    "DT_BOOL": ("bool", "bool_val"),
    "DT_STRING": ("object", "string_val"),
}
_NAMES = {dtype: name for name, (dtype, _) in _TYPES.items()}
_FIELDS = dict(_TYPES.values())

# A message may list fewer values than its shape holds, and the last one repeats. These bound how
# much memory a few bytes of a file can ask for.
_MOST_REPEATED_BYTES = 2**31
_MOST_PADDED_BYTES = 2**26


@functools.cache  # On first use, since the schema imports protobuf.
def _dtypes() -> dict[int, np.dtype]:
    return {schema.DATA_TYPES[name]: np.dtype(dtype) for name, (dtype, _) in _TYPES.items()}


def type_number(dtype: Any) -> int:
    """The DataType number of a NumPy dtype."""
    name = "object" if np.dtype(dtype).kind in "SU" else np.dtype(dtype).name
    if name not in _NAMES:
        raise TypeError(f"Values of dtype {name} cannot be written to a file.")
    return schema.DATA_TYPES[_NAMES[name]]


def numpy_dtype(number: int) -> np.dtype:
    """The NumPy dtype of a DataType number. A reference type counts as the type it refers to."""
    if (plain := number - 100 if number > 100 else number) not in _dtypes():
        names = {value: name for name, value in schema.DATA_TYPES.items()}
        raise ValueError(f"The dtype {names.get(number, number)} is not supported.")
    return _dtypes()[plain]


def from_shape(shape: Sequence[int | None] | None) -> schema.TensorShapeProto:
    """A TensorShapeProto. None stands for an unknown size, or an unknown rank."""
    if shape is None:
        return schema.TensorShapeProto(unknown_rank=True)
    return schema.TensorShapeProto(dim=[{"size": -1 if n is None else n} for n in shape])


def to_shape(proto: schema.TensorShapeProto) -> tuple[int | None, ...] | None:
    """The reverse of `from_shape`."""
    return None if proto.unknown_rank else tuple(d.size if d.size >= 0 else None for d in proto.dim)


def known_shape(proto: schema.TensorShapeProto) -> tuple[int, ...]:
    """The shape of a value, in which nothing may be unknown."""
    shape = tuple(dim.size for dim in proto.dim)
    if proto.unknown_rank or len(shape) > 32 or any(size < 0 for size in shape):
        raise ValueError(f"A value cannot have the shape {to_shape(proto)}.")
    return shape


def declared_bytes(proto: schema.TensorProto) -> int:
    """The size of the array that a TensorProto stands for, which may be far above its own."""
    itemsize = _dtypes()[proto.dtype].itemsize if proto.dtype in _dtypes() else 1
    return itemsize * math.prod([max(dim.size, 0) for dim in proto.tensor_shape.dim])


def strings_of(array: np.ndarray) -> list[bytes]:
    """The elements of an array of strings, with text as UTF-8."""
    items = [item.encode() if isinstance(item, str) else item for item in array.ravel().tolist()]
    if not all(isinstance(item, bytes) for item in items):
        raise TypeError("An array of objects can be written only if they are all strings.")
    return items


def as_array(value: Any) -> np.ndarray:
    """Like `np.asarray`, which would drop the zero bytes at the end of a string."""
    array = np.asarray(value)
    return np.array(value, object) if array.dtype.kind in "SU" else array


def raw_bytes(array: np.ndarray) -> np.ndarray:
    """An array's bytes in row-major, little-endian order: a view, if that is how it is stored."""
    return np.ascontiguousarray(array, array.dtype.newbyteorder("<")).reshape(-1).view(np.uint8)


def from_raw_bytes(raw: np.ndarray, dtype: np.dtype, shape: tuple[int, ...]) -> np.ndarray:
    """The reverse of `raw_bytes`."""
    values = raw != 0 if dtype.kind == "b" else raw.view(dtype.newbyteorder("<"))
    return values.astype(dtype, copy=False).reshape(shape)


def from_array(value: TensorLike) -> schema.TensorProto:
    """A TensorProto that holds `value`."""
    array = as_array(value)
    proto = schema.TensorProto(dtype=type_number(array.dtype), tensor_shape=from_shape(array.shape))
    if array.dtype.kind == "O":
        proto.string_val.extend(strings_of(array))
    elif array.size == 1 and array.dtype.name != "float16":  # Readable in a text file.
        getattr(proto, _FIELDS[array.dtype.name]).append(array.item())
    else:
        proto.tensor_content = raw_bytes(array).tobytes()
    return proto


def to_array(proto: schema.TensorProto) -> np.ndarray:
    """The value of a TensorProto, possibly read-only. Raises ValueError if it is inconsistent."""
    dtype, shape = numpy_dtype(proto.dtype), known_shape(proto.tensor_shape)
    size = math.prod(shape)
    if content := proto.tensor_content:
        if dtype.kind == "O" or len(content) != size * dtype.itemsize:
            raise ValueError(f"{len(content)} bytes are not a {dtype} tensor of shape {shape}.")
        return from_raw_bytes(np.frombuffer(content, np.uint8), dtype, shape)
    values = _listed_values(proto, dtype)
    if len(values) == size:
        return values.reshape(shape)
    limit = _MOST_PADDED_BYTES if len(values) > 1 else _MOST_REPEATED_BYTES
    if len(values) > size or size * dtype.itemsize > limit:
        raise ValueError(f"A tensor of shape {shape} cannot be made of {len(values)} values.")
    if len(values) > 1:
        return np.pad(values, (0, size - len(values)), mode="edge").reshape(shape)
    only = values[0] if len(values) else b"" if dtype.kind == "O" else 0
    return np.broadcast_to(np.array(only, dtype), shape)


def _listed_values(proto: schema.TensorProto, dtype: np.dtype) -> np.ndarray:
    listed = list(getattr(proto, _FIELDS[dtype.name]))
    if dtype.name == "float16":  # Listed as bit patterns.
        return np.array(listed, np.int32).astype(np.uint16).view(dtype)
    if _FIELDS[dtype.name] == "int_val":
        return np.array(listed, np.int32).astype(dtype)
    return np.array(listed, dtype)
