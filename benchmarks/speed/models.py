"""The models that are timed, written once against a handful of array functions `F`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass
class Model:
    """First weights, one batch, a loss and the name of an optimizer."""

    weights: list
    inputs: list
    loss: Callable  # loss(F, weights, *inputs) -> scalar
    optimizer: str  # "sgd" or "adam", both at RATE


RATE = 1e-3
HEADS = 4


def build(name: str, scale: float = 1.0) -> Model:
    """`scale` multiplies the batch and the hidden widths: speed must not be tied to one shape."""
    rng = np.random.RandomState(0)

    def n(size: int) -> Any:
        return max(1, round(size * scale))

    def normal(*shape: int) -> Any:
        return np.asarray(rng.randn(*shape), np.float32)

    def layer(*shape: int) -> Any:
        return [
            normal(*shape) / np.float32(np.sqrt(np.prod(shape[:-1]))),
            np.zeros(shape[-1], np.float32),
        ]

    def labels(batch: int, classes: int) -> Any:
        return rng.randint(classes, size=batch).astype(np.int64)

    def scalar(F: Any, w: Any, x: Any) -> Any:
        for _ in range(n(250)):
            x = F.tanh(x * w[0] + w[1]) * 1.1
        return x

    def line(F: Any, w: Any, x: Any, y: Any) -> Any:
        error = x * w[0] + w[1] - y
        return F.mean(error * error)

    def mlp(activation: str) -> Any:
        def loss(F: Any, w: Any, x: Any, y: Any) -> Any:
            for i in range(0, len(w) - 2, 2):
                x = getattr(F, activation)(x @ w[i] + w[i + 1])
            return F.cross_entropy(x @ w[-2] + w[-1], y)

        return loss

    def cnn(F: Any, w: Any, x: Any, y: Any) -> Any:
        x = F.conv_relu_pool(F.conv_relu_pool(x, w[0], w[1]), w[2], w[3])
        return F.cross_entropy(F.relu(F.flatten(x) @ w[4] + w[5]) @ w[6] + w[7], y)

    def rnn(F: Any, w: Any, xs: Any, h: Any, y: Any) -> Any:
        h = F.fold(lambda h, x: F.tanh(x @ w[0] + h @ w[2] + w[1]), h, xs)
        return F.cross_entropy(h @ w[3] + w[4], y)

    def gpt(F: Any, w: Any, tokens: Any, y: Any) -> Any:
        (batch, steps), width = tokens.shape, w[0].shape[1]

        def heads(x: Any) -> Any:
            return F.transpose(F.reshape(x, [batch, steps, HEADS, width // HEADS]), [0, 2, 1, 3])

        x = F.embed(w[0], tokens) + w[1]
        for i in range(2, len(w) - 2, 12):
            g1, s1, qkv, b1, out, b2, g2, s2, up, b3, down, b4 = w[i : i + 12]
            mixed = F.causal_attention(*map(heads, F.split(F.layer_norm(x, g1, s1) @ qkv + b1, 3)))
            x = x + F.reshape(F.transpose(mixed, [0, 2, 1, 3]), [batch, steps, width]) @ out + b2
            x = x + F.gelu(F.layer_norm(x, g2, s2) @ up + b3) @ down + b4
        return F.cross_entropy(F.reshape(x, [batch * steps, width]) @ w[-2] + w[-1], y)

    def lstm(F: Any, w: Any, tokens: Any, h: Any, y: Any) -> Any:
        return F.cross_entropy(F.lstm(F.embed(w[0], tokens), h, w[1], w[2], w[3]) @ w[4] + w[5], y)

    def resnet(F: Any, w: Any, x: Any, y: Any) -> Any:
        def unit(x: Any, i: int) -> Any:
            return F.batch_norm(F.conv(x, w[i]), w[i + 1], w[i + 2])

        for i in range(0, len(w) - 2, 9):
            x = F.relu(unit(x, i))
            x = F.average_pool(F.relu(x + unit(F.relu(unit(x, i + 3)), i + 6)))
        return F.cross_entropy(F.flatten(x) @ w[-2] + w[-1], y)

    def embedding(F: Any, w: Any, words: Any, contexts: Any, y: Any) -> Any:
        scores = F.sum(F.embed(w[0], words, sparse=True) * F.embed(w[1], contexts, sparse=True), -1)
        return F.cross_entropy(scores, y) * 1000.0

    def network(F: Any, w: Any) -> Any:
        def f(x: Any) -> Any:
            for i in range(0, len(w) - 2, 2):
                x = F.tanh(x @ w[i] + w[i + 1])
            return x @ w[-2] + w[-1]

        return f

    def pinn(F: Any, w: Any, x: Any, y: Any) -> Any:
        u = network(F, w)
        residual = F.slope(F.slope(u))(x) - y
        return F.mean(residual * residual)

    def jacobian(F: Any, w: Any, x: Any) -> Any:
        matrix = F.jacobian(network(F, w), x)
        return F.mean(matrix * matrix) * 1000.0

    def scale_and_shift(size: int) -> Any:
        return [np.ones(size, np.float32), np.zeros(size, np.float32)]

    if name == "gpt":
        width, batch, steps = HEADS * n(32), n(12), 64
        weights = [normal(65, width) * np.float32(0.1), normal(steps, width) * np.float32(0.1)]
        for _ in range(4):
            weights += scale_and_shift(width) + layer(width, 3 * width) + layer(width, width)
            weights += scale_and_shift(width) + layer(width, 4 * width) + layer(4 * width, width)
        tokens = labels(batch * steps, 65).reshape(batch, steps)
        return Model(weights + layer(width, 65), [tokens, labels(batch * steps, 65)], gpt, "adam")
    if name == "lstm":
        units, batch = n(128), n(32)
        weights = (
            [normal(1000, n(64))]
            + layer(n(64), 4 * units)[:1]
            + layer(units, 4 * units)
            + layer(units, 10)
        )
        inputs = [
            labels(64 * batch, 1000).reshape(64, batch),
            np.zeros((batch, units), np.float32),
            labels(batch, 10),
        ]
        return Model(weights, inputs, lstm, "adam")
    if name == "resnet":
        weights, before = [], 3
        for width in (n(16), n(32), n(64)):
            for source in (before, width, width):
                weights += layer(3, 3, source, width)[:1] + scale_and_shift(width)
            before = width
        return Model(
            weights + layer(16 * before, 10),
            [normal(n(32), 32, 32, 3), labels(n(32), 10)],
            resnet,
            "adam",
        )
    if name == "embedding":
        rows, batch = n(50_000), n(512)
        weights = [normal(rows, 128) * np.float32(0.3), normal(rows, 128) * np.float32(0.3)]
        inputs = [
            labels(batch, rows).reshape(batch, 1),
            labels(batch * 6, rows).reshape(batch, 6),
            labels(batch, 6),
        ]
        return Model(weights, inputs, embedding, "sgd")
    if name == "pinn":
        weights = layer(1, n(32)) + layer(n(32), n(32)) + layer(n(32), n(32)) + layer(n(32), 1)
        x = normal(n(1000), 1)
        return Model(weights, [x, np.sin(x)], pinn, "adam")
    if name == "jacobian":
        weights = layer(n(64), n(128)) + layer(n(128), n(128)) + layer(n(128), n(64))
        return Model(weights, [normal(1, n(64))], jacobian, "adam")
    if name == "scalar":
        return Model([np.float32(0.9), np.float32(0.01)], [normal()], scalar, "sgd")
    if name == "line":
        return Model(
            [np.float32(0.1), np.float32(0.0)], [normal(n(100)), normal(n(100))], line, "sgd"
        )
    if name == "moons":
        weights = layer(2, n(16)) + layer(n(16), n(16)) + layer(n(16), 2)
        return Model(weights, [normal(n(100), 2), labels(n(100), 2)], mlp("tanh"), "adam")
    if name == "mlp":
        weights = layer(784, n(256)) + layer(n(256), n(128)) + layer(n(128), 10)
        return Model(weights, [normal(n(64), 784), labels(n(64), 10)], mlp("relu"), "adam")
    if name == "cnn":
        weights = (
            layer(3, 3, 1, n(16))
            + layer(3, 3, n(16), n(32))
            + layer(49 * n(32), n(64))
            + layer(n(64), 10)
        )
        return Model(weights, [normal(n(32), 28, 28, 1), labels(n(32), 10)], cnn, "adam")
    if name == "rnn":
        weights = layer(28, n(64)) + layer(n(64), n(64))[:1] + layer(n(64), 10)
        inputs = [normal(28, n(32), 28), np.zeros((n(32), n(64)), np.float32), labels(n(32), 10)]
        return Model(weights, inputs, rnn, "adam")
    raise KeyError(name)


CLASSIC = ["scalar", "line", "moons", "mlp", "cnn", "rnn"]
MODERN = ["gpt", "lstm", "resnet", "embedding", "pinn", "jacobian"]
NAMES = CLASSIC + MODERN
