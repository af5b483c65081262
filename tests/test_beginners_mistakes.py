"""Common mistakes, made on purpose. Each message must lead to the fix, and be easy to find."""

import traceback

import numpy as np
import pytest

import minitf as tf


def ask_a_tape_twice():
    x = tf.Variable(1.0)
    with tf.GradientTape() as tape:
        y = x * x
    return tape.gradient(y, x), tape.gradient(y, x)


def use_numpy_under_a_tape():
    x = tf.Variable(1.0)
    with tf.GradientTape() as tape:
        y = np.square(x)
    return tape.gradient(y, x)


def compute_the_loss_outside_the_tape():
    x = tf.Variable(1.0)
    with tf.GradientTape() as tape:
        pass
    tf.train.AdamOptimizer().apply_gradients([(tape.gradient(x * x, x), x)])


def add_to_a_variable_in_place():
    w = tf.Variable(1.0)
    w -= 0.1


def assign_to_an_element():
    tf.zeros([2])[0] = 1


def make_the_initializer_too_early(session):
    w, initializer = tf.Variable(1.0), tf.global_variables_initializer()
    step = tf.train.AdamOptimizer().minimize(w * w)
    session.run([initializer, step])


def feed(session, dtype, shape, value):
    x = tf.placeholder(dtype, shape)
    session.run(x, {x: value})


sparse_loss = tf.nn.sparse_softmax_cross_entropy_with_logits

EAGER = {
    "persistent=True": ask_a_tape_twice,
    "cannot see through NumPy": use_numpy_under_a_tape,
    "inside the tape": compute_the_loss_outside_the_tape,
    "assign_sub": add_to_a_variable_in_place,
    "tensor_scatter_nd_update": assign_to_an_element,
    "NumPy makes float64": lambda: tf.constant(np.ones((2, 2))) @ tf.ones([2, 2]),
    "write 1.0 in place of 1": lambda: tf.sqrt(4),
    "tf.cast it to tf.float32": lambda: tf.range(3) * 0.5,
    "A shape is one list": lambda: tf.zeros(2, 3),
    "tf.transpose": lambda: tf.ones([2, 2]).T,
    "Make a vector a row": lambda: tf.ones([2]) @ tf.ones([2, 2]),
    "For one-hot labels": lambda: sparse_loss(np.eye(3, dtype=int), tf.ones([3, 3])),
    "numbered from 0": lambda: sparse_loss([3], tf.ones([1, 3])),
    "must be one-hot": lambda: tf.nn.softmax_cross_entropy_with_logits([0, 1], tf.ones([2, 3])),
    "tf.expand_dims": lambda: tf.nn.conv2d(tf.ones([8, 8, 1]), tf.ones([3, 3, 1, 2]), 1, "SAME"),
    "tf.reduce_any": lambda: bool(tf.ones([2]) > 0),
    "disable_eager_execution": lambda: tf.placeholder(tf.float32),
    "computed eagerly": lambda: tf.Session().run(tf.constant(1)),
    "Make the variable outside": lambda: tf.function(lambda: tf.Variable(1.0) * 2)(),
    "Pass a function": lambda: tf.train.AdamOptimizer().minimize(tf.Variable(1.0) * 2),
}

IN_A_GRAPH = {
    "after minimize": make_the_initializer_too_early,
    "name get reused": lambda session: session.run(session.run(tf.constant(1.0))),
    "call it": lambda session: session.run(tf.global_variables_initializer),
    "cannot be fed shape": lambda session: feed(session, tf.float32, [None, 4], np.ones(4)),
    "fractions would be lost": lambda session: feed(session, tf.int32, [], 1.5),
    "Feed NumPy arrays": lambda session: feed(session, tf.float32, [], tf.constant(1.0)),
    "must be a dict": lambda session: session.run(tf.constant(1), [1]),
    "use tf.shape": lambda session: tf.zeros([tf.placeholder(tf.float32, [None]).shape[0]]),
    "tf function in place of NumPy": lambda session: np.mean(tf.constant([1.0])),
    "reuse=True": lambda session: [tf.get_variable("w", [1]) for _ in range(2)],
}


def check(remedy, mistake, *args):
    with pytest.raises(Exception, match=remedy) as caught:
        mistake(*args)
    assert len(traceback.extract_tb(caught.tb)) <= 12


@pytest.mark.parametrize("remedy", EAGER)
def test_an_eager_mistake_names_its_remedy(remedy):
    check(remedy, EAGER[remedy])


@pytest.mark.parametrize("remedy", IN_A_GRAPH)
def test_a_mistake_in_a_graph_names_its_remedy(session, remedy):
    check(remedy, IN_A_GRAPH[remedy], session)
