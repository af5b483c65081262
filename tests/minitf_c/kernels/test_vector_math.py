import math

import numpy as np
import pytest

import minitf as tf

# Each function, its true value in float64, and its error bound in units in the last place.
FUNCTIONS = {
    "exp": (lambda x: tf.exp(x), np.exp, 1.5),
    "log": (lambda x: tf.math.log(x), np.log, 1.5),
    "tanh": (lambda x: tf.tanh(x), np.tanh, 3),
    "sigmoid": (lambda x: tf.sigmoid(x), lambda x: 1 / (1 + np.exp(-x)), 3),
    "erf": (lambda x: tf.math.erf(x), np.vectorize(math.erf), 3),
}

EDGES = np.float32(
    [0, 1e-45, 1e-40, 1.1754944e-38, 1e-20, 1, 9.02, 87.4, 88.72, 88.73, 103.9, 104, 3.4e38, np.inf]
)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_error_is_within_the_stated_bound_across_all_of_float32(name):
    function, truth, bound = FUNCTIONS[name]
    spread = np.arange(0, 2**32, 2003, dtype=np.uint64).astype(np.uint32).view(np.float32)
    x = np.concatenate([spread, EDGES, -EDGES])
    with np.errstate(all="ignore"):
        exact = truth(x.astype(np.float64))
        rounded = exact.astype(np.float32)
    finite = np.isfinite(rounded)

    y = function(x).numpy()

    np.testing.assert_array_equal(y[~finite], rounded[~finite])
    ulps = np.abs(y[finite] - exact[finite]) / np.spacing(np.abs(rounded[finite]))
    assert ulps.max() <= bound


def test_tanh_leaves_tiny_numbers_and_signed_zeros_as_they_are():
    x = np.float32([0.0, -0.0, 1e-45, -1e-40, 1e-20])
    assert tf.tanh(x).numpy().tobytes() == x.tobytes()
