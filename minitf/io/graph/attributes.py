"""An op's attributes as AttrValue messages, and back."""

from __future__ import annotations

import functools
import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from minitf.core import DType, EagerTensor, TensorShape, as_dtype, dtypes
from minitf.io.proto import schema, tensors
from minitf_c.tensor import from_numpy, view
from minitf_c.values import Kind

# A list of which a file does not say what it holds. Gradients must not skip it.
SOME_LIST = DType("variant", Kind.LIST)
SOME_LIST.is_differentiable = True


@functools.cache  # On first use, since the schema imports protobuf.
def _dtypes() -> dict[int, DType]:
    plain = {tensors.type_number(dtype.numpy): dtype for dtype in dtypes.ALL}
    return plain | {type_number(x): x for x in (as_dtype("resource"), SOME_LIST)}


@functools.cache
def type_number(dtype: DType) -> int:
    """The DataType number of a dtype."""
    if dtype.is_list or dtype.is_handle:
        return schema.DATA_TYPES["DT_VARIANT" if dtype.is_list else "DT_RESOURCE"]
    return tensors.type_number(dtype.numpy)


def dtype_of(number: int) -> DType:
    """The dtype of a DataType number. A reference type counts as the type that it refers to."""
    if number % 100 not in _dtypes():
        names = {value: name for name, value in schema.DATA_TYPES.items()}
        raise ValueError(f"minitf has no dtype {names.get(number, number)}")
    return _dtypes()[number % 100]


def write_attribute(attrs: Mapping[str, schema.AttrValue], name: str, value: Any) -> None:
    """Put `value` in a node's map of attributes."""
    proto = attrs[name]
    if isinstance(value, DType):
        proto.type = type_number(value)
        while (value := value.element) is not None:  # TensorFlow ignores names that start with _.
            attrs[f"_{name}_holds"].list.type.append(type_number(value))
    elif isinstance(value, (bool, np.bool_)):
        proto.b = bool(value)
    elif isinstance(value, numbers.Integral):
        proto.i = int(value)
    elif isinstance(value, numbers.Real):
        proto.f = float(value)
    elif isinstance(value, str):
        proto.s = value.encode()
    elif isinstance(value, TensorShape):
        proto.shape.CopyFrom(tensors.from_shape(value.dims))
    elif isinstance(value, EagerTensor):
        proto.tensor.CopyFrom(tensors.from_array(view(value)))
    else:
        _write_list(proto.list, value)


def _write_list(proto: schema.ListValue, items: Any) -> None:
    proto.SetInParent()
    for item in items:
        if isinstance(item, DType):
            proto.type.append(type_number(item))
        elif isinstance(item, TensorShape):
            proto.shape.append(tensors.from_shape(item.dims))
        else:
            proto.i.append(int(item))


def read_attribute(attrs: Mapping[str, schema.AttrValue], name: str) -> Any:
    """The value of one of a node's attributes. A function is given by its name."""
    if name not in attrs:
        raise ValueError(f"it lacks the attribute '{name}'")
    kind = attrs[name].WhichOneof("value")
    if kind in (None, "placeholder"):
        raise ValueError(f"its attribute '{name}' has no value")
    value = getattr(attrs[name], kind)
    if (kind == "list" and not value.tensor) or (kind == "tensor" and not value.tensor_shape.dim):
        return _read_often(attrs[name].SerializeToString())
    if kind == "list":
        return tuple(_read("tensor", item) for item in value.tensor)
    if kind == "type" and f"_{name}_holds" in attrs:
        chain = [dtype_of(value), *read_attribute(attrs, f"_{name}_holds")]
        dtype = chain.pop()
        for holder in reversed(chain):
            dtype = dtypes.list_of(dtype) if holder.is_list else dtypes.handle_of(dtype)
        return dtype
    return _read(kind, value)


@functools.lru_cache(maxsize=1024)
def _read_often(content: bytes) -> Any:
    """A large graph has the same few shapes and scalars thousands of times."""
    message = schema.AttrValue.FromString(content)
    if message.HasField("tensor"):
        return _read("tensor", message.tensor)
    return tuple(_read(field.name, x) for field, items in message.list.ListFields() for x in items)


def _read(kind: str, value: Any) -> Any:
    if kind == "type":
        return dtype_of(value)
    if kind == "shape":
        return TensorShape(tensors.to_shape(value))
    if kind == "tensor":
        return from_numpy(tensors.to_array(value), dtype_of(value.dtype).kind)
    if kind == "func":
        return value.name
    return value.decode(errors="replace") if kind == "s" else value
