"""Solutions for lesson 10."""

import minitf as tf
from minitf.tutorial import check


def build(v):
    before = v.read_value()
    with tf.control_dependencies([before]):
        reset = v.assign(10.0, read_value=False)
    with tf.control_dependencies([reset]):
        bump = v.assign_add(1.0, read_value=False)
    with tf.control_dependencies([bump]):
        after = v.read_value()
    return before, after


print(check("ordering", build))
