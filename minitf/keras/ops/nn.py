"""The part of `keras.ops` that networks are made of."""

from typing import Any

from minitf import ops
from minitf.core import DTypeLike, TensorLike, nest
from minitf.keras import activations
from minitf.keras.activations import (
    elu,
    hard_sigmoid,
    hard_silu,
    leaky_relu,
    log_softmax,
    relu,
    relu6,
    selu,
    sigmoid,
    silu,
    softmax,
    softplus,
    softsign,
    swish,
)
from minitf.keras.engine import loss_functions
from minitf.keras.engine.arguments import check_unused
from minitf.keras.engine.operators import symbolic_too
from minitf.keras.ops.operands import alike, unary

__all__ = [
    "average_pool",
    "binary_crossentropy",
    "categorical_crossentropy",
    "conv",
    "elu",
    "gelu",
    "hard_sigmoid",
    "hard_silu",
    "leaky_relu",
    "log_sigmoid",
    "log_softmax",
    "max_pool",
    "moments",
    "normalize",
    "one_hot",
    "relu",
    "relu6",
    "selu",
    "sigmoid",
    "silu",
    "softmax",
    "softplus",
    "softsign",
    "sparse_categorical_crossentropy",
    "swish",
]

log_sigmoid = unary("log_sigmoid", ops.log_sigmoid, family="nn")


@symbolic_too
def one_hot(
    x: TensorLike,
    num_classes: int,
    axis: int = -1,
    dtype: DTypeLike | None = None,
    sparse: bool = False,
) -> Any:
    """A row for each class number, with a 1 at that place."""
    check_unused("one_hot", {"sparse": sparse})
    return ops.one_hot(ops.cast(x, "int64"), num_classes, axis=axis, dtype=dtype or "float32")


@symbolic_too
def moments(x: TensorLike, axes: Any, keepdims: bool = False) -> Any:
    """The mean and the variance."""
    return tuple(ops.moments(x, nest.flatten(axes), keepdims=keepdims))


@symbolic_too
def normalize(x: TensorLike, axis: int = -1, order: int = 2, epsilon: float | None = None) -> Any:
    """`x` with length 1 along an axis."""
    x = alike(x, floats=True)[0]
    return x / ops.maximum(ops.norm(x, order, axis, True), epsilon or loss_functions.EPSILON)


def conv(
    inputs: TensorLike,
    kernel: TensorLike,
    strides: Any = 1,
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: Any = 1,
) -> Any:
    """A convolution over one or two axes."""
    check_unused("conv", {"data_format": data_format})
    return ops.convolution(inputs, kernel, strides, padding.upper(), None, dilation_rate)


def max_pool(
    inputs: TensorLike, pool_size: Any, strides: Any = None, padding: str = "valid"
) -> Any:
    """The largest value of each window."""
    return ops.max_pool(inputs, pool_size, strides or pool_size, padding.upper())


def average_pool(
    inputs: TensorLike, pool_size: Any, strides: Any = None, padding: str = "valid"
) -> Any:
    """The mean of each window."""
    return ops.avg_pool(inputs, pool_size, strides or pool_size, padding.upper())


@symbolic_too
def binary_crossentropy(target: TensorLike, output: TensorLike, from_logits: bool = False) -> Any:
    """The cross-entropy of each element."""
    columns = [ops.expand_dims(x, -1) for x in (target, output)]
    return loss_functions.binary_crossentropy(columns[0], columns[1], from_logits)


@symbolic_too
def categorical_crossentropy(
    target: TensorLike, output: TensorLike, from_logits: bool = False, axis: int = -1
) -> Any:
    """The cross-entropy of each row."""
    return loss_functions.categorical_crossentropy(target, output, from_logits, axis=axis)


@symbolic_too
def sparse_categorical_crossentropy(
    target: TensorLike, output: TensorLike, from_logits: bool = False, axis: int = -1
) -> Any:
    """The cross-entropy of each row."""
    return loss_functions.sparse_categorical_crossentropy(target, output, from_logits, axis=axis)


@symbolic_too
def gelu(x: TensorLike, approximate: bool = True) -> Any:
    """`activations.gelu`, which here is approximate unless told otherwise."""
    return activations.gelu(x, approximate)
