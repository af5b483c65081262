"""Random tensors that can be made again from a seed.

Each random op draws from a *stream*: a key, and a count of the numbers drawn so far. A session
keeps one stream for each op, so a new session with the same seeds draws the same numbers. The key
comes from two seeds, the global one of `set_seed` and the op's own. With neither, it is left to
chance. The numbers are not TensorFlow's, but they follow the same distributions.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from minitf import ops
from minitf.framework import (
    DType,
    EagerTensor,
    Native,
    OpDef,
    Spec,
    Tensor,
    as_dtype,
    convert_to_tensor,
    define_op,
    dtypes,
)
from minitf.ops.shapes import shape_from
from minitf_c.dispatch import current_graph
from minitf_c.tensor import from_numpy, load, new_handle, store

__all__ = ["random_normal", "random_uniform", "set_seed", "truncated_normal"]

_UNIFORM, _NORMAL, _TRUNCATED_NORMAL = range(3)
_DEFAULT_GLOBAL_SEED = 87654321


class _Seeds:
    """The global seed, and the streams of eager ops and of `tf.function`s."""

    seed: int | None = None
    streams: dict[int | None, EagerTensor] = {}  # By the op's own seed.
    resets = 0  # Lets a function see that its streams must start again.
    traced = 0  # Random ops traced since the last reset; it tells them apart.


def set_seed(seed: int | None) -> None:
    """Make the random ops that follow repeatable: those of the current graph, or the eager ones."""
    graph = current_graph()
    if graph is not None:
        graph.seed = seed
    else:
        _Seeds.seed, _Seeds.streams, _Seeds.traced = seed, {}, 0
        _Seeds.resets += 1


@contextlib.contextmanager
def state_kept(streams: bool) -> Iterator[None]:
    """Undo what a `with` block traces, and with `streams` what it draws, to later random ops."""
    traced, before = _Seeds.traced, dict(_Seeds.streams)
    positions = [stream_position(stream) for stream in before.values()]
    try:
        yield
    finally:
        _Seeds.traced = traced
        if streams:
            _Seeds.streams = before
            for stream, position in zip(before.values(), positions):
                move_stream(stream, position)


def seed_resets() -> int:
    """How often the eager seed has been set."""
    return _Seeds.resets


def _bits_at(key: Any, positions: Any) -> np.ndarray:
    """SplitMix64: well-mixed bits for each position."""
    z = (
        np.asarray(key, np.uint64)
        + (np.atleast_1d(positions).astype(np.uint64) + 1) * 0x9E3779B97F4A7C15
    )
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB
    return z ^ (z >> 31)


def stream_start(seed: int, seed2: int) -> EagerTensor:
    """The first state of the stream for two seeds. Two zeros mean "leave it to chance"."""
    if seed == seed2 == 0:
        seed = int.from_bytes(os.urandom(8), "little")
    key = _bits_at(_bits_at(seed % 2**64, 0), np.uint64(seed2 % 2**64))[0]
    return from_numpy(np.array([key, 0], np.uint64), dtypes.uint64.kind)


def new_stream(seed: int, seed2: int) -> EagerTensor:
    """The handle of a new stream."""
    handle = new_handle(dtypes.uint64.kind)
    store(handle, stream_start(seed, seed2))
    return handle


def stream_position(stream: EagerTensor) -> int:
    """How many numbers a stream has given out."""
    return int(load(stream).numpy()[1])


def move_stream(stream: EagerTensor, position: int) -> None:
    """Make a stream go on as if it had given out `position` numbers."""
    key = load(stream).numpy()[0]
    store(stream, from_numpy(np.array([key, position], np.uint64), dtypes.uint64.kind))


def eager_stream(seed: int | None) -> EagerTensor:
    """The stream that eager ops with this seed of their own draw from."""
    if seed not in _Seeds.streams:
        _Seeds.streams[seed] = new_stream(**_seeds(_Seeds.seed, seed, -1))
    return _Seeds.streams[seed]


def eager_seeds() -> tuple[int | None, list[int | None]]:
    """The global seed, and the own seeds of the eager streams that are in use."""
    return _Seeds.seed, list(_Seeds.streams)


def _seeds(global_seed: int | None, own: int | None, substitute: int) -> dict[str, Any]:
    if global_seed is None and own is None:
        return {"seed": 0, "seed2": 0}
    first = _DEFAULT_GLOBAL_SEED if global_seed is None else int(global_seed)
    second = substitute if own is None else int(own)
    return {"seed": first, "seed2": 2**31 - 1 if first == second == 0 else second}


def draw(op: OpDef, *inputs: Any, seed: int | None, **attrs: Any) -> Tensor:
    """Apply a random op. An eager one is handed its stream; a plan hands one to a graph's."""
    graph = current_graph()
    if graph is None:
        return op(*inputs, eager_stream(seed), seed=0, seed2=0, **attrs)
    if graph.building_function and graph.seed is None:
        _Seeds.traced += 1
        return op(*inputs, **_seeds(_Seeds.seed, seed, _Seeds.traced), **attrs)
    return op(*inputs, **_seeds(graph.seed, seed, graph.version), **attrs)


def next_bits(stream: EagerTensor, count: int) -> np.ndarray:
    """For references: the next `count` random 64-bit numbers of a stream."""
    key, first = load(stream).numpy()
    store(stream, from_numpy(np.array([key, int(first) + count], np.uint64), dtypes.uint64.kind))
    return _bits_at(key, first + np.arange(count, dtype=np.uint64))


def _normal(bits: np.ndarray) -> np.ndarray:
    radius = np.sqrt(-2 * np.log(((bits >> 32) + 0.5) / 2**32))
    return radius * np.cos(2 * np.pi * (bits & 0xFFFFFFFF) / 2**32)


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
        native=lambda *inputs, **attrs: Native("random", [distribution]),
        static="shape",
    )


def define_random(type: str, inputs: str, **definition: Any) -> OpDef:
    """Define an op with `seed` and `seed2` attributes, which gets its stream as a last input."""
    return define_op(
        type, f"{inputs} *stream:resource", stateful=True, differentiable=False, **definition
    )


RandomUniform = _define_distribution("RandomUniform", _UNIFORM)
RandomStandardNormal = _define_distribution("RandomStandardNormal", _NORMAL)
TruncatedNormal = _define_distribution("TruncatedNormal", _TRUNCATED_NORMAL)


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


RandomUniformInt = define_random(
    "RandomUniformInt",
    "shape:int minval maxval",
    infer=_infer_whole_numbers,
    reference=_whole_numbers,
    accepts=(dtypes.int32, dtypes.int64),
    static="shape",
)


def _is(value: Any, number: int) -> bool:
    return isinstance(value, (int, float)) and value == number


def _scaled(sample: Tensor, scale: Any, shift: Any, name: str) -> Tensor:
    if _is(scale, 1) and _is(shift, 0):
        return sample if current_graph() is None else ops.identity(sample, name)
    return ops.add(sample * scale, shift, name)


def random_uniform(
    shape: Any,
    minval: Any = 0,
    maxval: Any = None,
    dtype: Any = dtypes.float32,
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
    shape: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Numbers from a normal distribution."""
    sample = draw(RandomStandardNormal, shape, dtype=as_dtype(dtype), seed=seed)
    return _scaled(sample, stddev, mean, name or "random_normal")


def truncated_normal(
    shape: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Normal numbers, with any that lies over two standard deviations out drawn again."""
    sample = draw(TruncatedNormal, shape, dtype=as_dtype(dtype), seed=seed)
    return _scaled(sample, stddev, mean, name or "truncated_normal")
