"""Turn numbers, lists, arrays and variables into tensors.

Python numbers become 32-bit and NumPy arrays keep their dtype, unless another dtype is asked for.
A conversion that would lose data, such as 0.5 to an integer, is refused.

>>> convert_to_tensor([1, 2.5]).dtype, convert_to_tensor(np.arange(3, dtype="uint8")).dtype
(tf.float32, tf.uint8)
"""

from __future__ import annotations

from typing import Any

import numpy as np

from minitf.core import hooks
from minitf.core.graph import Graph
from minitf.core.operand import Operand
from minitf.core.support import dtypes
from minitf.core.support.dtypes import DType, as_dtype
from minitf.core.support.shapes import TensorShape
from minitf.core.tensor import EagerTensor, GraphTensor, Tensor
from minitf_c.dispatch import current_graph
from minitf_c.tensor import from_numpy

_PLAIN = {int, float, bool}
_DEEPEST = 32


def convert_to_tensor(
    value: Any, dtype: Any = None, dtype_hint: Any = None, name: str | None = None
) -> Tensor:
    """`value` as a tensor: of `dtype` if given, else of `dtype_hint` if that is possible."""
    graph = current_graph()
    if graph is None:  # Short cuts for what every eager step does.
        if type(value) is EagerTensor and (dtype is None or dtype is value.dtype):
            return value
        is_array = type(value) is np.ndarray and dtype is dtype_hint is None
        if is_array and (kind := _KIND_OF.get(value.dtype)) is not None:
            return from_numpy(value, kind)
    dtype = None if dtype is None else as_dtype(dtype)
    if dtype is None and dtype_hint is not None and not isinstance(value, Operand):
        try:
            return convert_to_tensor(value, dtype_hint, name=name)
        except TypeError:
            pass
    tensor = convert(value, dtype, graph, name)
    if dtype is not None and tensor.dtype != dtype:
        raise ValueError(
            f"A {dtype.name} tensor is needed, and this one is {tensor.dtype.name}: {tensor!r}.\n"
            "Tensors are never converted silently. Use tf.cast."
        )
    return tensor


_KIND_OF = {dtype.numpy: dtype.kind for dtype in dtypes.ALL if dtype is not dtypes.string}


def convert(value: Any, dtype: DType | None, graph: Graph | None, name: str | None) -> Tensor:
    """`value` as a tensor of `graph`, or an eager one. A tensor keeps the dtype that it has."""
    if isinstance(value, GraphTensor):
        return value
    if not isinstance(value, EagerTensor):
        if hasattr(type(value), "__tf_tensor__"):
            return value.__tf_tensor__()
        if isinstance(value, (list, tuple)) and (first := first_tensor(value)) is not None:
            items = [convert(item, first.dtype, graph, None) for item in value]
            return hooks.OPS["Pack"](*items, axis=0, name=name or "packed")
        value = to_eager(value, dtype)
    elif graph is not None and (graph.building_function or value.dtype.is_handle):
        return graph.capture(value)  # A tape outside the function may be watching it.
    if graph is None:
        return value
    name = graph.op_name(name or "Const")
    return graph.create_op(hooks.OPS["Const"], (), {"value": value}, name).outputs[0]


def first_tensor(value: Any, depth: int = 0) -> Operand | None:
    """The first tensor or variable in nested lists, if there is one."""
    if not isinstance(value, (list, tuple)):
        return value if isinstance(value, Operand) else None
    if depth > _DEEPEST:
        raise ValueError(
            f"These lists are nested over {_DEEPEST} deep, so they cannot be a tensor.\n"
            "Does one of them contain itself?"
        )
    if not _PLAIN.issuperset(map(type, value)):
        for item in value:
            if (found := first_tensor(item, depth + 1)) is not None:
                return found
    return None


def to_eager(value: Any, dtype: DType | None) -> EagerTensor:
    """An eager tensor with a copy of plain data."""
    if isinstance(value, TensorShape):
        if not value.is_fully_defined():
            raise ValueError(f"The shape {value} is partly unknown. Use tf.shape(x), not x.shape.")
        value = value.as_list()
    typed = isinstance(value, (np.ndarray, np.generic)) or hasattr(value, "__array__")
    array = _as_array(value)
    if array.dtype.kind in "OSU":
        if dtype not in (None, dtypes.string):
            raise TypeError(f"Text cannot be converted to {dtype and dtype.name}: {value!r:.60}.")
        return from_numpy(_as_bytes(value), dtypes.string.kind)
    if dtype is None:
        dtype = as_dtype(array.dtype) if typed else _python_default(value, array)
    elif array.size:
        _check_lossless(array, dtype, typed)
    if array.dtype.kind != "f" or array.dtype == dtype.numpy:
        return from_numpy(array, dtype.kind)
    with np.errstate(over="ignore", invalid="ignore"):  # 1e300 is infinity in float32.
        return from_numpy(array, dtype.kind)


def _as_array(value: Any) -> np.ndarray:
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(
            "These nested lists are not rectangular, so they cannot be a tensor.\n"
            "Pad the rows to one length."
        ) from None
    if array.dtype == object and not all(isinstance(item, (str, bytes)) for item in array.flat):
        all_numbers = all(isinstance(item, (int, float, np.number)) for item in array.flat)
        if all_numbers and (numbers := np.array(array.tolist())).dtype != object:
            return numbers
        hint = ""
        if any(item is None for item in array.flat):
            hint = "\nIt may be a size that is unknown (use tf.shape(x)), or a missing gradient."
        raise ValueError(f"{value!r:.80} cannot be converted to a tensor.{hint}")
    return array


def _as_bytes(value: Any) -> np.ndarray:
    texts = np.array(value, dtype=object)
    if not all(isinstance(item, (str, bytes)) for item in texts.flat):
        raise ValueError(f"A tensor cannot mix text and numbers: {value!r:.80}.")
    texts.flat[:] = [item.encode() if isinstance(item, str) else item for item in texts.flat]
    return texts


def _python_default(value: Any, array: np.ndarray) -> DType:
    while isinstance(value, (list, tuple)) and value:
        value = value[0]
    if isinstance(value, (np.ndarray, np.generic)):
        return as_dtype(array.dtype)
    if array.dtype.kind == "f" or array.size == 0:
        return dtypes.float32
    if array.dtype.kind == "i" and array.min() >= -(2**31) and array.max() < 2**31:
        return dtypes.int32
    return as_dtype(array.dtype)


def _check_lossless(array: np.ndarray, dtype: DType, typed: bool) -> None:
    """NumPy data is cast as asked, as in TensorFlow. Python numbers must fit."""
    from_float = array.dtype.kind == "f" and not dtype.is_floating
    if array.dtype.kind == "c" or dtype.kind >= dtypes.string.kind or (from_float and not typed):
        raise TypeError(
            f"{array.tolist()!r:.60} cannot be converted to {dtype.name} without losing data.\n"
            "If the other operand is an integer tensor, tf.cast it to tf.float32 first."
        )
    if dtype.is_integer and not typed and not dtype.min <= array.min() <= array.max() <= dtype.max:
        raise TypeError(f"{array.tolist()!r:.60} does not fit in {dtype.name}.")
