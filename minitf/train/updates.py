"""The update rules, each written once as an op, for graphs, eager mode and Keras alike.

A rule takes the values of a variable and its slots, and returns their new values. The common ones
also have a native kernel, which does the same in place and in one pass over memory.
"""

from typing import Any

import numpy as np

from minitf.framework import FLOATS
from minitf.ops.variable_ops import define_update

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
