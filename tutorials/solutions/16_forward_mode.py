"""Solutions for lesson 16."""

import numpy as np

from minitf.tutorial import check


def layer_tangent(x, W, dx, dW):
    return (dx @ W + x @ dW) * (1 - np.tanh(x @ W) ** 2)


def cheap_jacobian(forward, backward, outputs, inputs):
    if inputs < outputs:
        return np.stack([forward(v) for v in np.eye(inputs)], axis=1)
    return np.stack([backward(g) for g in np.eye(outputs)])


print(check("layer_tangent", layer_tangent))
print(check("cheap_jacobian", cheap_jacobian))
