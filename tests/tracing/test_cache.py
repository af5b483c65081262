"""Which calls share a trace, when shapes keep changing."""

import numpy as np

import minitf as tf
from minitf import keras


def test_a_keras_step_leaves_open_only_the_sizes_that_keep_changing():
    traced = []

    class Total(keras.Model):
        def call(self, x):
            traced.append(tuple(x.shape))
            return tf.reduce_sum(x, [1, 2])

    model = Total()
    for length in [1, 2, 3, 4, 1, *range(5, 300), 2]:  # More shapes than a cache holds.
        assert model.predict_on_batch(np.ones((2, length, 3))).tolist() == [3 * length] * 2
    model.predict_on_batch(np.ones((5, 1, 3)))
    assert traced == [(2, 1, 3), (2, 2, 3), (2, 3, 3), (2, 4, 3), (2, None, 3), (None, None, 3)]
