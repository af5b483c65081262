"""Solutions for lesson 8."""

import numpy as np

import minitf as tf
from minitf.tutorial import check

MySoftplus = tf.define_op("MySoftplus", "x", lambda x: np.logaddexp(0, x))


@MySoftplus.gradient("x", formula="g * sigmoid(x)")
def _(op, g):
    return g * tf.sigmoid(op.inputs[0])


print(check("softplus", MySoftplus))
