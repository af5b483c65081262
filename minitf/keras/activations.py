"""`keras.activations`: the functions that a layer applies to its output."""

from typing import Any

from minitf import ops
from minitf.core import Tensor, TensorLike, convert_to_tensor, explain_missing
from minitf.keras.engine.naming import look_up
from minitf.keras.engine.side_tables import SIGMOID_LOGITS, SOFTMAX_LOGITS
from minitf.ops import (
    elu,
    gelu,
    leaky_relu,
    log_softmax,
    relu6,
    selu,
    silu,
    softplus,
    softsign,
    tanh,
)

__all__ = [
    "elu",
    "exponential",
    "gelu",
    "get",
    "hard_sigmoid",
    "leaky_relu",
    "linear",
    "log_softmax",
    "relu",
    "relu6",
    "selu",
    "sigmoid",
    "silu",
    "softmax",
    "softplus",
    "softsign",
    "swish",
    "tanh",
]
__getattr__ = explain_missing(__name__)

exponential, swish = ops.exp, silu


def linear(x: Any) -> Any:
    """`x` as it is."""
    return x


def relu(x: Any, negative_slope: float = 0.0, max_value: float | None = None) -> Any:
    """`max(x, 0)`, perhaps with a slope below 0 and a ceiling."""
    y = ops.leaky_relu(x, negative_slope) if negative_slope else ops.relu(x)
    return y if max_value is None else ops.minimum(y, float(max_value))


def softmax(x: TensorLike, axis: int = -1) -> Tensor:
    """Probabilities that remember their logits, from which a cross-entropy is more exact."""
    logits = convert_to_tensor(x)
    y = ops.softmax(logits, axis)
    if axis == -1:
        SOFTMAX_LOGITS.set(y, logits)
    return y


def sigmoid(x: TensorLike) -> Tensor:
    """A probability that remembers its logit, from which a cross-entropy is more exact."""
    logits = convert_to_tensor(x)
    y = ops.sigmoid(logits)
    SIGMOID_LOGITS.set(y, logits)
    return y


def hard_sigmoid(x: Any) -> Any:
    """A straight line from (-3, 0) to (3, 1), flat outside."""
    return ops.relu6(x + 3.0) / 6.0


def get(identifier: Any) -> Any:
    """The activation for a name, a function or None."""
    if identifier is ops.softmax or identifier is ops.sigmoid:
        identifier = identifier.__name__
    found = look_up("activation", identifier or "linear", globals())
    if not callable(found):
        raise TypeError(f"An activation is a name or a function, not {identifier!r}.")
    return found
