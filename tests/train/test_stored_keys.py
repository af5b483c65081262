"""The names that files hold. No rename may change them, and the first release's stay readable."""

import json
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest

import minitf as tf
from minitf import keras
from minitf.keras import layers
from minitf.train.random_state import stream_positions
from minitf.train.tracking import Stored

FIRST, NOW = (
    json.loads(Path(__file__).with_name(name).read_text())
    for name in ("stored_keys.json", "stored_keys_2.json")
)
PINNED = Path(__file__).with_name("first_release")  # What these programs wrote then.


def paths(prefix):
    """Each saved variable's key. Without its ending, which is the same for all."""
    return sorted(key.partition("/.ATTRIBUTES")[0] for key, _ in tf.train.list_variables(prefix))


def trained_model(optimizer):
    ids = keras.Input((3,), dtype="int32")
    x = layers.Embedding(4, 2)(ids)
    x = layers.MultiHeadAttention(1, 2)(x, x) + layers.TimeDistributed(layers.Dense(2))(x)
    x = layers.RNN([layers.GRUCell(2)], return_sequences=True)(layers.BatchNormalization()(x))
    x = layers.Bidirectional(layers.LSTM(1))(x)
    head = keras.Sequential(
        [layers.Dense(1, "sigmoid", kernel_regularizer=keras.regularizers.L2())]
    )
    model = keras.Model(ids, [head(x), layers.Dense(1, tf.nn.relu)(x)])
    losses = [keras.losses.Huber(), keras.losses.mean_squared_error]
    metrics = [[keras.metrics.Precision()], ["mae"]]
    model.compile(optimizer, losses, metrics, weighted_metrics=["mse"], run_eagerly=True)
    model.train_on_batch(np.ones((2, 3), "int32"), [np.ones((2, 1))] * 2)
    return model


def checkpoint_of_a_model():
    bare = layers.Layer()
    bare.add_weight("no_attribute_holds_this")
    return tf.train.Checkpoint(model=trained_model("sgd"), bare=bare)


def keys_of_a_model(folder):
    return paths(checkpoint_of_a_model().write(folder / "model"))


def checkpoint_of_optimizers():
    def v():
        return tf.Variable(0.5)

    w, new = v(), keras.optimizers
    optimizers = [
        tf.train.GradientDescentOptimizer(v()),
        tf.train.MomentumOptimizer(v(), v()),
        tf.train.AdamOptimizer(v(), v(), v(), v()),
        tf.train.AdagradOptimizer(v()),
        tf.train.AdadeltaOptimizer(v(), v(), v()),
        tf.train.RMSPropOptimizer(v(), v(), v(), v(), centered=True),
        *[new.SGD(momentum=0.5), new.Adam(), new.AdamW(), new.Adamax(), new.Adagrad()],
        *[new.Adadelta(), new.RMSprop(), new.RMSprop(centered=True)],
    ]
    for optimizer in optimizers:
        optimizer.apply_gradients([(tf.constant(1.0), w)])
    return tf.train.Checkpoint(w=w, optimizers=optimizers)


def keys_of_optimizers(folder):
    return paths(checkpoint_of_optimizers().save(folder / "optimizers"))


def slots_in_a_graph(folder):
    with tf.Graph().as_default():
        w = tf.Variable(1.0, name="w")
        tf.train.AdamOptimizer().minimize(w * w)
        centered = tf.train.RMSPropOptimizer(0.1, centered=True)
        centered.minimize(w * w)
        keras.optimizers.Adam().apply(tf.gradients(w * w, [w]), [w])
        slots = [centered.get_slot(w, name).name for name in ("rms", "mg", "momentum")]
        return [variable.name for variable in tf.global_variables()] + slots


def names_in_a_keras_file(folder):
    rate = keras.optimizers.schedules.CosineDecay(0.1, 5)
    trained_model(keras.optimizers.Adam(rate)).save(folder / "model.keras")
    names = set()

    def note(item):
        names.update(item)
        names.update([item["class_name"]] if "class_name" in item else [])
        return item

    with ZipFile(folder / "model.keras") as archive:
        json.loads(archive.read("config.json"), object_hook=note)
    return sorted(names)


def random_streams(folder):
    tf.random.set_seed(7123)
    tf.random.normal([1]), tf.random.normal([1], seed=2)

    @tf.function
    def draw():
        x = tf.random.uniform([2, 2]) + tf.random.normal([2]) + tf.random.truncated_normal([2])
        x = tf.random.shuffle(tf.nn.dropout(x, 0.5))
        return tf.random.categorical(x, 1), tf.random.uniform([], 0, 3, tf.int32)

    draw()
    noise = [layers.Dropout(0.5, name="drop"), layers.GaussianNoise(1.0, name="noise")]
    model = keras.Sequential([layers.Dense(1, name="dense"), *noise], name="model")
    model.compile("sgd", "mse")
    model.train_on_batch(np.ones((2, 1)), np.ones((2, 1)))
    names = sorted(stream_positions(None))
    tf.random.set_seed(None)
    return names


KINDS = [
    keys_of_a_model,
    keys_of_optimizers,
    slots_in_a_graph,
    names_in_a_keras_file,
    random_streams,
]


@pytest.mark.parametrize("kind", KINDS)
def test_stored_names_do_not_change(kind, tmp_path):
    assert kind(tmp_path) == (FIRST | NOW)[kind.__name__]


@pytest.mark.parametrize("name", ["a_model", "optimizers"])
def test_each_key_of_the_first_release_is_still_restored(name):
    assert paths(PINNED / name) == FIRST[f"keys_of_{name}"]
    checkpoint = globals()[f"checkpoint_of_{name}"]()
    checkpoint.restore(PINNED / name).assert_consumed()


def test_the_counts_of_an_older_precision_are_converted():
    checkpoint = checkpoint_of_a_model()
    (precision,) = checkpoint.model.compiled_metrics.plain[0]
    precision.true_positives.assign([9.0]), precision.false_positives.assign([9.0])
    checkpoint.restore(PINNED / "a_model")
    assert [v.numpy().tolist() for v in precision.variables] == [[2.0], [1.0]]


def test_each_name_in_a_keras_file_of_the_first_release_is_still_known():
    model = keras.models.load_model(PINNED / "model.keras")
    expected = json.loads((PINNED / "predictions.json").read_text())
    np.testing.assert_allclose(model.predict_on_batch(np.int32([[1, 2, 3]])), expected, atol=1e-5)


def test_a_stored_attribute_keeps_its_key_under_any_name(tmp_path):
    class Renamed(tf.Module):
        new_name = Stored("old_name")

    module = Renamed()
    module.new_name = tf.Variable(3.0)
    assert "old_name" in paths(tf.train.Checkpoint(module).write(tmp_path / "module"))
    later = Renamed()
    tf.train.Checkpoint(later).read(tmp_path / "module")
    later.new_name = tf.Variable(0.0)
    assert float(later.new_name) == 3
