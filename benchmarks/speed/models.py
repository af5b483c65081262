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


NAMES = ["scalar", "line", "moons", "mlp", "cnn", "rnn"]
