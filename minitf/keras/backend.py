"""`keras.backend`: the few helpers and short op names that lessons use as `K`."""

from typing import Any

import numpy as np

from minitf import ops
from minitf.core import GraphTensor, as_dtype, executing_eagerly, explain_missing
from minitf.keras.engine.loss_functions import EPSILON
from minitf.keras.engine.naming import name_counts
from minitf.ops import abs, cast, exp, log, maximum, random_normal, reshape, shape, sqrt, square

__all__ = [
    "abs",
    "backend",
    "cast",
    "clear_session",
    "clip",
    "constant",
    "epsilon",
    "eval",
    "exp",
    "floatx",
    "get_value",
    "image_data_format",
    "int_shape",
    "log",
    "maximum",
    "mean",
    "random_normal",
    "reshape",
    "set_value",
    "shape",
    "sqrt",
    "square",
    "sum",
    "transpose",
]
__getattr__ = explain_missing(__name__)

clip, mean, sum, transpose = ops.clip_by_value, ops.reduce_mean, ops.reduce_sum, ops.transpose


def constant(value: Any, dtype: Any = None, shape: Any = None, name: str | None = None) -> Any:
    """A tensor, of float32 unless another dtype is given."""
    return ops.constant(
        np.asarray(value, as_dtype(dtype or floatx()).numpy), None, shape, name or "Const"
    )


def clear_session(free_memory: bool = True) -> None:
    """Start the numbering of layers' names again. `free_memory` is a hint."""
    name_counts.clear()


def backend() -> str:
    """The name of the ops' API, which lessons check."""
    return "tensorflow"


def epsilon() -> float:
    """The small number that keeps probabilities away from 0 and 1."""
    return EPSILON


def floatx() -> str:
    """The default dtype of layers."""
    return "float32"


def image_data_format() -> str:
    """Where layers expect the channels of an image."""
    return "channels_last"


def int_shape(x: Any) -> tuple[int | None, ...]:
    """The static shape, as a tuple."""
    return tuple(x.shape)


def get_value(x: Any) -> Any:
    """The value of a tensor or variable, for NumPy. In a graph it needs a default session."""
    in_graph = isinstance(x, (GraphTensor, ops.Variable)) and not executing_eagerly()
    return x.eval() if in_graph else np.asarray(x)[()]


eval = get_value


def set_value(x: Any, value: Any) -> None:
    """Assign to a variable."""
    x.assign(np.asarray(value, x.dtype.name))
