"""`keras.random`: random tensors. A whole number as `seed` gives the same ones at every call.

>>> bool(ops.reduce_all(normal((3,), seed=1) == normal((3,), seed=1)))
True

A `SeedGenerator` gives new ones each time, in an order that its own seed decides.
"""

from typing import Any

import numpy as np

from minitf import ops
from minitf.core import DTypeLike, Shape, Tensor, TensorLike, convert_to_tensor, executing_eagerly
from minitf.keras.engine.tensors import as_floats, sizes_of
from minitf.ops.random import stateless

__all__ = [
    "SeedGenerator",
    "categorical",
    "dropout",
    "normal",
    "randint",
    "shuffle",
    "truncated_normal",
    "uniform",
]


class SeedGenerator:
    """A sequence of seeds."""

    def __init__(self, seed: int | None = None, name: str | None = None) -> None:
        self.name, self._count = name or "seed_generator", 0
        self._seed = int(ops.random_uniform([], 0, 2**31 - 1, "int32")) if seed is None else seed

    def next(self) -> int:
        """The next seed."""
        self._count += 1
        return int(np.random.SeedSequence([self._seed % 2**32, self._count]).generate_state(1)[0])


Seed = int | SeedGenerator | None

_STATELESS = {
    ops.random_normal: stateless.stateless_normal,
    ops.random_uniform: stateless.stateless_uniform,
    ops.truncated_normal: stateless.stateless_truncated_normal,
}


def _standard(op: Any, shape: Shape, dtype: DTypeLike | None, seed: Seed) -> Tensor:
    """Numbers from `op` with its default parameters."""
    dtype = dtype or "float32"
    if seed is None:
        return op(shape, dtype=dtype)
    if isinstance(seed, SeedGenerator) and not executing_eagerly():
        return op(shape, dtype=dtype, seed=seed.next() // 2)  # A traced op goes on by itself.
    number = seed.next() if isinstance(seed, SeedGenerator) else seed % 2**32
    draw: Any = _STATELESS[op]
    return draw(shape, np.array([number, 0], np.int64), dtype=dtype)


def normal(
    shape: Shape, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = None, seed: Seed = None
) -> Tensor:
    """Normal numbers."""
    return _standard(ops.random_normal, shape, dtype, seed) * stddev + mean


def truncated_normal(
    shape: Shape, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = None, seed: Seed = None
) -> Tensor:
    """Normal numbers within two deviations of the mean."""
    return _standard(ops.truncated_normal, shape, dtype, seed) * stddev + mean


def uniform(
    shape: Shape, minval: Any = 0.0, maxval: Any = 1.0, dtype: Any = None, seed: Seed = None
) -> Tensor:
    """Numbers from `minval` up to `maxval`."""
    return _standard(ops.random_uniform, shape, dtype, seed) * (maxval - minval) + minval


def randint(
    shape: Shape, minval: Any, maxval: Any, dtype: Any = "int32", seed: Seed = None
) -> Tensor:
    """Whole numbers from `minval` up to `maxval`."""
    low, high = ops.cast(minval, "float64"), ops.cast(maxval, "float64")
    return ops.cast(ops.floor(uniform(shape, low, high, "float64", seed)), dtype)


def categorical(
    logits: TensorLike, num_samples: int, dtype: Any = "int32", seed: Seed = None
) -> Tensor:
    """Class numbers for each row of logits: the best, once each has got Gumbel's noise."""
    scores = as_floats(logits)
    *rows, classes = sizes_of(scores)
    chance = uniform([*rows, num_samples, classes], 1e-20, 1.0, scores.dtype, seed)
    return ops.cast(ops.argmax(scores[..., None, :] - ops.log(-ops.log(chance)), -1), dtype)


def dropout(inputs: TensorLike, rate: Any, noise_shape: Any = None, seed: Seed = None) -> Tensor:
    """Zeroes a share `rate` of `inputs`, and scales up the rest to keep the mean."""
    x = as_floats(inputs)
    shape = [
        n or size for n, size in zip((noise_shape or [None] * x.ndim)[::-1], sizes_of(x)[::-1])
    ]
    return ops.where(uniform(shape[::-1], seed=seed) >= rate, x / (1 - rate), 0.0)


def shuffle(x: TensorLike, axis: int = 0, seed: Seed = None) -> Tensor:
    """`x` with its slices along an axis in a random order."""
    x = convert_to_tensor(x)
    return ops.gather(x, ops.argsort(uniform([sizes_of(x)[axis]], seed=seed)), axis=axis)
