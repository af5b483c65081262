"""Dropout: zero units at random, and scale the others up so that the mean stays."""

from typing import Any

from minitf import ops
from minitf.core import Operand, Tensor, convert_to_tensor, known_value
from minitf.ops.composite import composite


@composite
def dropout(
    x: Any, rate: Any, noise_shape: Any = None, seed: int | None = None, name: str | None = None
) -> Tensor:
    """Zero each element with the chance `rate`, and scale the rest up so that the mean is kept.

    Along an axis where `noise_shape` has a 1, elements are kept or dropped together.
    """
    x = convert_to_tensor(x)
    if not x.dtype.is_floating:
        raise ValueError(f"Dropout scales its input, so it needs floats, not {x.dtype.name}.")
    if isinstance(rate, Operand):
        rate = convert_to_tensor(rate, x.dtype)
        rate.shape.assert_is_compatible_with([])
    given = known_value(rate) if isinstance(rate, Tensor) else rate
    if given is not None and not 0 <= given < 1:
        raise ValueError(f"A dropout rate must be at least 0 and below 1, not {given}.")
    if not isinstance(rate, Tensor) and rate == 0:
        return x
    shape = ops.shape_of(x) if noise_shape is None else noise_shape
    if isinstance(noise_shape, (list, tuple)):
        lined_up = enumerate(noise_shape, -len(noise_shape))
        shape = [ops.shape_of(x)[axis] if size is None else size for axis, size in lined_up]
    kept = ops.random_uniform(shape, dtype=x.dtype, seed=seed) >= rate
    dropped = ops.where(kept, x * (1 / (1 - rate)), 0)
    dropped.set_shape(x.shape)
    return dropped
