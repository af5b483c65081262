"""`tf.compat.v1.nn`: the old keywords, and the recurrent networks that TensorFlow has dropped."""

from typing import Any

import minitf.nn
from minitf import ops
from minitf.compat.aliases import importable_as
from minitf.compat.arguments import as_in_v1
from minitf.compat.v1 import reordered, rnn_cell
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

_POOL = "value ksize strides padding data_format name input"
_SAMPLED = (
    "weights biases labels inputs num_sampled num_classes num_true sampled_values"
    " remove_accidental_hits partition_strategy name"
)

softmax, log_softmax = reordered.MATH["softmax"], reordered.MATH["log_softmax"]
l2_normalize, in_top_k = reordered.MATH["l2_normalize"], reordered.MATH["in_top_k"]
moments = as_in_v1(ops.moments, "x axes shift name keep_dims keepdims", keep_dims="keepdims")
max_pool = as_in_v1(ops.max_pool, _POOL, value="input")
avg_pool = as_in_v1(ops.avg_pool, _POOL, value="input")
avg_pool2d = as_in_v1(ops.avg_pool2d, _POOL, value="input")
conv1d = as_in_v1(
    ops.conv1d,
    "value filters stride padding use_cudnn_on_gpu data_format name input dilations",
    value="input",
)
conv2d_transpose = as_in_v1(
    ops.conv2d_transpose,
    "value filter output_shape strides padding data_format name input filters dilations",
    value="input",
    filter="filters",
)
convolution = as_in_v1(
    ops.convolution,
    "input filter padding strides dilation_rate name data_format filters dilations",
    filter="filters",
    dilation_rate="dilations",
)
depthwise_conv2d = as_in_v1(
    ops.depthwise_conv2d,
    "input filter strides padding rate name data_format dilations",
    rate="dilations",
)
separable_conv2d = as_in_v1(
    ops.separable_conv2d,
    "input depthwise_filter pointwise_filter strides padding rate name data_format dilations",
    rate="dilations",
)
embedding_lookup = as_in_v1(
    ops.embedding_lookup, "params ids partition_strategy name validate_indices max_norm"
)
nce_loss = as_in_v1(ops.nce_loss, _SAMPLED)
sampled_softmax_loss = as_in_v1(ops.sampled_softmax_loss, f"{_SAMPLED} seed")
weighted_cross_entropy_with_logits = as_in_v1(
    ops.weighted_cross_entropy_with_logits,
    "labels logits pos_weight name targets",
    targets="labels",
)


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


def softmax_cross_entropy_with_logits(  # type: ignore[no-redef]
    labels: Any,
    logits: Any,
    dim: int | None = None,
    name: str | None = None,
    axis: int | None = None,
) -> Any:
    """The same, but no gradient goes to the labels."""
    logits = convert_to_tensor(logits)
    labels = ops.stop_gradient(convert_to_tensor(labels, dtype_hint=logits.dtype))
    return softmax_cross_entropy_with_logits_v2(
        ops.cast(labels, logits.dtype), logits, axis, name, dim
    )


def xw_plus_b(x: Any, weights: Any, biases: Any, name: str | None = None) -> Any:
    """`x @ weights + biases`."""
    return ops.bias_add(ops.matmul(x, weights), biases, name=name)
