"""Text and files need no kernel and have no gradient, so Python's libraries do the work.

`in_python` makes such work an op: done at once in eager mode, and in each run of a graph.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minitf import ops
from minitf.autodiff.python_ops import py_function
from minitf.core import (
    DType,
    Nest,
    Tensor,
    TensorLike,
    TensorSpec,
    convert_to_tensor,
    dtypes,
    errors,
    executing_eagerly,
    messages,
    nest,
    users_line,
)
from minitf_c.tensor import from_numpy, view


def in_python(
    what: str,
    function: Callable[..., Any],
    inputs: Sequence[Tensor],
    specs: Nest[TensorSpec],
    name: str | None = None,
) -> Any:
    """`function(*arrays)`, as tensors that fit `specs`. Its ValueError is the fault of `what`."""
    flat, line = nest.flatten(specs), users_line()

    def compute(*tensors: Tensor) -> tuple[Tensor, ...]:
        try:
            results = function(*map(view, tensors))
        except (ValueError, OverflowError) as error:
            message = f"{what}: {error}\n  created at {messages.describe_origin(line)}"
            raise errors.InvalidArgumentError(None, None, message) from None
        arrays = nest.flatten(results) if nest.is_nested(specs) else [results]
        return tuple(from_numpy(x, spec.dtype.kind) for x, spec in zip(arrays, flat, strict=True))

    if executing_eagerly():
        return nest.pack_sequence_as(specs, compute(*inputs))
    outputs = py_function(compute, [ops.stop_gradient(x) for x in inputs], flat, name or what)
    for output, spec in zip(outputs, flat):
        output.set_shape(spec.shape)
    return nest.pack_sequence_as(specs, outputs)


def as_text(value: TensorLike) -> Tensor:
    """`value` as a tensor of strings. It may be a path."""
    value = value.__fspath__() if hasattr(value, "__fspath__") else value  # type: ignore[union-attr]
    if isinstance(value, (list, tuple)) and not value:
        value = np.empty(0, object)
    return convert_to_tensor(value, dtypes.string)


def objects(items: Sequence[Any], shape: Sequence[int]) -> np.ndarray:
    """An array of Python objects. NumPy's own strings would lose zero bytes at their ends."""
    return np.fromiter(items, object, len(items)).reshape(shape)


def for_each(
    what: str, function: Callable[..., Any], x: Tensor, dtype: DType, name: str | None = None
) -> Tensor:
    """`function` of each element of `x`, as a tensor of the same shape."""

    def compute(array: np.ndarray) -> np.ndarray:
        results = objects([function(item) for item in array.flat], array.shape)
        return results.astype(dtype.numpy)

    return in_python(what, compute, [x], TensorSpec(x.shape, dtype), name)


def decoded(text: bytes) -> str:
    """Bytes as text, such that `encoded` gives back even those that are not UTF-8."""
    return text.decode(errors="surrogateescape")


def encoded(text: str) -> bytes:
    """The reverse of `decoded`."""
    return text.encode(errors="surrogateescape")


def number_in(text: str, dtype: DType) -> Any:
    """The number that `text` spells, which must fit `dtype`."""
    try:
        if "_" in text or not text.isascii():  # Python would read "1_0", and Arabic digits.
            raise ValueError
        with np.errstate(over="ignore"):
            return np.array(float(text) if dtype.is_floating else int(text), dtype.numpy)[()]
    except (ValueError, OverflowError):
        hint = " Write numbers with a decimal point, and no other comma." if "," in text else ""
        raise ValueError(f"{text!r:.60} is not a valid {dtype.name}.{hint}") from None
