"""A whole engine on NumPy, put together from the labs' solutions."""

from collections import deque, namedtuple

import numpy as np

Op = namedtuple("Op", "name forward backward")


# Lab 1: ops, the tape and tensors

neg = Op("neg", np.negative, lambda g, z, x: (-g,))
exp = Op("exp", np.exp, lambda g, z, x: (g * z,))
log = Op("log", np.log, lambda g, z, x: (g / x,))
tanh = Op("tanh", np.tanh, lambda g, z, x: (g * (1 - z * z),))
relu = Op("relu", lambda x: np.maximum(x, 0), lambda g, z, x: (g * (x > 0),))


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


# Lab 2: the way back


def count_pending(y):
    pending, stack = {y: 0}, [y]
    while stack:
        for x in stack.pop().inputs:
            if x not in pending:
                pending[x] = 0
                stack.append(x)
            pending[x] += 1
    return pending


def mark(y, xs):
    users, stack = {y: []}, [y]
    while stack:
        z = stack.pop()
        for x in z.inputs:
            if x not in users:
                users[x] = []
                stack.append(x)
            users[x].append(z)

    marked, stack = set(), [x for x in xs if x in users]
    while stack:
        x = stack.pop()
        if x not in marked:
            marked.add(x)
            stack.extend(users[x])
    return marked


class Traversal:
    def __init__(self, y, marked):
        self.marked = marked
        self.pending = count_pending(y)
        self.grads = {y: np.ones_like(y.value)}
        self.queue = deque([y])

    def step(self):
        z = self.queue.popleft()
        if any(x in self.marked for x in z.inputs):
            partials = z.op.backward(self.grads[z], z.value, *[x.value for x in z.inputs])
            for x, partial in zip(z.inputs, partials):
                if x in self.marked:
                    self.send(x, partial)
        return z

    def send(self, x, partial):
        self.grads[x] = self.grads.get(x, 0) + partial
        self.pending[x] -= 1
        if self.pending[x] == 0:
            self.queue.append(x)


def gradients(y, xs):
    traversal = Traversal(y, mark(y, xs))
    while traversal.queue:
        traversal.step()
    return [traversal.grads.get(x, np.zeros_like(x.value)) for x in xs]


# Lab 3: broadcasting and products


def unbroadcast(g, shape):
    added = tuple(range(g.ndim - len(shape)))
    stretched = tuple(axis for axis, size in enumerate(shape) if size == 1)
    return g.sum(axis=added).sum(axis=stretched, keepdims=True)


def broadcasting(name, forward, rule):
    def backward(g, z, *xs):
        return tuple(unbroadcast(partial, x.shape) for partial, x in zip(rule(g, z, *xs), xs))

    return Op(name, forward, backward)


add = broadcasting("add", np.add, lambda g, z, x, y: (g, g))
mul = broadcasting("mul", np.multiply, lambda g, z, x, y: (g * y, g * x))
div = broadcasting("div", np.divide, lambda g, z, x, y: (g / y, -g * z / y))


def matmul_backward(g, z, x, y):
    for_x = g @ np.swapaxes(y, -1, -2)
    for_y = np.swapaxes(x, -1, -2) @ g
    return unbroadcast(for_x, x.shape), unbroadcast(for_y, y.shape)


matmul = Op("matmul", np.matmul, matmul_backward)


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


# Lab 6: training


class Adam:
    def __init__(self, rate, beta1=0.9, beta2=0.999):
        self.rate, self.beta1, self.beta2 = rate, beta1, beta2
        self.t, self.means, self.squares = 0, {}, {}

    def step(self, values, grads):
        self.t += 1
        moved = []
        for i, (value, g) in enumerate(zip(values, grads)):
            self.means[i] = self.beta1 * self.means.get(i, 0) + (1 - self.beta1) * g
            self.squares[i] = self.beta2 * self.squares.get(i, 0) + (1 - self.beta2) * g * g
            mean = self.means[i] / (1 - self.beta1**self.t)
            square = self.squares[i] / (1 - self.beta2**self.t)
            moved.append(value - self.rate * mean / (np.sqrt(square) + 1e-8))
        return moved


def batches(count, size, rng):
    order = rng.permutation(count)
    return [order[start : start + size] for start in range(0, count, size)]


def fit(slopes, values, optimizer, x, y, epochs, size, rng):
    losses = []
    for _ in range(epochs):
        total = 0
        for batch in batches(len(x), size, rng):
            loss, grads = slopes(values, x[batch], y[batch])
            values = optimizer.step(values, grads)
            total += loss * len(batch)
        losses.append(total / len(x))
    return values, losses


# Lab 8: the digits


def network(x, w1, b1, w2, b2):
    hidden = apply(relu, apply(matmul, x, w1) + b1)
    return apply(matmul, hidden, w2) + b2


def slopes(values, x, labels):
    weights = [Tensor(value) for value in values]
    loss = apply(cross_entropy(labels), network(x, *weights))
    return loss.value, gradients(loss, weights)


def train(x, labels):
    rng = np.random.default_rng()
    w1, w2 = rng.normal(0, 64**-0.5, (64, 100)), rng.normal(0, 100**-0.5, (100, 10))
    start = [w1, np.zeros(100), w2, np.zeros(10)]
    values, _ = fit(slopes, start, Adam(0.01), x, labels, 20, 64, rng)
    return lambda rows: network(rows, *values).value.argmax(axis=1)
