"""What the functions of `keras.ops` share: NumPy's mixing of dtypes, and wrappers for plain ops."""

from collections.abc import Callable
from typing import Any

from minitf import ops
from minitf.core import Tensor, TensorLike, convert_to_tensor, dtypes
from minitf.keras.engine.operators import symbolic_too


def alike(*values: TensorLike, floats: bool = False) -> Any:
    """Tensors of one dtype: the widest float, or else the widest integer. Numbers go along."""
    given = [x if type(x) in (bool, int, float) else convert_to_tensor(x) for x in values]
    kinds = [x.dtype for x in given if isinstance(x, Tensor)]
    if not any(kind.is_floating for kind in kinds):
        if floats or any(type(x) is float for x in given):
            kinds = [dtypes.float32]
        elif any(type(x) is int for x in given) and not any(kind.is_integer for kind in kinds):
            kinds = [dtypes.int32]
    dtype = max(kinds or [dtypes.bool], key=lambda d: (d.is_floating, d.is_integer, d.size))
    return [
        (x if x.dtype == dtype else ops.cast(x, dtype))
        if isinstance(x, Tensor)
        else convert_to_tensor(dtype.numpy.type(x))
        for x in given
    ]


def as_sizes(shape: Any) -> Any:
    """One number stands for a shape with one axis."""
    return [shape] if isinstance(shape, int) else shape


def along(x: TensorLike, axis: int | None) -> tuple[Any, int]:
    """No axis means all elements in a row."""
    return (ops.reshape(x, [-1]), 0) if axis is None else (convert_to_tensor(x), axis)


def _named(function: Any, name: str, family: str, op: Any) -> Any:
    function.__name__ = function.__qualname__ = name
    function.__module__, function.__doc__ = f"minitf.keras.ops.{family}", op.__doc__
    return symbolic_too(function)


def unary(name: str, op: Any, floats: bool = True, family: str = "numpy") -> Callable[..., Any]:
    """`op` as a function of `x`. With `floats`, integers are converted first."""
    return _named(lambda x: op(*alike(x, floats=floats)), name, family, op)


def binary(name: str, op: Any, floats: bool = False) -> Callable[..., Any]:
    """`op` as a function of `x1` and `x2`."""
    return _named(lambda x1, x2: op(*alike(x1, x2, floats=floats)), name, "numpy", op)


def reduction(name: str, op: Any, dtype: Any = None, family: str = "numpy") -> Callable[..., Any]:
    """`op` as a reduction of `x`. A `dtype` of `float` or `bool` is what `x` becomes first."""

    def reduce(x: TensorLike, axis: Any = None, keepdims: bool = False) -> Tensor:
        x = ops.cast(x, bool) if dtype is bool else alike(x, 0, floats=dtype is float)[0]
        return op(x, axis, keepdims)

    return _named(reduce, name, family, op)
