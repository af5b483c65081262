"""What the families of layers share: a kernel with a bias, checks, and the switch for training."""

import numbers
from typing import Any

from minitf import ops
from minitf.core import Operand, dtypes
from minitf.keras import activations, constraints, initializers, regularizers
from minitf.keras.engine import serialization
from minitf.keras.engine.layer import Layer as Layer
from minitf.keras.engine.network import Input as Input, InputLayer as InputLayer

serialize, deserialize = serialization.serialize, serialization.deserialize_keras_object


def positive(what: str, value: Any) -> int:
    """`value`, which must be a whole number above zero."""
    if not isinstance(value, numbers.Real) or value < 1 or value != int(value):  # type: ignore[call-overload]
        raise ValueError(f"{what} must be a whole number above 0, not {value!r}.")
    return int(value)  # type: ignore[call-overload]


def in_training(training: Any, changed: Any, unchanged: Any) -> Any:
    """`changed()` in training and else `unchanged`. `training` may be a tensor of a graph."""
    if isinstance(training, Operand):
        return ops.where(ops.cast(training, dtypes.bool), changed(), unchanged)
    return changed() if training else unchanged


class KernelLayer(Layer):
    """The base of layers that compute `activation(something(x, kernel) + bias)`."""

    bias: Any  # None without `use_bias`.
    _saved_as = {"kernel": "_kernel"}

    def __init__(
        self,
        activation: Any = None,
        use_bias: bool = True,
        *,
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.activation, self.use_bias = activations.get(activation), use_bias
        keep_options(self, "kernel", kernel_initializer, kernel_regularizer, kernel_constraint)
        keep_options(self, "bias", bias_initializer or "zeros", bias_regularizer, bias_constraint)

    def _add_kernel(self, shape: Any) -> None:
        self.kernel = self.add_weight("kernel", shape, **options_of(self, "kernel"))

    def _add_bias(self, shape: Any) -> None:
        options = options_of(self, "bias")
        self.bias = self.add_weight("bias", shape, **options) if self.use_bias else None


_OPTIONS = {"initializer": initializers, "regularizer": regularizers, "constraint": constraints}


def keep_options(layer: Layer, weight: str, *options: Any) -> None:
    """Set `kernel_initializer`, `kernel_regularizer` and `kernel_constraint`, or the like."""
    for (kind, namespace), option in zip(_OPTIONS.items(), options):
        setattr(layer, f"{weight}_{kind}", namespace.get(option))


def options_of(layer: Layer, weight: str) -> dict[str, Any]:
    """What `keep_options` has set, as keywords for `add_weight`."""
    return {kind: getattr(layer, f"{weight}_{kind}") for kind in _OPTIONS}
