"""Random numbers that are a pure function of a seed, which is a pair of integers.

The same seed always gives the same numbers, so a program hands out seeds, with `split` and
`fold_in`, where it would otherwise keep a stream.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    DType,
    DTypeLike,
    OpDef,
    Shape,
    Spec,
    Tensor,
    TensorLike,
    as_dtype,
    convert_to_tensor,
    define_op,
    dtypes,
    to_eager,
)
from minitf.ops import batching
from minitf.ops.random import distributions
from minitf.ops.random.streams import new_stream
from minitf_c.eager import compute


def _define(type: str, inputs: str, twin: OpDef) -> OpDef:
    """The op that draws as `twin` does, from a stream that starts at the seed each time."""

    def infer(shape: Spec, seed: Spec, *bounds: Spec, **attrs: DType) -> Any:
        if not seed.shape.is_compatible_with([2]):
            raise ValueError(f"the seed must be two integers, as in [1, 2], not shape {seed.shape}")
        return twin.infer(shape, *bounds, **attrs, seed=0, seed2=0)

    def reference(shape: np.ndarray, seed: np.ndarray, *bounds: np.ndarray, **attrs: DType) -> Any:
        seeds = seed.tolist() if seed.any() else (2**63, 0)  # Two zeros would mean "by chance".
        given = (*(to_eager(x, None) for x in (shape, *bounds)), new_stream(*seeds))
        return compute(twin.routine({**attrs, "seed": 0, "seed2": 0}, len(given)), given)[0]

    return define_op(
        type,
        inputs,
        infer=infer,
        reference=reference,
        accepts=twin.accepts,
        static="shape",
        differentiable=False,
        batch_rule=batching.each_example,
    )


_INPUTS = "shape:int seed:int"
StatelessRandomUniform = _define("StatelessRandomUniform", _INPUTS, distributions.RandomUniform)
StatelessRandomNormal = _define(
    "StatelessRandomNormal", _INPUTS, distributions.RandomStandardNormal
)
StatelessTruncatedNormal = _define(
    "StatelessTruncatedNormal", _INPUTS, distributions.TruncatedNormal
)
StatelessRandomUniformInt = _define(
    "StatelessRandomUniformInt", f"{_INPUTS} minval maxval", distributions.RandomUniformInt
)


def stateless_uniform(
    shape: Shape,
    seed: TensorLike,
    minval: TensorLike | None = 0,
    maxval: TensorLike | None = None,
    dtype: DTypeLike = dtypes.float32,
    name: str | None = None,
    alg: Any = "auto_select",
) -> Tensor:
    """`uniform`, from a seed. Integers without bounds take any value. `alg` is only a hint."""
    dtype = as_dtype(dtype)
    if dtype.is_integer:
        if (minval is None) != (maxval is None):
            raise ValueError("Random integers need a maxval; or None for both bounds.")
        bounds = (dtype.min, dtype.max) if maxval is None else (minval, maxval)
        low, high = (convert_to_tensor(bound, dtype) for bound in bounds)
        return StatelessRandomUniformInt(shape, seed, low, high, name=name)
    low, high = (convert_to_tensor(x, dtype) for x in (minval, 1 if maxval is None else maxval))
    return ops.add(StatelessRandomUniform(shape, seed, dtype=dtype) * (high - low), low, name)


def stateless_normal(
    shape: Shape,
    seed: TensorLike,
    mean: TensorLike = 0.0,
    stddev: TensorLike = 1.0,
    dtype: DTypeLike = dtypes.float32,
    name: str | None = None,
    alg: Any = "auto_select",
) -> Tensor:
    """`normal`, from a seed. `alg` is only a hint."""
    return ops.add(StatelessRandomNormal(shape, seed, dtype=as_dtype(dtype)) * stddev, mean, name)


def stateless_truncated_normal(
    shape: Shape,
    seed: TensorLike,
    mean: TensorLike = 0.0,
    stddev: TensorLike = 1.0,
    dtype: DTypeLike = dtypes.float32,
    name: str | None = None,
    alg: Any = "auto_select",
) -> Tensor:
    """`truncated_normal`, from a seed. `alg` is only a hint."""
    return ops.add(
        StatelessTruncatedNormal(shape, seed, dtype=as_dtype(dtype)) * stddev, mean, name
    )


def stateless_categorical(
    logits: TensorLike,
    num_samples: TensorLike,
    seed: TensorLike,
    dtype: DTypeLike = dtypes.int64,
    name: str | None = None,
) -> Tensor:
    """`categorical`, from a seed."""
    logits = ops.cast(ops.ensure_shape(logits, [None, None]), dtypes.float64)
    ends = ops.cumsum(ops.exp(logits - ops.reduce_max(logits, 1, keepdims=True)), 1)
    points = stateless_uniform([ops.shape_of(logits)[0], num_samples], seed, dtype=dtypes.float64)
    return ops.searchsorted(ends, points * ends[:, -1:], "right", dtype, name)


def split_seed(seed: TensorLike, num: TensorLike = 2, alg: Any = "auto_select") -> Tensor:
    """`num` new seeds, one in each row. `alg` is only a hint."""
    seed = convert_to_tensor(seed)
    return stateless_uniform([num, 2], seed, None, None, seed.dtype)


def fold_in(seed: TensorLike, data: TensorLike, alg: Any = "auto_select") -> Tensor:
    """A new seed for each integer `data`, such as the step. `alg` is only a hint."""
    seed = convert_to_tensor(seed)
    first = stateless_uniform([], seed, None, None, seed.dtype)
    return ops.stack([first, ops.cast(data, seed.dtype)])
