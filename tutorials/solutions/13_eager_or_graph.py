"""Solutions for lesson 13."""

import minitf as tf
from minitf.tutorial import check


def make_step(w):
    count = tf.Variable(0.0)

    def step():
        count.assign_add(1)
        w.assign_sub(1 / count)

    return step


print(check("trace_counts", [1, 1, 2, 3, 4]))
print(check("same_in_both_modes", make_step))
