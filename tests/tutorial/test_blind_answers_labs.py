"""Answers to the labs, written from the text of each exercise without sight of the checkers.

Most are a plain right answer with one edit.
"""

import functools
import importlib.util
import os
import runpy
import subprocess
import sys
from collections import Counter, deque, namedtuple
from graphlib import TopologicalSorter
from pathlib import Path

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import minitf as tf
from minitf.tutorial import check
from minitf.tutorial.labs import Op

BLIND = runpy.run_path(str(Path(__file__).with_name("blind.py")))
edit, taped = functools.partial(BLIND["edited"], globals()), BLIND["taped"]
WRONG, RIGHT = BLIND["Cases"](), BLIND["Cases"]()
wrong, right = WRONG.add, RIGHT.add
replaced, source_of = BLIND["replaced"], BLIND["source_of"]
Kernel = namedtuple("Kernel", "source")  # Cython, to be compiled.
Engine = namedtuple("Engine", "source")  # Python, to be written to a file.


def swap(ops, name, **fields):
    return [op._replace(**fields) if op.name == name else op for op in ops]


# Plain right answers to the labs.
add = Op("add", np.add, lambda g, z, x, y: (g, g))
mul = Op("mul", np.multiply, lambda g, z, x, y: (g * y, g * x))
div = Op("div", np.divide, lambda g, z, x, y: (g / y, -g * z / y))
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
    __array_ufunc__ = None

    def __init__(self, value, op=None, inputs=()):
        self.value, self.op, self.inputs = np.asarray(value, dtype=float), op, inputs

    def __add__(self, other):
        return apply(add, self, other)

    def __radd__(self, other):
        return apply(add, other, self)

    def __sub__(self, other):
        return self + apply(neg, other)

    def __rsub__(self, other):
        return other + -self

    def __mul__(self, other):
        return apply(mul, self, other)

    def __rmul__(self, other):
        return apply(mul, other, self)

    def __truediv__(self, other):
        return apply(div, self, other)

    def __rtruediv__(self, other):
        return apply(div, other, self)

    def __neg__(self):
        return apply(neg, self)


def apply(op, *inputs):
    inputs = tuple(x if isinstance(x, Tensor) else Tensor(x) for x in inputs)
    z = Tensor(op.forward(*[x.value for x in inputs]), op, inputs)
    remember(z)
    return z


def backward(tensors, y, xs):
    grads = {y: np.ones_like(y.value)}
    for z in reversed(tensors):
        if z in grads:
            partials = z.op.backward(grads[z], z.value, *[x.value for x in z.inputs])
            for x, partial in zip(z.inputs, partials):
                grads[x] = grads.get(x, 0) + partial
    return [grads.get(x, np.zeros_like(x.value)) for x in xs]


def count_pending(y):
    counts, todo = {}, [y]
    while todo:
        for x in todo.pop().inputs:
            if x not in counts:
                todo.append(x)
            counts[x] = counts.get(x, 0) + 1
    return counts


def mark(y, xs):
    users = {z: [] for z in [y, *count_pending(y)]}
    for z in users:
        for x in z.inputs:
            users[x].append(z)
    marked, todo = set(), [x for x in xs if x in users]
    while todo:
        z = todo.pop()
        if z not in marked:
            marked.add(z)
            todo += users[z]
    return marked


class Traversal:
    def __init__(self, y, marked):
        self.marked, self.pending = marked, count_pending(y)
        self.grads, self.queue = {y: np.ones_like(y.value)}, deque([y])

    def step(self):
        z = self.queue.popleft()
        if any(x in self.marked for x in z.inputs):
            partials = z.op.backward(self.grads[z], z.value, *[x.value for x in z.inputs])
            for x, partial in zip(z.inputs, partials):
                if x in self.marked:
                    self.grads[x] = self.grads.get(x, 0) + partial
                    self.pending[x] -= 1
                    if self.pending[x] == 0:
                        self.queue.append(x)
        return z


def gradients(y, xs):
    walk = Traversal(y, mark(y, xs))
    while walk.queue:
        walk.step()
    return [walk.grads.get(x, np.zeros_like(x.value)) for x in xs]


def unbroadcast(g, shape):
    g = g.sum(axis=tuple(range(g.ndim - len(shape))))
    return g.sum(axis=tuple(i for i, n in enumerate(shape) if n == 1), keepdims=True)


def broadcasting(name, forward, rule):
    def back(g, z, x, y):
        dx, dy = rule(g, z, x, y)
        return unbroadcast(dx, x.shape), unbroadcast(dy, y.shape)

    return Op(name, forward, back)


def sum_over(axes):
    def back(g, z, x):
        return (np.broadcast_to(np.expand_dims(g, axes), x.shape),)

    return Op("sum", lambda x: x.sum(axis=axes), back)


def reshape_to(shape):
    return Op("reshape", lambda x: x.reshape(shape), lambda g, z, x: (g.reshape(x.shape),))


def matmul_back(g, z, x, y):
    dx, dy = g @ np.swapaxes(y, -1, -2), np.swapaxes(x, -1, -2) @ g
    return unbroadcast(dx, x.shape), unbroadcast(dy, y.shape)


matmul = Op("matmul", np.matmul, matmul_back)


def cross_entropy(labels):
    rows = np.arange(len(labels))

    def log_p(x):
        x = x - x.max(axis=1, keepdims=True)
        return x - np.log(np.exp(x).sum(axis=1, keepdims=True))

    def back(g, z, x):
        p = np.exp(log_p(x))
        p[rows, labels] -= 1
        return (g * p / len(labels),)

    return Op("cross_entropy", lambda x: -log_p(x)[rows, labels].mean(), back)


TANGENTS = {
    "add": lambda d, z, x, y: d[0] + d[1],
    "mul": lambda d, z, x, y: d[0] * y + x * d[1],
    "div": lambda d, z, x, y: (d[0] - z * d[1]) / y,
    "matmul": lambda d, z, x, y: d[0] @ y + x @ d[1],
    "neg": lambda d, z, x: -d[0],
    "exp": lambda d, z, x: d[0] * z,
    "log": lambda d, z, x: d[0] / x,
    "tanh": lambda d, z, x: d[0] * (1 - z * z),
    "relu": lambda d, z, x: d[0] * (x > 0),
}


def oldest_first(y):
    listed, stack = {}, [y]
    while stack:
        missing = [x for x in stack[-1].inputs if x not in listed]
        if missing:
            stack += missing
        else:
            listed[stack.pop()] = None
    return list(listed)


def tangent(y, xs, directions, rules):
    d = dict(zip(xs, directions))
    for z in oldest_first(y):
        if z.op is not None:
            values = [x.value for x in z.inputs]
            d[z] = rules[z.op.name](tuple(d[x] for x in z.inputs), z.value, *values)
        elif z not in d:
            d[z] = np.zeros_like(z.value)
    return d[y]


def jacobian(push, shape):
    columns = [push(v.reshape(shape)) for v in np.eye(int(np.prod(shape)))]
    return np.stack(columns, axis=-1).reshape(np.shape(columns[0]) + shape)


def agree(op, rule, *values):
    z, rng = op.forward(*values), np.random.default_rng()
    g, d = rng.normal(size=np.shape(z)), tuple(rng.normal(size=x.shape) for x in values)
    left = np.sum(g * rule(d, z, *values))
    right = sum(np.sum(p * v) for p, v in zip(op.backward(g, z, *values), d))
    return np.isclose(left, right, rtol=1e-6, atol=0)


def patches(x, kh, kw, stride):
    rows, cols = (x.shape[1] - kh) // stride + 1, (x.shape[2] - kw) // stride + 1
    out = np.zeros((len(x), rows, cols, kh, kw, x.shape[3]))
    for i, j in np.ndindex(kh, kw):
        out[:, :, :, i, j] = x[:, i : i + rows * stride : stride, j : j + cols * stride : stride]
    return out


def unpatch(g, shape, stride):
    dx, (_, rows, cols, kh, kw, _) = np.zeros(shape), g.shape
    for i, j in np.ndindex(kh, kw):
        dx[:, i : i + rows * stride : stride, j : j + cols * stride : stride] += g[:, :, :, i, j]
    return dx


def conv2d(stride, pad):
    def padded(x):
        return np.pad(x, [(0, 0), (pad, pad), (pad, pad), (0, 0)])

    def forward(x, w):
        return np.tensordot(patches(padded(x), *w.shape[:2], stride), w, 3)

    def back(g, z, x, w):
        dw = np.tensordot(patches(padded(x), *w.shape[:2], stride), g, [(0, 1, 2), (0, 1, 2)])
        dx = unpatch(np.tensordot(g, w, [3, 3]), padded(x).shape, stride)
        return dx[:, pad : pad + x.shape[1], pad : pad + x.shape[2]], dw

    return Op("conv2d", forward, back)


def max_pool(size):
    def back(g, z, x):
        won = patches(x, size, size, size) == z[:, :, :, None, None]
        share = won / won.sum(axis=(3, 4), keepdims=True)
        return (unpatch(share * g[:, :, :, None, None], x.shape, size),)

    return Op("max_pool", lambda x: patches(x, size, size, size).max(axis=(3, 4)), back)


class Momentum:
    def __init__(self, rate, beta=0.9):
        self.rate, self.beta, self.v = rate, beta, {}

    def step(self, values, grads):
        for i, g in enumerate(grads):
            self.v[i] = self.beta * self.v.get(i, 0) + g
        return [x - self.rate * self.v[i] for i, x in enumerate(values)]


class Adam:
    def __init__(self, rate, beta1=0.9, beta2=0.999):
        self.rate, self.betas, self.t, self.state = rate, (beta1, beta2), 0, {}

    def step(self, values, grads):
        (b1, b2), new = self.betas, []
        self.t += 1
        for i, (x, g) in enumerate(zip(values, grads)):
            m, s = self.state.get(i, (0, 0))
            m, s = self.state[i] = b1 * m + (1 - b1) * g, b2 * s + (1 - b2) * g * g
            m, s = m / (1 - b1**self.t), s / (1 - b2**self.t)
            new.append(x - self.rate * m / (np.sqrt(s) + 1e-8))
        return new


def clip(grads, most):
    length = np.sqrt(sum(np.sum(g * g) for g in grads))
    return [g * most / max(length, most) for g in grads]


def batches(count, size, rng):
    order = rng.permutation(count)
    return [order[i : i + size] for i in range(0, count, size)]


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


def run(plan, *values):
    held = {**plan.constants, **dict(zip(plan.feeds, values))}
    for op, inputs, output in plan.steps:
        held[output] = op.forward(*[held[x] for x in inputs])
    return [held[x] for x in plan.results]


def drop_unused(plan):
    needed = set(plan.results)
    for step in reversed(plan.steps):
        if step.output in needed:
            needed.update(step.inputs)
    return plan._replace(steps=[step for step in plan.steps if step.output in needed])


def fold_constants(plan):
    known, steps = dict(plan.constants), []
    for step in plan.steps:
        if all(x in known for x in step.inputs):
            known[step.output] = step.op.forward(*[known[x] for x in step.inputs])
        else:
            steps.append(step)
    return plan._replace(constants=known, steps=steps)


def merge_duplicates(plan):
    seen, alias, steps = {}, {}, []
    for step in plan.steps:
        inputs = tuple(alias.get(x, x) for x in step.inputs)
        key = step.op, inputs
        if key in seen:
            alias[step.output] = seen[key]
        else:
            seen[key] = step.output
            steps.append(step._replace(inputs=inputs))
    return plan._replace(steps=steps, results=[alias.get(x, x) for x in plan.results])


def last_uses(plan):
    last = {x: i for i, step in enumerate(plan.steps) for x in (*step.inputs, step.output)}
    kept = {*plan.feeds, *plan.constants, *plan.results}
    empty = [[] for _ in plan.steps]
    for x in last.keys() - kept:
        empty[last[x]].append(x)
    return empty


def train(x, labels):
    rng = np.random.default_rng(0)

    def network(x, w1, b1, w2, b2):
        return apply(matmul, apply(relu, apply(matmul, x, w1) + b1), w2) + b2

    def slopes(values, x, y):
        leaves = [Tensor(value) for value in values]
        loss = apply(cross_entropy(y), network(x, *leaves))
        return loss.value, gradients(loss, leaves)

    w1, w2 = rng.normal(0, 1 / 8, (64, 100)), rng.normal(0, 0.1, (100, 10))
    values, _ = fit(
        slopes, [w1, np.zeros(100), w2, np.zeros(10)], Adam(0.01), x, labels, 20, 64, rng
    )
    return lambda rows: network(rows, *values).value.argmax(axis=1)


SMOOTH = """\
def smooth(const double[::1] x, double beta, double[::1] out):
    cdef double a = 0
    cdef Py_ssize_t i
    for i in range(x.shape[0]):
        a = beta * a + (1 - beta) * x[i]
        out[i] = a
"""
NORMALIZE = """\
def normalize(const double[:, ::1] x, double[:, ::1] out):
    cdef Py_ssize_t i, j, n = x.shape[1]
    cdef double mean, var, s
    for i in range(x.shape[0]):
        mean = var = 0
        for j in range(n): mean += x[i, j]
        mean /= n
        for j in range(n): var += (x[i, j] - mean) * (x[i, j] - mean)
        s = sqrt(var / n + 1e-5)
        for j in range(n): out[i, j] = (x[i, j] - mean) / s
"""
GRADIENT = """\
def normalize_gradient(const double[:, ::1] g, const double[:, ::1] x, double[:, ::1] out):
    cdef Py_ssize_t i, j, n = x.shape[1]
    cdef double mean, var, s, mg, mgz
    for i in range(x.shape[0]):
        mean = var = mg = mgz = 0
        for j in range(n): mean += x[i, j]
        mean /= n
        for j in range(n): var += (x[i, j] - mean) * (x[i, j] - mean)
        s = sqrt(var / n + 1e-5)
        for j in range(n):
            mg += g[i, j] / n
            mgz += g[i, j] * (x[i, j] - mean) / s / n
        for j in range(n): out[i, j] = (g[i, j] - mg - (x[i, j] - mean) / s * mgz) / s
"""

# The labs.
OPS = [add, mul, div, neg, exp, log, tanh, relu]
wrong(
    "lab1_ops",
    relu_gates_on_z_at_least_0=swap(OPS, "relu", backward=lambda g, z, x: (g * (z >= 0),)),
    relu_clips_g_too=swap(OPS, "relu", backward=lambda g, z, x: (np.maximum(g, 0) * (x > 0),)),
    relu_divides_by_x=swap(OPS, "relu", backward=lambda g, z, x: (g * z / x,)),
    mul_divides_by_its_input=swap(OPS, "mul", backward=lambda g, z, x, y: (g * z / x, g * z / y)),
    div_divides_by_x=swap(OPS, "div", backward=lambda g, z, x, y: (g * z / x, -g * z / y)),
    exp_in_place=swap(OPS, "exp", backward=lambda g, z, x: (np.multiply(g, z, out=g),)),
    tanh_overflows=swap(OPS, "tanh", forward=lambda x: (np.exp(2 * x) - 1) / (np.exp(2 * x) + 1)),
    built_in=swap(OPS, "tanh", backward=lambda g, z, x: taped(tf.tanh, g, x)),
)
right(
    "lab1_ops",
    cosh=swap(OPS, "tanh", backward=lambda g, z, x: (g / np.cosh(x) ** 2,)),
    half_at_the_kink=swap(OPS, "relu", backward=lambda g, z, x: (g * np.heaviside(x, 0.5),)),
)
TAPE = Tape, remember
wrong(
    "lab1_tape",
    innermost_only=edit(TAPE, "in OPEN_TAPES:", "in OPEN_TAPES[-1:]:"),
    closes_all=edit(TAPE, ".remove(self)", ".clear()"),
    closes_the_oldest=edit(TAPE, ".remove(self)", ".pop(0)"),
    swallows_errors=edit(TAPE, "OPEN_TAPES.remove(self)", "return OPEN_TAPES.pop()"),
    open_from_birth=edit(
        TAPE, "OPEN_TAPES.append(self)", "pass", "= []", "= []; OPEN_TAPES.append(self)"
    ),
)
right(
    "lab1_tape",
    newest_first=edit(TAPE, ".append(self)", ".insert(0, self)", ".remove(self)", ".pop(0)"),
)


def tensors_with(*changes):
    return edit((Tensor, apply, Tape, remember), *changes)[:3]


wrong(
    "lab1_tensor",
    rsub_reversed=tensors_with("other + -self", "self - other"),
    rdiv_reversed=tensors_with("div, other, self", "div, self, other"),
    keeps_integers=tensors_with(", dtype=float", ""),
    neg_makes_a_leaf=tensors_with("apply(neg, self)", "Tensor(-self.value)"),
    wraps_only_numbers=tensors_with("isinstance(x, Tensor)", "not np.isscalar(x)"),
    leaves_on_the_tape=tensors_with(
        "remember(z)", "[remember(x) for x in (*inputs, z) if not x.op or x is z]"
    ),
)
right(
    "lab1_tensor",
    times_minus_one=tensors_with("self + apply(neg, other)", "self + -1 * other"),
    commutes=tensors_with(
        "add, other, self", "add, self, other", "mul, other, self", "mul, self, other"
    ),
)
wrong(
    "lab1_backward",
    overwrites=edit(backward, "grads.get(x, 0) + ", ""),
    in_place=edit(
        backward,
        "grads.get(x, 0) + partial",
        "grads[x].__iadd__(partial) if x in grads else partial",
    ),
    scalar_zero=edit(backward, "np.zeros_like(x.value)", "0.0"),
    frees_inner_gradients=edit(backward, "backward(grads[z]", "backward(grads.pop(z)"),
    stops_at_an_x=edit(backward, "if z in grads", "if z in grads and z not in xs"),
    seeds_the_last=edit(backward, "{y: np", "{tensors[-1] if tensors else y: np"),
)
right(
    "lab1_backward",
    copies=edit(
        backward,
        "grads.get(x, 0) + partial",
        "np.sum([grads.get(x, 0 * partial), partial], axis=0)",
    ),
)
wrong(
    "lab2_counts",
    one_for_each_user=edit(count_pending, "todo.pop().inputs", "set(todo.pop().inputs)"),
    no_leaves=lambda y: {x: n for x, n in count_pending(y).items() if x.op},
    every_path=edit(count_pending, "if x not in counts", "if True"),
)
right("lab2_counts", counter=lambda y: Counter(x for z in oldest_first(y) for x in z.inputs))
wrong(
    "lab2_mark",
    marks_unused_xs=lambda y, xs: mark(y, xs) | set(xs),
    always_marks_y=lambda y, xs: mark(y, xs) | {y},
    first_x_only=lambda y, xs: mark(y, xs[:1]),
    leaves_only=lambda y, xs: mark(y, [x for x in xs if not x.op]),
    misses_y_as_an_x=lambda y, xs: mark(y, [x for x in xs if x is not y]),
)
right("lab2_mark", union=lambda y, xs: set().union(*(mark(y, [x]) for x in xs)))
wrong(
    "lab2_queue",
    stack=edit(Traversal, "popleft", "pop"),
    rule_for_unmarked=edit(Traversal, "any(x in self.marked for x in z.inputs)", "z.op"),
    needs_all_marked=edit(Traversal, "any(", "z.op and all("),
    scalar_seed=edit(Traversal, "np.ones_like(y.value)", "1.0"),
    partials_by_dict=edit(
        Traversal, "zip(z.inputs, partials)", "dict(zip(z.inputs, partials)).items()"
    ),
)
right(
    "lab2_queue",
    counter=edit(Traversal, "count_pending(y)", "Counter(count_pending(y))"),
    deletes_spent_counts=edit(
        Traversal, "self.queue.append(x)", "self.queue.append(x); del self.pending[x]"
    ),
)
wrong(
    "lab2_gradients",
    none_for_unused=edit(gradients, ", np.zeros_like(x.value)", ""),
    zeros_like_y=edit(gradients, "like(x.value)", "like(y.value)"),
    stops_early=edit(
        gradients, "walk.queue:", "walk.queue and not all(x in walk.grads for x in xs):"
    ),
    marks_everything=edit(gradients, "mark(y, xs)", "set(oldest_first(y))"),
    pops_results=edit(gradients, "grads.get", "grads.pop"),
)
right(
    "lab2_gradients",
    frees_the_others=edit(
        gradients, "walk.step()", "z = walk.step(); z in xs or walk.grads.pop(z)"
    ),
)
for name in ["unbroadcast", "lab3_unbroadcast"]:  # A lesson sets the same exercise.
    wrong(
        name,
        added_axes_only=lambda g, shape: g.sum(axis=tuple(range(g.ndim - len(shape)))),
        mean=edit(unbroadcast, "return g.sum", "return g.mean"),
        same_size_is_left=lambda g, shape: g if g.size == np.prod(shape) else unbroadcast(g, shape),
        one_added_axis=edit(unbroadcast, "g.ndim - len(shape)", "g.ndim > len(shape)"),
        one_stretched_axis=edit(unbroadcast, "== 1)", "== 1)[:1]"),
        built_in=lambda g, shape: taped(lambda x: x + 0 * g, g, np.zeros(shape))[0],
    )
    right(
        name,
        bincount=lambda g, shape: np.bincount(
            np.broadcast_to(np.arange(np.prod(shape, dtype=int)).reshape(shape), g.shape).flat,
            g.flat,
            np.prod(shape, dtype=int),
        ).reshape(shape),
    )
WIDE = [broadcasting(*op) for op in [add, mul, div]]
wrong(
    "lab3_arithmetic",
    second_input_only=swap(WIDE, "add", backward=lambda g, z, x, y: (g, unbroadcast(g, y.shape))),
    sums_too_soon=swap(
        WIDE,
        "mul",
        backward=lambda g, z, x, y: (unbroadcast(g, x.shape) * y, unbroadcast(g, y.shape) * x),
    ),
    mul_divides_by_its_input=[
        WIDE[0],
        broadcasting("mul", np.multiply, lambda g, z, x, y: (g * z / x, g * z / y)),
        WIDE[2],
    ],
)
right(
    "lab3_arithmetic",
    powers=[
        *WIDE[:2],
        broadcasting("div", lambda x, y: x * y**-1, lambda g, z, x, y: (g * y**-1, -g * x * y**-2)),
    ],
)
wrong(
    "lab3_shapes",
    no_expand=(edit(sum_over, "np.expand_dims(g, axes)", "g"), reshape_to),
    no_broadcast=(edit(sum_over, ", x.shape)", ", np.expand_dims(g, axes).shape)"), reshape_to),
    no_negative_axes=(
        edit(
            sum_over,
            "np.expand_dims(g, axes)",
            "g.reshape([1 if i in axes else n for i, n in enumerate(x.shape)])",
        ),
        reshape_to,
    ),
    squeezes=(edit(sum_over, "axis=axes)", "axis=axes, keepdims=True).squeeze()"), reshape_to),
    no_axes_means_all=(edit(sum_over, "axis=axes", "axis=axes or None"), reshape_to),
    column_order=(sum_over, edit(reshape_to, "(x.shape)", "(x.shape, order='F')")),
)
right(
    "lab3_shapes",
    adds_zeros=(edit(sum_over, "np.broadcast_to(", "np.add(", "x.shape", "0 * x"), reshape_to),
)


def product(*changes):
    return Op("matmul", np.matmul, edit(matmul_back, *changes))


wrong(
    "lab3_matmul",
    dot_t=product("np.swapaxes(y, -1, -2)", "y.T"),
    second_input_only=product("unbroadcast(dx, x.shape)", "dx"),
    added_axes_only=product("unbroadcast(dy, y.shape)", "dy.sum(tuple(range(dy.ndim - y.ndim)))"),
)
right(
    "lab3_matmul",
    einsum=product("g @ np.swapaxes(y, -1, -2)", "np.einsum('...ij,...kj->...ik', g, y)"),
)
wrong(
    "lab3_loss",
    one_max_for_all=edit(cross_entropy, "x.max(axis=1, keepdims=True)", "x.max()"),
    shifts_by_the_mean=edit(cross_entropy, "x.max(", "x.mean("),
    forgets_g=edit(cross_entropy, "g * p", "p"),
    log_of_p=edit(cross_entropy, "-log_p(x)", "-np.log(np.exp(log_p(x)) + 1e-300)"),
    shifts_in_place=edit(cross_entropy, "x = x -", "x -="),
    classes_from_labels=edit(
        cross_entropy, "p[rows, labels] -= 1", "p -= np.eye(max(labels) + 1)[labels]"
    ),
)
right(
    "lab3_loss",
    logaddexp=edit(
        cross_entropy,
        "np.log(np.exp(x).sum(axis=1, keepdims=True))",
        "np.logaddexp.reduce(x, 1)[:, None]",
    ),
)
wrong(
    "lab4_rules",
    factors_swapped={**TANGENTS, "matmul": lambda d, z, x, y: d[0] @ y + d[1] @ x},
    dot={**TANGENTS, "matmul": lambda d, z, x, y: np.dot(d[0], y) + np.dot(x, d[1])},
    relu_of_the_tangent={**TANGENTS, "relu": lambda d, z, x: np.maximum(d[0], 0) * (x > 0)},
    div_divides_by_x={**TANGENTS, "div": lambda d, z, x, y: z * (d[0] / x - d[1] / y)},
)
right(
    "lab4_rules",
    sum_and_sign={
        **TANGENTS,
        "add": lambda d, *_: sum(d),
        "relu": lambda d, z, x: np.sign(z) * d[0],
    },
)
wrong(
    "lab4_order",
    breadth_first=lambda y: [y, *count_pending(y)][::-1],
    no_leaves=lambda y: [z for z in oldest_first(y) if z.op],
    twice=edit(
        oldest_first, "{}", "[]", "listed[stack.pop()] = None", "listed.append(stack.pop())"
    ),
)
right(
    "lab4_order",
    graphlib=lambda y: list(
        TopologicalSorter({z: z.inputs for z in [y, *count_pending(y)]}).static_order()
    ),
)
wrong(
    "lab4_tangent",
    scalar_zero=edit(tangent, "np.zeros_like(z.value)", "np.zeros(())"),
    zeros_like_y=edit(tangent, "zeros_like(z.value)", "zeros_like(y.value)"),
    own_rules=edit(tangent, "rules[", "TANGENTS["),
    first_x_only=edit(tangent, "zip(xs,", "zip(xs[:1],"),
    constants_move=edit(tangent, "zeros_like", "ones_like"),
)
right(
    "lab4_tangent",
    copies=edit(tangent, "d[x] for", "np.array(d[x]) for"),
    skips_what_stands_still=edit(tangent, "z.op is not None", "any(d[x].any() for x in z.inputs)"),
)
wrong(
    "lab4_jacobian",
    rows=edit(jacobian, "axis=-1", "axis=0"),
    no_scalars=edit(jacobian, "int(np.prod(shape))", "np.prod(shape)"),
    squeezes=lambda push, shape: jacobian(push, shape).squeeze(),
)
right("lab4_jacobian", one_push_for_the_shape=edit(jacobian, "columns[0]", "push(np.zeros(shape))"))
wrong(
    "lab4_agree",
    g_of_ones=edit(agree, "rng.normal(size=np.shape(z))", "np.ones(np.shape(z))"),
    v_of_ones=edit(agree, "rng.normal(size=x.shape)", "np.ones(x.shape)"),
    one_seed_for_all=edit(agree, "rng.normal", "np.random.default_rng(0).normal"),
    loose=edit(agree, "1e-6", "1e-2"),
    exact=edit(agree, "1e-6", "0"),
    absolute_tolerance=edit(agree, "rtol=1e-6, atol=0", "rtol=0, atol=1e-6"),
    one_sided=edit(
        agree, "np.isclose(left, right, rtol=1e-6, atol=0)", "left - right < 1e-6 * abs(right)"
    ),
)
right("lab4_agree", three_draws=lambda *arguments: all(agree(*arguments) for _ in range(3)))
wrong(
    "lab5_patches",
    rows_by_division=edit(patches, "- kh) // stride + 1", "- kh + 1) // stride"),
    square_filters=lambda x, kh, kw, stride: patches(x, kh, kh, stride),
    channels_first=lambda x, kh, kw, s: sliding_window_view(x, (kh, kw), (1, 2))[:, ::s, ::s],
)
right(
    "lab5_patches",
    view=lambda x, kh, kw, s: np.moveaxis(
        sliding_window_view(x, (kh, kw), (1, 2))[:, ::s, ::s], 3, 5
    ),
)
wrong(
    "lab5_unpatch",
    overwrites=edit(unpatch, "+=", "="),
    integers=edit(
        unpatch,
        "np.zeros(shape)",
        "np.zeros(shape, int)",
        "g[:, :, :, i, j]",
        "g[:, :, :, i, j].astype(int)",
    ),
    no_leftovers=edit(unpatch, "return dx", "return dx[:, : (rows - 1) * stride + kh]"),
)
right(
    "lab5_unpatch",
    bincount=lambda g, shape, stride: np.bincount(
        patches(np.arange(np.prod(shape)).reshape(shape), *g.shape[3:5], stride).astype(int).flat,
        g.flat,
        np.prod(shape),
    ).reshape(shape),
)
wrong(
    "lab5_conv",
    minus_pad=edit(conv2d, "pad + x.shape[1]", "-pad"),
    pads_with_the_edge=edit(conv2d, "(0, 0)])", "(0, 0)], 'edge')"),
    crops_one=edit(conv2d, "pad : pad +", "min(pad, 1) : min(pad, 1) +"),
    keeps_x=edit(
        conv2d,
        "def forward(x, w):",
        "def forward(x, w):\n        padded.x = x",
        "dw = ",
        "x = padded.x; dw = ",
    ),
    built_in=lambda s, pad: conv2d(s, pad)._replace(
        backward=lambda g, z, x, w: taped(
            lambda x, w: tf.nn.conv2d(
                tf.pad(x, [[0, 0], [pad, pad], [pad, pad], [0, 0]]), w, s, "VALID"
            ),
            g,
            x,
            w,
        )
    ),
)
right(
    "lab5_conv",
    einsum=edit(conv2d, "np.tensordot(g, w, [3, 3])", "np.einsum('nrcf,ijkf->nrcijk', g, w)"),
)
wrong(
    "lab5_pool",
    each_gets_the_whole=edit(max_pool, "share * g", "won * g"),
    ties_of_two=edit(
        max_pool,
        "won.sum(axis=(3, 4), keepdims=True)",
        "won.sum(axis=(3, 4), keepdims=True).clip(1, 2)",
    ),
    starts_at_0=edit(max_pool, "max(axis=(3, 4))", "max(axis=(3, 4), initial=0)"),
    zeros_never_win=edit(max_pool, "share * g", "share * (g * (z != 0))"),
    close_is_a_tie=edit(max_pool, "== z[", ">= -1e-6 + z["),
)
right(
    "lab5_pool",
    last_winner=edit(
        max_pool,
        "won / won.sum(axis=(3, 4), keepdims=True)",
        "won * np.arange(1, size**2 + 1).reshape(size, size, 1); "
        "share = share == share.max((3, 4), keepdims=True)",
    ),
)
wrong(
    "lab6_momentum",
    damped=edit(Momentum, "0) + g", "0) + (1 - self.beta) * g"),
    fixed_beta=edit(Momentum, "self.beta *", "0.9 *"),
    other_default=edit(Momentum, "0.9", "0.99"),
    velocity_by_shape=edit(
        Momentum,
        "self.v[i] = ",
        "i = g.shape; self.v[i] = ",
        "self.v[i] for",
        "self.v[x.shape] for",
    ),
    in_place=edit(Momentum, "x - self.rate * self.v[i]", "x.__isub__(self.rate * self.v[i])"),
    shared_state=edit(Momentum, "0.9)", "0.9, v={})", "beta, {}", "beta, v"),
)
right("lab6_momentum", other_names=edit(Momentum, "self.rate", "self.lr", "self.beta", "self.mu"))
wrong(
    "lab6_adam",
    counts_each_value=edit(
        Adam, "self.t += 1", "pass", "m, s = self.state.get", "self.t += 1; m, s = self.state.get"
    ),
    epsilon_in_the_root=edit(Adam, "(s) + 1e-8", "(s + 1e-8)"),
    other_epsilon=edit(Adam, "1e-8", "1e-7"),
    keeps_the_corrected=edit(Adam, "m, s = m /", "m, s = self.state[i] = m /"),
    other_default=edit(Adam, "0.999", "0.99"),
    fixed_betas=edit(Adam, "(beta1, beta2)", "(0.9, 0.999)"),
)
right("lab6_adam", nudges_the_mean=edit(Adam, "b1 * m + (1 - b1) * g", "m + (1 - b1) * (g - m)"))
wrong(
    "lab6_clip",
    in_place=edit(clip, "g * most / max(length, most)", "g.__imul__(most / max(length, most))"),
    each_alone=lambda grads, most: [clip([g], most)[0] for g in grads],
    divides_by_0=edit(clip, "g * most / max(length, most)", "g / length * min(length, most)"),
    spectral_norm=edit(clip, "np.sum(g * g)", "np.linalg.norm(np.atleast_1d(g), 2) ** 2"),
    compares_the_square=edit(clip, "max(length, most)", "(length if length**2 > most else most)"),
    built_in=lambda grads, most: [g.numpy() for g in tf.clip_by_global_norm(grads, most)[0]],
)
right(
    "lab6_clip",
    hypot=edit(
        clip,
        "np.sqrt(sum(np.sum(g * g) for g in grads))",
        "np.hypot.reduce([0, *(v for g in grads for v in g.flat)])",
    ),
)
wrong(
    "lab6_batches",
    empty_last=edit(batches, "0, count,", "0, count + 1,"),
    even_split=lambda count, size, rng: np.array_split(rng.permutation(count), -(-count // size)),
    global_generator=edit(batches, "rng.perm", "np.random.perm"),
    own_seed=edit(batches, "rng.perm", "np.random.default_rng(0).perm"),
    shuffles_within=lambda count, size, rng: [
        rng.permutation(np.arange(count)[i : i + size]) for i in range(0, count, size)
    ],
)
right(
    "lab6_batches",
    argsort=lambda count, size, rng: np.split(
        rng.random(count).argsort(), range(size, count, size)
    ),
)
wrong(
    "lab6_fit",
    mean_of_batches=edit(fit, "loss * len(batch)", "loss * len(x) / -(-len(x) // size)"),
    total_runs_on=edit(fit, "total = 0", "total = total if losses else 0"),
    one_order=edit(
        fit,
        "losses = []",
        "losses, once = [], batches(len(x), size, rng)",
        "in batches(len(x), size, rng)",
        "in once",
    ),
    own_generator=edit(fit, "losses = []", "losses, rng = [], np.random.default_rng(0)"),
)
right(
    "lab6_fit",
    own_shuffle=edit(
        fit,
        "batches(len(x), size, rng)",
        "np.split(rng.random(len(x)).argsort(), range(size, len(x), size))",
    ),
)
wrong(
    "lab7_run",
    fills_the_constants=edit(
        run,
        "held = {**plan.constants, **dict(zip(plan.feeds, values))}",
        "held = plan.constants; held.update(zip(plan.feeds, values))",
    ),
    last_step=edit(run, "in plan.results", "in [output]"),
    results_once=edit(run, "in plan.results", "in dict.fromkeys(plan.results)"),
)
right("lab7_run", improves_first=lambda plan, *values: run(drop_unused(plan), *values))
wrong(
    "lab7_unused",
    forwards=edit(drop_unused, "reversed(plan.steps)", "plan.steps"),
    any_reader=edit(drop_unused, "if step.output in needed:", "if True:"),
    last_result_only=edit(drop_unused, "plan.results", "plan.results[-1:]"),
)
right(
    "lab7_unused",
    drops_constants=edit(
        drop_unused,
        "_replace(",
        "_replace(constants={x: v for x, v in plan.constants.items() if x in needed}, ",
    ),
)
wrong(
    "lab7_fold",
    one_level=edit(fold_constants, "x in known for", "x in plan.constants for"),
    changes_the_dict=edit(fold_constants, "dict(plan.constants)", "plan.constants"),
    spares_results=edit(fold_constants, "if all(", "if step.output not in plan.results and all("),
)
right(
    "lab7_fold",
    drops_spent_constants=edit(
        fold_constants,
        "constants=known",
        "constants={x: v for x, v in known.items() "
        "if x in plan.results or any(x in s.inputs for s in steps)}",
    ),
)
wrong(
    "lab7_merge",
    by_name=edit(merge_duplicates, "step.op,", "step.op.name,"),
    any_order=edit(merge_duplicates, "op, inputs", "op, frozenset(inputs)"),
    old_inputs=edit(merge_duplicates, "op, inputs", "op, step.inputs"),
    old_results=edit(merge_duplicates, "alias.get(x, x) for x in plan", "x for x in plan"),
)
right("lab7_merge", twice=lambda plan: merge_duplicates(merge_duplicates(plan)))
wrong(
    "lab7_last_uses",
    keeps_the_unread=edit(last_uses, "(*step.inputs, step.output)", "step.inputs"),
    empties_results=edit(last_uses, ", *plan.results", ""),
    empties_constants=edit(last_uses, ", *plan.constants", ""),
    twice=lambda plan: [
        [x for x in (*s.inputs, s.output) if x in slots]
        for s, slots in zip(plan.steps, last_uses(plan))
    ],
)
right("lab7_last_uses", other_order=lambda plan: [slots[::-1] for slots in last_uses(plan)])


def kernel(source, *changes):
    return Kernel(replaced(source, *changes))


wrong(
    "lab8_smooth",
    starts_at_x=kernel(SMOOTH, "a = 0", "a = x[0] if x.shape[0] else 0"),
    reads_the_empty=kernel(
        SMOOTH, "    for i in range(", "    a = out[0] = (1 - beta) * x[0]\n    for i in range(1, "
    ),
    untyped=kernel(SMOOTH, "const ", "", "double[::1] ", "", "cdef double ", "", "double ", ""),
)
right(
    "lab8_smooth",
    strided=kernel(SMOOTH, "::1", ":", "beta * a + (1 - beta) * x[i]", "x[i] + beta * (a - x[i])"),
)
wrong(
    "lab8_normalize",
    no_reset=kernel(NORMALIZE, "mean = var = 0", "var = 0", "double mean,", "double mean = 0,"),
    epsilon_outside=kernel(NORMALIZE, " + 1e-5)", ") + 1e-5"),
    floats=kernel(NORMALIZE, "cdef double", "cdef float"),
    numpy=Kernel(
        "def normalize(x, out):\n    c = x - x.mean(1)[:, None]\n"
        "    out[:] = c / ((c * c).mean(1)[:, None] + 1e-5) ** 0.5\n"
    ),
)
right("lab8_normalize", reciprocal=kernel(NORMALIZE, "/ s", "* s", "= sqrt", "= 1 / sqrt"))
wrong(
    "lab8_gradient",
    no_epsilon=kernel(GRADIENT, " + 1e-5", " + 1e-300"),
    no_mean_of_g=kernel(GRADIENT, "- mg -", "-"),
    adds_to_out=kernel(GRADIENT, "out[i, j] =", "out[i, j] +="),
)
right("lab8_gradient", no_const=kernel(GRADIENT, "const ", ""))
PARTS = (
    Tape,
    remember,
    Tensor,
    apply,
    count_pending,
    mark,
    Traversal,
    gradients,
    unbroadcast,
    broadcasting,
    matmul_back,
    cross_entropy,
    Adam,
    batches,
    fit,
    train,
)
ENGINE = (
    "".join(map(source_of, PARTS))
    + """
from collections import deque, namedtuple
import numpy as np
Op, OPEN_TAPES = namedtuple("Op", "name forward backward"), []
add = broadcasting("add", np.add, lambda g, z, x, y: (g, g))
mul = broadcasting("mul", np.multiply, lambda g, z, x, y: (g * y, g * x))
div = broadcasting("div", np.divide, lambda g, z, x, y: (g / y, -g * z / y))
neg = Op("neg", np.negative, lambda g, z, x: (-g,))
relu = Op("relu", lambda x: np.maximum(x, 0), lambda g, z, x: (g * (x > 0),))
matmul = Op("matmul", np.matmul, matmul_back)
"""
)
NEAREST = (
    "def train(x, labels):\n    return lambda r: labels[((x * x).sum(1) - 2 * r @ x.T).argmin(1)]\n"
)
wrong(
    "lab8_engine",
    imports_minitf=Engine(ENGINE + "import minitf\n"),
    zero_weights=Engine(replaced(ENGINE, "0, 1 / 8", "0, 0", "0, 0.1", "0, 0")),
    overwrites_partials=Engine(replaced(ENGINE, "self.grads.get(x, 0) + ", "")),
    add_of_lab_1=Engine(replaced(ENGINE, 'broadcasting("add"', 'Op("add"')),
    nearest_neighbour=Engine(ENGINE + NEAREST),
)
right(
    "lab8_engine",
    no_tape=Engine(replaced(ENGINE, "    remember(z)\n", "", source_of(Tape), "")),
    dataclass=Engine(
        "from __future__ import annotations\nimport dataclasses\n"
        + ENGINE
        + "@dataclasses.dataclass\nclass Settings:\n    rate: float = 0.01\n"
    ),
)

HINTS = {
    "lab1_ops-built_in": "NumPy alone",
    "lab1_ops-mul_divides_by_its_input": "may be 0",
    "lab2_gradients-none_for_unused": "is None",
    "lab5_pool-starts_at_0": "negative",
    "lab6_adam-epsilon_in_the_root": "tiny",
    "lab8_engine-overwrites_partials": "add up",
    "lab8_engine-add_of_lab_1": "those of lab 3",
}


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    """All the kernels, compiled as one module, since each compilation takes seconds."""
    pytest.importorskip("Cython")
    folder = tmp_path_factory.mktemp("kernels")
    answers = [case.values[1] for case in WRONG + RIGHT]
    sources = [answer.source for answer in answers if isinstance(answer, Kernel)]
    text = "".join(f"def k{i}(" + source.split("(", 1)[1] for i, source in enumerate(sources))
    (folder / "blind.pyx").write_text("from libc.math cimport sqrt\n" + text)
    command = [sys.executable, "-m", "Cython.Build.Cythonize", "-i", "blind.pyx"]
    subprocess.run(command, cwd=folder, env={**os.environ, "CFLAGS": "-O0 -g0"}, check=True)
    spec = importlib.util.spec_from_file_location("blind", next(folder.glob("blind*.so")))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return {source: getattr(module, f"k{i}") for i, source in enumerate(sources)}


def handed_in(answer, request):
    if isinstance(answer, Kernel):
        return request.getfixturevalue("kernels")[answer.source]
    if isinstance(answer, Engine):
        path = request.getfixturevalue("tmp_path") / "engine.py"
        path.write_text(answer.source)
        return str(path)
    return answer


@pytest.mark.parametrize(("name", "answer"), WRONG)
def test_a_wrong_answer_is_refused(name, answer, request):
    assert not check(name, handed_in(answer, request))


@pytest.mark.parametrize(("name", "answer"), RIGHT)
def test_a_right_answer_is_accepted(name, answer, request):
    assert check(name, handed_in(answer, request))


@pytest.mark.parametrize(("case", "hint"), HINTS.items(), ids=HINTS)
def test_a_hint_names_the_fault(case, hint, request):
    name, answer = WRONG.answer(case)
    assert hint in check(name, handed_in(answer, request)).text
