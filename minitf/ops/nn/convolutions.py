"""The convolutions of `tf.nn`.

As in all of deep learning, the filter is not flipped. This one takes each number from the next:

>>> import minitf as tf
>>> x = tf.reshape([1.0, 4.0, 9.0, 16.0], [1, 4, 1])
>>> conv1d(x, tf.reshape([-1.0, 1.0], [2, 1, 1]), 1, "VALID").numpy().ravel()
array([3., 5., 7.], dtype=float32)
"""

from typing import Any

from minitf.core import OpDef, Tensor, common_dtype, convert_to_tensor
from minitf.ops.array.shapes import expand_dims
from minitf.ops.nn.convolution_ops import Conv2D, Conv2DBackpropInput, DepthwiseConv2dNative
from minitf.ops.nn.window_options import (
    count_spatial_axes,
    is_channels_first,
    on_images,
    padding_attributes,
    per_axis,
    rank_of,
)


def conv2d(
    input: Any,
    filters: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = "NHWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """Convolve images with a bank of filters.

    Args:
        input: (batch, rows, columns, channels), or channels second if `data_format` is "NCHW".
        filters: (rows, columns, input channels, output channels).
        strides: How far the window moves: one number, two, or one for each axis.
        padding: "VALID" for none, "SAME" to keep the size at stride 1, or a pair for each axis.
        dilations: How far apart the filter's taps are, given like `strides`.
    """
    return _convolve(Conv2D, 2, input, filters, strides, padding, data_format, dilations, name)


def conv1d(
    input: Any,
    filters: Any,
    stride: Any,
    padding: Any,
    data_format: str | None = "NWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """Convolve sequences (batch, length, channels) with filters (taps, channels, outputs)."""
    return _convolve(Conv2D, 1, input, filters, stride, padding, data_format, dilations, name)


def convolution(
    input: Any,
    filters: Any,
    strides: Any = None,
    padding: Any = "VALID",
    data_format: str | None = None,
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """`conv1d` or `conv2d`, whichever the rank of `filters` calls for."""
    axes = count_spatial_axes(rank_of(filters) or rank_of(input), data_format)
    return _convolve(Conv2D, axes, input, filters, strides, padding, data_format, dilations, name)


def depthwise_conv2d(
    input: Any,
    filter: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = None,
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """Convolve each channel on its own. `filter` is (rows, columns, channels, outputs for each)."""
    op_def, name = DepthwiseConv2dNative, name or "depthwise"
    return _convolve(op_def, 2, input, filter, strides, padding, data_format, dilations, name)


def separable_conv2d(
    input: Any,
    depthwise_filter: Any,
    pointwise_filter: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = None,
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """`depthwise_conv2d`, and then a 1 by 1 convolution that mixes the channels."""
    spread = depthwise_conv2d(input, depthwise_filter, strides, padding, data_format, dilations)
    return conv2d(spread, pointwise_filter, 1, "VALID", data_format, name=name)


def conv2d_transpose(
    input: Any,
    filters: Any,
    output_shape: Any,
    strides: Any,
    padding: Any = "SAME",
    data_format: str | None = "NHWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """Run a convolution backwards: each input pixel adds a scaled copy of the filter to the output.

    `filters` is (rows, columns, output channels, input channels). A strided convolution maps
    several sizes to one, so `output_shape` has to say which of them is meant.
    """
    channels_first = is_channels_first(data_format, 2)
    attrs = _attributes(2, channels_first, strides, padding, dilations)
    if channels_first:
        output_shape = [output_shape[axis] for axis in (0, 2, 3, 1)]

    def spread(images: Any) -> Tensor:
        op_name = name or "conv2d_transpose"
        return Conv2DBackpropInput(output_shape, filters, images, name=op_name, **attrs)

    return on_images(spread, input, 2, channels_first)


def _convolve(
    op_def: OpDef,
    spatial_axes: int,
    x: Any,
    filters: Any,
    strides: Any,
    padding: Any,
    data_format: str | None,
    dilations: Any,
    name: str | None,
) -> Tensor:
    channels_first = is_channels_first(data_format, spatial_axes)
    attrs = _attributes(spatial_axes, channels_first, strides, padding, dilations)
    if spatial_axes == 1 or channels_first:
        # Plain data takes the dtype of the other operand, which it cannot once it is rearranged.
        dtype = common_dtype([x, filters])
        x, filters = [convert_to_tensor(value, dtype_hint=dtype) for value in (x, filters)]
    if spatial_axes == 1:
        filters = expand_dims(filters, 0)

    def convolve(images: Any) -> Tensor:
        return op_def(images, filters, name=name, **attrs)

    return on_images(convolve, x, spatial_axes, channels_first)


def _attributes(
    spatial_axes: int, channels_first: bool, strides: Any, padding: Any, dilations: Any
) -> dict[str, Any]:
    return {
        "strides": per_axis(strides, "strides", spatial_axes, channels_first),
        "dilations": per_axis(dilations, "dilations", spatial_axes, channels_first),
        **padding_attributes(padding, spatial_axes, channels_first),
    }
