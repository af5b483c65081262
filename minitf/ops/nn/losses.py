"""Losses for yes-or-no labels, and weight decay."""

from typing import Any

from minitf import ops
from minitf.core import Tensor, TensorLike, convert_to_tensor
from minitf.ops.composite import composite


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
    labels: TensorLike | None = None, logits: TensorLike | None = None, name: str | None = None
) -> Tensor:
    """-labels * log(p) - (1 - labels) * log(1 - p) for each element, with p = sigmoid(logits)."""
    if_yes, if_no = _losses_if_yes_and_no(labels, logits)
    return if_yes + if_no


@composite
def weighted_cross_entropy_with_logits(
    labels: TensorLike, logits: TensorLike, pos_weight: TensorLike, name: str | None = None
) -> Tensor:
    """The sigmoid cross-entropy, in which a missed "yes" costs `pos_weight` times as much."""
    if_yes, if_no = _losses_if_yes_and_no(labels, logits)
    return if_yes * pos_weight + if_no


@composite
def l2_loss(t: TensorLike, name: str | None = None) -> Tensor:
    """sum(t ** 2) / 2, whose gradient is `t`."""
    return ops.reduce_sum(ops.square(t)) / 2
