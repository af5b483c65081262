"""`tf.random`: random tensors and their seed."""

from minitf.ops import random_normal as normal
from minitf.ops import random_uniform as uniform
from minitf.ops import set_seed, truncated_normal

__all__ = ["normal", "set_seed", "truncated_normal", "uniform"]
