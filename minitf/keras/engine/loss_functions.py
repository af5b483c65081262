"""The formulas of the losses. Each gives one number for each example, from its last axis."""

from typing import Any

from minitf import ops
from minitf.core import Operand, convert_to_tensor, dtypes, errors
from minitf.keras.engine.arguments import check_unused
from minitf.keras.engine.side_tables import MASKS, SIGMOID_LOGITS, SOFTMAX_LOGITS
from minitf.keras.engine.tensors import as_floats, mask_of, with_rank

EPSILON = 1e-7  # Keeps probabilities away from log(0).


def paired(y_true: Any, y_pred: Any) -> tuple[Any, Any]:
    """Both as floats. Shapes (n,) and (n, 1) are made alike, as they would broadcast to (n, n)."""
    y_pred = as_floats(y_pred)
    y_true = as_floats(y_true, y_pred.dtype)
    if y_true.ndim is not None and y_pred.ndim is not None:
        if y_true.ndim == y_pred.ndim - 1 and y_pred.shape[-1] == 1:
            y_true = ops.expand_dims(y_true, -1)
        elif y_pred.ndim == y_true.ndim - 1 and y_true.shape[-1] == 1:
            y_pred = ops.expand_dims(y_pred, -1)
    return y_true, y_pred


def class_numbers(y_true: Any, y_pred: Any) -> Any:
    """Labels as integers, with one axis less than the scores."""
    labels = convert_to_tensor(y_true)
    if labels.ndim and labels.ndim == y_pred.ndim and labels.shape[-1] == 1:
        labels = ops.squeeze(labels, -1)
    return ops.cast(labels, dtypes.int64)


def weights_for(values: Any, sample_weight: Any, y_pred: Any = None) -> Any:
    """The weight of each of `values`, which is 0 for padding; or None if all weigh the same."""
    weight = None
    for factor in (sample_weight, mask_of(y_pred), mask_of(values) if y_pred is not None else None):
        if factor is not None:
            factor = as_floats(factor, values.dtype)
            if values.ndim is not None and factor.ndim == values.ndim + 1:
                factor = ops.squeeze(factor, -1)
            factor = with_rank(factor, values.ndim or 0) if factor.ndim else factor
            weight = factor if weight is None else weight * factor
    return weight


def with_float_labels(function: Any, y_true: Any, y_pred: Any) -> Any:
    """Call a user's loss or metric with labels of the predictions' dtype, as Keras does.

    One that refuses floats, since it looks things up with its labels, gets them as they came.
    """
    if not hasattr(y_true, "dtype") or not isinstance(y_pred, Operand):
        return function(y_true, y_pred)
    labels = convert_to_tensor(y_true)
    if not y_pred.dtype.is_floating or labels.dtype in (y_pred.dtype, dtypes.string):
        return function(labels, y_pred)
    try:
        return function(ops.cast(labels, y_pred.dtype), y_pred)
    except (TypeError, errors.InvalidArgumentError):
        if labels.dtype.is_floating:
            raise
    return function(labels, y_pred)


def _mean(x: Any) -> Any:
    return x if x.ndim == 0 else ops.reduce_mean(x, -1)


def _clipped(probabilities: Any) -> Any:
    return ops.clip_by_value(probabilities, EPSILON, 1 - EPSILON)


def mean_squared_error(y_true: Any, y_pred: Any) -> Any:
    """`mean((y_pred - y_true) ** 2)`."""
    y_true, y_pred = paired(y_true, y_pred)
    return _mean(ops.square(y_pred - y_true))


def mean_absolute_error(y_true: Any, y_pred: Any) -> Any:
    """`mean(|y_pred - y_true|)`."""
    y_true, y_pred = paired(y_true, y_pred)
    return _mean(ops.abs(y_pred - y_true))


def mean_absolute_percentage_error(y_true: Any, y_pred: Any) -> Any:
    """`100 * mean(|y_pred - y_true| / |y_true|)`."""
    y_true, y_pred = paired(y_true, y_pred)
    return 100.0 * _mean(ops.abs(y_pred - y_true) / ops.maximum(ops.abs(y_true), EPSILON))


def mean_squared_logarithmic_error(y_true: Any, y_pred: Any) -> Any:
    """`mean((log(1 + y_pred) - log(1 + y_true)) ** 2)`."""
    y_true, y_pred = (ops.log1p(ops.maximum(y, EPSILON)) for y in paired(y_true, y_pred))
    return _mean(ops.square(y_pred - y_true))


def cosine_similarity(y_true: Any, y_pred: Any, axis: int = -1) -> Any:
    """Minus the cosine of the angle between the two, so that alike is low."""
    y_true, y_pred = (ops.l2_normalize(y, axis) for y in paired(y_true, y_pred))
    return -ops.reduce_sum(y_true * y_pred, axis)


def huber(y_true: Any, y_pred: Any, delta: float = 1.0) -> Any:
    """Squared for errors up to `delta` and linear beyond, so that outliers pull less."""
    y_true, y_pred = paired(y_true, y_pred)
    error = ops.abs(y_pred - y_true)
    return _mean(ops.where(error <= delta, 0.5 * error * error, delta * (error - 0.5 * delta)))


def hinge(y_true: Any, y_pred: Any) -> Any:
    """`mean(max(1 - y_true * y_pred, 0))`, for labels -1 and 1. The label 0 counts as -1."""
    y_true, y_pred = paired(y_true, y_pred)
    signs = y_true - ops.cast(ops.equal(y_true, 0.0), y_true.dtype)
    return _mean(ops.relu(1.0 - signs * y_pred))


def kl_divergence(y_true: Any, y_pred: Any) -> Any:
    """`sum(y_true * log(y_true / y_pred))`."""
    y_true, y_pred = (ops.clip_by_value(y, EPSILON, 1.0) for y in paired(y_true, y_pred))
    return ops.reduce_sum(y_true * ops.log(y_true / y_pred), -1)


def binary_crossentropy(
    y_true: Any, y_pred: Any, from_logits: bool = False, label_smoothing: float = 0.0, **unused: Any
) -> Any:
    """Minus the log of the probability given to the right answer, for questions of yes or no."""
    check_unused("binary_crossentropy", unused)
    logits = SIGMOID_LOGITS.get(y_pred, y_pred if from_logits else None)
    y_true, y_pred = paired(y_true, y_pred if logits is None else logits)
    if label_smoothing:
        y_true = y_true * (1 - label_smoothing) + label_smoothing / 2
    if logits is not None:
        return _mean(ops.sigmoid_cross_entropy_with_logits(labels=y_true, logits=y_pred))
    p = _clipped(y_pred)
    return -_mean(y_true * ops.log(p) + (1.0 - y_true) * ops.log(1.0 - p))


def categorical_crossentropy(
    y_true: Any, y_pred: Any, from_logits: bool = False, label_smoothing: float = 0.0, **unused: Any
) -> Any:
    """Minus the log of the probability given to the right class, for one-hot labels."""
    check_unused("categorical_crossentropy", unused)
    logits = SOFTMAX_LOGITS.get(y_pred, y_pred if from_logits else None)
    y_true, y_pred = paired(y_true, y_pred if logits is None else logits)
    if not y_true.shape.is_compatible_with(y_pred.shape):
        raise ValueError(f"One-hot labels of shape {y_true.shape} do not fit shape {y_pred.shape}.")
    if label_smoothing:
        y_true = y_true * (1 - label_smoothing) + label_smoothing / y_pred.shape[-1]
    if logits is not None:
        return ops.softmax_cross_entropy_with_logits(y_true, y_pred)
    p = _clipped(y_pred / ops.reduce_sum(y_pred, -1, keepdims=True))
    return -ops.reduce_sum(y_true * ops.log(p), -1)


def sparse_categorical_crossentropy(
    y_true: Any,
    y_pred: Any,
    from_logits: bool = False,
    ignore_class: int | None = None,
    **unused: Any,
) -> Any:
    """Minus the log of the probability given to the right class, for labels that are numbers."""
    check_unused("sparse_categorical_crossentropy", unused)
    logits = SOFTMAX_LOGITS.get(y_pred, y_pred if from_logits else None)
    logits = ops.log(_clipped(as_floats(y_pred))) if logits is None else as_floats(logits)
    labels = class_numbers(y_true, logits)
    if ignore_class is None:
        return ops.sparse_softmax_cross_entropy_with_logits(labels, logits)
    counts = ops.not_equal(labels, ignore_class)
    values = ops.sparse_softmax_cross_entropy_with_logits(
        labels * ops.cast(counts, "int64"), logits
    )
    MASKS.set(values := values * ops.cast(counts, values.dtype), counts)
    return values


def is_built_in(function: Any) -> bool:
    """Whether `function` is one of these formulas."""
    return getattr(function, "__module__", None) == __name__


def check_labels(function: Any, y_true: Any, y_pred: Any, layer: str) -> None:
    """Raise if labels do not fit a layer's output, for one of the losses in this module."""
    if not is_built_in(function):
        return
    if not isinstance(y_pred, Operand) or not isinstance(y_true, Operand):
        raise ValueError(f"For several outputs or labels, '{layer}' needs a list of losses.")
    hint = ""
    if function is sparse_categorical_crossentropy:
        fits = class_numbers(y_true, y_pred).shape.is_compatible_with(y_pred.shape[:-1])
        if y_true.shape == y_pred.shape:
            hint = "\nFor one-hot labels, use categorical_crossentropy."
    else:
        labels, outputs = paired(y_true, y_pred)
        fits = labels.shape.is_compatible_with(outputs.shape)
        if function is categorical_crossentropy:
            hint = "\nFor labels that are class numbers, use sparse_categorical_crossentropy."
    if not fits:
        raise ValueError(
            f"The layer '{layer}' gives shape {y_pred.shape}, which {function.__name__} cannot"
            f" compare with labels of shape {y_true.shape}.{hint}"
        )
