"""`keras.activations`: the functions that a layer applies to its output."""

import functools
from typing import Any

from minitf import ops
from minitf.core import Tensor, TensorLike, convert_to_tensor, explain_missing
from minitf.keras.engine.arguments import Function
from minitf.keras.engine.naming import custom_object_scope
from minitf.keras.engine.operators import symbolic_too
from minitf.keras.engine.serialization import look_up, serialize as describe
from minitf.keras.engine.side_tables import SIGMOID_LOGITS, SOFTMAX_LOGITS
from minitf.keras.engine.symbolic import KerasTensor

__all__ = [
    "deserialize",
    "elu",
    "exponential",
    "gelu",
    "get",
    "hard_sigmoid",
    "hard_silu",
    "hard_swish",
    "leaky_relu",
    "linear",
    "log_softmax",
    "mish",
    "relu",
    "relu6",
    "selu",
    "serialize",
    "sigmoid",
    "silu",
    "softmax",
    "softplus",
    "softsign",
    "swish",
    "tanh",
]
__getattr__ = explain_missing(__name__)


def _activation(function: Function) -> Function:
    """Let it take symbolic tensors, and `x` by the names that `tf.nn` has for it."""
    either = symbolic_too(function)

    @functools.wraps(function)
    def activation(*args: Any, **kwargs: Any) -> Any:
        if kwargs:
            kwargs = {"x" if key in ("features", "logits") else key: v for key, v in kwargs.items()}
        return either(*args, **kwargs)

    return activation  # type: ignore[return-value]


def linear(x: Any) -> Any:
    """`x` as it is."""
    return x


@_activation
def relu(
    x: TensorLike,
    negative_slope: float = 0.0,
    max_value: float | None = None,
    threshold: float = 0.0,
) -> Tensor:
    """`x` above `threshold` and else 0, perhaps with a slope below it and a ceiling."""
    if threshold:
        x = convert_to_tensor(x)
        y = ops.where(x > threshold, x, negative_slope * (x - threshold))
    else:
        y = ops.leaky_relu(x, negative_slope) if negative_slope else ops.relu(x)
    return y if max_value is None else ops.minimum(y, float(max_value))


@_activation
def leaky_relu(
    x: TensorLike, negative_slope: float = 0.2, name: str | None = None, *, alpha: Any = None
) -> Tensor:
    """`x` above 0, and `negative_slope * x` below. `alpha` is the slope's older name."""
    return ops.leaky_relu(x, negative_slope if alpha is None else alpha, name)


@_activation
def elu(x: TensorLike, alpha: float = 1.0, name: str | None = None) -> Tensor:
    """`x` above 0, and `alpha * (exp(x) - 1)` below."""
    if isinstance(alpha, str):
        alpha, name = 1.0, alpha
    y = ops.elu(x, name)
    return y if alpha == 1 else ops.where(convert_to_tensor(x) > 0, y, alpha * y)


@_activation
def gelu(x: TensorLike, approximate: bool = False, name: str | None = None) -> Tensor:
    """`x` times the chance that a normal number is below it."""
    return ops.gelu(x, approximate, name)


@_activation
def log_softmax(x: TensorLike, axis: int = -1, name: str | None = None) -> Tensor:
    """The logarithm of `softmax`, without its rounding."""
    return ops.log_softmax(x, axis, name)


def _of_op(op: Any, name: str) -> Any:
    def activation(x: TensorLike, name: str | None = None) -> Tensor:
        return op(x, name=name)

    activation.__name__ = activation.__qualname__ = name
    activation.__doc__ = op.__doc__
    return _activation(activation)


relu6, selu, softplus, softsign, tanh = (
    _of_op(getattr(ops, name), name) for name in ("relu6", "selu", "softplus", "softsign", "tanh")
)


@_activation
def silu(x: TensorLike, beta: float = 1.0, name: str | None = None) -> Tensor:
    """`x * sigmoid(beta * x)`."""
    return ops.silu(x, beta, name)


swish = silu


def exponential(x: Any, name: str | None = None) -> Tensor:
    """`exp(x)`."""
    return _of_op(ops.exp, "exp")(x) if isinstance(x, KerasTensor) else ops.exp(x, name)


@_activation
def softmax(x: TensorLike, axis: int = -1) -> Tensor:
    """Probabilities that remember their logits, from which a cross-entropy is more exact."""
    logits = convert_to_tensor(x)
    y = ops.softmax(logits, axis)
    if axis == -1:
        SOFTMAX_LOGITS.set(y, logits)
    return y


@_activation
def sigmoid(x: TensorLike) -> Tensor:
    """A probability that remembers its logit, from which a cross-entropy is more exact."""
    logits = convert_to_tensor(x)
    y = ops.sigmoid(logits)
    SIGMOID_LOGITS.set(y, logits)
    return y


@_activation
def hard_sigmoid(x: Any) -> Any:
    """A straight line from (-3, 0) to (3, 1), flat outside."""
    return ops.relu6(x + 3.0) / 6.0


@_activation
def hard_silu(x: TensorLike) -> Tensor:
    """`x * hard_sigmoid(x)`."""
    return hard_sigmoid(x := convert_to_tensor(x)) * x


def mish(x: Any) -> Tensor:
    """`x * tanh(softplus(x))`."""
    return tanh(softplus(x)) * x


hard_swish = hard_silu
_OF_OPS = {
    id(getattr(ops, name)): name
    for name in (
        *("elu", "gelu", "leaky_relu", "log_softmax", "relu", "relu6", "selu", "sigmoid", "silu"),
        *("softmax", "softplus", "softsign", "tanh"),
    )
} | {id(ops.exp): "exponential"}


def serialize(activation: Any) -> Any:
    """The name of one of these functions, or the description of another."""
    described = describe(get(activation))
    is_named = isinstance(described, dict) and described["module"] == "keras.activations"
    return described["config"] if is_named else described


def get(identifier: Any) -> Any:
    """The activation for a name, a function or None."""
    identifier = _OF_OPS.get(id(identifier), identifier)
    found = look_up("activation", identifier or "linear", globals())
    if not callable(found):
        raise TypeError(f"An activation is a name or a function, not {identifier!r}.")
    return found


def deserialize(config: Any, custom_objects: dict[str, Any] | None = None) -> Any:
    """The activation that `serialize` has described."""
    with custom_object_scope(custom_objects):
        return get(config)
