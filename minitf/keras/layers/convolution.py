"""Layers that slide a window: convolution and pooling. Channels come last."""

from typing import Any

from minitf import ops
from minitf.core import TensorShape
from minitf.keras.engine.arguments import also_in_order, check_unused
from minitf.keras.engine.layer import Layer
from minitf.keras.engine.tensors import as_floats, sizes_of
from minitf.keras.layers.base import KernelLayer, positive

_AXES = {1: ("batch", "steps"), 2: ("batch", "height", "width")}


def per_axis(what: str, value: Any, rank: int) -> tuple[int, ...]:
    """One positive number for each spatial axis."""
    values = tuple(value) if isinstance(value, (list, tuple)) else (value,) * rank
    if len(values) != rank:
        raise ValueError(f"{what} is one number or {rank}, not {value!r}.")
    return tuple(positive(what, n) for n in values)


def checked_padding(padding: str, data_format: str | None, *more: str) -> str:
    """The word "valid", "same" or one of `more`, for channels that come last."""
    check_unused("layer", {"data_format": data_format})
    if str(padding).lower() not in ("valid", "same", *more):
        raise ValueError(f"padding is one of {('valid', 'same', *more)}, not {padding!r}.")
    return padding.lower()


class Conv2D(KernelLayer):
    """Slides `filters` small kernels over images. With padding "same", the size is kept."""

    rank = 2

    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = 1,
        padding: str = "valid",
        data_format: str | None = None,
        dilation_rate: Any = 1,
        groups: int = 1,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.filters, self.groups = positive("filters", filters), positive("groups", groups)
        self.kernel_size = per_axis("kernel_size", kernel_size, self.rank)
        self.strides = per_axis("strides", strides, self.rank)
        self.dilation_rate = per_axis("dilation_rate", dilation_rate, self.rank)
        self.padding = checked_padding(padding, data_format, *["causal"] * (self.rank == 1))

    def build(self, input_shape: Any) -> None:
        """A kernel for each pair of an input channel and a filter."""
        self._expect(TensorShape(input_shape), *_AXES[self.rank], "channels")
        self._channels = input_shape[-1]
        if self.groups > 1 and (self._channels % self.groups or self.filters % self.groups):
            raise ValueError(f"The channels and filters do not split into {self.groups} groups.")
        self._add_kernel(self._kernel_shape())
        self._add_bias([self.filters])

    def call(self, inputs: Any) -> Any:
        """A map of each filter's responses."""
        self._expect(inputs.shape, *_AXES[self.rank], self._channels)
        x = as_floats(inputs, self.kernel.dtype)
        if self.groups == 1:
            y = self._convolve(x, self.kernel)
        else:  # Each group of filters sees only its own channels.
            parts = (ops.split(whole, self.groups, -1) for whole in (x, self.kernel))
            y = ops.concat(list(map(self._convolve, *parts)), -1)
        return self.activation(y if self.bias is None else ops.bias_add(y, self.bias))

    def _kernel_shape(self) -> list[int]:
        return [*self.kernel_size, self._channels and self._channels // self.groups, self.filters]

    def _convolve(self, x: Any, kernel: Any) -> Any:
        padding = self.padding.upper()
        return ops.conv2d(x, kernel, self.strides, padding, dilations=self.dilation_rate)


class Conv1D(Conv2D):
    """Slides kernels along sequences. With padding "causal", no step sees a later one."""

    rank = 1

    def _convolve(self, x: Any, kernel: Any) -> Any:
        (size,), (stride,), (dilation,) = self.kernel_size, self.strides, self.dilation_rate
        if self.padding == "causal":
            x = ops.pad(x, [[0, 0], [dilation * (size - 1), 0], [0, 0]])
        padding = "SAME" if self.padding == "same" else "VALID"
        return ops.conv1d(x, kernel, stride, padding, dilations=dilation)


class Conv2DTranspose(Conv2D):
    """The gradient of a convolution, used as a layer: strides make the image larger."""

    _saved_as = {}
    _not_in_config = (*Conv2D._not_in_config, "groups")

    @also_in_order(
        "filters kernel_size strides padding data_format dilation_rate",
        when=lambda *given: isinstance(given[4], str) or isinstance(given[5], (int, tuple, list)),
    )
    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = 1,
        padding: str = "valid",
        output_padding: Any = None,
        data_format: str | None = None,
        dilation_rate: Any = 1,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            filters, kernel_size, strides, padding, data_format, dilation_rate, **kwargs
        )
        if self.groups != 1:
            raise NotImplementedError("minitf's Conv2DTranspose has no groups.")
        is_one = isinstance(output_padding, int)
        self.output_padding = (output_padding,) * 2 if is_one else output_padding

    def _kernel_shape(self) -> list[int]:
        return [*self.kernel_size, self.filters, self._channels]

    def _convolve(self, x: Any, kernel: Any) -> Any:
        batch, *sizes, _ = sizes_of(x)
        for axis, stride in enumerate(self.strides):
            reach = (self.kernel_size[axis] - 1) * self.dilation_rate[axis] + 1
            overhang = max(reach - stride, 0) if self.padding == "valid" else 0
            if self.output_padding is not None:
                kept = reach if self.padding == "valid" else reach % 2
                overhang = kept - stride + self.output_padding[axis]
            sizes[axis] = sizes[axis] * stride + overhang
        shape, padding = [batch, *sizes, self.filters], self.padding.upper()
        return ops.conv2d_transpose(
            x, kernel, shape, self.strides, padding, dilations=self.dilation_rate
        )


class _Pooling(Layer):
    rank: int
    pool: Any

    def __init__(
        self,
        pool_size: Any = 2,
        strides: Any = None,
        padding: str = "valid",
        data_format: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.pool_size = per_axis("pool_size", pool_size, self.rank)
        self.strides = per_axis("strides", strides or pool_size, self.rank)
        self.padding = checked_padding(padding, data_format)

    def call(self, inputs: Any) -> Any:
        self._expect(inputs.shape, *_AXES[self.rank], "channels")
        return self.pool(as_floats(inputs), self.pool_size, self.strides, self.padding.upper())


class MaxPooling1D(_Pooling):
    """The largest value in each window of a sequence."""

    rank, pool = 1, staticmethod(ops.max_pool1d)


class MaxPooling2D(_Pooling):
    """The largest value in each window of an image."""

    rank, pool = 2, staticmethod(ops.max_pool2d)


class AveragePooling1D(_Pooling):
    """The mean of each window of a sequence."""

    rank, pool = 1, staticmethod(ops.avg_pool1d)


class AveragePooling2D(_Pooling):
    """The mean of each window of an image."""

    rank, pool = 2, staticmethod(ops.avg_pool2d)


class _GlobalPooling(Layer):
    rank: int
    reduce: Any

    def __init__(
        self, data_format: str | None = None, keepdims: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(data_format=data_format, **kwargs)
        self.keepdims = keepdims

    def call(self, inputs: Any) -> Any:
        self._expect(inputs.shape, *_AXES[self.rank], "channels")
        return self.reduce(as_floats(inputs), [1, 2][: self.rank], self.keepdims)


class GlobalMaxPooling1D(_GlobalPooling):
    """Each channel's largest value in a sequence."""

    rank, reduce = 1, staticmethod(ops.reduce_max)


class GlobalMaxPooling2D(_GlobalPooling):
    """Each channel's largest value in an image."""

    rank, reduce = 2, staticmethod(ops.reduce_max)


class GlobalAveragePooling2D(_GlobalPooling):
    """Each channel's mean over an image."""

    rank, reduce = 2, staticmethod(ops.reduce_mean)


class GlobalAveragePooling1D(_GlobalPooling):
    """Each channel's mean over a sequence."""

    rank, reduce = 1, staticmethod(ops.reduce_mean)

    def call(self, inputs: Any, mask: Any = None) -> Any:
        """The mean of the steps that are not padding."""
        if mask is None:
            return super().call(inputs)
        counts = ops.expand_dims(ops.cast(mask, inputs.dtype), -1)
        return ops.divide_no_nan(super().call(inputs * counts), super().call(counts))


Convolution2D, MaxPool1D, MaxPool2D = Conv2D, MaxPooling1D, MaxPooling2D
AvgPool2D, GlobalAvgPool2D = AveragePooling2D, GlobalAveragePooling2D
AvgPool1D, GlobalAvgPool1D, Convolution1D = AveragePooling1D, GlobalAveragePooling1D, Conv1D
GlobalMaxPool1D, GlobalMaxPool2D = GlobalMaxPooling1D, GlobalMaxPooling2D
