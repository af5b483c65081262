"""The convolution and pooling kernels against the ops' NumPy references."""

import numpy as np
from hypothesis import given, settings, strategies as st

from minitf.ops.nn import convolution_ops, pooling_ops
from minitf.ops.nn.window_options import lay_out

quick = settings(max_examples=50, deadline=None, derandomize=True)

CONVOLUTIONS = (
    convolution_ops.Conv2D,
    convolution_ops.Conv2DBackpropInput,
    convolution_ops.Conv2DBackpropFilter,
)

floats = st.sampled_from([np.float32, np.float64])


def pair(smallest, largest):
    return st.tuples(st.integers(smallest, largest), st.integers(smallest, largest))


@st.composite
def layouts(draw, dilated):
    """The shape of some images, a window that fits them, and an op's attributes."""
    window, dilations = draw(pair(1, 4)), draw(pair(1, 3 if dilated else 1))
    padding = draw(st.sampled_from(["SAME", "VALID", "EXPLICIT"]))
    attrs = {"strides": (1, *draw(pair(1, 3)), 1), "padding": padding}
    if dilated:
        attrs["dilations"] = (1, *dilations, 1)
    if padding == "EXPLICIT":
        down, across = [draw(pair(0, 5 if dilated else taps - 1)) for taps in window]
        attrs["explicit_paddings"] = (0, 0, *down, *across, 0, 0)
    extents = [1 if padding == "SAME" else (n - 1) * d + 1 for n, d in zip(window, dilations)]
    size = [extent + draw(st.sampled_from([0, 1, 2, 5, 20])) for extent in extents]
    channels = draw(st.sampled_from([1, 2, 5, 16, 21, 40]))
    return (draw(st.integers(1, 9)), *size, channels), window, attrs


def whole_numbers(seed, shape, dtype):
    """Sums of these are exact in any order, and they often tie for a maximum."""
    return np.random.default_rng(seed).integers(-4, 5, shape).astype(dtype)


def check_convolutions(run_kernel, kernel, ops, x, w, sliding, attrs):
    g = whole_numbers(2, sliding.out_shape, x.dtype)
    cases = {
        kernel: [x, w],
        f"{kernel}_input_gradient": [np.int32(x.shape), w, g],
        f"{kernel}_filter_gradient": [x, np.int32(w.shape), g],
    }
    for (name, inputs), op in zip(cases.items(), ops):
        expected = op.reference(*inputs, **attrs)
        parameters = sliding.parameters()
        if name == "conv2d":
            parameters = dict(sliding=parameters, relu=False)
        result = run_kernel(name, inputs, parameters, expected.shape)
        np.testing.assert_array_equal(result, expected, err_msg=name)


@quick
@given(layouts(dilated=True), st.sampled_from([1, 3, 8, 16, 32, 45, 270]), floats)
def test_convolution_and_its_gradients(run_kernel, layout, out_channels, dtype):
    shape, window, attrs = layout
    x = whole_numbers(0, shape, dtype)
    w = whole_numbers(1, (*window, shape[3], out_channels), dtype)
    sliding = lay_out(shape, window, out_channels, **attrs)
    check_convolutions(run_kernel, "conv2d", CONVOLUTIONS, x, w, sliding, attrs)


@quick
@given(layouts(dilated=True), st.sampled_from([16, 48]), st.sampled_from([1, 5, 32]), floats)
def test_convolution_by_single_steps_over_whole_vectors(run_kernel, layout, channels, kinds, dtype):
    shape, window, attrs = layout
    shape, attrs = (*shape[:3], channels), {**attrs, "strides": (1, 1, 1, 1)}
    x, w = whole_numbers(0, shape, dtype), whole_numbers(1, (*window, channels, kinds), dtype)
    sliding = lay_out(shape, window, kinds, **attrs)
    check_convolutions(run_kernel, "conv2d", CONVOLUTIONS, x, w, sliding, attrs)


@quick
@given(layouts(dilated=True), st.integers(1, 3), floats)
def test_depthwise_convolution_and_its_gradients(run_kernel, layout, copies, dtype):
    shape, window, attrs = layout
    x, w = whole_numbers(0, shape, dtype), whole_numbers(1, (*window, shape[3], copies), dtype)
    ops = (
        convolution_ops.DepthwiseConv2dNative,
        convolution_ops.DepthwiseConv2dNativeBackpropInput,
        convolution_ops.DepthwiseConv2dNativeBackpropFilter,
    )
    sliding = lay_out(shape, window, shape[3] * copies, **attrs)
    check_convolutions(run_kernel, "depthwise", ops, x, w, sliding, attrs)


@quick
@given(layouts(dilated=True), st.sampled_from([3, 32, 45]), floats)
def test_convolution_adds_the_bias_before_the_relu(run_kernel, layout, out_channels, dtype):
    shape, window, attrs = layout
    x, bias = whole_numbers(0, shape, dtype), whole_numbers(2, out_channels, dtype)
    w = whole_numbers(1, (*window, shape[3], out_channels), dtype)
    expected = np.maximum(convolution_ops.Conv2D.reference(x, w, **attrs) + bias, 0)

    layer = dict(sliding=lay_out(shape, window, out_channels, **attrs).parameters(), relu=True)
    result = run_kernel("conv2d", [x, w, bias], layer, expected.shape)

    np.testing.assert_array_equal(result, expected)


@quick
@given(layouts(dilated=False), floats)
def test_pooling_and_its_gradients_with_ties_nan_and_infinity(run_kernel, layout, dtype):
    shape, window, attrs = layout
    sliding = lay_out(shape, window, shape[3], **attrs)
    x, g = whole_numbers(0, shape, dtype), whole_numbers(1, sliding.out_shape, dtype)
    x.flat[::17], x.flat[::5] = np.nan, -np.inf
    cases = {
        "max_pool": (pooling_ops.MaxPool, [x]),
        "max_pool_gradient": (pooling_ops.MaxPoolGrad, [x, g, g]),
        "average_pool": (pooling_ops.AvgPool, [x]),
        "average_pool_gradient": (pooling_ops.AvgPoolGrad, [np.int32(shape), g]),
    }
    for name, (op, inputs) in cases.items():
        expected = op.reference(*inputs, ksize=(1, *window, 1), **attrs)
        result = run_kernel(name, inputs, sliding.parameters(), expected.shape)
        np.testing.assert_allclose(result, expected, atol=1e-5, err_msg=name)

    unmasked = pooling_ops.MaxPoolGrad.reference(x, g, g, ksize=(1, *window, 1), **attrs)
    result = run_kernel("relu_max_pool_gradient", [x, g, g], sliding.parameters(), shape)
    np.testing.assert_array_equal(result, np.where(x > 0, unmasked, 0))
