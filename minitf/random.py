"""`tf.random`: random tensors and their seed."""

from minitf.ops import (
    categorical,
    fold_in,
    log_uniform_candidate_sampler,
    random_normal as normal,
    random_shuffle as shuffle,
    random_uniform as uniform,
    set_seed,
    split_seed as split,
    stateless_categorical,
    stateless_normal,
    stateless_truncated_normal,
    stateless_uniform,
    truncated_normal,
)
from minitf.train.generator import Generator, get_global_generator, set_global_generator

__all__ = [name for name in dir() if not name.startswith("_")]
