"""The checkers of lessons 16 to 23 take right answers of any style, and name the usual mistakes."""

import copy
import math
import runpy
from pathlib import Path

import nbformat
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import minitf as tf
from minitf.tutorial import check
from minitf.tutorial.checking import EXERCISES

COURSE = Path(__file__).parents[2] / "tutorials"


def tangent_by_differences(x, w, dx, dw, h=1e-6):
    return (np.tanh((x + h * dx) @ (w + h * dw)) - np.tanh((x - h * dx) @ (w - h * dw))) / (2 * h)


def tangent_by_accumulator(x, w, dx, dw):
    x, w = tf.constant(x), tf.constant(w)
    with tf.autodiff.ForwardAccumulator([x, w], [dx, dw]) as accumulator:
        y = tf.tanh(x @ w)
    return accumulator.jvp(y)


def jacobian_in_lists(forward, backward, outputs, inputs):
    def units(n):
        return [[int(i == j) for j in range(n)] for i in range(n)]

    if outputs < inputs:
        return [list(backward(g)) for g in units(outputs)]
    return list(zip(*map(forward, units(inputs))))


def add_by_reshape(xs, ys):
    rank = max(len(xs.shape), len(ys.shape))
    xs, ys = (tf.reshape(a, [-1, *[1] * (rank - len(a.shape)), *a.shape[1:]]) for a in (xs, ys))
    return tf.add(xs, ys)


def add_with_the_batch_last(xs, ys):
    xs, ys = (tf.transpose(a, [*range(1, a.ndim), 0]) for a in (xs, ys))
    total = xs + ys
    return tf.transpose(total, [total.ndim - 1, *range(total.ndim - 1)])


def clipping(clip, each=tf.vectorized_map, join=lambda gs, limit: tf.reduce_mean(gs, 0)):
    def answer(loss, w, xs, limit):
        def gradient(x):
            with tf.GradientTape() as tape:
                value = loss(w, x)
            return clip(tape.gradient(value, w), limit)

        return join(each(gradient, xs), limit)

    return answer


def clipping_by_jacobian(loss, w, xs, limit):
    with tf.GradientTape() as tape:
        losses = tf.vectorized_map(lambda x: loss(w, x), xs)
    return tf.reduce_mean(tf.clip_by_norm(tape.jacobian(losses, w), limit, axes=[1, 2]), 0)


def clipping_with_numpy(loss, w, xs, limit):
    each = clipping(lambda g, _: g, join=lambda gs, _: gs)(loss, w, xs, limit).numpy()
    return np.mean([g * limit / max(limit, np.linalg.norm(g)) for g in each], 0)


def in_blocks(length, keep=lambda h: h):
    def answer(step, back, x, g, n):
        def states(h, count):
            for _ in range(count - 1):
                yield h
                h = step(h)
            yield h

        k = length(n)
        starts = [(i, keep(h)) for i, h in enumerate(states(x, n)) if i % k == 0]
        for i, start in starts[::-1]:
            block = list(states(start, min(k, n - i)))  # The last one is still alive meanwhile.
            for h in block[::-1]:
                g = back(h, g)
        return g

    return answer


def keeps_copies(step, back, x, g, n):
    states = []
    for _ in range(n):
        states.append(copy.deepcopy(x))
        x = step(x)
    for h in states[::-1]:
        g = back(h, g)
    return g


def starts_over(step, back, x, g, n):
    for i in reversed(range(n)):
        h = x
        for _ in range(i):
            h = step(h)
        g = back(h, g)
    return g


def slide(x, k):
    return np.einsum("rsij,ij->rs", sliding_window_view(x, k.shape), k)


def by_sliding(x, k, g, flip=-1):
    padded = np.pad(g, [(size - 1, size - 1) for size in k.shape])
    return [np.float32(slide(padded, k[::flip, ::flip])), slide(x, g)]


def by_the_built_in(x, k, g):
    dx = tf.nn.conv2d_transpose(
        g[None, :, :, None], k[:, :, None, None], [1, *x.shape, 1], 1, "VALID"
    )
    return dx[0, :, :, 0], slide(x, g)


def pooling(floor=-np.inf, adds=True, fixed_stride=False):
    def answer(x, g, size, stride):
        dx = np.zeros_like(x)
        for (r, s), value in np.ndenumerate(g):
            top, left = (i * (size if fixed_stride else stride) for i in (r, s))
            window = np.maximum(x[top : top + size, left : left + size], floor)
            if window.size:
                i, j = np.unravel_index(window.argmax(), window.shape)
                dx[top + i, left + j] = dx[top + i, left + j] * adds + value
        return dx

    return answer


def normalize_by_jacobians(h, g):
    n, lengths = h.shape[1], np.linalg.norm(h, axis=1)
    return [
        (np.eye(n) - np.outer(row, row) / length**2) @ seed * n**0.5 / length
        for row, seed, length in zip(h, g, lengths)
    ]


def attention(scaled=True, centred=True):
    def answer(q, k, v, weights, g):
        ds = [(np.diag(p) - centred * np.outer(p, p)) @ v @ row for p, row in zip(weights, g)]
        ds = np.array(ds) / (k.shape[1] ** 0.5 if scaled else 1)
        return ds @ k, ds.T @ q, np.einsum("ij,ik->jk", weights, g)

    return answer


def nucleus_in_place(chances, p, more=1, rescales=True):
    order = np.argsort(chances)[::-1]
    chances[order[max(1, np.searchsorted(chances[order].cumsum(), p) + more) :]] = 0
    return chances / (chances.sum() if rescales else 1)


def ring_in_two_phases(machine, turn, n):
    if turn < n - 1:
        return np.mod(machine - turn - 1, n)
    return np.mod(machine - (turn - (n - 1)), n)


RIGHT = [
    ("layer_tangent", tangent_by_differences),
    ("layer_tangent", lambda x, w, dx, dw: (dx @ w + x @ dw) / np.cosh(x @ w) ** 2),
    ("cheap_jacobian", jacobian_in_lists),
    ("batched_add", add_by_reshape),
    ("batched_add", add_with_the_batch_last),
    ("clipped_mean", clipping(tf.clip_by_norm)),
    ("clipped_mean", clipping(lambda g, c: g * tf.minimum(1.0, c / (tf.norm(g) + 1e-6)))),
    ("clipped_mean", clipping_by_jacobian),
    ("clipped_mean", clipping_with_numpy),
    ("checkpointing", in_blocks(lambda n: math.ceil(n**0.5))),
    ("checkpointing", in_blocks(math.isqrt, copy.copy)),
    ("convolution_gradients", by_sliding),
    ("pooling_gradient", pooling()),
    ("leaky_stddev", lambda n, leak: tf.sqrt(2 / n / (1 + leak * leak))),
    ("normalize_gradient", normalize_by_jacobians),
    ("attention_gradients", attention()),
    ("nucleus", nucleus_in_place),
    ("whole_batch", lambda means, rows: np.average(np.nan_to_num(means), 0, weights=rows)),
    ("ring", ring_in_two_phases),
    ("ring", lambda machine, turn, n: (turn - machine) % n),
]

MISTAKES = [
    ("layer_tangent", lambda x, w, dx, dw: dx @ w / np.cosh(x @ w) ** 2, "W moves too"),
    ("layer_tangent", lambda x, w, dx, dw: dx @ w + x @ dw, "tanh"),
    ("layer_tangent", tangent_by_accumulator, "built-in"),
    ("cheap_jacobian", lambda f, b, m, n: [b(g) for g in np.eye(m)], "fewer than"),
    ("cheap_jacobian", lambda f, b, m, n: np.transpose([f(v) for v in np.eye(n)]), "fewer than"),
    ("cheap_jacobian", lambda f, b, m, n: f(np.eye(n)), "one vector"),
    ("cheap_jacobian", lambda f, b, m, n: [f(v) for v in np.eye(n)], "shape"),
    ("batched_add", lambda xs, ys: xs + ys, "from the right"),
    ("batched_add", lambda *both: tf.vectorized_map(lambda p: p[0] + p[1], both), "built-in"),
    ("batched_add", lambda xs, ys: tf.stack([xs[i] + ys[i] for i in range(xs.shape[0])]), "loop"),
    ("batched_add", lambda xs, ys: [x + y for x, y in zip(xs.numpy(), ys.numpy())], "tf ops"),
    ("clipped_mean", clipping(lambda g, c: tf.clip_by_value(g, -c, c)), "whole length"),
    ("clipped_mean", clipping(lambda g, c: g * c / tf.norm(g)), "short enough"),
    ("clipped_mean", clipping(lambda g, c: g / tf.norm(g) * tf.minimum(tf.norm(g), c)), "NaN"),
    ("clipped_mean", clipping(tf.clip_by_norm, tf.map_fn), "loop"),
    (
        "clipped_mean",
        clipping(lambda g, c: g, join=lambda gs, c: tf.clip_by_norm(tf.reduce_mean(gs, 0), c)),
        "before the mean",
    ),
    ("checkpointing", in_blocks(lambda n: 2), "alive at once"),
    ("checkpointing", keeps_copies, "alive at once"),
    ("checkpointing", starts_over, "`step` ran"),
    ("checkpointing", lambda step, back, x, g, n: back(step(x), g), "input of each step"),
    ("convolution_gradients", lambda x, k, g: by_sliding(x, k, g, flip=1), "wrong way round"),
    ("convolution_gradients", lambda x, k, g: by_sliding(x, k, g)[0], "Return 2"),
    ("convolution_gradients", by_the_built_in, "built-in"),
    ("pooling_gradient", pooling(floor=0), "negative"),
    ("pooling_gradient", pooling(adds=False), "several windows"),
    ("pooling_gradient", pooling(fixed_stride=True), "stride 1"),
    ("leaky_stddev", lambda n, leak: (2 / n) ** 0.5, "plain Relu"),
    ("leaky_stddev", lambda n, leak: (2 / n / (1 + leak)) ** 0.5, "squares"),
    ("leaky_stddev", lambda n, leak: 2 / n / (1 + leak**2), "variance"),
    ("normalize_gradient", lambda h, g: g / np.sqrt((h * h).mean(1, keepdims=True)), "used twice"),
    ("normalize_gradient", lambda h, g: np.zeros_like(h), "own divisor"),
    ("attention_gradients", attention(scaled=False), "√d"),
    ("attention_gradients", attention(centred=False), "add up to 0"),
    ("nucleus", lambda chances, p: nucleus_in_place(chances, p, more=0), "fall short"),
    ("nucleus", lambda chances, p: nucleus_in_place(chances, p, rescales=False), "up to 1"),
    ("nucleus", lambda chances, p: np.sort(nucleus_in_place(chances, p))[::-1], "own place"),
    ("whole_batch", lambda means, rows: np.mean(means, 0), "few rows"),
    ("whole_batch", lambda means, rows: np.average(means, 0, weights=rows), "NaN"),
    ("ring", lambda machine, turn, n: machine - turn, "pieces are 0 to"),
    ("ring", lambda machine, turn, n: (machine + turn) % n, "when the adding ends no machine"),
    ("ring", lambda machine, turn, n: (machine - turn % (n - 1)) % n, "ends without"),
]


@pytest.mark.parametrize(("name", "answer"), RIGHT, ids=[row[0] for row in RIGHT])
def test_a_right_answer_of_another_style_passes(name, answer):
    assert check(name, answer).text == "Right."


@pytest.mark.parametrize(("name", "answer", "hint"), MISTAKES, ids=[row[0] for row in MISTAKES])
def test_a_usual_mistake_gets_its_hint(name, answer, hint):
    verdict = check(name, answer)
    assert not verdict and hint in verdict.text


def test_every_exercise_has_both_kinds_of_answer_above():
    modules = (".exercises.transforms", ".exercises.layers", ".exercises.large_models")
    names = {name for name, checker in EXERCISES.items() if checker.__module__.endswith(modules)}
    assert names == {row[0] for row in RIGHT} == {row[0] for row in MISTAKES}


def test_the_lesson_on_machines_runs_without_mpi_and_says_so(tmp_path):
    notebook = nbformat.read(COURSE / "23_several_machines.ipynb", as_version=4)
    hide = nbformat.v4.new_code_cell("import sys; sys.modules['mpi4py'] = None")
    notebook.cells.insert(0, hide)
    nbformat.write(notebook, path := tmp_path / "lesson.ipynb")
    cells = runpy.run_path(str(COURSE / "refresh.py"))["executed"](path).cells
    said = "".join(out.get("text", "") for cell in cells for out in cell.get("outputs", ()))
    assert "There is no MPI here" in said and "processes in the job: 1" in said
