"""The names and habits of TensorFlow 1."""

import importlib
import subprocess
import sys

import numpy as np
import pytest

import minitf
import minitf.compat.v1 as tf

X = np.random.default_rng(0).normal(size=(2, 4, 3)).astype("float32")


@pytest.fixture
def session():
    with tf.Graph().as_default():
        session = tf.InteractiveSession(config=tf.ConfigProto(log_device_placement=True))
        yield session
        session.close()


def test_old_keywords_mean_what_they_meant(session):
    assert tf.reduce_sum([[1, 2]], reduction_indices=1, keep_dims=True).eval().tolist() == [[3]]
    assert tf.arg_min([[2, 1]], dimension=1).eval() == 1 and tf.div(7, 2).eval() == 3
    assert set(tf.nn.dropout(tf.ones([500]), 0.25).eval()) == {0, 4}
    assert tf.random_normal_initializer()([5000]).eval().std() == pytest.approx(1, abs=0.1)


def test_layers_share_weights_through_variable_scopes(session):
    def net(reuse):
        with tf.variable_scope("net", reuse=reuse):
            h = tf.layers.conv2d(X[..., None], filters=2, kernel_size=2, activation=tf.nn.relu)
            return tf.layers.dense(tf.layers.flatten(tf.layers.max_pooling2d(h, 2, 1)), units=1)

    first, second = net(False), net(True)
    tf.global_variables_initializer().run()
    assert [v.name for v in tf.trainable_variables()][::2] == [
        "net/conv2d/kernel:0",
        "net/dense/kernel:0",
    ]
    np.testing.assert_array_equal(first.eval(), second.eval())


def test_a_placeholder_switches_dropout_and_batch_normalization(session):
    training = tf.placeholder(tf.bool)
    dropped = tf.layers.dropout(tf.ones([200]), rate=0.5, training=training)
    tf.layers.batch_normalization(tf.constant([[2.0], [6.0]]), momentum=0.5, training=training)
    tf.global_variables_initializer().run()
    assert [set(dropped.eval({training: flag})) for flag in (True, False)] == [{0, 2}, {1}]
    for flag in (False, True):
        session.run(tf.get_collection(tf.GraphKeys.UPDATE_OPS), {training: flag})
    assert tf.global_variables("batch_normalization/moving_mean")[0].eval() == 2


def test_dynamic_and_static_rnns_agree_in_outputs_and_gradients(session):
    rnn, x = tf.contrib.rnn, tf.placeholder_with_default(X, [None, 4, 3])
    cell = rnn.MultiRNNCell([rnn.BasicLSTMCell(2), rnn.GRUCell(3), rnn.BasicRNNCell(2)])
    options = {"sequence_length": [4, 2], "dtype": tf.float32}
    looped, _ = tf.nn.dynamic_rnn(cell, x, **options)
    unrolled = tf.stack(tf.nn.static_rnn(cell, tf.unstack(x, axis=1), **options)[0], 1)
    tf.global_variables_initializer().run()
    results = [
        session.run([y, *tf.gradients(y, tf.trainable_variables())]) for y in (looped, unrolled)
    ]
    for a, b in zip(*results):
        np.testing.assert_allclose(a, b, atol=1e-5)
    assert results[0][0][1, 1].all() and not results[0][0][1, 2:].any()


def test_a_bidirectional_rnn_reads_the_last_step_first(session):
    cells = [tf.nn.rnn_cell.LSTMCell(2), tf.nn.rnn_cell.LSTMCell(2)]
    outputs, _, backward = tf.nn.static_bidirectional_rnn(
        *cells, tf.unstack(X, axis=1), dtype="float"
    )
    tf.global_variables_initializer().run()
    np.testing.assert_array_equal(outputs[0].eval()[:, 2:], backward.h.eval())


def test_losses_divide_by_the_weights_that_are_not_zero(session):
    tf.losses.mean_squared_error([0, 0, 0], [1.0, 2.0, 3.0], weights=[2, 0, 1])
    assert tf.losses.get_total_loss().eval() == (2 * 1 + 9) / 2


@pytest.mark.parametrize(
    ("space", "name", "nearest"),
    [
        ("minitf", "reduce_meen", "reduce_mean"),
        ("minitf", "random_normal", "compat.v1.random_normal"),
        ("minitf.nn", "conv3d", "conv[12]d"),
        ("minitf.optimizers", "Adamw8", "AdamW"),
        ("minitf.compat.v1.keras.layers", "Dens", "Dense"),
    ],
)
def test_a_missing_name_offers_the_nearest(space, name, nearest):
    with pytest.raises(AttributeError, match=f"lacks.*'{nearest}'"):
        getattr(importlib.import_module(space), name)


def test_importing_minitf_leaves_the_upper_layers_alone():
    code = "import minitf, sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert minitf.__name__ in loaded
    assert not {"minitf.keras", "minitf.viz", "minitf.compat"} & set(loaded)


def test_an_old_initializer_keeps_its_own_dtype():
    assert tf.random_normal_initializer(dtype=tf.float64)([2]).dtype == tf.float64
    assert tf.random_uniform_initializer(2.0, 3.0, 1, tf.float64)([2]).numpy().min() >= 2


@pytest.mark.parametrize(
    "statement",
    [
        "from minitf.compat.v1.keras.layers import Dense",
        "from minitf.compat.v1.train import Saver",
        "from minitf.compat.v1.examples.tutorials.mnist import input_data",
        "from minitf.compat.v1.nn.rnn_cell import LSTMCell",
        "from minitf.compat.v1 import *; layers.dense, test.TestCase, orthogonal_initializer",
        "import minitf.compat.v1, sys; assert 'minitf.keras' not in sys.modules",
    ],
)
def test_a_name_that_loads_on_first_use_can_be_imported_by_a_new_process(statement):
    assert subprocess.run([sys.executable, "-c", statement]).returncode == 0


INITIALIZERS = [n for n in dir(tf) if n.endswith("_initializer") and "variables" not in n]


@pytest.mark.parametrize("name", INITIALIZERS)
def test_an_old_initializer_may_be_given_as_a_class_or_with_a_dtype(name):
    kind = getattr(tf, name)
    with tf.Graph().as_default():
        assert tf.get_variable("w", [2, 2], initializer=kind).dtype == tf.float32
        assert kind(dtype=tf.float64)([2, 2]).dtype == tf.float64
