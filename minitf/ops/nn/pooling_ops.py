"""Pooling: the maximum or the mean of each window, channel by channel.

The gradient of a maximum goes to the element that won, the first of them in a tie. That of a mean
is shared equally. Padding never wins and is not counted.

The public functions are in `minitf.ops.nn.pooling`.
"""

from typing import Any

import numpy as np

from minitf.core import FLOATS, NUMBERS, Dims, Native, Node, Spec, Tensor, define_op
from minitf.ops import batching
from minitf.ops.array.creation import zeros_like
from minitf.ops.array.shapes import shape_of
from minitf.ops.nn.sliding import Sliding
from minitf.ops.nn.window_options import (
    check_result_shape,
    four_sizes,
    given_sizes,
    lay_out,
    spatial_part,
)

_TAPS = (3, 4)  # The axes of `Sliding.windows` that run through one window.


def _sliding(images: Dims, *, ksize: Any, **attrs: Any) -> Sliding:
    window = spatial_part(ksize, "ksize")
    sliding = lay_out(images, window, images[3], **attrs)
    if attrs["padding"] == "EXPLICIT":
        amounts = attrs["explicit_paddings"]
        if max(amounts[2:4]) >= window[0] or max(amounts[4:6]) >= window[1]:
            raise ValueError(f"the padding must be smaller than the window, which is {window}")
    return sliding


def _pooled(x: Spec, **attrs: Any) -> Spec:
    return Spec(x.dtype, _sliding(four_sizes(x, "input"), **attrs).out_shape)


def _kernel(name: str) -> Any:
    """The `native` rule of an op whose first input is the images."""
    return lambda x, *_, **attrs: Native(name, _sliding(x.dims, **attrs).parameters())


# The maximum.


def _max_pool(x: np.ndarray, **attrs: Any) -> np.ndarray:
    lowest = -np.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).min
    return _sliding(x.shape, **attrs).windows(x, lowest).max(axis=_TAPS)


def _winners(x: np.ndarray, **attrs: Any) -> np.ndarray:
    """True at the one tap of each window that gave the maximum."""
    sliding = _sliding(x.shape, **attrs)
    windows, is_inside = sliding.windows(x), sliding.windows(np.ones(x.shape, bool))
    largest = np.expand_dims(_max_pool(x, **attrs), _TAPS)
    ties = is_inside & ((windows == largest) | np.isnan(windows))
    taps = sliding.down.taps * sliding.across.taps
    ties_so_far = ties.reshape(*ties.shape[:3], taps, sliding.channels).cumsum(axis=3)
    return ties & (ties_so_far.reshape(ties.shape) == 1)


def _infer_max_pool_grad(x: Spec, y: Spec, g: Spec, **attrs: Any) -> Spec:
    sliding = _sliding(four_sizes(x, "input"), **attrs)
    check_result_shape(y, sliding)
    check_result_shape(g, sliding)
    return Spec(x.dtype, four_sizes(x, "input"))


def _max_pool_grad(x: np.ndarray, y: np.ndarray, g: np.ndarray, **attrs: Any) -> np.ndarray:
    shares = np.where(_winners(x, **attrs), np.expand_dims(g, _TAPS), 0)
    return _sliding(x.shape, **attrs).add_back(shares)


def _infer_max_pool_grad_grad(x: Spec, y: Spec, g: Spec, **attrs: Any) -> Spec:
    x.shape.assert_is_compatible_with(g.shape)
    return Spec(x.dtype, _pooled(x, **attrs).shape.merge_with(y.shape))


def _max_pool_grad_grad(x: np.ndarray, y: np.ndarray, g: np.ndarray, **attrs: Any) -> np.ndarray:
    """Pick from `g` at the places where `x` won."""
    return _sliding(x.shape, **attrs).windows(g).sum(axis=_TAPS, where=_winners(x, **attrs))


MaxPool = define_op(
    "MaxPool",
    "input",
    infer=_pooled,
    reference=_max_pool,
    native=_kernel("max_pool"),
    accepts=NUMBERS,
    batch_rule=batching.folding,
)
MaxPoolGrad = define_op(
    "MaxPoolGrad",
    "orig_input orig_output grad",
    infer=_infer_max_pool_grad,
    reference=_max_pool_grad,
    native=_kernel("max_pool_gradient"),
    accepts=FLOATS,
    linear_in="grad",
    batch_rule=batching.folding,
)
MaxPoolGradGrad = define_op(
    "MaxPoolGradGrad",
    "orig_input orig_output grad",
    infer=_infer_max_pool_grad_grad,
    reference=_max_pool_grad_grad,
    accepts=FLOATS,
    linear_in="grad",
    batch_rule=batching.folding,
)


@MaxPool.gradient("input", formula="g at each window's maximum")
def _(op: Node, g: Tensor) -> Tensor:
    return MaxPoolGrad(op.inputs[0], op.outputs[0], g, **op.attrs)


@MaxPool.tangent
def _(op: Node, dx: Tensor) -> Tensor:
    return MaxPoolGradGrad(op.inputs[0], op.outputs[0], dx, **op.attrs)


@MaxPoolGrad.gradient("grad", formula="g from each window's maximum")
def _(op: Node, g: Tensor) -> Tensor:
    return MaxPoolGradGrad(*op.inputs[:2], g, **op.attrs)


@MaxPoolGradGrad.gradient("grad", formula="g at each window's maximum")
def _(op: Node, g: Tensor) -> Tensor:
    return MaxPoolGrad(*op.inputs[:2], g, **op.attrs)


# A small change of the images does not change who wins.
for _op_def in (MaxPoolGrad, MaxPoolGradGrad):
    _op_def.gradient("orig_input", formula="0")(lambda op, g: zeros_like(op.inputs[0]))
    _op_def.gradient("orig_output", formula="0")(lambda op, g: zeros_like(op.inputs[1]))


# The mean.


def _avg_pool(x: np.ndarray, **attrs: Any) -> np.ndarray:
    sliding = _sliding(x.shape, **attrs)
    return sliding.windows(x).sum(axis=_TAPS) / sliding.windows(np.ones_like(x)).sum(axis=_TAPS)


def _infer_avg_pool_grad(sizes: Spec, g: Spec, **attrs: Any) -> Spec:
    check_result_shape(g, _sliding(given_sizes(sizes), **attrs))
    return Spec(g.dtype, given_sizes(sizes))


def _avg_pool_grad(sizes: np.ndarray, g: np.ndarray, **attrs: Any) -> np.ndarray:
    sliding = _sliding(tuple(sizes.tolist()), **attrs)
    is_inside = sliding.windows(np.ones(sizes, g.dtype))
    share = np.expand_dims(g / is_inside.sum(axis=_TAPS), _TAPS)
    return sliding.add_back(np.broadcast_to(share, is_inside.shape))


def _native_avg_pool_grad(sizes: Spec, g: Spec, **attrs: Any) -> Native:
    return Native("average_pool_gradient", _sliding(given_sizes(sizes), **attrs).parameters())


AvgPool = define_op(
    "AvgPool",
    "value",
    infer=_pooled,
    reference=_avg_pool,
    native=_kernel("average_pool"),
    accepts=FLOATS,
    linear_in="value",
    batch_rule=batching.folding,
)
AvgPoolGrad = define_op(
    "AvgPoolGrad",
    "orig_input_shape:int32 grad",
    infer=_infer_avg_pool_grad,
    reference=_avg_pool_grad,
    native=_native_avg_pool_grad,
    accepts=FLOATS,
    static="orig_input_shape",
    linear_in="grad",
    batch_rule=batching.folding,
)


@AvgPool.gradient("value", formula="g spread over each window")
def _(op: Node, g: Tensor) -> Tensor:
    return AvgPoolGrad(shape_of(op.inputs[0]), g, **op.attrs)


@AvgPoolGrad.gradient("grad", formula="avg_pool(g)")
def _(op: Node, g: Tensor) -> Tensor:
    return AvgPool(g, **op.attrs)
