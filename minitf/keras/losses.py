"""`keras.losses`: a function gives the loss of each example, and a class their mean."""

from typing import Any

from minitf import ops
from minitf.core import convert_to_tensor, explain_missing
from minitf.keras.engine.config import Configurable
from minitf.keras.engine.layer import converted
from minitf.keras.engine.loss_functions import (
    binary_crossentropy,
    categorical_crossentropy,
    hinge,
    huber,
    kl_divergence,
    mean_absolute_error,
    mean_absolute_percentage_error,
    mean_squared_error,
    sparse_categorical_crossentropy,
    weights_for,
)
from minitf.keras.engine.naming import look_up, snake_case
from minitf.keras.engine.tensors import mask_of

__all__ = [
    "MAE",
    "MSE",
    "BinaryCrossentropy",
    "CategoricalCrossentropy",
    "Hinge",
    "Huber",
    "KLDivergence",
    "Loss",
    "MeanAbsoluteError",
    "MeanAbsolutePercentageError",
    "MeanSquaredError",
    "Reduction",
    "SparseCategoricalCrossentropy",
    "binary_crossentropy",
    "categorical_crossentropy",
    "get",
    "hinge",
    "huber",
    "kl_divergence",
    "mae",
    "mape",
    "mean_absolute_error",
    "mean_absolute_percentage_error",
    "mean_squared_error",
    "mse",
    "sparse_categorical_crossentropy",
]
__getattr__ = explain_missing(__name__)

MSE = mse = mean_squared_error
MAE = mae = mean_absolute_error
mape = mean_absolute_percentage_error


class Reduction:
    """How the examples' losses become one number."""

    NONE, SUM, SUM_OVER_BATCH_SIZE, AUTO = "none", "sum", "sum_over_batch_size", "auto"


class Loss(Configurable):
    """The base of losses. A subclass's `call` gives the loss of each example."""

    def __init__(self, name: str | None = None, reduction: Any = "sum_over_batch_size") -> None:
        if reduction not in (None, "none", "sum", "sum_over_batch_size", "mean", "auto"):
            raise ValueError(
                f"reduction is 'sum_over_batch_size', 'sum' or 'none', not {reduction!r}."
            )
        self.name, self.reduction = name or snake_case(type(self).__name__), reduction

    def call(self, y_true: Any, y_pred: Any) -> Any:
        """The loss of each example."""
        raise NotImplementedError(f"{type(self).__name__} needs a `call` method.")

    def __call__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        """The weighted and reduced loss. Padding does not count."""
        values = convert_to_tensor(converted(self.call)(y_true, y_pred))
        masked = y_pred if values.ndim else None
        if (weight := weights_for(values, sample_weight, masked)) is not None:
            values = values * weight
        if self.reduction in (None, "none"):
            return values
        if self.reduction == "sum":
            return ops.reduce_sum(values)
        if mask_of(masked) is None:
            return ops.reduce_mean(values)
        share_that_counts = ops.reduce_mean(ops.cast(mask_of(masked), values.dtype))
        return ops.divide_no_nan(ops.reduce_mean(values), share_that_counts)


class _FunctionLoss(Loss):
    """A loss whose `call` is a `function`, which gets the other keywords."""

    function: Any

    def __init__(self, reduction: Any = "sum_over_batch_size", name: str | None = None) -> None:
        super().__init__(name, reduction)
        self._options: dict[str, Any] = {}

    def call(self, y_true: Any, y_pred: Any) -> Any:
        return converted(self.function)(y_true, y_pred, **self._options)


class MeanSquaredError(_FunctionLoss):
    """The mean of `mean_squared_error`."""

    function = staticmethod(mean_squared_error)


class MeanAbsoluteError(_FunctionLoss):
    """The mean of `mean_absolute_error`."""

    function = staticmethod(mean_absolute_error)


class MeanAbsolutePercentageError(_FunctionLoss):
    """The mean of `mean_absolute_percentage_error`."""

    function = staticmethod(mean_absolute_percentage_error)


class Hinge(_FunctionLoss):
    """The mean of `hinge`."""

    function = staticmethod(hinge)


class KLDivergence(_FunctionLoss):
    """The mean of `kl_divergence`."""

    function = staticmethod(kl_divergence)


class Huber(_FunctionLoss):
    """The mean of `huber`."""

    function = staticmethod(huber)

    def __init__(self, delta: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._options = {"delta": delta}


class _Crossentropy(_FunctionLoss):
    def __init__(
        self, from_logits: bool = False, label_smoothing: float = 0.0, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self._options = {"from_logits": from_logits, "label_smoothing": label_smoothing}


class BinaryCrossentropy(_Crossentropy):
    """The mean of `binary_crossentropy`."""

    function = staticmethod(binary_crossentropy)


class CategoricalCrossentropy(_Crossentropy):
    """The mean of `categorical_crossentropy`."""

    function = staticmethod(categorical_crossentropy)


class SparseCategoricalCrossentropy(_FunctionLoss):
    """The mean of `sparse_categorical_crossentropy`."""

    function = staticmethod(sparse_categorical_crossentropy)

    def __init__(self, from_logits: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._options = {"from_logits": from_logits}


def get(identifier: Any) -> Any:
    """The loss for a name, a function or an object."""
    return look_up("loss", identifier, globals())


def as_object(identifier: Any) -> Any:
    """Like `get`, but a function is wrapped in a `Loss`."""
    found = get(identifier)
    if found is None or isinstance(found, Loss):
        return found
    if not callable(found):
        raise TypeError(f"A loss is a name, a function or a Loss, not {identifier!r}.")
    loss = _FunctionLoss(name=getattr(found, "__name__", "loss"))
    loss.function = found
    return loss
