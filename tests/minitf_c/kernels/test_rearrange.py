"""Moves that are large enough for the threads to share."""

import numpy as np
import pytest

import minitf as tf

WIDTHS = [[2, 3], [1, 1], [0, 2]]
MOVES = {
    "transpose": (lambda x: tf.transpose(x, [2, 0, 1]), lambda x: x.transpose(2, 0, 1)),
    "reverse": (lambda x: x[::-1, :, ::-1],) * 2,
    "pad": (lambda x: tf.pad(x, WIDTHS, "REFLECT"), lambda x: np.pad(x, WIDTHS, "reflect")),
    "tile": (lambda x: tf.tile(x, [2, 1, 2]), lambda x: np.tile(x, [2, 1, 2])),
}


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64"])
@pytest.mark.parametrize(("ours", "numpys"), MOVES.values(), ids=MOVES)
def test_a_large_move_is_numpys(ours, numpys, dtype):
    x = np.random.default_rng(0).integers(200, size=(37, 50, 41)).astype(dtype)
    np.testing.assert_array_equal(ours(tf.constant(x)), numpys(x))
