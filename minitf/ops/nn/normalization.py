"""Shifting and scaling activations by their statistics."""

from typing import Any

from minitf import ops
from minitf.core import Tensor, TensorLike, convert_to_tensor
from minitf.ops.composite import composite


@composite
def batch_normalization(
    x: TensorLike,
    mean: TensorLike,
    variance: TensorLike,
    offset: TensorLike,
    scale: TensorLike,
    variance_epsilon: Any,
    name: str | None = None,
) -> Tensor:
    """(x - mean) / sqrt(variance + epsilon) * scale + offset. The last two may be None."""
    x = convert_to_tensor(x)
    factor = ops.rsqrt(convert_to_tensor(variance, x.dtype) + variance_epsilon)
    normalized = (x - mean) * (factor if scale is None else factor * scale)
    return normalized if offset is None else normalized + offset


@composite
def local_response_normalization(
    input: TensorLike,
    depth_radius: int = 5,
    bias: float = 1.0,
    alpha: float = 1.0,
    beta: float = 0.5,
    name: str | None = None,
) -> Tensor:
    """x / (bias + alpha * s) ** beta, where s sums the squares of the neighbouring channels."""
    x = convert_to_tensor(input)
    squares = ops.pad(ops.square(x), [[0, 0], [0, 0], [0, 0], [depth_radius, depth_radius]])
    reach = 2 * depth_radius
    nearby = ops.add_n([squares[..., i : i - reach or None] for i in range(reach + 1)])
    return x / (bias + alpha * nearby) ** beta
