import numpy as np
import pytest

import minitf as tf
from minitf import viz


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def net(activation, spread, depth=30, scale=1.0, residual=False):
    weights = normal(depth, 64, 64) * spread

    def loss(h):
        for w in weights:
            h = activation(h @ w) + h if residual else activation(h @ w)
        return tf.reduce_mean(h) * scale

    return loss


def rnn(spread):
    w = tf.constant(normal(64, 64) * spread)

    def body(i, h):
        return i + 1, tf.tanh(h @ w)

    return lambda h: tf.reduce_sum(tf.while_loop(lambda i, h: i < 50, body, (0, h))[1])


def masked(diagonal):
    hidden = np.triu(np.ones([8, 8], bool), diagonal)
    return lambda x: tf.reduce_sum(tf.nn.softmax(tf.where(hidden, -np.inf, x[:, :8])) * x[:1, :8])


LABELS = np.arange(8)


def entropy(z):
    return tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(LABELS, z))


CASES = {
    "sigmoids": (net(tf.sigmoid, 1 / 8), "vanishing"),
    "sigmoids that underflow": (net(tf.sigmoid, 1 / 8, 90), "vanishing"),
    "unit weights": (net(tf.nn.relu, 1), "exploding"),
    "a weak recurrence": (rnn(1 / 16), "vanishing"),
    "a strong recurrence": (rnn(1 / 2), "exploding"),
    "He": (net(tf.nn.relu, 32**-0.5), "healthy"),
    "a tiny loss": (net(tf.nn.relu, 32**-0.5, scale=1e-12), "healthy"),
    "residual sigmoids": (net(tf.sigmoid, 1 / 8, residual=True), "healthy"),
    "a mask that is off by one": (masked(0), "NaN"),
    "a causal mask": (masked(1), "healthy"),
    "an infinite loss": (lambda x: tf.reduce_sum(x) + tf.math.log(0.0), "Inf"),
    "column less vector": (lambda x: tf.reduce_mean(tf.square(x[:, :1] - normal(8))), "suspicious"),
    "an outer product": (lambda x: tf.reduce_mean(x[:, 0][:, None] * x[:, 1]), "healthy"),
    "softmax twice": (lambda x: tf.nn.softmax(tf.nn.softmax(x))[0, 0], "suspicious"),
    "probabilities as logits": (lambda x: entropy(tf.nn.softmax(x)), "suspicious"),
    "logits": (entropy, "healthy"),
}


@pytest.mark.parametrize(("f", "verdict"), CASES.values(), ids=CASES)
def test_the_verdict(f, verdict):
    answer = viz.why(f, normal(8, 64))
    assert answer.verdict == verdict, answer.text
    assert (answer.op is None) == (verdict == "healthy")
    assert ("may be meant" in answer.text) == (verdict == "suspicious")


def test_the_factor_for_each_layer_is_given():
    def halves(x):
        for _ in range(30):
            x = x * 0.5
        return x

    assert "multiplied by 0.5 at each of 30" in viz.why(halves, 1).text


def test_a_hidden_row_is_blamed_on_its_softmax():
    answer = viz.why(masked(0), normal(8, 64))
    assert answer.op.type == "Softmax" and "off by one" in answer.text
