"""The update rules, each written once, for graphs, eager mode and Keras alike.

A rule takes the values of a variable and its slots, and returns their new values. The common ones
also have a native kernel, which does the same in place and in one pass over memory. Each rule is
one op, so that no other thread can come between its parts; but for the last two, which TensorFlow
has no op for.
"""

import functools
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    FLOATS,
    DType,
    Tensor,
    control_dependencies,
    convert_to_tensor,
    current_graph,
)
from minitf.ops.state.updates import define_update
from minitf.ops.state.variable import Variable
from minitf.ops.state.variable_ops import AssignVariableOp, VarHandleOp
from minitf_c.tensor import new_handle, store

ResourceApplyGradientDescent = define_update(
    "ResourceApplyGradientDescent",
    "variable:resource rate grad",
    lambda w, rate, g: [w - rate * g],
    kernel="descent",
    accepts=FLOATS,
)


def _adam(w: Any, m: Any, v: Any, *inputs: Any) -> list[Any]:
    beta1_power, beta2_power, rate, beta1, beta2, epsilon, g = inputs
    m = m + (g - m) * (1 - beta1)
    v = v + (g * g - v) * (1 - beta2)
    # Both averages start at zero, and so are too small at first. This factor makes up for it.
    rate = rate * np.sqrt(1 - beta2_power) / (1 - beta1_power)
    return [w - rate * m / (np.sqrt(v) + epsilon), m, v]


ResourceApplyAdam = define_update(
    "ResourceApplyAdam",
    "variable:resource m:resource v:resource beta1_power beta2_power rate beta1 beta2 epsilon grad",
    _adam,
    kernel="adam",
    accepts=FLOATS,
)


def _momentum(
    w: Any, velocity: Any, rate: Any, g: Any, momentum: Any, *, use_nesterov: bool
) -> list[Any]:
    velocity = velocity * momentum + g
    return [w - rate * (g + momentum * velocity if use_nesterov else velocity), velocity]


ResourceApplyMomentum = define_update(
    "ResourceApplyMomentum",
    "variable:resource velocity:resource rate grad momentum",
    _momentum,
    kernel="momentum",
    accepts=FLOATS,
)


def _keras_momentum(
    w: Any, velocity: Any, rate: Any, g: Any, momentum: Any, *, use_nesterov: bool
) -> list[Any]:
    # The rate is inside the velocity here, so a change of rate takes effect gradually.
    velocity = velocity * momentum - rate * g
    return [w + (velocity * momentum - rate * g if use_nesterov else velocity), velocity]


ResourceApplyKerasMomentum = define_update(
    "ResourceApplyKerasMomentum",
    "variable:resource velocity:resource rate grad momentum",
    _keras_momentum,
    accepts=FLOATS,
)


def _adagrad(w: Any, squares: Any, rate: Any, g: Any) -> list[Any]:
    squares = squares + g * g
    return [w - rate * g / np.sqrt(squares), squares]


ResourceApplyAdagrad = define_update(
    "ResourceApplyAdagrad", "variable:resource squares:resource rate grad", _adagrad, accepts=FLOATS
)


def _adadelta(
    w: Any, grad_square: Any, step_square: Any, rate: Any, rho: Any, epsilon: Any, g: Any
) -> list[Any]:
    grad_square = grad_square * rho + g * g * (1 - rho)
    step = np.sqrt(step_square + epsilon) / np.sqrt(grad_square + epsilon) * g
    return [w - rate * step, grad_square, step_square * rho + step * step * (1 - rho)]


ResourceApplyAdadelta = define_update(
    "ResourceApplyAdadelta",
    "variable:resource grad_square:resource step_square:resource rate rho epsilon grad",
    _adadelta,
    accepts=FLOATS,
)


def _rmsprop(w: Any, mean_square: Any, velocity: Any, *inputs: Any, mean: Any = 0) -> list[Any]:
    rate, rho, momentum, epsilon, g = inputs
    mean_square = mean_square + (g * g - mean_square) * (1 - rho)
    velocity = velocity * momentum + rate * g / np.sqrt(mean_square - mean * mean + epsilon)
    return [w - velocity, mean_square, velocity]


ResourceApplyRMSProp = define_update(
    "ResourceApplyRMSProp",
    "variable:resource mean_square:resource velocity:resource rate rho momentum epsilon grad",
    lambda *inputs: _rmsprop(*inputs),
    kernel="rmsprop",
    accepts=FLOATS,
)


def _centered_rmsprop(w: Any, mean: Any, *inputs: Any) -> list[Any]:
    *_, rho, _momentum, _epsilon, g = inputs
    mean = mean + (g - mean) * (1 - rho)
    w, mean_square, velocity = _rmsprop(w, *inputs, mean=mean)
    return [w, mean, mean_square, velocity]


ResourceApplyCenteredRMSProp = define_update(
    "ResourceApplyCenteredRMSProp",
    "variable:resource mean:resource mean_square:resource velocity:resource "
    "rate rho momentum epsilon grad",
    _centered_rmsprop,
    accepts=FLOATS,
)


def _adamax(w: Any, m: Any, largest: Any, *inputs: Any) -> list[Any]:
    beta1_power, rate, beta1, beta2, epsilon, g = inputs
    m = m + (g - m) * (1 - beta1)
    largest = np.maximum(beta2 * largest, np.abs(g))
    return [w - rate / (1 - beta1_power) * m / (largest + epsilon), m, largest]


ResourceApplyAdaMax = define_update(
    "ResourceApplyAdaMax",
    "variable:resource m:resource largest:resource beta1_power rate beta1 beta2 epsilon grad",
    _adamax,
    kernel="adamax",
    accepts=FLOATS,
)


@functools.lru_cache(maxsize=64)
def _eager_scalar(number: float, dtype: DType) -> Tensor:
    return ops.constant(number, dtype)


def _converted(inputs: tuple[Any, ...], dtype: DType) -> list[Any]:
    """Converting the same settings at each eager step would take longer than a small update."""
    is_eager = current_graph() is None
    return [_eager_scalar(x, dtype) if is_eager and type(x) is float else x for x in inputs]


def apply_rmsprop(w: Variable, mean_square: Variable, *inputs: Any) -> None:
    """RMSprop without momentum. The op wants a velocity all the same, and gets one to discard."""
    rate, rho, epsilon, g = inputs
    handles, rest = (
        (w.handle, mean_square.handle),
        _converted((rate, rho, 0.0, epsilon, g), w.dtype),
    )
    if current_graph() is None:
        velocity = new_handle(w.dtype.kind)
        store(velocity, convert_to_tensor(g))  # Any value of this shape: it is multiplied by zero.
        ResourceApplyRMSProp(*handles, velocity, *rest)
        return
    velocity = VarHandleOp(dtype=w.dtype, shape=w.shape, name="unused_velocity")
    with control_dependencies([AssignVariableOp(velocity, ops.zeros_like(g))]):
        ResourceApplyRMSProp(*handles, velocity, *rest)


def apply_adamax(w: Variable, m: Variable, largest: Variable, *inputs: Any) -> None:
    """Adam, dividing by the largest recent gradient in place of the root mean square."""
    ResourceApplyAdaMax(w.handle, m.handle, largest.handle, *_converted(inputs, w.dtype))


def apply_amsgrad(w: Variable, m: Variable, v: Variable, largest: Variable, *inputs: Any) -> None:
    """Adam, dividing by the largest mean square so far, so that steps never grow."""
    beta1_power, beta2_power, rate, beta1, beta2, epsilon, g = inputs
    m.assign_add((g - m) * (1 - beta1))
    v.assign_add((g * g - v) * (1 - beta2))
    largest.assign(ops.maximum(largest, v))
    rate = rate * ops.sqrt(1 - beta2_power) / (1 - beta1_power)
    w.assign_sub(rate * m / (ops.sqrt(largest) + epsilon))


def apply_nadam(w: Variable, m: Variable, v: Variable, *inputs: Any) -> None:
    """Adam, stepping along a blend of this gradient and the mean."""
    share_of_g, share_of_m, correction, rate, beta1, beta2, epsilon, g = inputs
    m.assign_add((g - m) * (1 - beta1))
    v.assign_add((g * g - v) * (1 - beta2))
    w.assign_sub(rate * (share_of_g * g + share_of_m * m) / (ops.sqrt(v / correction) + epsilon))
