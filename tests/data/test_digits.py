import numpy as np

from minitf.data import load_digits


def test_the_two_parts_hold_all_of_the_uci_digits():
    (_, y_train), (_, y_test) = load_digits()
    counts = np.bincount(np.concatenate([y_train, y_test]))
    assert counts.tolist() == [178, 182, 177, 183, 181, 182, 181, 179, 174, 180]


def test_pixels_are_float32_from_zero_to_one():
    (x, _), _ = load_digits()
    assert (x.dtype, x.min(), x.max()) == (np.float32, 0, 1)
