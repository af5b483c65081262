"""Which dtype plain data gets as a tensor.

Python numbers become 32-bit and NumPy arrays keep their dtype, unless another dtype is asked for.
A conversion that would lose data, such as 0.5 to an integer, is refused.

>>> to_eager([1, 2.5], None).dtype, to_eager(np.arange(3, dtype="uint8"), None).dtype
(tf.float32, tf.uint8)
"""

from typing import Any

import numpy as np

from minitf.core.support import dtypes
from minitf.core.support.dtypes import DType, as_dtype
from minitf.core.support.shapes import TensorShape
from minitf_c.tensor import from_numpy

KIND_OF = {dtype.numpy: dtype.kind for dtype in dtypes.ALL if dtype is not dtypes.string}
_PLAIN = {int, float, bool}
_DEEPEST = 32


def first_tensor(value: Any, depth: int = 0) -> Any:
    """The first tensor or variable in nested lists, if there is one."""
    if not isinstance(value, (list, tuple)):
        return value if isinstance(getattr(value, "dtype", None), DType) else None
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


def common_dtype(values: list[Any]) -> DType | None:
    """The dtype that plain data adopts among `values`: a tensor's, an array's, or a float's."""
    for value in values:
        if (tensor := first_tensor(value)) is not None:
            return tensor.dtype
    if len(values) < 2:
        return None
    arrays = [value for value in values if isinstance(value, (np.ndarray, np.generic))]
    candidates = [to_eager(value, None).dtype for value in arrays[:1] or values]
    return dtypes.float32 if dtypes.float32 in candidates else candidates[0]


def to_eager(value: Any, dtype: DType | None) -> Any:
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


def uncut(value: Any, dtype: Any) -> Any:
    """`value`, ready for a cast that nobody asked for, which must not cut off fractions."""
    is_float = isinstance(value, (np.ndarray, np.generic)) and value.dtype.kind == "f"
    if not is_float or dtype is None or not as_dtype(dtype).is_integer:
        return value
    return value if np.array_equal(value, np.trunc(value)) else value.tolist()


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
