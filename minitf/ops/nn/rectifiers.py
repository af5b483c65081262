"""The relatives of relu: leaky, capped and smooth ones.

Relu passes no gradient below zero, so a unit that ends up there stops learning. Most of these keep
a little slope on that side.
"""

import math
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import FLOATS, Tensor, TensorLike, convert_to_tensor, dtypes
from minitf.ops.composite import composite
from minitf.ops.math.elementwise import define_elementwise

# With these two, a layer turns inputs of mean 0 and variance 1 into outputs of the same.
_SELU_SCALE, _SELU_ALPHA = 1.0507009873554805, 1.6732632423543772


@composite
def relu6(features: TensorLike, name: str | None = None) -> Tensor:
    """Relu, capped at 6. Its slope at both kinks counts as 0."""
    x = convert_to_tensor(features)
    return ops.where(x >= 6, 6, ops.relu(x))


@composite
def leaky_relu(features: TensorLike, alpha: TensorLike = 0.2, name: str | None = None) -> Tensor:
    """x above zero, and `alpha * x` elsewhere."""
    x = convert_to_tensor(features)
    x = ops.cast(x, dtypes.float32) if x.dtype.is_integer else x
    return ops.where(x > 0, x, x * alpha)


Elu = define_elementwise("Elu", "x", lambda x: np.where(x < 0, np.expm1(x), x), accepts=FLOATS)


@Elu.slope("x", formula="g * where(z < 0, z + 1, 1)")
def _(g: Tensor, x: Tensor, z: Tensor) -> Tensor:
    return g * ops.where(z < 0, z + 1, 1)


def elu(features: TensorLike, name: str | None = None) -> Tensor:
    """x above zero, and exp(x) - 1 below."""
    return Elu(features, name=name)


@composite
def selu(features: TensorLike, name: str | None = None) -> Tensor:
    """An elu that is scaled to keep the mean and variance of a deep network's layers steady."""
    x = convert_to_tensor(features)
    return _SELU_SCALE * ops.where(x < 0, _SELU_ALPHA * Elu(x), x)


Softplus = define_elementwise("Softplus", "x", lambda x: np.logaddexp(x, 0), accepts=FLOATS)


@Softplus.slope("x", formula="g * sigmoid(x)")
def _(g: Tensor, x: Tensor, z: Tensor) -> Tensor:
    return g * ops.sigmoid(x)


def softplus(features: TensorLike, name: str | None = None) -> Tensor:
    """log(1 + exp(x)), computed so that it cannot overflow: a relu with a round corner."""
    return Softplus(features, name=name)


@composite
def log_sigmoid(x: TensorLike, name: str | None = None) -> Tensor:
    """log(sigmoid(x)), finite even where the sigmoid is too small to represent."""
    return -Softplus(ops.negative(x))


@composite
def softsign(features: TensorLike, name: str | None = None) -> Tensor:
    """x / (1 + |x|): like tanh, but slower to flatten."""
    x = convert_to_tensor(features)
    return x / (1 + ops.abs(x))


@composite
def silu(features: TensorLike, beta: Any = 1.0, name: str | None = None) -> Tensor:
    """x * sigmoid(beta * x), also called swish."""
    x = convert_to_tensor(features)
    return x * ops.sigmoid(x * beta)


@composite
def gelu(features: TensorLike, approximate: bool = False, name: str | None = None) -> Tensor:
    """x times the chance that a standard normal number lies below x. `approximate` uses tanh."""
    x = convert_to_tensor(features)
    if approximate:
        return x * (0.5 + 0.5 * ops.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))
    return x * (0.5 + 0.5 * ops.erf(x * math.sqrt(0.5)))
