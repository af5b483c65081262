"""Losses for yes-or-no labels, and the two common regularisers: weight decay and dropout."""

from __future__ import annotations

from typing import Any

from minitf import ops
from minitf.framework import Operand, Tensor, convert_to_tensor, known_value
from minitf.ops.composite import composite

__all__ = [
    "dropout",
    "l2_loss",
    "sigmoid_cross_entropy_with_logits",
    "weighted_cross_entropy_with_logits",
]


def _losses_if_yes_and_no(labels: Any, logits: Any) -> tuple[Tensor, Tensor]:
    """-log(sigmoid(x)) is softplus(-x), which neither overflows nor loses its slope at zero."""
    logits = convert_to_tensor(logits)
    labels = convert_to_tensor(labels, logits.dtype)
    if not labels.shape.is_compatible_with(logits.shape):
        raise ValueError(
            f"The logits have shape {logits.shape} and the labels {labels.shape}, "
            "but each logit needs a label of its own. Use tf.reshape."
        )
    return labels * ops.softplus(-logits), (1 - labels) * ops.softplus(logits)


@composite
def sigmoid_cross_entropy_with_logits(
    labels: Any = None, logits: Any = None, name: str | None = None
) -> Tensor:
    """-labels * log(p) - (1 - labels) * log(1 - p) for each element, with p = sigmoid(logits)."""
    if_yes, if_no = _losses_if_yes_and_no(labels, logits)
    return if_yes + if_no


@composite
def weighted_cross_entropy_with_logits(
    labels: Any, logits: Any, pos_weight: Any, name: str | None = None
) -> Tensor:
    """The sigmoid cross-entropy, in which a missed "yes" costs `pos_weight` times as much."""
    if_yes, if_no = _losses_if_yes_and_no(labels, logits)
    return if_yes * pos_weight + if_no


@composite
def l2_loss(t: Any, name: str | None = None) -> Tensor:
    """sum(t ** 2) / 2, whose gradient is `t`."""
    return ops.reduce_sum(ops.square(t)) / 2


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
