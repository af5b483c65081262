"""Uniform and normal numbers. They are not TensorFlow's, but follow the same distributions."""

from __future__ import annotations

from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    DType,
    DTypeLike,
    EagerTensor,
    Native,
    Node,
    OpDef,
    Shape,
    Spec,
    Tensor,
    TensorLike,
    as_dtype,
    convert_to_tensor,
    current_graph,
    dtypes,
    shape_from,
)
from minitf.ops.batching import Batch
from minitf.ops.random.streams import _bits_at, define_random, draw, next_bits

_UNIFORM, _NORMAL, _TRUNCATED_NORMAL = range(3)


def _normal(bits: np.ndarray) -> np.ndarray:
    radius = np.sqrt(-2 * np.log(((bits >> 32) + 0.5) / 2**32))
    return radius * np.cos(2 * np.pi * (bits & 0xFFFFFFFF) / 2**32)


def _for_each_example(op: Node, batch: Batch) -> Any:
    if any(batch.batched):
        return NotImplemented
    return ops.apply_like(op, [batch.before(batch.inputs[0]), *batch.inputs[1:]])


def _define_distribution(type: str, distribution: int) -> OpDef:
    def infer(
        shape: Spec, stream: Spec | None = None, *, dtype: DType, seed: int, seed2: int
    ) -> Spec:
        if not dtype.is_floating:
            raise TypeError(f"it draws floats, not {dtype.name}")
        return Spec(dtype, shape_from(shape))

    def reference(shape: np.ndarray, stream: EagerTensor, *, dtype: DType, **seeds: int) -> Any:
        bits = next_bits(stream, int(shape.prod()))
        if distribution == _UNIFORM:
            digits = np.finfo(dtype.numpy).nmant + 1
            return ((bits >> (64 - digits)) / 2**digits).reshape(shape.ravel())
        while distribution == _TRUNCATED_NORMAL and (far := abs(_normal(bits)) > 2).any():
            bits[far] = _bits_at(bits[far], 0)
        return _normal(bits).reshape(shape.ravel())

    return define_random(
        type,
        "shape:int",
        infer=infer,
        reference=reference,
        native=lambda *inputs, **attrs: Native("random", dict(distribution=distribution)),
        static="shape",
        batch_rule=_for_each_example,
    )


RandomUniform: OpDef = _define_distribution("RandomUniform", _UNIFORM)
RandomStandardNormal: OpDef = _define_distribution("RandomStandardNormal", _NORMAL)
TruncatedNormal: OpDef = _define_distribution("TruncatedNormal", _TRUNCATED_NORMAL)


def _whole_numbers(
    shape: np.ndarray, low: Any, high: Any, stream: EagerTensor, **seeds: int
) -> Any:
    if low >= high and shape.prod():
        raise ValueError(f"there is no whole number from {low} up to {high}")
    offsets = next_bits(stream, int(shape.prod())) % max(1, int(high) - int(low))
    return low + offsets.astype(low.dtype).reshape(shape.ravel())


def _infer_whole_numbers(
    shape: Spec, low: Spec, high: Spec, stream: Spec | None = None, *, seed: int, seed2: int
) -> Spec:
    low.shape.with_rank(0), high.shape.with_rank(0)
    return Spec(low.dtype, shape_from(shape))


RandomUniformInt: OpDef = define_random(
    "RandomUniformInt",
    "shape:int minval maxval",
    infer=_infer_whole_numbers,
    reference=_whole_numbers,
    accepts=(dtypes.int32, dtypes.int64),
    static="shape",
    batch_rule=_for_each_example,
)


def _is(value: Any, number: int) -> bool:
    return isinstance(value, (int, float)) and value == number


def _scaled(sample: Tensor, scale: Any, shift: Any, name: str) -> Tensor:
    if _is(scale, 1) and _is(shift, 0):
        return sample if current_graph() is None else ops.identity(sample, name)
    return ops.add(sample * scale, shift, name)


def random_uniform(
    shape: Shape,
    minval: TensorLike = 0,
    maxval: TensorLike | None = None,
    dtype: DTypeLike = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Numbers from `minval` up to, but not including, `maxval`, which is 1 by default."""
    dtype, name = as_dtype(dtype), name or "random_uniform"
    if dtype.is_integer:
        if maxval is None:
            raise ValueError("Random integers need a maxval.")
        bounds = [convert_to_tensor(bound, dtype) for bound in (minval, maxval)]
        return draw(RandomUniformInt, shape, *bounds, seed=seed, name=name)
    width = 1 if maxval is None else maxval
    width = width if _is(minval, 0) else convert_to_tensor(width, dtype) - minval
    return _scaled(draw(RandomUniform, shape, dtype=dtype, seed=seed), width, minval, name)


def random_normal(
    shape: Shape,
    mean: TensorLike = 0.0,
    stddev: TensorLike = 1.0,
    dtype: DTypeLike = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Numbers from a normal distribution."""
    sample = draw(RandomStandardNormal, shape, dtype=as_dtype(dtype), seed=seed)
    return _scaled(sample, stddev, mean, name or "random_normal")


def truncated_normal(
    shape: Shape,
    mean: TensorLike = 0.0,
    stddev: TensorLike = 1.0,
    dtype: DTypeLike = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Normal numbers, with any that lies over two standard deviations out drawn again."""
    sample = draw(TruncatedNormal, shape, dtype=as_dtype(dtype), seed=seed)
    return _scaled(sample, stddev, mean, name or "truncated_normal")
