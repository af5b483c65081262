"""Write one file of each kind that users save, and the numbers that each should lead to.

    python tests/io/record_minitf_files.py tests/io/from_minitf/NEW_FOLDER

A folder that is committed stands for users' files, so it is never written again. When a format
changes, record a new folder beside it.
"""

import json
import sys
from pathlib import Path

import numpy as np

import minitf as tf
from minitf import keras
from minitf.keras import layers

IMAGES = np.sin(np.arange(64, dtype=np.float32)).reshape(4, 4, 4, 1)
WORDS = np.int32([[1, 2, 0], [3, 0, 0], [2, 2, 1], [1, 3, 2]])
LABELS = np.int32([0, 1, 1, 0])
FEED = {"x:0": [1.0, -2.0], "trips:0": 3}


def keras_model():
    """Two inputs, a model inside a model, an operator, and each family of layers with weights."""
    images, words = keras.Input((4, 4, 1)), keras.Input((3,), dtype="int32")
    eye = keras.Sequential(
        [
            layers.Conv2D(2, 2, use_bias=False, kernel_regularizer=keras.regularizers.L2(0.1)),
            layers.BatchNormalization(),
            layers.MaxPooling2D(),
            layers.Flatten(),
            layers.Dense(2, "tanh", trainable=False),
        ]
    )
    steps = layers.Embedding(4, 2, mask_zero=True)(words)
    steps = layers.Bidirectional(layers.GRU(1, return_sequences=True))(steps)
    steps = layers.LayerNormalization()(layers.MultiHeadAttention(1, 2)(steps, steps))
    both = layers.Concatenate()([eye(images) * 2.0, layers.LSTM(2)(steps)[:, :1]])
    model = keras.Model([images, words], layers.Dense(2, "softmax")(both))
    rate = keras.optimizers.schedules.ExponentialDecay(0.05, 2, 0.5)
    loss = keras.losses.SparseCategoricalCrossentropy()
    model.compile(keras.optimizers.Adam(rate, epsilon=1e-3), loss, metrics=["accuracy"])
    return model


def predict(model):
    return model.predict_on_batch([IMAGES, WORDS]).tolist()


def train_keras(model):
    model.train_on_batch([IMAGES, WORDS], LABELS)
    return predict(model)


def objects():
    """A module with a version 1 optimizer, beside a Keras model with its own."""
    module = tf.Module()
    module.parts = {"list": [tf.Variable([1.0, 2.0])], "text": tf.Variable("é", trainable=False)}
    adam = tf.train.AdamOptimizer(0.1)
    return tf.train.Checkpoint(module=module, adam=adam, model=keras_model())


def train_objects(checkpoint):
    (w,) = checkpoint.module.parts["list"]
    checkpoint.adam.minimize(lambda: tf.reduce_sum(w**4), var_list=[w])
    return [w.numpy().tolist(), *train_keras(checkpoint.model)]


def build_graph():
    """A loop with a branch in it, its gradient, and an optimizer."""
    x, trips = tf.placeholder(tf.float32, [2], "x"), tf.placeholder(tf.int32, [], "trips")
    w = tf.Variable([0.5, 1.5], name="w")

    def body(i, h):
        return i + 1, tf.cond(i < 1, lambda: h * w, lambda: tf.tanh(h + w))

    y = tf.identity(tf.while_loop(lambda i, _: i < trips, body, (0, x))[1], "y")
    step = tf.train.MomentumOptimizer(0.1, 0.9).minimize(tf.reduce_sum(y * y))
    tf.compat.v1.add_to_collection("step", step)


def train_graph(session):
    session.run(session.graph.get_collection("step"), FEED)
    return session.run("y:0", FEED).tolist()


def record(folder):
    folder.mkdir()
    keras.utils.set_random_seed(0)
    checkpoint, expected = objects(), {}
    expected["keras"] = train_objects(checkpoint)[1:]
    checkpoint.model.save(folder / "model.keras")
    checkpoint.model.save_weights(folder / "model.weights.h5")
    tf.train.CheckpointManager(checkpoint, folder / "objects", max_to_keep=1).save()
    expected["objects, a step later"] = train_objects(checkpoint)
    expected["keras, a step later"] = predict(checkpoint.model)
    with tf.Graph().as_default() as graph, tf.Session() as session:
        build_graph()
        session.run(tf.global_variables_initializer())
        expected["graph"] = train_graph(session)
        tf.train.Saver().save(session, folder / "session/model", global_step=1)
        freeze = tf.compat.v1.graph_util.convert_variables_to_constants
        frozen = freeze(session, graph.as_graph_def(), ["y"])
        tf.train.write_graph(frozen, folder, "frozen.pbtxt")
        tf.train.write_graph(frozen, folder, "frozen.pb", as_text=False)
        expected["graph, a step later"] = train_graph(session)
    (folder / "expected.json").write_text(json.dumps(expected, indent=1))


if __name__ == "__main__":
    record(Path(sys.argv[1]))
