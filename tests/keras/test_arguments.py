"""Arguments land where Keras puts them, and calls in minitf's earlier order still work."""

import numpy as np
import pytest

import minitf as tf
from minitf import keras
from minitf.keras import activations, layers

X = np.float32([[-1, 2]])


def test_a_sequential_takes_a_name_or_trainable_second():
    assert keras.Sequential([], "stack").name == "stack" and keras.Sequential([], "s").trainable
    assert not keras.Sequential([], False, "stack").trainable


def test_activations_take_the_keywords_of_keras_and_of_tf_nn():
    np.testing.assert_allclose(activations.elu(X, 0.5), [[0.5 * np.expm1(-1), 2]], 1e-6)
    np.testing.assert_allclose(activations.elu(X, "name"), tf.nn.elu(X))
    for name in ("elu", "gelu", "leaky_relu", "relu6", "selu", "silu", "softplus", "softsign"):
        ours, theirs = getattr(activations, name), getattr(tf.nn, name)
        np.testing.assert_array_equal(ours(features=X, name="y"), theirs(X))
    np.testing.assert_array_equal(activations.log_softmax(logits=X), tf.nn.log_softmax(X))
    assert (
        activations.leaky_relu(X, alpha=0.5)[0, 0] == activations.leaky_relu(X, 0.5)[0, 0] == -0.5
    )


def test_layers_take_both_orders():
    backward = layers.GRU(1, go_backwards=True)
    assert layers.Bidirectional(layers.GRU(1), "sum", backward).backward_layer is backward
    assert layers.Conv2DTranspose(1, 2, 1, "same", "channels_last", 2).dilation_rate == (2, 2)
    assert layers.Conv2DTranspose(1, 2, 1, "same", None, 2).dilation_rate == (2, 2)
    assert layers.Conv2DTranspose(1, 2, 2, "same", 1).output_padding == (1, 1)
    assert layers.Lambda(lambda x, k: x * k, None, {"k": 2.0})(X)[0, 1] == 4
    assert layers.Embedding(2, 2, "ones", None, None, False, [np.eye(2)])([0])[0, 1] == 0
    assert layers.Flatten(name="flat", data_format="channels_last").name == "flat"


def test_metrics_and_optimizers_take_both_orders():
    old, new = keras.metrics.Precision(0.5, "mine", "float64"), keras.metrics.Precision(0.5, 2, 1)
    assert (old.name, old.dtype, old.top_k, new.top_k, new.class_id) == (
        "mine",
        tf.float64,
        None,
        2,
        1,
    )
    assert keras.metrics.Metric("mine").name == keras.metrics.Metric(None, "mine").name == "mine"
    assert keras.optimizers.Adamax(0.1, 0.9, 0.99, 1e-7, 0.5).weight_decay == 0.5
    assert not keras.optimizers.Adamax(amsgrad=False).weight_decay


def test_compile_takes_metrics_or_loss_weights_third():
    model = keras.Sequential([layers.Dense(1, kernel_initializer="ones")])
    for more in [(["mae"], [2.0]), ([2.0], ["mae"])]:
        model.compile("sgd", "mse", *more)
        assert model.evaluate(X, np.float32([[3]]), verbose=0) == [8, 2]


def test_older_keywords_of_functions(tmp_path):
    assert keras.utils.to_categorical(y=[1]).tolist() == [[0, 1]]
    path = tf.train.Checkpoint(v=tf.Variable(1.0)).save(tmp_path / "c")
    for options in ({"folder": tmp_path}, {"checkpoint_dir": tmp_path}):
        assert tf.train.get_checkpoint_state(**options).model_checkpoint_path == path


@pytest.mark.parametrize(
    "make",
    [
        lambda: layers.Dense(1, lora_rank=2),
        lambda: layers.Flatten("channels_first"),
        lambda: keras.optimizers.Adam(use_ema=True),
        lambda: keras.losses.CategoricalCrossentropy(axis=1),
        lambda: keras.metrics.AUC(multi_label=True),
    ],
)
def test_an_option_that_minitf_lacks_is_refused_unless_it_does_nothing(make):
    assert layers.Dense(1, lora_rank=None).units == 1
    with pytest.raises(NotImplementedError, match="cannot do"):
        make()


@pytest.mark.parametrize(
    "kind", [layers.Flatten, keras.optimizers.SGD, keras.metrics.BinaryAccuracy]
)
def test_a_mistyped_keyword_is_refused_at_once(kind):
    with pytest.raises(TypeError, match="treshold"):
        kind(treshold=0.5)
