"""Models to explore, for the page's tests and its benchmark."""

import numpy as np

import minitf as tf
from minitf import keras


class Block(keras.layers.Layer):
    def __init__(self, width, **options):
        super().__init__(**options)
        self.norm_1 = keras.layers.LayerNormalization(name="norm_1")
        self.attention = keras.layers.MultiHeadAttention(4, width // 4, name="attention")
        self.norm_2 = keras.layers.LayerNormalization(name="norm_2")
        self.up = keras.layers.Dense(4 * width, activation="gelu", name="up")
        self.down = keras.layers.Dense(width, name="down")

    def call(self, x):
        n = self.norm_1(x)
        r = x + self.attention(n, n, use_causal_mask=True)
        return r + self.down(self.up(self.norm_2(r)))


def transformer(blocks, width=32, length=16, batch=1):
    """A loss, and the tokens to call it with."""
    layers = [
        keras.layers.Embedding(20, width, name="embedding"),
        *(Block(width, name=f"block_{i + 1}") for i in range(blocks)),
        keras.layers.Dense(20, name="head"),
    ]
    model = keras.Sequential(layers, name="model")
    tokens = np.random.default_rng(0).integers(0, 20, (batch, length)).astype(np.int32)
    model(tokens)

    def loss(tokens):
        logits = model(tokens)
        with tf.name_scope("loss"):
            errors = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=tokens, logits=logits)
            return tf.reduce_mean(errors)

    return loss, tokens


def diamond(x):
    a = x * x
    b = a * 5
    c = a * x
    return b + c


def powers(x, trips=8):
    _, y = tf.while_loop(lambda i, h: i < trips, lambda i, h: (i + 1, h * x), (0, 1.0))
    return y
