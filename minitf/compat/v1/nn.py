"""`tf.compat.v1.nn`: the old keywords, and the recurrent networks that TensorFlow has dropped."""

from typing import Any

import minitf.nn
from minitf import ops
from minitf.compat.aliases import importable_as, with_old_keywords
from minitf.compat.v1 import rnn_cell
from minitf.compat.v1.rnn import (
    bidirectional_dynamic_rnn,
    dynamic_rnn,
    static_bidirectional_rnn,
    static_rnn,
)
from minitf.core import convert_to_tensor, explain_missing
from minitf.nn import *  # noqa: F403

__all__ = [
    "bidirectional_dynamic_rnn",
    "dynamic_rnn",
    "rnn_cell",
    "softmax_cross_entropy_with_logits_v2",
    "static_bidirectional_rnn",
    "static_rnn",
    "xw_plus_b",
]
__all__ += minitf.nn.__all__
__getattr__ = explain_missing(__name__)
importable_as(f"{__name__}.rnn_cell", rnn_cell)

softmax = with_old_keywords(ops.softmax, dim="axis")
log_softmax = with_old_keywords(ops.log_softmax, dim="axis")
l2_normalize = with_old_keywords(ops.l2_normalize, dim="axis")
moments = with_old_keywords(ops.moments, keep_dims="keepdims")
max_pool = with_old_keywords(ops.max_pool, value="input")
avg_pool = with_old_keywords(ops.avg_pool, value="input")
conv1d = with_old_keywords(ops.conv1d, value="input")
conv2d_transpose = with_old_keywords(ops.conv2d_transpose, value="input", filter="filters")


def conv2d(  # type: ignore[no-redef]
    input: Any,
    filter: Any = None,
    strides: Any = None,
    padding: Any = None,
    use_cudnn_on_gpu: bool = True,
    data_format: str = "NHWC",
    dilations: Any = None,
    name: str | None = None,
    filters: Any = None,
) -> Any:
    """`tf.nn.conv2d`. `use_cudnn_on_gpu` is only a hint."""
    filters = filter if filters is None else filters
    return ops.conv2d(input, filters, strides, padding, data_format, dilations, name)


def dropout(  # type: ignore[no-redef]
    x: Any,
    keep_prob: Any = None,
    noise_shape: Any = None,
    seed: int | None = None,
    name: str | None = None,
    rate: Any = None,
) -> Any:
    """`tf.nn.dropout`, whose second argument is the share to keep."""
    if (keep_prob is None) == (rate is None):
        raise ValueError("dropout takes either keep_prob or rate.")
    return ops.dropout(x, 1.0 - keep_prob if rate is None else rate, noise_shape, seed, name)


def softmax_cross_entropy_with_logits_v2(
    labels: Any,
    logits: Any,
    axis: int | None = None,
    name: str | None = None,
    dim: int | None = None,
) -> Any:
    """`tf.nn.softmax_cross_entropy_with_logits`."""
    axis = next(choice for choice in (axis, dim, -1) if choice is not None)
    return ops.softmax_cross_entropy_with_logits(labels, logits, axis, name)


def softmax_cross_entropy_with_logits(*, labels: Any, logits: Any, **options: Any) -> Any:  # type: ignore[no-redef]
    """The same, but no gradient goes to the labels."""
    logits = convert_to_tensor(logits)
    labels = ops.stop_gradient(convert_to_tensor(labels, dtype_hint=logits.dtype))
    return softmax_cross_entropy_with_logits_v2(ops.cast(labels, logits.dtype), logits, **options)


def xw_plus_b(x: Any, weights: Any, biases: Any, name: str | None = None) -> Any:
    """`x @ weights + biases`."""
    return ops.bias_add(ops.matmul(x, weights), biases, name=name)
