"""Answers to the lessons, written from the text of each exercise without sight of the checkers.

Most are a plain right answer with one edit.
"""

import functools
import runpy
from collections import Counter, deque
from pathlib import Path

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import minitf as tf
from minitf.control_flow import close_loop, merge, switch
from minitf.raw_ops import Enter, Exit, LoopCond, NextIteration
from minitf.tutorial import check

BLIND = runpy.run_path(str(Path(__file__).with_name("blind.py")))
edit, taped = functools.partial(BLIND["edited"], globals()), BLIND["taped"]
WRONG, RIGHT = BLIND["Cases"](), BLIND["Cases"]()
wrong, right = WRONG.add, RIGHT.add

wrong(
    "needed_ops",
    no_fetch={"b": ["a"], "d": [], "e": list("acd")},
    all_before={"b": list("ab"), "d": ["d"], "e": list("abcde")},
)
wrong("neuron", swapped=(1, 2), times_w=(0.5, 1))
wrong("pending_counts", users=dict(x=2, a=2, b=1, c=1, y=0), y_waits=dict(x=3, a=3, b=1, c=1, y=1))
wrong("pop_order", too_soon=list("ybacx"), twice=list("ybcaax"), no_x=list("ybca"))


def traverse(y, x, rule):
    pending, todo = Counter(), [y.op]
    while todo:
        for t in todo.pop().inputs:
            pending[t.op] += 1
            todo += [t.op] * (pending[t.op] == 1)
    partials, queue = {y.op: [tf.ones_like(y)]}, deque([y.op])
    while queue:
        op = queue.popleft()
        for t, g in zip(op.inputs, rule(op, tf.add_n(partials[op]))):
            partials.setdefault(t.op, []).append(g)
            pending[t.op] -= 1
            queue += [t.op] * (pending[t.op] == 0)
    return tf.add_n(partials[x.op])


wrong(
    "traversal",
    consumers=edit(traverse, "pending[t.op] == 0", "len(partials[t.op]) == len(t.consumers())"),
    last_partial=edit(traverse, "tf.add_n(partials[x.op])", "partials[x.op][-1]"),
    built_in=lambda y, x, rule: tf.gradients(y, x)[0],
)
right("traversal", stack=edit(traverse, "popleft", "pop"))


def fold_back(g, width):
    return np.bincount(np.pad(np.arange(len(g) - 2 * width), width, "reflect"), g)


wrong(
    "fold_back",
    symmetric=edit(fold_back, "reflect", "symmetric"),
    always_2=lambda g, width: fold_back(g, 2),
    crops=lambda g, width: g[width:-width],
    built_in=lambda g, w: taped(lambda x: tf.pad(x, [[w, w]], "REFLECT"), g, g[2 * w :])[0],
)
right("fold_back", bincount=fold_back)


def first_layer(x, h, W2, g):
    d = g @ W2.T * (h > 0)
    return x.T @ d, d.sum(0)


wrong(
    "first_layer",
    open_at_0=edit(first_layer, ">", ">="),
    mean=edit(first_layer, "sum", "mean"),
    keepdims=edit(first_layer, "sum(0)", "sum(0)[None]"),
)
right(
    "first_layer",
    einsum=edit(first_layer, "g @ W2.T * (h > 0)", "np.einsum('bo,ho,bh->bh', g, W2, np.sign(h))"),
)


def softplus(slope, forward=lambda x: np.logaddexp(x, 0 * x)):
    op = tf.define_op(f"BlindSoftplus{len(WRONG)}x{slope.__code__.co_firstlineno}", "x", forward)
    op.gradient("x")(lambda op, g: g * slope(op.inputs[0], op.outputs[0]))
    return op


wrong(
    "softplus",
    overflows=softplus(lambda x, z: tf.sigmoid(x), lambda x: np.log1p(np.exp(x))),
    slope_overflows=softplus(lambda x, z: tf.exp(x) / (1 + tf.exp(x))),
    second_derivative_overflows=softplus(lambda x, z: 1 / (1 + tf.exp(-x))),
    no_second_derivative=softplus(lambda x, z: tf.stop_gradient(tf.sigmoid(x))),
    kink_at_0=softplus(lambda x, z: tf.exp(-tf.nn.relu(-x)) / (1 + tf.exp(-tf.abs(x)))),
    built_in=tf.nn.softplus,
)
right("softplus", from_the_result=softplus(lambda x, z: 1 - tf.exp(-z)))
wrong(
    "repair_none",
    rewrapped=lambda x: tf.sqrt(tf.reduce_sum(tf.constant((x * x).numpy()))),
    half_cut=lambda x: tf.sqrt(tf.reduce_sum(x * x.numpy())),
    absolute=lambda x: tf.reduce_sum(tf.abs(x)),
    epsilon=lambda x: tf.sqrt(tf.reduce_sum(x * x) + 1e-6),
)
right("repair_none", power=lambda x: tf.reduce_sum(x**2) ** 0.5)
wrong(
    "repair_nan",
    epsilon=lambda x: tf.where(x > 0, tf.math.log(x + 1e-7), 0.0),
    floor=lambda x: tf.where(x > 0, tf.math.log(tf.maximum(x, 1e-12)), 0.0),
    absolute=lambda x: tf.where(x > 0, tf.math.log(tf.abs(x)), 0.0),
)
right("repair_nan", log_of_1=lambda x: tf.math.log(tf.where(x > 0, x, tf.ones_like(x))))
wrong(
    "repair_zero",
    epsilon=lambda x: tf.math.log(tf.sigmoid(x) + 1e-30),
    sign=lambda x: -tf.nn.softplus(x),
    overflows_above=lambda x: x - tf.math.log(1 + tf.exp(x)),
    kink_at_0=lambda x: -tf.nn.relu(-x) - tf.math.log1p(tf.exp(-tf.abs(x))),
)
wrong("repair_zero", cancels=lambda x: x - tf.nn.softplus(x))
right("repair_zero", subtracts=lambda x: 0 - tf.nn.softplus(0 - x))


def ordered(v):
    before = v.read_value()
    with tf.control_dependencies([before]):
        write = v.assign(10.0, read_value=False)
    with tf.control_dependencies([write]):
        update = v.assign_add(1.0, read_value=False)
    with tf.control_dependencies([update]):
        return before, v.read_value()


wrong(
    "ordering",
    races=edit(ordered, "[before]", "[]"),
    extra_edge=edit(ordered, "[update]", "[write, update]"),
    constants=lambda v: (tf.constant(1.0), tf.constant(11.0)),
    arithmetic=lambda v: (v.read_value(), v.read_value() + 10),
    constant_after=edit(ordered, "before, v.read_value()", "before, tf.constant(11.0)"),
)
right("ordering", waits_for_the_op=edit(ordered, "[before]", "[before.op]"))


def absolute(x):
    low, high = switch(x, x > 0)
    return merge([-low, high])[0]


wrong(
    "absolute",
    always_negates=edit(absolute, "-low", "switch(-x, x > 0)[0]"),
    from_1=edit(absolute, "x > 0", "x >= 1"),
    built_in=lambda x: tf.cond(x > 0, lambda: x, lambda: -x),
    built_in_abs=tf.abs,
)
right(
    "absolute",
    other_way_round=edit(absolute, "low, high = switch(x, x > 0)", "high, low = switch(x, x < 0)"),
    times_minus_one=edit(absolute, "-low", "low * -1"),
)


def countdown(start):
    first = Enter(data=start, frame_name="down", is_constant=False)
    three = Enter(data=tf.constant(3, start.dtype), frame_name="down", is_constant=True)
    value, _ = merge([first, first])
    done, going = switch(value, LoopCond(input=value >= three))
    close_loop(value.op, NextIteration(data=going - three))
    return Exit(data=done)


wrong(
    "countdown",
    strictly=edit(countdown, ">=", ">"),
    modulo=lambda start: start % 3,
    modulo_inside=edit(countdown, "going - three", "going % three"),
    built_in=lambda start: tf.while_loop(lambda n: n >= 3, lambda n: [n - 3], [start])[0],
)
right("countdown", not_less=edit(countdown, "value >= three", "tf.logical_not(value < three)"))
wrong(
    "four_trips",
    pushes=dict(pops=[5, 10, 20, 40], dx=16, dw=160),
    results=dict(pops=[80, 40, 20, 10], dx=16, dw=160),
    one_trip=dict(pops=[40, 20, 10, 5], dx=16, dw=40),
)
wrong("trace_counts", floats_share=[1, 1, 2, 3, 3], always=[1, 2, 3, 4, 5])


def make_step(w):
    count = tf.Variable(0.0)

    def step():
        count.assign_add(1.0)
        w.assign_sub(1 / count)

    return step


wrong(
    "same_in_both_modes",
    from_1=edit(make_step, "0.0", "1.0"),
    one_counter=edit(
        make_step, "(w)", "(w, count=tf.Variable(0.0))", "count = tf.Variable(0.0)", "pass"
    ),
    assigns=edit(make_step, "assign_sub(1", "assign(-1"),
)
right(
    "same_in_both_modes",
    integer=edit(make_step, "0.0", "0", "1.0", "1", "/ count", "/ tf.cast(count, w.dtype)"),
)
wrong(
    "resume",
    no_w=lambda w, optimizer: tf.train.Checkpoint(optimizer=optimizer),
    copy_of_w=lambda w, optimizer: tf.train.Checkpoint(w=tf.Variable(w), optimizer=optimizer),
    new_optimizer=lambda w, optimizer: tf.train.Checkpoint(
        w=w, optimizer=tf.train.MomentumOptimizer(0.1, 0.9)
    ),
)
right("resume", nested=lambda w, optimizer: tf.train.Checkpoint(state={"all": [w, optimizer]}))
wrong(
    "one_multiplication",
    two_left=lambda x, a, b: x * (a / b) * tf.sqrt(a),
    root_below=lambda x, a, b: x * (a / (b * tf.sqrt(a))),
    a_number=lambda x, a, b: x * 2.0,
)
right(
    "one_multiplication",
    power=lambda x, a, b: a**1.5 / b * x,
    division=lambda x, a, b: x / (b / a**1.5),
)


def layer_tangent(x, W, dx, dW):
    return (dx @ W + x @ dW) / np.cosh(x @ W) ** 2


wrong(
    "layer_tangent",
    both_at_once=edit(layer_tangent, "+ x @ dW", "+ (x + dx) @ dW"),
    w_still=edit(layer_tangent, " + x @ dW", ""),
    coarse_nudge=lambda x, W, dx, dW: (
        (np.tanh((x + 1e-4 * dx) @ (W + 1e-4 * dW)) - np.tanh(x @ W)) / 1e-4
    ),
)
right(
    "layer_tangent",
    complex_step=lambda x, W, dx, dW: np.tanh((x + 1e-20j * dx) @ (W + 1e-20j * dW)).imag * 1e20,
)


def cheap(forward, backward, outputs, inputs):
    if inputs < outputs:
        return np.array([forward(v) for v in np.eye(inputs)]).T
    return np.array([backward(g) for g in np.eye(outputs)])


wrong(
    "cheap_jacobian",
    dearer=edit(cheap, "<", ">"),
    square_is_transposed=lambda f, b, m, n: cheap(f, b, m, n).T if m == n else cheap(f, b, m, n),
    squeezes=lambda *arguments: cheap(*arguments).squeeze(),
)
right("cheap_jacobian", forwards_at_a_tie=edit(cheap, "<", "<="))


def batched_add(xs, ys):
    while len(xs.shape) < len(ys.shape):
        xs = tf.expand_dims(xs, 1)
    while len(ys.shape) < len(xs.shape):
        ys = tf.expand_dims(ys, 1)
    return xs + ys


wrong(
    "batched_add",
    at_the_end=edit(batched_add, ", 1)", ", -1)"),
    one_axis=edit(batched_add, "while", "if"),
    loop=lambda xs, ys: tf.stack([xs[i] + ys[i] for i in range(xs.shape[0])]),
    built_in=lambda xs, ys: tf.vectorized_map(lambda pair: pair[0] + pair[1], (xs, ys)),
)
right("batched_add", indexing=edit(batched_add, "tf.expand_dims(xs, 1)", "xs[:, None]"))


def clipped_mean(loss, w, xs, limit):
    def one(x):
        with tf.GradientTape() as tape:
            value = loss(w, x)
        g = tape.gradient(value, w)
        return g * limit / tf.maximum(tf.norm(g), limit)

    return tf.reduce_mean(tf.vectorized_map(one, xs), 0)


wrong(
    "clipped_mean",
    by_row=edit(clipped_mean, "norm(g)", "norm(g, axis=1, keepdims=True)"),
    divides_by_0=edit(clipped_mean, "g * limit / tf.maximum(", "g / tf.norm(g) * tf.minimum("),
    limit_is_1=lambda loss, w, xs, limit: clipped_mean(loss, w, xs, 1.0),
    loop=edit(clipped_mean, "tf.vectorized_map(one, xs)", "tf.stack([one(x) for x in xs])"),
)
right(
    "clipped_mean",
    infinite_ratio=edit(
        clipped_mean, "limit / tf.maximum(tf.norm(g), limit)", "tf.minimum(limit / tf.norm(g), 1.0)"
    ),
)


def checkpointed(step, back, x, g, n):
    k, starts = int(n**0.5), [x]
    for i in range(1, n):
        x = step(x)
        starts += [x] * (i % k == 0)
    for i in reversed(range(0, n, k)):
        block = [starts.pop()]
        while len(block) < min(k, n - i):
            block.append(step(block[-1]))
        while block:
            g = back(block.pop(), g)
    return g


wrong(
    "checkpointing",
    whole_blocks=edit(checkpointed, "min(k, n - i)", "k"),
    blocks_of_20=edit(checkpointed, "int(n**0.5)", "20"),
    fails_at_1=edit(checkpointed, "n**0.5", "(n - 1) ** 0.5"),
)
right(
    "checkpointing",
    blocks_of_10=edit(checkpointed, "int(n**0.5)", "10"),
    longer_blocks=edit(checkpointed, "n**0.5", "2 * n**0.5"),
)


def convolution_gradients(x, k, g):
    wide = np.pad(g, [(n - 1, n - 1) for n in k.shape])
    dx = np.tensordot(sliding_window_view(wide, k.shape), k[::-1, ::-1])
    return dx, np.tensordot(sliding_window_view(x, g.shape), g)


wrong(
    "convolution_gradients",
    no_flip=edit(convolution_gradients, "[::-1, ::-1]", ""),
    square=edit(convolution_gradients, "[(n - 1, n - 1) for n in k.shape]", "len(k) - 1"),
    built_in=lambda x, k, g: taped(
        lambda x, k: tf.nn.conv2d(x[None, :, :, None], k[:, :, None, None], 1, "VALID")[0, :, :, 0],
        g,
        x,
        k,
    ),
)
right("convolution_gradients", windows=convolution_gradients)


def pooling_gradient(x, g, size, stride):
    best = sliding_window_view(x, (size, size))[::stride, ::stride].max((2, 3))
    return ((x[:, :, None, None] == best) * g).sum((2, 3))


wrong(
    "pooling_gradient",
    starts_at_0=edit(pooling_gradient, "max((2, 3))", "max((2, 3), initial=0)"),
    wins_once=edit(
        pooling_gradient, "* g).sum((2, 3))", "* (g + 99)).max((2, 3)) - 99 * np.isin(x, best)"
    ),
    no_overlap=lambda x, g, size, stride: pooling_gradient(x, g, size, size),
)
right("pooling_gradient", by_value=pooling_gradient)
wrong(
    "leaky_stddev",
    no_square=lambda n, leak: (2 / n / (1 + leak)) ** 0.5,
    variance=lambda n, leak: 2 / n / (1 + leak**2),
    mean_slope=lambda n, leak: 2**0.5 / n**0.5 / (1 + leak),
)
right("leaky_stddev", hypot=lambda n, leak: np.sqrt(2 / n) / np.hypot(1, leak))


def normalize_gradient(h, g):
    size = np.sqrt((h * h).mean(1, keepdims=True))
    return (g - h * (g * h).mean(1, keepdims=True) / size**2) / size


wrong(
    "normalize_gradient",
    length=edit(normalize_gradient, "mean", "sum"),
    whole_matrix=edit(normalize_gradient, "mean(1,", "mean(None,"),
    keeps_epsilon=edit(normalize_gradient, "np.sqrt(", "np.sqrt(1e-6 + "),
    built_in=lambda h, g: taped(lambda h: h / tf.sqrt(tf.reduce_mean(h * h, 1, True)), g, h)[0],
)
right(
    "normalize_gradient",
    row_by_row=lambda h, g: np.array(
        [(b - a * (a @ b) / (a @ a)) * (len(a) / (a @ a)) ** 0.5 for a, b in zip(h, g)]
    ),
)


def attention_gradients(q, k, v, weights, g):
    d = g @ v.T
    d = weights * (d - (d * weights).sum(1, keepdims=True)) / q.shape[1] ** 0.5
    return d @ k, d.T @ q, weights.T @ g


wrong(
    "attention_gradients",
    width_of_v=edit(attention_gradients, "q.shape", "v.shape"),
    no_transpose=edit(attention_gradients, "d.T", "d"),
    diagonal_only=edit(attention_gradients, ".sum(1, keepdims=True)", ""),
)
right(
    "attention_gradients",
    from_the_result=edit(attention_gradients, "(d * weights)", "(g * (weights @ v))"),
)


def nucleus(chances, p):
    order = np.argsort(-chances)
    count = np.sum(np.cumsum(chances[order]) < p) + 1
    kept = chances * np.isin(np.arange(len(chances)), order[:count])
    return kept / kept.sum()


wrong(
    "nucleus",
    more_than_p=edit(nucleus, "< p", "<= p"),
    one_short=edit(nucleus, " + 1", ""),
    keeps_all_ties=edit(
        nucleus,
        "np.isin(np.arange(len(chances)), order[:count])",
        "(chances >= chances[order[:count]].min())",
    ),
    argmax_of_none=edit(nucleus, "np.sum(", "np.argmax(", "< p", ">= p"),
)
right("nucleus", last_of_the_ties=lambda chances, p: nucleus(chances[::-1], p)[::-1])
wrong(
    "whole_batch",
    nan_times_0=lambda means, rows: np.average(means, 0, rows),
    unweighted=lambda means, rows: np.nanmean(means, 0),
)
right("whole_batch", repeats=lambda means, rows: np.repeat(means, rows, 0).mean(0))
wrong(
    "ring",
    forwards=lambda machine, turn, n: (machine + turn) % n,
    starts_again=lambda machine, turn, n: (machine - turn % (n - 1)) % n,
    for_three=lambda machine, turn, n: (machine + 2 * turn) % n,
)
right("ring", mirrored=lambda machine, turn, n: (turn - machine + 1) % n)


HINTS = {
    "absolute-from_1": "condition",
    "fold_back-built_in": "NumPy alone",
    "ordering-constants": "two reads",
    "repair_zero-cancels": "difference of two slopes",
    "resume-no_w": "w itself",
}


@pytest.mark.parametrize(("name", "answer"), WRONG)
def test_a_wrong_answer_is_refused(name, answer):
    assert not check(name, answer)


@pytest.mark.parametrize(("name", "answer"), RIGHT)
def test_a_right_answer_is_accepted(name, answer):
    assert check(name, answer)


@pytest.mark.parametrize(("case", "hint"), HINTS.items(), ids=HINTS)
def test_a_hint_names_the_fault(case, hint):
    name, answer = WRONG.answer(case)
    assert hint in check(name, answer).text
