"""Lab 3. Each part goes into the answer cell of the exercise that it names."""

import numpy as np

from minitf.tutorial.labs import Op


# %% lab3_unbroadcast
def unbroadcast(g, shape):
    added = tuple(range(g.ndim - len(shape)))
    stretched = tuple(axis for axis, size in enumerate(shape) if size == 1)
    return g.sum(axis=added).sum(axis=stretched, keepdims=True)


# %% lab3_arithmetic
def broadcasting(name, forward, rule):
    def backward(g, z, *xs):
        return tuple(unbroadcast(partial, x.shape) for partial, x in zip(rule(g, z, *xs), xs))

    return Op(name, forward, backward)


add = broadcasting("add", np.add, lambda g, z, x, y: (g, g))
mul = broadcasting("mul", np.multiply, lambda g, z, x, y: (g * y, g * x))
div = broadcasting("div", np.divide, lambda g, z, x, y: (g / y, -g * z / y))


# %% lab3_shapes
def sum_over(axes):
    def backward(g, z, x):
        return (np.broadcast_to(np.expand_dims(g, axes), x.shape),)

    return Op("sum", lambda x: x.sum(axis=axes), backward)


def reshape_to(shape):
    return Op("reshape", lambda x: x.reshape(shape), lambda g, z, x: (g.reshape(x.shape),))


# %% lab3_matmul
def matmul_backward(g, z, x, y):
    for_x = g @ np.swapaxes(y, -1, -2)
    for_y = np.swapaxes(x, -1, -2) @ g
    return unbroadcast(for_x, x.shape), unbroadcast(for_y, y.shape)


matmul = Op("matmul", np.matmul, matmul_backward)


# %% lab3_loss
def log_softmax(x):
    shifted = x - x.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def cross_entropy(labels):
    rows = np.arange(len(labels))

    def forward(x):
        return -log_softmax(x)[rows, labels].mean()

    def backward(g, z, x):
        slopes = np.exp(log_softmax(x))
        slopes[rows, labels] -= 1
        return (g * slopes / len(labels),)

    return Op("cross_entropy", forward, backward)
