"""What the families of layers share: a kernel with a bias, checks, and the switch for training."""

import numbers
from typing import Any

from minitf import ops
from minitf.core import Operand, dtypes
from minitf.keras import activations
from minitf.keras.engine.layer import Layer as Layer
from minitf.keras.engine.network import Input as Input, InputLayer as InputLayer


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
        self._kernel_options = weight_options(
            kernel_initializer, kernel_regularizer, kernel_constraint
        )
        self._bias_options = weight_options(
            bias_initializer or "zeros", bias_regularizer, bias_constraint
        )

    def _add_kernel(self, shape: Any) -> None:
        self.kernel = self.add_weight("kernel", shape, **self._kernel_options)

    def _add_bias(self, shape: Any) -> None:
        self.bias = self.add_weight("bias", shape, **self._bias_options) if self.use_bias else None


def weight_options(initializer: Any, regularizer: Any, constraint: Any) -> dict[str, Any]:
    """Keywords for `add_weight`."""
    return {"initializer": initializer, "regularizer": regularizer, "constraint": constraint}
