"""Solutions for lesson 15."""

import minitf as tf
from minitf.tutorial import check


def scaled(x, a, b):
    return x * (a / b * tf.sqrt(a))


print(check("one_multiplication", scaled))
