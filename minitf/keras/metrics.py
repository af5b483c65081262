"""`keras.metrics`: numbers that add up over batches, in variables, until they are reset."""

from __future__ import annotations

import functools
import inspect
from typing import Any

from minitf import ops
from minitf.core import dtypes, explain_missing
from minitf.keras.engine.confusion import (
    AUC,
    F1Score,
    FalseNegatives,
    FalsePositives,
    MeanIoU,
    Precision,
    Recall,
    TrueNegatives,
    TruePositives,
)
from minitf.keras.engine.layer import converted
from minitf.keras.engine.loss_functions import (
    binary_crossentropy,
    categorical_crossentropy,
    class_numbers,
    mean_absolute_error,
    mean_absolute_percentage_error,
    mean_squared_error,
    paired,
    sparse_categorical_crossentropy,
    weights_for,
    with_float_labels,
)
from minitf.keras.engine.metric import Metric
from minitf.keras.engine.naming import custom_object_scope, snake_case
from minitf.keras.engine.serialization import look_up, serialize
from minitf.keras.engine.tensors import as_floats

__all__ = [
    "AUC",
    "Accuracy",
    "BinaryAccuracy",
    "BinaryCrossentropy",
    "CategoricalAccuracy",
    "CategoricalCrossentropy",
    "F1Score",
    "FalseNegatives",
    "FalsePositives",
    "Mean",
    "MeanAbsoluteError",
    "MeanAbsolutePercentageError",
    "MeanIoU",
    "MeanMetricWrapper",
    "MeanSquaredError",
    "Metric",
    "Precision",
    "Recall",
    "RootMeanSquaredError",
    "SparseCategoricalAccuracy",
    "SparseCategoricalCrossentropy",
    "SparseTopKCategoricalAccuracy",
    "Sum",
    "TopKCategoricalAccuracy",
    "TrueNegatives",
    "TruePositives",
    "binary_accuracy",
    "binary_crossentropy",
    "categorical_accuracy",
    "categorical_crossentropy",
    "deserialize",
    "get",
    "mae",
    "mape",
    "mean_absolute_error",
    "mean_absolute_percentage_error",
    "mean_squared_error",
    "mse",
    "serialize",
    "sparse_categorical_accuracy",
    "sparse_categorical_crossentropy",
    "sparse_top_k_categorical_accuracy",
    "top_k_categorical_accuracy",
]
__getattr__ = explain_missing(__name__)

mse, mae, mape = mean_squared_error, mean_absolute_error, mean_absolute_percentage_error


def _matches(y_true: Any, y_pred: Any) -> Any:
    return ops.cast(ops.equal(*paired(y_true, y_pred)), dtypes.float32)


def binary_accuracy(y_true: Any, y_pred: Any, threshold: float = 0.5) -> Any:
    """The share of each example's predictions that lie on the right side of `threshold`."""
    return ops.reduce_mean(_matches(y_true, as_floats(y_pred) > threshold), -1)


def categorical_accuracy(y_true: Any, y_pred: Any) -> Any:
    """1 where the highest score is that of the one-hot label, and 0 elsewhere."""
    return sparse_categorical_accuracy(ops.argmax(y_true, -1), y_pred)


def sparse_categorical_accuracy(y_true: Any, y_pred: Any) -> Any:
    """1 where the highest score is that of the class with the label's number, and 0 elsewhere."""
    y_pred = as_floats(y_pred)
    right = ops.equal(class_numbers(y_true, y_pred), ops.argmax(y_pred, -1))
    return ops.cast(right, dtypes.float32)


def sparse_top_k_categorical_accuracy(
    y_true: Any, y_pred: Any, k: int = 5, from_sorted_ids: bool = False
) -> Any:
    """1 where the class with the label's number is among the `k` highest scores, and else 0."""
    if from_sorted_ids:
        raise NotImplementedError("minitf's top-k accuracy takes scores, not sorted ids.")
    y_pred = as_floats(y_pred)
    chosen = ops.one_hot(class_numbers(y_true, y_pred), y_pred.shape[-1], dtype=y_pred.dtype)
    score = ops.reduce_sum(chosen * y_pred, -1, keepdims=True)
    return ops.cast(ops.reduce_sum(ops.cast(y_pred > score, "int32"), -1) < k, dtypes.float32)


def top_k_categorical_accuracy(y_true: Any, y_pred: Any, k: int = 5) -> Any:
    """The same, for one-hot labels."""
    return sparse_top_k_categorical_accuracy(ops.argmax(y_true, -1), y_pred, k)


def _any_accuracy(y_true: Any, y_pred: Any) -> Any:
    """What "accuracy" means depends on the shapes."""
    if y_pred.ndim == 1 or y_pred.shape[-1] == 1:
        return binary_accuracy(y_true, y_pred)
    is_one_hot = y_true.ndim == y_pred.ndim and y_true.shape[-1] != 1
    return (categorical_accuracy if is_one_hot else sparse_categorical_accuracy)(y_true, y_pred)


class Mean(Metric):
    """The weighted mean of all values."""

    def __init__(self, name: str | None = None, dtype: Any = None) -> None:
        super().__init__(name or snake_case(type(self).__name__), dtype)
        self.total, self.count = self.add_weight("total"), self.add_weight("count")

    def update_state(self, values: Any, sample_weight: Any = None) -> None:
        """Add `values` to the total, and their weights to the count."""
        values = as_floats(values, self.dtype)
        self._add(values, weights_for(values, sample_weight))

    def _add(self, values: Any, weight: Any) -> None:
        if weight is None:
            self.total.assign_add(ops.reduce_sum(values))
            self.count.assign_add(ops.cast(ops.size(values), self.dtype))
        else:
            self.total.assign_add(ops.reduce_sum(values * weight))
            self.count.assign_add(ops.reduce_sum(ops.ones_like(values) * weight))

    def result(self) -> Any:
        """The mean, or 0 before any value."""
        return self.total / ops.maximum(self.count, 1e-30)


class Sum(Mean):
    """The weighted sum of all values."""

    def result(self) -> Any:
        """The sum."""
        return self.total.read_value()


class _MeanOf(Mean):
    """The mean of a `function` of labels and predictions, which gets the other keywords."""

    function: Any

    def __init__(self, name: str | None = None, dtype: Any = None, **options: Any) -> None:
        super().__init__(name, dtype)
        self._options = options
        if type(self).__module__ == __name__ and not isinstance(self, MeanMetricWrapper):
            inspect.signature(self.function).bind(None, None, **options)

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:  # type: ignore[override]
        function = functools.partial(converted(self.function), **self._options)
        if str(getattr(self.function, "__module__", "")).startswith("minitf."):
            values = function(y_true, y_pred)
        else:
            values = with_float_labels(function, y_true, y_pred)
        values = as_floats(values, self.dtype)
        self._add(values, weights_for(values, sample_weight, y_pred if values.ndim else None))


class MeanMetricWrapper(_MeanOf):
    """The mean of `fn(y_true, y_pred, **options)`."""

    def __init__(self, fn: Any, name: str | None = None, dtype: Any = None, **options: Any) -> None:
        fn = get(fn)
        named = fn.func if isinstance(fn, functools.partial) else fn
        name = name or getattr(named, "__name__", None) or getattr(named, "name", None)
        super().__init__(name or snake_case(type(fn).__name__), dtype, **options)
        self.fn = self.function = fn


class Accuracy(_MeanOf):
    """How often predictions equal their labels."""

    function = staticmethod(_matches)


class BinaryAccuracy(_MeanOf):
    """The mean of `binary_accuracy`."""

    function = staticmethod(binary_accuracy)


class CategoricalAccuracy(_MeanOf):
    """The mean of `categorical_accuracy`."""

    function = staticmethod(categorical_accuracy)


class SparseCategoricalAccuracy(_MeanOf):
    """The mean of `sparse_categorical_accuracy`."""

    function = staticmethod(sparse_categorical_accuracy)


class TopKCategoricalAccuracy(_MeanOf):
    """The mean of `top_k_categorical_accuracy`."""

    function = staticmethod(top_k_categorical_accuracy)

    def __init__(
        self, k: int = 5, name: str | None = None, dtype: Any = None, **options: Any
    ) -> None:
        super().__init__(name, dtype, k=k, **options)


class SparseTopKCategoricalAccuracy(TopKCategoricalAccuracy):
    """The mean of `sparse_top_k_categorical_accuracy`."""

    function = staticmethod(sparse_top_k_categorical_accuracy)


class MeanAbsolutePercentageError(_MeanOf):
    """The mean of `mean_absolute_percentage_error`."""

    function = staticmethod(mean_absolute_percentage_error)


class BinaryCrossentropy(_MeanOf):
    """The mean of `binary_crossentropy`."""

    function = staticmethod(binary_crossentropy)


class CategoricalCrossentropy(_MeanOf):
    """The mean of `categorical_crossentropy`."""

    function = staticmethod(categorical_crossentropy)


class SparseCategoricalCrossentropy(_MeanOf):
    """The mean of `sparse_categorical_crossentropy`."""

    function = staticmethod(sparse_categorical_crossentropy)


class MeanAbsoluteError(_MeanOf):
    """The mean of `mean_absolute_error`."""

    function = staticmethod(mean_absolute_error)


class MeanSquaredError(_MeanOf):
    """The mean of `mean_squared_error`."""

    function = staticmethod(mean_squared_error)


class RootMeanSquaredError(MeanSquaredError):
    """The root of the mean squared error, which has the labels' unit."""

    def result(self) -> Any:
        """The root."""
        return ops.sqrt(super().result())


def get(identifier: Any) -> Any:
    """The metric for a name, a function or an object."""
    if isinstance(identifier, str) and identifier in ("accuracy", "acc"):
        return _any_accuracy
    return look_up("metric", identifier, globals())


def as_object(identifier: Any, prefix: str = "") -> Metric:
    """Like `get`, but a function is wrapped in a `Metric`, and its name may get a prefix."""
    metric = get(identifier)
    if not isinstance(metric, Metric):
        metric = MeanMetricWrapper(metric, identifier if isinstance(identifier, str) else None)
    elif prefix:  # One object may have been given for several outputs.
        metric = metric.from_config(metric.get_config())
    metric.name = prefix + metric.name
    return metric


def deserialize(config: Any, custom_objects: dict[str, Any] | None = None) -> Any:
    """The metric that `serialize` has described."""
    with custom_object_scope(custom_objects):
        return get(config)
