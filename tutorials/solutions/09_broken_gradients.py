"""Solutions for lesson 9."""

import minitf as tf
from minitf.tutorial import check


def length(x):
    return tf.sqrt(tf.reduce_sum(x * x))


def safe_log(x):
    return tf.math.log(tf.where(x > 0, x, 1.0))


def log_sigmoid(x):
    return -tf.nn.softplus(-x)


print(check("repair_none", length))
print(check("repair_nan", safe_log))
print(check("repair_zero", log_sigmoid))
