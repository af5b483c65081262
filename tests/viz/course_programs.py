"""Programs as a course has them. Each function gives the picture of one, by its default call."""

import numpy as np

import minitf as tf
from minitf import viz

layers = tf.keras.layers
PICTURES = {}


def picture(make):
    PICTURES[make.__name__] = make
    return make


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def disc(size, channels=1):
    y, x = np.mgrid[-1 : 1 : size * 1j, -1 : 1 : size * 1j]
    maps = [np.hypot(x - 0.2 * c, y) < 0.6 for c in range(channels)]
    return np.stack(maps, -1)[None].astype(np.float32)


def tokens():
    return np.arange(16, dtype=np.int32)[None] * 7 % 20


class Block(layers.Layer):
    def __init__(self, name):
        super().__init__(name=name)
        self.norm = layers.LayerNormalization(name="norm")
        self.attention = layers.MultiHeadAttention(2, 8, name="attention")
        self.mlp = tf.keras.Sequential([layers.Dense(32, "relu"), layers.Dense(16)], name="mlp")

    def call(self, x):
        n = self.norm(x)
        r = x + self.attention(n, n, use_causal_mask=True)
        return r + self.mlp(r)


def gpt(blocks):
    stack = [Block(f"block_{i + 1}") for i in range(blocks)]
    embedding, head = layers.Embedding(20, 16, name="embedding"), layers.Dense(20, name="head")
    return tf.keras.Sequential([embedding, *stack, head], name="gpt")


def deep(count, activation, initializer="glorot_uniform", width=32):
    hidden = [layers.Dense(width, activation, kernel_initializer=initializer) for _ in range(count)]
    return tf.keras.Sequential([*hidden, layers.Dense(1, name="out")])


@picture
def softmax_classifier():
    w = tf.Variable([[0.5, -1, 0], [0.25, 0.5, -0.5], [1, 0, -0.5]])
    x, y = tf.constant([[1.0, 2, 0], [0, -1, 1]]), tf.constant([[0.0, 1, 0], [1, 0, 0]])
    with tf.GradientTape() as tape:
        z = x @ w
        p = tf.nn.softmax(z)
        loss = -tf.reduce_sum(y * tf.math.log(p))
    return viz.backprop(loss, w, tape=tape)


@picture
def layer_norm_by_hand():
    def norm(x, gain):
        mean = tf.reduce_mean(x, -1, keepdims=True)
        centred = x - mean
        variance = tf.reduce_mean(tf.square(centred), -1, keepdims=True)
        out = centred * tf.math.rsqrt(variance + 1e-5) * gain
        return tf.reduce_sum(out**3)

    return viz.backprop(norm, normal(2, 4), [1, 2, 1, 0.5])


@picture
def max_pooling():
    return viz.backprop(lambda x: tf.nn.max_pool2d(x, 2, 2, "VALID"), normal(1, 4, 4, 1))


@picture
def convnet():
    stack = [layers.Conv2D(8, 3, activation="relu"), layers.MaxPooling2D(), layers.Dropout(0.1)]
    model = tf.keras.Sequential([*stack, layers.Flatten(), layers.Dense(10)])
    return viz.backprop(model, disc(28))


def residual_model():
    x = image = tf.keras.Input((16, 16, 3))
    x = layers.Conv2D(8, 3, padding="same")(x)
    for _ in range(4):
        h = layers.Conv2D(8, 3, padding="same", activation="relu")(x)
        h = layers.BatchNormalization()(layers.Conv2D(8, 3, padding="same")(h))
        x = layers.ReLU()(layers.Add()([x, h]))
    return tf.keras.Model(image, layers.Dense(10)(layers.GlobalAveragePooling2D()(x)))


@picture
def resnet():
    return viz.backprop(residual_model(), disc(16, 3))


def u_model():
    x = image = tf.keras.Input((16, 16, 1))
    skips = []
    for width in (4, 8):
        skips.append(layers.Conv2D(width, 3, padding="same", activation="relu")(x))
        x = layers.MaxPooling2D()(skips[-1])
    for width in (8, 4):
        x = layers.UpSampling2D()(layers.Conv2D(width, 3, padding="same", activation="relu")(x))
        x = layers.Concatenate()([x, skips.pop()])
    return tf.keras.Model(image, layers.Conv2D(1, 1, activation="sigmoid")(x))


@picture
def unet():
    return viz.backprop(u_model(), disc(16))


@picture
def unet_forward():
    return viz.draw(u_model(), disc(16))


@picture
def lstm():
    model = tf.keras.Sequential([layers.Embedding(20, 8), layers.LSTM(16), layers.Dense(2)])
    return viz.backprop(model, tokens())


@picture
def gpt_12():
    return viz.backprop(gpt(12), tokens())


@picture
def gpt_block():
    return viz.backprop(gpt(2), tokens(), focus="block_2")


@picture
def gpt_attention():
    return viz.backprop(gpt(2), tokens(), focus="block_2/attention")


@picture
def functions_on_a_tape():
    def attention(x, w):
        q = x @ w[0]; k = x @ w[1]  # fmt: skip  # noqa: E702
        scores = q @ tf.transpose(k) / 4 - 1e9 * np.triu(np.ones([16, 16], np.float32), 1)
        p = tf.nn.softmax(scores)
        return p @ (x @ w[2])

    def mlp(x, w):
        return tf.nn.relu(x @ w[3]) @ w[4]

    def block(x, w):
        r = x + attention(x, w)
        return r + mlp(r, w)

    weights = [tf.Variable(normal(16, 16 + i)[:, :16] / 6) for i in range(5)]
    h = tf.constant(normal(16, 16))
    with tf.GradientTape() as tape:
        for _ in range(2):
            h = block(h, weights)
        loss = tf.reduce_mean(h * h)
    return viz.backprop(loss, weights, tape=tape)


@picture
def modules_on_a_tape():
    class Dense(tf.Module):
        def __init__(self):
            self.w, self.b = tf.Variable(normal(8, 8) / 3), tf.Variable(tf.zeros([8]))

        def __call__(self, x):
            return tf.tanh(x @ self.w + self.b)

    class Net(tf.Module):
        def __init__(self):
            self.stack = [Dense() for _ in range(5)]

        def __call__(self, x):
            for layer in self.stack:
                x = layer(x)
            return x

    net, x = Net(), tf.constant(normal(10, 8))
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(tf.square(net(x)))
    return viz.backprop(loss, net.trainable_variables, tape=tape)


@picture
def thirty_layers():
    return viz.backprop(deep(30, "sigmoid"), normal(16, 32), colour="gradient")


@picture
def rnn_by_hand():
    def rnn(xs, w):
        h = tf.zeros([4, 8])
        for t in range(20):
            h = tf.tanh(h @ w + xs[t])
        return tf.reduce_sum(h)

    return viz.backprop(rnn, normal(20, 4, 8), normal(8, 8) / 3)


@picture
def two_towers():
    user, item = tf.keras.Input((8,), name="user"), tf.keras.Input((5,), name="item")
    both = layers.Concatenate()([layers.Dense(4)(user), layers.Dense(4)(item)])
    model = tf.keras.Model({"user": user, "item": item}, layers.Dense(1)(both))
    return viz.draw(model, {"user": normal(3, 8), "item": normal(3, 5)})


@picture
def sparse_cross_entropy():
    def loss(z, a):
        return tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(a, z))

    return viz.backprop(loss, normal(2, 3), np.array([2, 0]))


@picture
def loop_over_vectors():
    def power(x, w):
        return tf.while_loop(lambda i, h: i < 3, lambda i, h: (i + 1, h * w), (0, x))[1]

    return viz.backprop(power, [1, 2], [2, 3])


@picture
def element_of_a_kernel():
    pixels = [[1.0, 2, 0, 1], [0, 1, 3, 1], [2, 1, 0, 0], [1, 0, 1, 2]]
    image = tf.reshape(pixels, [1, 4, 4, 1])
    k = tf.Variable(tf.reshape([[1, -1], [0.5, 2]], [2, 2, 1, 1]))
    weights = tf.reshape([[0.5, 0, -1], [0, 1, 0], [2, 0, 0]], [1, 3, 3, 1])
    with tf.GradientTape() as tape:
        z = tf.nn.conv2d(image, k, 1, "VALID")
        loss = tf.reduce_sum(z * weights)
    return viz.element(loss, k, at=(0, 1, 0, 0), tape=tape)


@picture
def element_with_three_uses():
    def f(x):
        return tf.reduce_sum(tf.nn.softmax(x) * x) + tf.reduce_max(x)

    return viz.element(f, normal(2, 3), at=(1, 2))


@picture
def element_of_a_layer():
    return viz.element(deep(2, "relu"), normal(16, 32), at=(3, 4))


@picture
def tangents():
    return viz.tangents(lambda x, w: tf.tanh(x @ w) * 2, [[1, 2]], normal(2, 3))


@picture
def batched():
    w = tf.constant(normal(3, 2))
    return viz.batched(lambda x: tf.reduce_sum(tf.tanh(x[None] @ w)), normal(4, 3))


@picture
def shown_tensors():
    mask = normal(4, 4) - 1e9 * np.triu(np.ones([4, 4]), 1)
    return viz.show(mask=mask, image=disc(28, 3)[0], big=normal(64, 100), bad=[1, np.nan], n=3)


@picture
def why_it_vanishes():
    return viz.why(deep(30, "sigmoid"), normal(16, 32))


@picture
def long_plan():
    return viz.plan(gpt(3), tokens())


@picture
def inside_an_lstm():
    model = tf.keras.Sequential([layers.LSTM(16, name="lstm"), layers.Dense(1)])
    return viz.backprop(model, normal(4, 10, 8), focus="lstm")


@picture
def scan():
    return viz.backprop(lambda x: tf.scan(lambda a, b: a * b, x), [1, 2, 3])
