"""Keras models that run on both engines, and the two halves of handing one over.

`write` trains a model a little, saves it, and notes what it does next. `resume` loads one file, on
either engine, and must do the same.
"""

import json
from pathlib import Path

import numpy as np
from programs import numbers

KINDS = ["model.keras", "model.weights.h5", "model.h5", "checkpoint"]
IMAGES, LABELS = numbers(4, 6, 6, 2, seed=1), np.int32([0, 1, 1, 0])
WORDS = np.int32([[1, 2, 3, 0], [3, 0, 0, 0], [2, 2, 1, 4], [1, 3, 0, 0]])
# Makes the gradient dense. Keras squares the repeated rows of a sparse one before summing them.
DENSE = {"embeddings_regularizer": "l2"}


def cnn(keras):
    layers = keras.layers
    stack = [
        keras.Input((6, 6, 2)),
        layers.Rescaling(2.0, 0.5),
        layers.Conv2D(3, 3, padding="same", use_bias=False, kernel_regularizer="l2"),
        layers.BatchNormalization(momentum=0.5),
        layers.ReLU(),
        layers.MaxPooling2D(),
        layers.SeparableConv2D(2, 2, activation="tanh", trainable=False),
        layers.Conv2DTranspose(2, 2, kernel_initializer=keras.initializers.HeNormal()),
        layers.PReLU(shared_axes=[1, 2]),
        layers.Flatten(),
        layers.Dropout(0.0),
        layers.Dense(2, "softmax"),
    ]
    return keras.Sequential(stack), keras.optimizers.RMSprop(0.02, momentum=0.5), IMAGES


def recurrent(keras):
    """Masks, a shared layer, and a model inside a model."""
    layers = keras.layers
    words = keras.Input((4,), dtype="int32")
    x = layers.Embedding(5, 3, **DENSE, mask_zero=True)(words)
    both_ways = layers.Bidirectional(layers.SimpleRNN(3), "sum")(x)
    _, state, _ = layers.LSTM(3, return_state=True)(x)
    x = layers.GRU(3)(x)
    twice, inner = layers.Dense(3, "tanh"), keras.Input((3,))
    head = keras.Model(inner, layers.Dense(2, "softmax")(inner))
    merged = layers.Add()([twice(twice(x)), layers.Dense(3)(state), both_ways])
    rate = keras.optimizers.schedules.ExponentialDecay(0.05, 2, 0.5)
    return keras.Model(words, head(merged)), keras.optimizers.Adam(rate, epsilon=1e-3), WORDS


def custom_objects(keras):
    class Block(keras.layers.Layer):
        def __init__(self, width, **kwargs):
            super().__init__(**kwargs)
            self.width = width
            self.attention = keras.layers.MultiHeadAttention(2, 2)
            self.norms = [keras.layers.LayerNormalization() for _ in range(2)]
            self.dense = keras.Sequential([keras.layers.Dense(n, "gelu") for n in (3, width)])
            self.gain = self.add_weight(shape=(width,), initializer="ones", name="gain")

        def call(self, x):
            x = self.norms[0](x + self.attention(x, x, use_causal_mask=True))
            return self.norms[1](x + self.dense(x) * self.gain)

        def get_config(self):
            return {**super().get_config(), "width": self.width}

    return {"Block": Block}


def transformer(keras):
    """A layer of the user's own, and operators."""
    layers = keras.layers
    words = keras.Input((4,), dtype="int32")
    x = custom_objects(keras)["Block"](4)(layers.Embedding(5, 4, **DENSE)(words))
    x = layers.Attention(use_scale=True)([x, x])
    x = keras.ops.mean(x * 2.0, axis=1) + keras.activations.relu(x[:, 0])
    model = keras.Model(words, layers.Dense(2, "softmax")(x))
    return model, keras.optimizers.Nadam(0.02, epsilon=1e-3), WORDS


def subclassed(keras):
    class Net(keras.Model):
        def __init__(self):
            super().__init__()
            self.flat, self.top = keras.layers.Flatten(), keras.layers.Dense(2, "softmax")
            self.body = keras.layers.Dense(3, "tanh")

        def call(self, x):
            return self.top(self.body(self.flat(x)))

    return Net(), keras.optimizers.SGD(0.1, momentum=0.5), IMAGES


MODELS = {"cnn": cnn, "recurrent": recurrent, "transformer": transformer, "subclassed": subclassed}
CROSSINGS = [
    (name, kind)
    for name in MODELS
    for kind in KINDS
    if name != "subclassed" or kind in ("model.weights.h5", "checkpoint")
]


def compiled(keras, name):
    model, optimizer, x = MODELS[name](keras)
    loss = keras.losses.SparseCategoricalCrossentropy()
    model.compile(optimizer, loss, metrics=["accuracy"], run_eagerly=True)
    return model, x


def outputs_while_training(model, x):
    outputs = [model.predict_on_batch(x)]
    for _ in range(2):
        model.train_on_batch(x, LABELS)
        outputs.append(model.predict_on_batch(x))
    return np.array(outputs)


def write(tf, name, folder):
    folder.mkdir(parents=True)
    tf.keras.utils.set_random_seed(1)
    model, x = compiled(tf.keras, name)
    outputs_while_training(model, x)
    model.save_weights(folder / "model.weights.h5")
    if name != "subclassed":
        model.save(folder / "model.keras")
        model.save(str(folder / "model.h5"))
    tf.train.Checkpoint(net=model, optimizer=model.optimizer).write(str(folder / "checkpoint"))
    Path(folder, "expected.json").write_text(json.dumps(outputs_while_training(model, x).tolist()))


def resume(tf, name, folder, kind):
    """Raise AssertionError unless the model goes on as it did where it was written."""
    keras, path = tf.keras, str(folder / kind)
    model, x = compiled(keras, name)
    if kind in ("model.keras", "model.h5"):
        model = keras.models.load_model(path, custom_objects(keras))
    else:
        model.train_on_batch(x, 1 - LABELS)
        if kind == "checkpoint":
            tf.train.Checkpoint(net=model, optimizer=model.optimizer).read(path).assert_consumed()
        else:
            model.load_weights(path)
    expected = np.array(json.loads(Path(folder, "expected.json").read_text()))
    assert np.abs(expected[0] - expected[-1]).max() > 0.01, "it did not train"
    # Keras 3 does not restore an optimizer from the older format, even from its own files.
    count = 1 if kind == "model.h5" and tf.__name__ == "tensorflow" else len(expected)
    np.testing.assert_allclose(
        outputs_while_training(model, x)[:count], expected[:count], atol=2e-4
    )
