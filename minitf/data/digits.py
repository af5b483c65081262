"""1,797 handwritten digits of 8 x 8 pixels, which come with minitf.

The data is the test part of "Optical Recognition of Handwritten Digits" by E. Alpaydin and
C. Kaynak (1998), UCI Machine Learning Repository, https://doi.org/10.24432/C50P49, licensed
CC BY 4.0. It was taken from scikit-learn's copy, shuffled once and stored as `digits.npz`.

>>> (x_train, y_train), (x_test, y_test) = load_digits()
>>> x_train.shape, y_train.shape, x_test.shape
((1437, 64), (1437,), (360, 64))
"""

from __future__ import annotations

from pathlib import Path

import numpy as np

__all__ = ["load_digits"]

CREDIT = "UCI handwritten digits, by E. Alpaydin and C. Kaynak (CC BY 4.0)"

_HELD_OUT = 360
_FULL_INK = 16

Examples = tuple[np.ndarray, np.ndarray]


def load_digits() -> tuple[Examples, Examples]:
    """`(x_train, y_train), (x_test, y_test)`, always split in the same way.

    A row of x is one image: 64 float32 pixels from 0 to 1. y holds the digits, as int32.
    """
    with np.load(Path(__file__).with_name("digits.npz"), allow_pickle=False) as stored:
        x = stored["images"].reshape(-1, 64).astype(np.float32) / _FULL_INK
        y = stored["labels"].astype(np.int32)
    return (x[:-_HELD_OUT], y[:-_HELD_OUT]), (x[-_HELD_OUT:], y[-_HELD_OUT:])
