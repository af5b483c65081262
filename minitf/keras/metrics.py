"""`keras.metrics`: numbers that add up over batches, in variables, until they are reset."""

from __future__ import annotations

from typing import Any

import numpy as np

from minitf import ops
from minitf.core import dtypes, explain_missing, init_scope, name_scope
from minitf.keras import initializers
from minitf.keras.engine.config import Configurable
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
)
from minitf.keras.engine.naming import look_up, snake_case, unique_name
from minitf.keras.engine.tensors import as_floats
from minitf.train.tracking import Trackable

__all__ = [
    "Accuracy",
    "BinaryAccuracy",
    "BinaryCrossentropy",
    "CategoricalAccuracy",
    "CategoricalCrossentropy",
    "Mean",
    "MeanAbsoluteError",
    "MeanMetricWrapper",
    "MeanSquaredError",
    "Metric",
    "Precision",
    "Recall",
    "RootMeanSquaredError",
    "SparseCategoricalAccuracy",
    "SparseCategoricalCrossentropy",
    "Sum",
    "binary_accuracy",
    "binary_crossentropy",
    "categorical_accuracy",
    "categorical_crossentropy",
    "get",
    "mae",
    "mape",
    "mean_absolute_error",
    "mean_absolute_percentage_error",
    "mean_squared_error",
    "mse",
    "sparse_categorical_accuracy",
    "sparse_categorical_crossentropy",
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


def _any_accuracy(y_true: Any, y_pred: Any) -> Any:
    """What "accuracy" means depends on the shapes."""
    if y_pred.ndim == 1 or y_pred.shape[-1] == 1:
        return binary_accuracy(y_true, y_pred)
    is_one_hot = y_true.ndim == y_pred.ndim and y_true.shape[-1] != 1
    return (categorical_accuracy if is_one_hot else sparse_categorical_accuracy)(y_true, y_pred)


class Metric(Trackable, Configurable):
    """The base of metrics. A subclass makes variables, and has `update_state` and `result`."""

    def __init__(self, name: str | None = None, dtype: Any = None) -> None:
        self.name = name or unique_name(snake_case(type(self).__name__))
        self.dtype = dtypes.as_dtype(dtype or "float32")
        self.variables: list[ops.Variable] = []

    def add_weight(
        self,
        name: str | None = None,
        shape: Any = (),
        initializer: Any = "zeros",
        dtype: Any = None,
    ) -> Any:
        """A variable that `reset_state` sets to zero."""
        with init_scope(), name_scope(self.name.replace(" ", "_")):
            value = initializers.get(initializer)(shape, dtype=dtype or self.dtype)
            self.variables.append(ops.Variable(value, trainable=False, name=name))
        return self.variables[-1]

    add_variable = add_weight

    def update_state(self, *args: Any, **kwargs: Any) -> None:
        """Take a batch into account."""
        raise NotImplementedError(f"{type(self).__name__} needs an `update_state` method.")

    def result(self) -> Any:
        """The value for all batches since the last reset."""
        raise NotImplementedError(f"{type(self).__name__} needs a `result` method.")

    def reset_state(self) -> None:
        """Forget all batches."""
        for variable in self.variables:
            variable.assign(np.zeros(variable.dims, variable.dtype.name))

    def reset_states(self) -> None:
        """The older name of `reset_state`."""
        self.reset_state()

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """`update_state`, and then `result`."""
        self.update_state(*args, **kwargs)
        return self.result()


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

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:  # type: ignore[override]
        values = as_floats(self.function(y_true, y_pred, **self._options), self.dtype)
        self._add(values, weights_for(values, sample_weight, y_pred if values.ndim else None))


class MeanMetricWrapper(_MeanOf):
    """The mean of `fn(y_true, y_pred, **options)`."""

    def __init__(self, fn: Any, name: str | None = None, dtype: Any = None, **options: Any) -> None:
        super().__init__(name or getattr(fn, "__name__", None) or fn.name, dtype, **options)
        self.function = fn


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


class Precision(Mean):
    """Of the examples predicted to be positive, the share that are."""

    def __init__(
        self, thresholds: float | None = None, name: str | None = None, dtype: Any = None
    ) -> None:
        super().__init__(name, dtype)
        self.threshold = 0.5 if thresholds is None else float(thresholds)

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:  # type: ignore[override]
        """Count a batch."""
        y_true, y_pred = paired(y_true, y_pred)
        actual, predicted = (ops.cast(y, self.dtype) for y in (y_true > 0, y_pred > self.threshold))
        values, among = self._share(actual, predicted)
        weight = weights_for(values, sample_weight)
        self._add(values, among if weight is None else among * weight)

    def _share(self, actual: Any, predicted: Any) -> tuple[Any, Any]:
        return actual, predicted


class Recall(Precision):
    """Of the positive examples, the share that are predicted to be."""

    def _share(self, actual: Any, predicted: Any) -> tuple[Any, Any]:
        return predicted, actual


def get(identifier: Any) -> Any:
    """The metric for a name, a function or an object."""
    if identifier in ("accuracy", "acc"):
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
