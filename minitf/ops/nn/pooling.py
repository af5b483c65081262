"""The pooling functions of `tf.nn`.

Padding never wins and is not counted:

>>> import minitf as tf
>>> x = tf.reshape([-1.0, -3.0, -5.0], [1, 3, 1])
>>> max_pool1d(x, 2, 2, "SAME").numpy().ravel(), avg_pool1d(x, 2, 2, "SAME").numpy().ravel()
(array([-1., -5.], dtype=float32), array([-2., -5.], dtype=float32))
"""

from typing import Any

from minitf import ops
from minitf.core import OpDef, Tensor, convert_to_tensor
from minitf.ops.nn.pooling_ops import AvgPool, MaxPool
from minitf.ops.nn.window_options import (
    count_spatial_axes,
    is_channels_first,
    on_images,
    padding_attributes,
    per_axis,
    rank_of,
)


def max_pool2d(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = "NHWC",
    name: str | None = None,
) -> Tensor:
    """The largest value in each window of images. `ksize` is given like `strides`; see `conv2d`."""
    return _pool(MaxPool, 2, input, ksize, strides, padding, data_format, name)


def max_pool1d(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = "NWC",
    name: str | None = None,
) -> Tensor:
    """The largest value in each window of sequences (batch, length, channels)."""
    return _pool(MaxPool, 1, input, ksize, strides, padding, data_format, name)


def max_pool(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = None,
    name: str | None = None,
) -> Tensor:
    """`max_pool1d` or `max_pool2d`, whichever the rank of `input` calls for."""
    axes = count_spatial_axes(rank_of(input), data_format)
    return _pool(MaxPool, axes, input, ksize, strides, padding, data_format, name)


def avg_pool2d(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = "NHWC",
    name: str | None = None,
) -> Tensor:
    """The mean of each window of images. `ksize` is given like `strides`; see `conv2d`."""
    return _pool(AvgPool, 2, input, ksize, strides, padding, data_format, name)


def avg_pool1d(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = "NWC",
    name: str | None = None,
) -> Tensor:
    """The mean of each window of sequences (batch, length, channels)."""
    return _pool(AvgPool, 1, input, ksize, strides, padding, data_format, name)


def avg_pool(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = None,
    name: str | None = None,
) -> Tensor:
    """`avg_pool1d` or `avg_pool2d`, whichever the rank of `input` calls for."""
    axes = count_spatial_axes(rank_of(input), data_format)
    return _pool(AvgPool, axes, input, ksize, strides, padding, data_format, name)


def _pool(
    op_def: OpDef,
    spatial_axes: int,
    x: Any,
    ksize: Any,
    strides: Any,
    padding: Any,
    data_format: str | None,
    name: str | None,
) -> Tensor:
    if op_def is AvgPool and not isinstance(padding, str):
        raise ValueError(f'Average pooling takes "SAME" or "VALID" as `padding`, not {padding!r}.')
    channels_first = is_channels_first(data_format, spatial_axes)
    attrs = {
        "ksize": per_axis(ksize, "ksize", spatial_axes, channels_first),
        "strides": per_axis(strides, "strides", spatial_axes, channels_first),
        **padding_attributes(padding, spatial_axes, channels_first),
    }

    def pool(images: Any) -> Tensor:
        if op_def is MaxPool and attrs["ksize"][3] > 1:
            return _over_channels(images, attrs["ksize"], attrs["strides"], name)
        return op_def(images, name=name, **attrs)

    return on_images(pool, x, spatial_axes, channels_first)


def _over_channels(images: Any, ksize: Any, strides: Any, name: str | None) -> Tensor:
    """The largest of each group of neighbouring channels. The first of equals gets the gradient."""
    x, group = convert_to_tensor(images), ksize[3]
    if ksize != strides or ksize[:3] != (1, 1, 1) or (x.shape[3] or 0) % group:
        raise ValueError(
            "To pool over channels, ksize and strides must both be [1, 1, 1, n], and n must"
            f" divide the channels. They are {ksize} and {strides}, for the shape {x.shape}."
        )
    columns = ops.reshape(x, [-1, group, 1, 1])
    largest = max_pool2d(columns, [group, 1], [group, 1], "VALID")
    result = ops.reshape(largest, ops.shape(x) // [1, 1, 1, group], name)
    result.set_shape(x.shape[:3] + [x.shape[3] and x.shape[3] // group])
    return result
