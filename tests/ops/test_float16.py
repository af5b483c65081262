"""float16 is stored in two bytes, and each op computes in float32 and rounds once."""

import numpy as np
import pytest

import minitf as tf

X = np.sin(np.arange(32)).reshape(1, 4, 4, 2).astype(np.float16)


def loop(x):
    items = tf.TensorArray(x.dtype, 3)
    body = lambda i, h, items: (i + 1, tf.sin(h), items.write(i, h * h))  # noqa: E731
    return tf.while_loop(lambda i, *_: i < 3, body, (0, x, items))[2].stack()


FUNCTIONS = {
    "chain": lambda x: tf.tanh(2 * x + 1) * tf.exp(x) / 3,
    "dense": lambda x: tf.nn.relu(tf.nn.bias_add(x[0, 0] @ x[0, 1, :2], x[0, 2, 0])),
    "convolution": lambda x: tf.nn.conv2d(x, tf.reshape(x, [2, 2, 2, 4]), 1, "SAME"),
    "pooling": lambda x: tf.nn.max_pool2d(x, 2, 2, "VALID") + tf.nn.avg_pool2d(x, 2, 2, "VALID"),
    "reductions": lambda x: tf.reduce_mean(x, 1) * tf.reduce_max(x) + tf.cumsum(x, 1)[:, 2],
    "softmax": lambda x: tf.nn.sparse_softmax_cross_entropy_with_logits([1, 0, 1, 1], x[0, 0]),
    "moves": lambda x: tf.concat([tf.gather(x, [1, 1], axis=1), tf.transpose(x, [0, 2, 1, 3])], 1),
    "choice": lambda x: tf.where(x > 0, x, tf.clip_by_value(x, -0.5, 0.5)),
    "loop": loop,
}


@pytest.mark.parametrize("wrap", [lambda f: f, tf.function], ids=["eager", "traced"])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_values_and_gradients_are_those_of_float64_but_rounded(name, wrap):
    @wrap
    def both(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = FUNCTIONS[name](x)
        return y, tf.convert_to_tensor(tape.gradient(y, x))

    for half, exact in zip(both(tf.constant(X)), both(tf.constant(X, tf.float64))):
        assert half.dtype == tf.float16
        np.testing.assert_allclose(half, exact, 5e-3, 5e-3)


def test_a_sum_is_rounded_once():
    ones = tf.ones([1, 4096], tf.float16)  # A running float16 total would stop at 2048.
    assert float(tf.reduce_sum(ones)) == float((ones @ tf.transpose(ones))[0, 0]) == 4096


def test_a_cast_rounds_and_overflows():
    x = tf.cast([2.2, 2049.0, 70000.0], tf.float16)
    assert x.numpy().tolist() == [2.19921875, 2048, np.inf] and x.numpy().itemsize == 2


def test_uniform_numbers_are_not_rounded_up_to_one():
    assert 0.99 < float(tf.reduce_max(tf.random.uniform([50_000], dtype=tf.float16, seed=1))) < 1


def test_a_model_trains_and_goes_through_every_kind_of_file(tmp_path):
    dense = tf.keras.layers.Dense(1, use_bias=False, kernel_initializer="ones", dtype="float16")
    model, x = tf.keras.Sequential([tf.keras.Input([1], dtype="float16"), dense]), np.float16([[1]])
    model.compile(tf.keras.optimizers.SGD(0.25), "mse")
    model.fit(x, 3 * x, verbose=0)
    model.save(tmp_path / "model.keras")
    model.export(tmp_path / "saved", verbose=False)
    for again in [
        tf.keras.models.load_model(tmp_path / "model.keras"),
        tf.saved_model.load(tmp_path / "saved").serve,
    ]:
        assert again(x).dtype == tf.float16 and again(x).numpy().item() == 2


def test_constants_go_through_a_graph_file():
    with tf.Graph().as_default() as graph:
        tf.multiply(tf.constant(X), 0.5, name="y")
    with tf.Graph().as_default(), tf.Session() as session:
        (y,) = tf.import_graph_def(graph.as_graph_def(), return_elements=["y:0"])
        np.testing.assert_array_equal(session.run(y), X / 2, strict=True)
