"""Solutions for lesson 14."""

import minitf as tf
from minitf.tutorial import check


def make_checkpoint(w, optimizer):
    return tf.train.Checkpoint(w=w, optimizer=optimizer)


print(check("resume", make_checkpoint))
