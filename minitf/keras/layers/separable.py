"""Convolutions that filter each channel by itself, which takes far fewer weights."""

from typing import Any

from minitf import ops
from minitf.core import TensorShape
from minitf.keras import activations
from minitf.keras.engine.layer import Layer
from minitf.keras.engine.tensors import as_floats
from minitf.keras.layers.base import keep_options, options_of, positive
from minitf.keras.layers.convolution import checked_padding, per_axis

_IMAGES = "batch", "height", "width"


class _Depthwise(Layer):
    """The weights' options are keywords, such as `depthwise_initializer` and `bias_constraint`."""

    kernels: tuple[str, ...]

    def __init__(
        self,
        kernel_size: Any,
        strides: Any = 1,
        padding: str = "valid",
        depth_multiplier: int = 1,
        data_format: str | None = None,
        dilation_rate: Any = 1,
        activation: Any = None,
        use_bias: bool = True,
        **kwargs: Any,
    ) -> None:
        given = {
            weight: [kwargs.pop(f"{weight}_{kind}", None) for kind in _KINDS]
            for weight in (*self.kernels, "bias", "kernel")  # Keras 2 also notes a kernel's.
        }
        if kwargs.pop("groups", 1) != 1 or any(given.pop("kernel")[1:]):
            raise TypeError(f"{type(self).__name__} has no groups, and no weight called kernel.")
        super().__init__(**kwargs)
        for weight, (initializer, *others) in given.items():
            default = "zeros" if weight == "bias" else "glorot_uniform"
            keep_options(self, weight, initializer or default, *others)
        self.kernel_size = per_axis("kernel_size", kernel_size, 2)
        self.strides = per_axis("strides", strides, 2)
        self.dilation_rate = per_axis("dilation_rate", dilation_rate, 2)
        self.padding = checked_padding(padding, data_format)
        self.depth_multiplier = positive("depth_multiplier", depth_multiplier)
        self.activation, self.use_bias = activations.get(activation), use_bias

    def _add_depthwise(self, name: str, input_shape: Any) -> Any:
        self._expect(TensorShape(input_shape), *_IMAGES, "channels")
        shape = [*self.kernel_size, input_shape[-1], self.depth_multiplier]
        return self.add_weight(name, shape, **options_of(self, "depthwise"))

    def _add_bias(self, size: int) -> None:
        options = options_of(self, "bias")
        self.bias = self.add_weight("bias", [size], **options) if self.use_bias else None

    def _filtered(self, inputs: Any, kernel: Any) -> Any:
        self._expect(inputs.shape, *_IMAGES, kernel.shape[2])
        x, strides = as_floats(inputs, kernel.dtype), [1, *self.strides, 1]
        return ops.depthwise_conv2d(
            x, kernel, strides, self.padding.upper(), None, self.dilation_rate
        )

    def _finished(self, y: Any) -> Any:
        return self.activation(y if self.bias is None else ops.bias_add(y, self.bias))


_KINDS = "initializer", "regularizer", "constraint"


class DepthwiseConv2D(_Depthwise):
    """Slides `depth_multiplier` kernels over each channel, and mixes no channels."""

    kernels = ("depthwise",)

    def build(self, input_shape: Any) -> None:
        """The kernels and their biases."""
        self.kernel = self._add_depthwise("kernel", input_shape)
        self._add_bias(input_shape[-1] * self.depth_multiplier)

    def call(self, inputs: Any) -> Any:
        """A map for each channel and kernel."""
        return self._finished(self._filtered(inputs, self.kernel))


class SeparableConv2D(_Depthwise):
    """A depthwise convolution, and then a 1 by 1 convolution that mixes the channels."""

    kernels = "depthwise", "pointwise"

    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = 1,
        padding: str = "valid",
        data_format: str | None = None,
        dilation_rate: Any = 1,
        depth_multiplier: int = 1,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            kernel_size, strides, padding, depth_multiplier, data_format, dilation_rate, **kwargs
        )
        self.filters = positive("filters", filters)

    def build(self, input_shape: Any) -> None:
        """The two kernels and a bias."""
        self.depthwise_kernel = self._add_depthwise("depthwise_kernel", input_shape)
        shape = [1, 1, input_shape[-1] * self.depth_multiplier, self.filters]
        self.pointwise_kernel = self.add_weight(
            "pointwise_kernel", shape, **options_of(self, "pointwise")
        )
        self._add_bias(self.filters)

    def call(self, inputs: Any) -> Any:
        """A map of each filter's responses."""
        maps = self._filtered(inputs, self.depthwise_kernel)
        return self._finished(ops.conv2d(maps, self.pointwise_kernel, 1, "VALID"))
