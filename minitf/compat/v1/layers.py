"""`tf.compat.v1.layers`: Keras's layers as functions, with weights from `get_variable`."""

from __future__ import annotations

from typing import Any

from minitf import ops
from minitf.core import convert_to_tensor, explain_missing, get_default_graph
from minitf.keras import initializers, layers
from minitf.keras.engine.naming import snake_case
from minitf.keras.layers import (
    AveragePooling2D,
    BatchNormalization,
    Conv2D,
    Dense,
    Dropout,
    Flatten,
    MaxPooling2D,
)
from minitf.keras.layers.base import KernelLayer

__all__ = [
    "AveragePooling2D",
    "BatchNormalization",
    "Conv2D",
    "Dense",
    "Dropout",
    "Flatten",
    "MaxPooling2D",
    "average_pooling2d",
    "batch_normalization",
    "conv1d",
    "conv2d",
    "conv2d_transpose",
    "dense",
    "dropout",
    "flatten",
    "max_pooling1d",
    "max_pooling2d",
]
__getattr__ = explain_missing(__name__)


def _apply(kind: Any, inputs: Any, args: Any, options: dict[str, Any], **call_options: Any) -> Any:
    """Make a layer of a `kind` in a variable scope, and call it once."""
    name, reuse = options.pop("name", None), options.pop("reuse", None)
    x = convert_to_tensor(inputs)
    with ops.variable_scope(name, snake_case(kind.__name__), reuse=reuse) as scope:
        if issubclass(kind, KernelLayer):
            options.setdefault("kernel_initializer", None)  # Leaves the choice to the scope.
        layer = kind(
            *args, name=scope.name, dtype=x.dtype if x.dtype.is_floating else None, **options
        )

        def add_weight(
            name: str, shape: Any, initializer: Any, trainable: bool = True, **more: Any
        ) -> Any:
            learns = trainable and layer.trainable
            return ops.get_variable(
                name, shape, layer.dtype, initializers.get(initializer), trainable=learns, **more
            )

        layer.add_weight, layer.moves_by_itself = add_weight, False
        layer.build(x.shape)
        y = layer.call(x, **call_options)
        for update in getattr(layer, "updates", ()):
            get_default_graph().add_to_collection("update_ops", update)
        if layer.activity_regularizer is not None:
            penalty = layer.activity_regularizer(y) / ops.cast(ops.shape(y)[0], y.dtype)
            get_default_graph().add_to_collection("regularization_losses", penalty)
        return y


def _as_function(kind: Any) -> Any:
    def function(inputs: Any, *args: Any, **options: Any) -> Any:
        return _apply(kind, inputs, args, options)

    function.__name__ = snake_case(kind.__name__)
    function.__doc__ = f"Apply a new `keras.layers.{kind.__name__}`. It also takes `reuse`."
    return function


dense, flatten = _as_function(Dense), _as_function(Flatten)
conv1d, conv2d = _as_function(layers.Conv1D), _as_function(Conv2D)
conv2d_transpose = _as_function(layers.Conv2DTranspose)
max_pooling1d, max_pooling2d = _as_function(layers.MaxPooling1D), _as_function(MaxPooling2D)
average_pooling2d = _as_function(AveragePooling2D)


def dropout(
    inputs: Any,
    rate: Any = 0.5,
    noise_shape: Any = None,
    seed: int | None = None,
    training: Any = False,
    name: str | None = None,
) -> Any:
    """Dropout, if `training`, which may be a placeholder."""
    return _apply(Dropout, inputs, (rate, noise_shape, seed), {"name": name}, training=training)


def batch_normalization(inputs: Any, *args: Any, training: Any = False, **options: Any) -> Any:
    """Batch normalisation. Its averages move when the ops in `GraphKeys.UPDATE_OPS` are run."""
    return _apply(BatchNormalization, inputs, args, options, training=training)
