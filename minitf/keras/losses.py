"""`keras.losses`: a function gives the loss of each example, and a class their mean."""

from typing import Any

from minitf import ops
from minitf.core import as_dtype, convert_to_tensor, explain_missing
from minitf.keras.engine.arguments import check_unused
from minitf.keras.engine.config import Configurable
from minitf.keras.engine.layer import converted
from minitf.keras.engine.loss_functions import (
    binary_crossentropy,
    categorical_crossentropy,
    cosine_similarity,
    hinge,
    huber,
    is_built_in,
    kl_divergence,
    mean_absolute_error,
    mean_absolute_percentage_error,
    mean_squared_error,
    mean_squared_logarithmic_error,
    sparse_categorical_crossentropy,
    weights_for,
    with_float_labels,
)
from minitf.keras.engine.naming import custom_object_scope, snake_case
from minitf.keras.engine.serialization import look_up, serialize
from minitf.keras.engine.tensors import widened, with_mask_of

__all__ = [
    "MAE",
    "MSE",
    "BinaryCrossentropy",
    "CategoricalCrossentropy",
    "CosineSimilarity",
    "Hinge",
    "Huber",
    "KLDivergence",
    "Loss",
    "MeanAbsoluteError",
    "MeanAbsolutePercentageError",
    "MeanSquaredError",
    "MeanSquaredLogarithmicError",
    "Reduction",
    "SparseCategoricalCrossentropy",
    "bce",
    "binary_crossentropy",
    "categorical_crossentropy",
    "cce",
    "cosine_similarity",
    "deserialize",
    "get",
    "hinge",
    "huber",
    "kl_divergence",
    "kld",
    "kullback_leibler_divergence",
    "mae",
    "mape",
    "mean_absolute_error",
    "mean_absolute_percentage_error",
    "mean_squared_error",
    "mean_squared_logarithmic_error",
    "mse",
    "msle",
    "serialize",
    "sparse_categorical_crossentropy",
]
__getattr__ = explain_missing(__name__)

MSE = mse = mean_squared_error
MAE = mae = mean_absolute_error
bce, cce = binary_crossentropy, categorical_crossentropy
msle = mean_squared_logarithmic_error
kld = kullback_leibler_divergence = kl_divergence
mape = mean_absolute_percentage_error


class Reduction:
    """How the examples' losses become one number."""

    NONE, SUM, SUM_OVER_BATCH_SIZE, AUTO = "none", "sum", "sum_over_batch_size", "auto"


class Loss(Configurable):
    """The base of losses. A subclass's `call` gives the loss of each example."""

    dtype: Any = None

    def __init__(
        self, name: str | None = None, reduction: Any = "sum_over_batch_size", dtype: Any = None
    ) -> None:
        if reduction not in (None, "none", "sum", "sum_over_batch_size", "mean", "auto"):
            raise ValueError(
                f"reduction is 'sum_over_batch_size', 'sum' or 'none', not {reduction!r}."
            )
        self.name, self.reduction = name or snake_case(type(self).__name__), reduction
        self.dtype = dtype and as_dtype(dtype).name  # None is that of the predictions.

    def call(self, y_true: Any, y_pred: Any) -> Any:
        """The loss of each example."""
        raise NotImplementedError(f"{type(self).__name__} needs a `call` method.")

    def __call__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        """The weighted and reduced loss. Padding does not count."""
        y_true, y_pred = widened(y_true), widened(y_pred)
        if self.dtype and as_dtype(self.dtype) != convert_to_tensor(y_pred).dtype:
            y_pred = with_mask_of(y_pred, ops.cast(y_pred, self.dtype))
        if is_built_in(getattr(self, "function", None)):
            values = self.call(y_true, y_pred)
        else:
            values = convert_to_tensor(with_float_labels(converted(self.call), y_true, y_pred))
        masked = y_pred if values.ndim else None
        counts = weights_for(values, None, masked)
        if (weight := weights_for(values, sample_weight, masked)) is not None:
            values = values * weight
        if self.reduction in (None, "none"):
            return values
        if self.reduction == "sum":
            return ops.reduce_sum(values)
        if counts is None:
            return ops.reduce_mean(values)
        share_that_counts = ops.reduce_mean(counts)
        return ops.divide_no_nan(ops.reduce_mean(values), share_that_counts)


class _FunctionLoss(Loss):
    """A loss whose `call` is a `function`, which gets the other keywords."""

    function: Any
    _options: tuple[str, ...] = ()  # The attributes that `function` takes.

    def __init__(
        self,
        reduction: Any = "sum_over_batch_size",
        name: str | None = None,
        dtype: Any = None,
        **unused: Any,
    ) -> None:
        check_unused(self, unused)
        super().__init__(name, reduction, dtype)

    def call(self, y_true: Any, y_pred: Any) -> Any:
        options = {name: getattr(self, name) for name in self._options}
        return converted(self.function)(y_true, y_pred, **options)

    def get_config(self) -> dict[str, Any]:
        config = {
            key: value for key, value in super().get_config().items() if key != "dtype" or value
        }
        return config | {"reduction": "sum_over_batch_size"} if self.reduction == "auto" else config


class MeanSquaredLogarithmicError(_FunctionLoss):
    """The mean of `mean_squared_logarithmic_error`."""

    function = staticmethod(mean_squared_logarithmic_error)


class CosineSimilarity(_FunctionLoss):
    """The mean of `cosine_similarity`."""

    function, _options = staticmethod(cosine_similarity), ("axis",)

    def __init__(self, axis: int = -1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.axis = axis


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

    function, _options = staticmethod(huber), ("delta",)

    def __init__(self, delta: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.delta = delta


class _Crossentropy(_FunctionLoss):
    _options = "from_logits", "label_smoothing"

    def __init__(
        self, from_logits: bool = False, label_smoothing: float = 0.0, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.from_logits, self.label_smoothing = from_logits, label_smoothing


class BinaryCrossentropy(_Crossentropy):
    """The mean of `binary_crossentropy`."""

    function = staticmethod(binary_crossentropy)


class CategoricalCrossentropy(_Crossentropy):
    """The mean of `categorical_crossentropy`."""

    function = staticmethod(categorical_crossentropy)


class SparseCategoricalCrossentropy(_FunctionLoss):
    """The mean of `sparse_categorical_crossentropy`."""

    function = staticmethod(sparse_categorical_crossentropy)
    _options = "from_logits", "ignore_class"

    def __init__(
        self, from_logits: bool = False, ignore_class: int | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.from_logits, self.ignore_class = from_logits, ignore_class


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


def deserialize(config: Any, custom_objects: dict[str, Any] | None = None) -> Any:
    """The loss that `serialize` has described."""
    with custom_object_scope(custom_objects):
        return get(config)
