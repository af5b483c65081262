"""A sparse gradient trains as its dense twin does."""

import numpy as np
import pytest

import minitf as tf

TABLE = np.arange(12, dtype=np.float32).reshape(6, 2) / 10
OPTIMIZERS = {
    "sgd": lambda: tf.keras.optimizers.SGD(0.1),
    "clipped": lambda: tf.keras.optimizers.SGD(0.1, clipnorm=0.5),
    "clipped together": lambda: tf.keras.optimizers.SGD(0.1, global_clipnorm=0.5),
    "clipped values": lambda: tf.keras.optimizers.SGD(0.1, clipvalue=0.5),
    "decay": lambda: tf.keras.optimizers.SGD(0.1, weight_decay=0.1),
    "momentum": lambda: tf.keras.optimizers.SGD(0.1, momentum=0.9),
    "adagrad": lambda: tf.keras.optimizers.Adagrad(0.1),
    "adam": lambda: tf.keras.optimizers.Adam(0.1),
    "rmsprop": lambda: tf.keras.optimizers.RMSprop(0.1),
    "v1 descent": lambda: tf.train.GradientDescentOptimizer(0.1),
    "v1 adagrad": lambda: tf.train.AdagradOptimizer(0.1),
    "v1 adam": lambda: tf.train.AdamOptimizer(0.1),
}


def gradient(table, rows):
    with tf.GradientTape() as tape:
        loss = tf.reduce_sum(tf.gather(table, rows) ** 2) + table.sparse_read(rows[0, 0])
    return tape.gradient(loss, table)


@pytest.mark.parametrize("make", OPTIMIZERS.values(), ids=OPTIMIZERS)
@pytest.mark.parametrize("mode", [lambda f: f, tf.function], ids=["eager", "function"])
def test_a_sparse_step_is_the_dense_step(make, mode):
    sparse, dense, optimizers = tf.Variable(TABLE), tf.Variable(TABLE), [make(), make()]

    @mode
    def step(rows):
        assert isinstance(g := gradient(sparse, rows), tf.IndexedSlices)
        optimizers[0].apply_gradients([(g, sparse)])
        optimizers[1].apply_gradients([(tf.convert_to_tensor(gradient(dense, rows)), dense)])

    for rows in ([[4, 1], [4, 4]], [[0, 1], [2, 0]]):
        step(tf.constant(rows))
    np.testing.assert_allclose(sparse, dense, rtol=1e-5, atol=1e-7)
    assert (sparse.numpy() != TABLE)[[0, 1, 2, 4]].all()


def test_a_sparse_gradient_serves_where_a_dense_one_did():
    g = gradient(tf.Variable(TABLE), tf.constant([[1, 1]]))
    expected = np.zeros((6, 2))
    expected[1] = 8 * TABLE[1] + 1
    for found in (g.numpy(), np.asarray(g), g + 0, tf.identity(g), g[:], tf.stack(list(g))):
        np.testing.assert_allclose(found, expected, rtol=1e-6)
    assert (g.shape, len(g)) == ((6, 2), 6)


@pytest.mark.parametrize("method", ["scatter_add", "scatter_update", "scatter_max", "scatter_mul"])
def test_a_row_out_of_range_changes_nothing(method):
    table = tf.Variable(TABLE)
    with pytest.raises(tf.errors.InvalidArgumentError, match="index 6"):
        getattr(table, method)(tf.IndexedSlices(tf.ones([2, 2]), [0, 6]))
    np.testing.assert_array_equal(table, TABLE)
