"""The convolution ops: slide a filter over images, and take a dot product at each place.

A convolution ties three tensors together: images `x`, a filter `w` and a result `y`. It is linear
in `x` and in `w`, so its two gradients are sums over the same products `x * w * g`, solved for
another member. And the gradient of each of these three ops is made of the other two. That closes
the circle, and gives derivatives of any order.

The public functions are in `minitf.ops.nn.convolutions`.
"""

from typing import Any

import numpy as np

from minitf.core import (
    FLOATS,
    Dims,
    Native,
    Node,
    OpDef,
    Spec,
    Tensor,
    TensorShape,
    define_op,
    dtypes,
)
from minitf.ops.array.shapes import shape_of
from minitf.ops.nn.convolution_batches import ConvolutionBatches
from minitf.ops.nn.sliding import Sliding
from minitf.ops.nn.window_options import check_result_shape, four_sizes, given_sizes, lay_out

_NUMBERS = (*FLOATS, dtypes.int32)


class _Convolution:
    """The shape rules, references and kernels of the three ops.

    In the einsum formulas n is the image, r and s the place of the window, i and j the tap, c the
    input channel and k the filter's last axis.
    """

    kernel = "conv2d"
    y_axes = "nrsk"

    def out_channels(self, w: Dims) -> Any:
        return w[3]

    def unfold_channels(self, y: np.ndarray, w: Dims) -> np.ndarray:
        """`y` with the axes `y_axes`."""
        return y

    def sliding(self, x: Dims, w: Dims, attrs: dict[str, Any]) -> Sliding:
        if None not in (x[3], w[2]) and x[3] != w[2]:
            raise ValueError(
                f"the images have {x[3]} channels, and the filter expects {w[2]}.\n"
                "Images are (batch, rows, columns, channels), and a filter is "
                "(rows, columns, input channels, output channels)."
            )
        return lay_out(x, w[:2], self.out_channels(w), **attrs)

    # The result.

    def infer(self, x: Spec, w: Spec, **attrs: Any) -> Spec:
        sliding = self.sliding(four_sizes(x, "input"), four_sizes(w, "filter"), attrs)
        return Spec(x.dtype, sliding.out_shape)

    def reference(self, x: np.ndarray, w: np.ndarray, **attrs: Any) -> np.ndarray:
        sliding = self.sliding(x.shape, w.shape, attrs)
        y = np.einsum(f"nrsijc,ijck->{self.y_axes}", sliding.windows(x), w, optimize=True)
        return y.reshape(sliding.out_shape)

    def native(self, x: Spec, w: Spec, **attrs: Any) -> Native:
        sliding = self.sliding(x.dims, w.dims, attrs).parameters()
        can_fuse = self.kernel == "conv2d"  # A plan may ask that kernel for a ReLU.
        return Native(self.kernel, dict(sliding=sliding, relu=False) if can_fuse else sliding)

    # The gradient for the images.

    def infer_dx(self, sizes: Spec, w: Spec, g: Spec, **attrs: Any) -> Spec:
        x, w_dims = given_sizes(sizes), four_sizes(w, "filter")
        check_result_shape(g, self.sliding(x, w_dims, attrs))
        return Spec(g.dtype, TensorShape(x).merge_with([g.shape[0], None, None, w_dims[2]]))

    def reference_dx(self, sizes: Any, w: np.ndarray, g: np.ndarray, **attrs: Any) -> np.ndarray:
        g = self.unfold_channels(g, w.shape)
        windows = np.einsum(f"{self.y_axes},ijck->nrsijc", g, w, optimize=True)
        return self.sliding(tuple(sizes.tolist()), w.shape, attrs).add_back(windows)

    def native_dx(self, sizes: Spec, w: Spec, g: Spec, **attrs: Any) -> Native:
        sliding = self.sliding(given_sizes(sizes), w.dims, attrs)
        return Native(f"{self.kernel}_input_gradient", sliding.parameters())

    # The gradient for the filter.

    def infer_dw(self, x: Spec, sizes: Spec, g: Spec, **attrs: Any) -> Spec:
        check_result_shape(g, self.sliding(four_sizes(x, "input"), given_sizes(sizes), attrs))
        return Spec(g.dtype, given_sizes(sizes))

    def reference_dw(self, x: np.ndarray, sizes: Any, g: np.ndarray, **attrs: Any) -> np.ndarray:
        w = tuple(sizes.tolist())
        windows, g = self.sliding(x.shape, w, attrs).windows(x), self.unfold_channels(g, w)
        return np.einsum(f"nrsijc,{self.y_axes}->ijck", windows, g, optimize=True)

    def native_dw(self, x: Spec, sizes: Spec, g: Spec, **attrs: Any) -> Native:
        sliding = self.sliding(x.dims, given_sizes(sizes), attrs)
        return Native(f"{self.kernel}_filter_gradient", sliding.parameters())


class _Depthwise(_Convolution):
    """Nothing is summed over the input channels: each one gives k output channels of its own."""

    kernel = "depthwise"
    y_axes = "nrsck"

    def out_channels(self, w: Dims) -> Any:
        return None if None in w[2:] else w[2] * w[3]

    def unfold_channels(self, y: np.ndarray, w: Dims) -> np.ndarray:
        return y.reshape(*y.shape[:3], *w[2:])


def _define_ops(type: str, rules: _Convolution) -> tuple[OpDef, OpDef, OpDef]:
    batches = ConvolutionBatches(rules.sliding, rules.y_axes)
    forward = define_op(
        type,
        "input filter",
        infer=rules.infer,
        reference=rules.reference,
        native=rules.native,
        bilinear_in="input filter",
        batch_rule=batches.forward,
        accepts=_NUMBERS,
    )
    for_input = define_op(
        f"{type}BackpropInput",
        "input_sizes:int32 filter out_backprop",
        infer=rules.infer_dx,
        reference=rules.reference_dx,
        native=rules.native_dx,
        bilinear_in="filter out_backprop",
        batch_rule=batches.for_input,
        accepts=_NUMBERS,
        static="input_sizes",
    )
    for_filter = define_op(
        f"{type}BackpropFilter",
        "input filter_sizes:int32 out_backprop",
        infer=rules.infer_dw,
        reference=rules.reference_dw,
        native=rules.native_dw,
        bilinear_in="input out_backprop",
        batch_rule=batches.for_filter,
        accepts=_NUMBERS,
        static="filter_sizes",
    )
    _define_gradients(forward, for_input, for_filter)
    return forward, for_input, for_filter


def _define_gradients(forward: OpDef, for_input: OpDef, for_filter: OpDef) -> None:
    @forward.gradient("input", formula="conv_transpose(g, filter)")
    def _(op: Node, g: Tensor) -> Tensor:
        x, w = op.inputs
        return for_input(shape_of(x), w, g, **op.attrs)

    @forward.gradient("filter", formula="correlate(input, g)")
    def _(op: Node, g: Tensor) -> Tensor:
        x, w = op.inputs
        return for_filter(x, shape_of(w), g, **op.attrs)

    @for_input.gradient("filter", formula="correlate(g, out_backprop)")
    def _(op: Node, g: Tensor) -> Tensor:
        _, w, y = op.inputs
        return for_filter(g, shape_of(w), y, **op.attrs)

    @for_input.gradient("out_backprop", formula="conv(g, filter)")
    def _(op: Node, g: Tensor) -> Tensor:
        return forward(g, op.inputs[1], **op.attrs)

    @for_filter.gradient("input", formula="conv_transpose(out_backprop, g)")
    def _(op: Node, g: Tensor) -> Tensor:
        x, _, y = op.inputs
        return for_input(shape_of(x), g, y, **op.attrs)

    @for_filter.gradient("out_backprop", formula="conv(input, g)")
    def _(op: Node, g: Tensor) -> Tensor:
        return forward(op.inputs[0], g, **op.attrs)


Conv2D, Conv2DBackpropInput, Conv2DBackpropFilter = _define_ops("Conv2D", _Convolution())
(
    DepthwiseConv2dNative,
    DepthwiseConv2dNativeBackpropInput,
    DepthwiseConv2dNativeBackpropFilter,
) = _define_ops("DepthwiseConv2dNative", _Depthwise())
