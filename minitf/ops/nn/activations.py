"""The curves that go between a network's layers.

Each has a second op for its gradient, so that the backward pass is one sweep over memory. That op
has rules too, which is all that a second derivative needs.
"""

from typing import Any

import numpy as np

from minitf import ops
from minitf.core import FLOATS, Node, Spec, Tensor, TensorLike
from minitf.ops import batching
from minitf.ops.batching import Batch
from minitf.ops.math.elementwise import define_elementwise
from minitf.ops.native.elementwise import one_formula

Relu = define_elementwise("Relu", "x", lambda x: np.maximum(x, 0))
ReluGrad = define_elementwise("ReluGrad", "gradients x", lambda g, x: np.where(x > 0, g, 0))


@Relu.slope("x", formula="g * (z > 0)")
def _(g: Tensor, x: Tensor, z: Tensor) -> Tensor:
    return ReluGrad(g, z)


@ReluGrad.slope("gradients", formula="g * (x > 0)")
def _(g: Tensor, gradients: Tensor, x: Tensor, z: Tensor) -> Tensor:
    return ReluGrad(g, x)


@ReluGrad.slope("x", formula="0")
def _(g: Tensor, gradients: Tensor, x: Tensor, z: Tensor) -> Tensor:
    return ops.zeros_like(g)


def relu(features: TensorLike, name: str | None = None) -> Tensor:
    """max(features, 0)."""
    return Relu(features, name=name)


Tanh = define_elementwise("Tanh", "x", np.tanh, accepts=FLOATS)
TanhGrad = define_elementwise("TanhGrad", "y dy", lambda y, dy: dy * (1 - y * y), accepts=FLOATS)


@Tanh.slope("x", formula="g * (1 - z ** 2)")
def _(g: Tensor, x: Tensor, z: Tensor) -> Tensor:
    return TanhGrad(z, g)


@TanhGrad.slope("y", formula="-2 * g * y * dy")
def _(g: Tensor, y: Tensor, dy: Tensor, z: Tensor) -> Tensor:
    return -2 * g * y * dy


@TanhGrad.slope("dy", formula="g * (1 - y ** 2)")
def _(g: Tensor, y: Tensor, dy: Tensor, z: Tensor) -> Tensor:
    return TanhGrad(y, g)


def tanh(x: TensorLike, name: str | None = None) -> Tensor:
    """The hyperbolic tangent: an S-curve from -1 to 1."""
    return Tanh(x, name=name)


def _logistic(x: np.ndarray) -> np.ndarray:
    small = np.exp(-np.abs(x))  # Cannot overflow.
    return np.where(x >= 0, 1, small) / (1 + small)


Sigmoid = define_elementwise("Sigmoid", "x", _logistic, accepts=FLOATS)
SigmoidGrad = define_elementwise(
    "SigmoidGrad", "y dy", lambda y, dy: dy * y * (1 - y), accepts=FLOATS
)


@Sigmoid.slope("x", formula="g * z * (1 - z)")
def _(g: Tensor, x: Tensor, z: Tensor) -> Tensor:
    return SigmoidGrad(z, g)


@SigmoidGrad.slope("y", formula="g * dy * (1 - 2 * y)")
def _(g: Tensor, y: Tensor, dy: Tensor, z: Tensor) -> Tensor:
    return g * dy * (1 - 2 * y)


@SigmoidGrad.slope("dy", formula="g * y * (1 - y)")
def _(g: Tensor, y: Tensor, dy: Tensor, z: Tensor) -> Tensor:
    return SigmoidGrad(y, g)


def sigmoid(x: TensorLike, name: str | None = None) -> Tensor:
    """1 / (1 + exp(-x)): an S-curve from 0 to 1."""
    return Sigmoid(x, name=name)


def _infer_bias_add(value: Spec, bias: Spec) -> Spec:
    shape, channels = value.shape.with_rank_at_least(1), bias.shape.with_rank(1)
    if not shape[-1:].is_compatible_with(channels):
        raise ValueError(f"the last axis has size {shape[-1]} and the bias has size {channels[0]}")
    return Spec(value.dtype, shape[:-1] + shape[-1:].merge_with(channels))


BiasAdd = define_elementwise("BiasAdd", "value bias", np.add, infer=_infer_bias_add)
BiasAdd.loops = one_formula("AddV2")


@BiasAdd.slope("value", formula="g")
def _(g: Tensor, value: Tensor, bias: Tensor, z: Tensor) -> Tensor:
    return g


@BiasAdd.slope("bias", formula="g")
def _(g: Tensor, value: Tensor, bias: Tensor, z: Tensor) -> Tensor:
    return g


@BiasAdd.batch
def _(op: Node, batch: Batch) -> Any:
    return ops.add(*batching.lined_up(op, batch))


def bias_add(
    value: TensorLike, bias: TensorLike, data_format: str | None = None, name: str | None = None
) -> Tensor:
    """Add a vector along the last axis."""
    if data_format is not None and not data_format.endswith("C"):
        raise ValueError(f"minitf keeps channels last, so data_format cannot be {data_format!r}.")
    return BiasAdd(value, bias, name=name)
