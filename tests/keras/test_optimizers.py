"""Adamax, against the algorithm of Kingma and Ba (2015) and against Keras."""

import numpy as np
import pytest

import minitf as tf
from minitf import keras

START = [1.0, -2.0, 0.5]
# The largest gradient comes first, last or after zeros, so the maximum both decays and is replaced.
GRADIENTS = [[4.0, -0.5, 0.0], [0.25, 2.0, 0.0], [-1.0, 0.125, 3.0], [0.5, -4.0, -0.25]]


def descend(optimizer, traced=False):
    w = tf.Variable(START)

    def step(g):
        optimizer.apply_gradients([(g, w)])

    step = tf.function(step) if traced else step
    for g in GRADIENTS:
        step(tf.constant(g))
    return w.numpy()


@pytest.mark.parametrize("traced", [False, True])
def test_adamax_divides_the_mean_gradient_by_the_largest_decayed_one(traced):
    rate, beta_1, beta_2, epsilon = 0.3, 0.6, 0.8, 0.01
    w = np.array(START)
    for t in range(1, len(GRADIENTS) + 1):  # In closed form, with no running state.
        seen, ages = np.array(GRADIENTS[:t]), np.arange(t)[::-1, None]
        mean = np.average(seen, 0, beta_1 ** ages[:, 0])
        w -= rate * mean / ((beta_2**ages * abs(seen)).max(0) + epsilon)
    optimizer = keras.optimizers.Adamax(rate, beta_1, beta_2, epsilon)
    np.testing.assert_allclose(descend(optimizer, traced), w, rtol=1e-5)


@pytest.mark.parametrize(
    ("options", "recorded"),
    [
        ({}, [0.9980668, -1.9994973, 0.4993933]),
        (
            {"learning_rate": 0.1, "beta_1": 0.5, "beta_2": 0.75, "epsilon": 0.1},
            [0.8342291, -1.9624081, 0.4163316],
        ),
        (
            {"learning_rate": 0.1, "weight_decay": 0.5, "clipnorm": 1.0},
            [0.6393199, -1.6077658, 0.3479018],
        ),
    ],
)
def test_adamax_takes_the_steps_recorded_from_keras_3_16(options, recorded):
    np.testing.assert_allclose(descend(keras.optimizers.Adamax(**options)), recorded, atol=1e-6)
