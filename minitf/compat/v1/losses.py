"""`tf.compat.v1.losses`: weighted losses, which also join a collection of the graph."""

from typing import Any

from minitf import ops
from minitf.core import executing_eagerly, explain_missing, get_default_graph
from minitf.keras.engine import loss_functions
from minitf.keras.engine.tensors import as_floats

__all__ = [
    "Reduction",
    "absolute_difference",
    "add_loss",
    "compute_weighted_loss",
    "get_losses",
    "get_regularization_loss",
    "get_regularization_losses",
    "get_total_loss",
    "hinge_loss",
    "huber_loss",
    "log_loss",
    "mean_squared_error",
    "sigmoid_cross_entropy",
    "softmax_cross_entropy",
    "sparse_softmax_cross_entropy",
]
__getattr__ = explain_missing(__name__)


class Reduction:
    """What the weighted sum is divided by."""

    NONE, SUM, MEAN = "none", "weighted_sum", "weighted_mean"
    SUM_OVER_BATCH_SIZE = "weighted_sum_over_batch_size"
    SUM_BY_NONZERO_WEIGHTS = SUM_OVER_NONZERO_WEIGHTS = "weighted_sum_by_nonzero_weights"


def compute_weighted_loss(
    losses: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: str | None = "losses",
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Any:
    """`losses * weights`, reduced. Every loss below ends with these arguments."""
    losses = as_floats(losses)
    weights = as_floats(weights, losses.dtype) * ops.ones_like(losses)
    divisors: dict[str, Any] = {
        Reduction.MEAN: lambda: ops.reduce_sum(weights),
        Reduction.SUM_OVER_BATCH_SIZE: lambda: ops.size(losses),
        Reduction.SUM_BY_NONZERO_WEIGHTS: lambda: ops.count_nonzero(weights),
    }
    if reduction not in (Reduction.NONE, Reduction.SUM, *divisors):
        raise ValueError(f"reduction is one of tf.losses.Reduction, not {reduction!r}.")
    loss = losses * weights if reduction == Reduction.NONE else ops.reduce_sum(losses * weights)
    if reduction in divisors:
        loss = ops.divide_no_nan(loss, ops.cast(divisors[reduction](), loss.dtype))
    loss = ops.identity(loss, f"{scope}/value") if scope else loss
    add_loss(loss, loss_collection)
    return loss


def _pair(labels: Any, predictions: Any) -> tuple[Any, Any]:
    predictions = as_floats(predictions)
    labels = as_floats(labels, predictions.dtype)
    predictions.shape.assert_is_compatible_with(labels.shape)
    return labels, predictions


def mean_squared_error(
    labels: Any, predictions: Any, weights: Any = 1.0, *more: Any, **options: Any
) -> Any:
    """The mean of `(predictions - labels) ** 2`."""
    labels, predictions = _pair(labels, predictions)
    return compute_weighted_loss(ops.square(predictions - labels), weights, *more, **options)


def absolute_difference(
    labels: Any, predictions: Any, weights: Any = 1.0, *more: Any, **options: Any
) -> Any:
    """The mean of `|predictions - labels|`."""
    labels, predictions = _pair(labels, predictions)
    return compute_weighted_loss(ops.abs(predictions - labels), weights, *more, **options)


def huber_loss(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    delta: float = 1.0,
    *more: Any,
    **options: Any,
) -> Any:
    """Squared for errors up to `delta`, and linear beyond."""
    columns = [ops.expand_dims(y, -1) for y in _pair(labels, predictions)]
    return compute_weighted_loss(
        loss_functions.huber(columns[0], columns[1], delta), weights, *more, **options
    )


def hinge_loss(labels: Any, logits: Any, weights: Any = 1.0, *more: Any, **options: Any) -> Any:
    """The hinge loss, for labels 0 and 1."""
    labels, logits = _pair(labels, logits)
    return compute_weighted_loss(
        ops.relu(1.0 - (2.0 * labels - 1.0) * logits), weights, *more, **options
    )


def log_loss(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    epsilon: float = 1e-7,
    *more: Any,
    **options: Any,
) -> Any:
    """Binary cross-entropy, from probabilities."""
    y, p = _pair(labels, predictions)
    losses = -y * ops.log(p + epsilon) - (1.0 - y) * ops.log(1.0 - p + epsilon)
    return compute_weighted_loss(losses, weights, *more, **options)


def sigmoid_cross_entropy(
    multi_class_labels: Any,
    logits: Any,
    weights: Any = 1.0,
    label_smoothing: float = 0,
    *more: Any,
    **options: Any,
) -> Any:
    """Binary cross-entropy, from logits."""
    y, logits = _pair(multi_class_labels, logits)
    y = y * (1.0 - label_smoothing) + label_smoothing / 2 if label_smoothing else y
    return compute_weighted_loss(
        ops.sigmoid_cross_entropy_with_logits(y, logits), weights, *more, **options
    )


def softmax_cross_entropy(
    onehot_labels: Any,
    logits: Any,
    weights: Any = 1.0,
    label_smoothing: float = 0,
    *more: Any,
    **options: Any,
) -> Any:
    """Cross-entropy for one-hot labels."""
    y, logits = _pair(onehot_labels, logits)
    losses = loss_functions.categorical_crossentropy(
        ops.stop_gradient(y), logits, True, label_smoothing
    )
    return compute_weighted_loss(losses, weights, *more, **options)


def sparse_softmax_cross_entropy(
    labels: Any, logits: Any, weights: Any = 1.0, *more: Any, **options: Any
) -> Any:
    """Cross-entropy for labels that are class numbers."""
    losses = loss_functions.sparse_categorical_crossentropy(labels, logits, from_logits=True)
    return compute_weighted_loss(losses, weights, *more, **options)


def add_loss(loss: Any, loss_collection: str | None = "losses") -> None:
    """Make `loss` a part of `get_total_loss`."""
    if loss_collection and not executing_eagerly():
        get_default_graph().add_to_collection(loss_collection, loss)


def get_losses(scope: str | None = None, loss_collection: str = "losses") -> list[Any]:
    """The losses that were made so far."""
    return get_default_graph().get_collection(loss_collection, scope)


def get_regularization_losses(scope: str | None = None) -> list[Any]:
    """The penalties of all regularizers."""
    return get_losses(scope, "regularization_losses")


def get_regularization_loss(
    scope: str | None = None, name: str = "total_regularization_loss"
) -> Any:
    """The sum of those penalties."""
    return ops.add_n(get_regularization_losses(scope) or [ops.constant(0.0)], name=name)


def get_total_loss(
    add_regularization_losses: bool = True, name: str = "total_loss", scope: str | None = None
) -> Any:
    """The sum of all losses."""
    penalties = get_regularization_losses(scope) if add_regularization_losses else []
    return ops.add_n(get_losses(scope) + penalties, name=name)
