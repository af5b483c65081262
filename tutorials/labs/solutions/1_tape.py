"""Lab 1. Each part goes into the answer cell of the exercise that it names."""

from collections import namedtuple

import numpy as np

Op = namedtuple("Op", "name forward backward")


# %% lab1_ops
add = Op("add", np.add, lambda g, z, x, y: (g, g))
mul = Op("mul", np.multiply, lambda g, z, x, y: (g * y, g * x))
div = Op("div", np.divide, lambda g, z, x, y: (g / y, -g * z / y))
neg = Op("neg", np.negative, lambda g, z, x: (-g,))
exp = Op("exp", np.exp, lambda g, z, x: (g * z,))
log = Op("log", np.log, lambda g, z, x: (g / x,))
tanh = Op("tanh", np.tanh, lambda g, z, x: (g * (1 - z * z),))
relu = Op("relu", lambda x: np.maximum(x, 0), lambda g, z, x: (g * (x > 0),))


# %% lab1_tape
OPEN_TAPES = []


class Tape:
    def __init__(self):
        self.tensors = []

    def __enter__(self):
        OPEN_TAPES.append(self)
        return self

    def __exit__(self, *error):
        OPEN_TAPES.remove(self)


def remember(tensor):
    for tape in OPEN_TAPES:
        tape.tensors.append(tensor)


# %% lab1_tensor
class Tensor:
    __array_ufunc__ = None  # So that `array * tensor` comes to __rmul__ too.

    def __init__(self, value, op=None, inputs=()):
        self.value = np.asarray(value, dtype=float)
        self.op = op
        self.inputs = tuple(inputs)

    def __add__(self, other):
        return apply(add, self, other)

    def __mul__(self, other):
        return apply(mul, self, other)

    def __truediv__(self, other):
        return apply(div, self, other)

    def __rtruediv__(self, other):
        return apply(div, other, self)

    def __neg__(self):
        return apply(neg, self)

    def __sub__(self, other):
        return self + -other

    def __rsub__(self, other):
        return -self + other

    __radd__ = __add__
    __rmul__ = __mul__


def apply(op, *inputs):
    inputs = [x if isinstance(x, Tensor) else Tensor(x) for x in inputs]
    z = Tensor(op.forward(*[x.value for x in inputs]), op, inputs)
    remember(z)
    return z


# %% lab1_backward
def backward(tensors, y, xs):
    grads = {y: np.ones_like(y.value)}
    for z in reversed(tensors):
        if z in grads:
            partials = z.op.backward(grads[z], z.value, *[x.value for x in z.inputs])
            for x, partial in zip(z.inputs, partials):
                grads[x] = grads.get(x, 0) + partial
    return [grads.get(x, np.zeros_like(x.value)) for x in xs]
