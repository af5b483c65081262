"""`tf.random`: random tensors and their seed."""

from minitf.ops import (
    categorical,
    log_uniform_candidate_sampler,
    random_normal as normal,
    random_shuffle as shuffle,
    random_uniform as uniform,
    set_seed,
    truncated_normal,
)

__all__ = [name for name in dir() if not name.startswith("_")]
