"""`tf.random`: random tensors and their seed."""

from minitf.ops import categorical, log_uniform_candidate_sampler, set_seed, truncated_normal
from minitf.ops import random_normal as normal
from minitf.ops import random_shuffle as shuffle
from minitf.ops import random_uniform as uniform

__all__ = [
    "categorical",
    "log_uniform_candidate_sampler",
    "normal",
    "set_seed",
    "shuffle",
    "truncated_normal",
    "uniform",
]
