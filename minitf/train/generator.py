"""`tf.random.Generator`: a stream of random numbers whose state is a variable.

Each draw takes a seed from a key and a counter, and moves the counter on. So a checkpoint saves
the stream, and a `tf.function` moves it on at every call.
"""

from __future__ import annotations

import os
import threading
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    DTypeLike,
    EagerTensor,
    Node,
    Shape,
    Spec,
    Tensor,
    TensorLike,
    define_op,
    dtypes,
    init_scope,
)
from minitf.distribute.replicas import IN_REPLICA, is_mirrored
from minitf.distribute.world import world
from minitf.ops.batching import Batch
from minitf.ops.state.variable_ops import value_of
from minitf.train.tracking import Stored, Trackable
from minitf_c.tensor import from_numpy, store

_ONE_AT_A_TIME = threading.Lock()


def _read_and_skip(handle: EagerTensor, alg: np.ndarray, delta: np.ndarray) -> np.ndarray:
    with _ONE_AT_A_TIME:
        state = value_of(handle).numpy()
        store(handle, from_numpy(state + [int(delta), 0, 0], dtypes.int64.kind))
    return state


RngReadAndSkip = define_op(
    "RngReadAndSkip",
    "resource:resource alg:int32 delta:uint64",
    infer=lambda *inputs: Spec(dtypes.int64, [3]),
    reference=_read_and_skip,
    stateful=True,
    differentiable=False,
)


@RngReadAndSkip.batch
def _(op: Node, batch: Batch) -> Any:
    handle, alg, _ = batch.inputs
    deltas = ops.cast(batch.spread(2), dtypes.int64)
    first = RngReadAndSkip(handle, alg, ops.cast(ops.reduce_sum(deltas), dtypes.uint64))
    return first + ops.cumsum(deltas, exclusive=True)[:, None] * [1, 0, 0]


class Generator(Trackable):
    """Make one with `from_seed` or `from_non_deterministic_state`. `alg` is only a hint."""

    algorithm = 1
    _state_var = Stored("_state_var")

    def __init__(
        self, copy_from: Generator | None = None, state: TensorLike | None = None, alg: Any = None
    ) -> None:
        if (copy_from is None) == (state is None):
            raise ValueError("A Generator needs copy_from or a state. Or use Generator.from_seed.")
        first = ops.cast(state if copy_from is None else copy_from.state, dtypes.int64)  # type: ignore[arg-type]
        self._state_var = ops.Variable(ops.ensure_shape(first, [3]), False, name="StateVar")

    @classmethod
    def from_seed(cls, seed: int, alg: Any = None) -> Generator:
        """The generator that always gives the same numbers for `seed`."""
        return cls(state=_state_for(seed))

    @classmethod
    def from_state(cls, state: TensorLike, alg: Any = None) -> Generator:
        """The generator that goes on from `state`."""
        return cls(state=state)

    @classmethod
    def from_non_deterministic_state(cls, alg: Any = None) -> Generator:
        """A generator that starts by chance."""
        return cls.from_seed(int.from_bytes(os.urandom(8), "little"))

    @property
    def state(self) -> ops.Variable:
        """The variable that says where the stream is."""
        return self._state_var

    def reset(self, state: TensorLike) -> None:
        """Go on from `state`."""
        self._state_var.assign(state)

    def reset_from_seed(self, seed: int) -> None:
        """Start again, as `from_seed` does."""
        self.reset(_state_for(seed))

    def skip(self, delta: TensorLike) -> Tensor:
        """Leave out `delta` draws, and return the state before that."""
        return RngReadAndSkip(self._state_var.handle, 1, ops.cast(delta, dtypes.uint64))

    def _seed(self) -> Tensor:
        seed = self.skip(1)[::2]
        if IN_REPLICA.get() and is_mirrored(self._state_var):  # One state, but a stream for each.
            return ops.fold_in(seed, world().rank)
        return seed

    def normal(
        self,
        shape: Shape,
        mean: TensorLike = 0.0,
        stddev: TensorLike = 1.0,
        dtype: DTypeLike = dtypes.float32,
        name: str | None = None,
    ) -> Tensor:
        """Numbers from a normal distribution."""
        return ops.stateless_normal(shape, self._seed(), mean, stddev, dtype, name)

    def truncated_normal(
        self,
        shape: Shape,
        mean: TensorLike = 0.0,
        stddev: TensorLike = 1.0,
        dtype: DTypeLike = dtypes.float32,
        name: str | None = None,
    ) -> Tensor:
        """Normal numbers, none over two standard deviations out."""
        return ops.stateless_truncated_normal(shape, self._seed(), mean, stddev, dtype, name)

    def uniform(
        self,
        shape: Shape,
        minval: TensorLike | None = 0,
        maxval: TensorLike | None = None,
        dtype: DTypeLike = dtypes.float32,
        name: str | None = None,
    ) -> Tensor:
        """Numbers from `minval` up to, but not including, `maxval`."""
        return ops.stateless_uniform(shape, self._seed(), minval, maxval, dtype, name)

    def make_seeds(self, count: int = 1) -> Tensor:
        """Seeds for the stateless functions, one in each column."""
        return self.uniform([2, count], None, None, dtypes.int64)

    def split(self, count: int = 1) -> list[Generator]:
        """New generators, whose numbers are independent of each other's and of this one's."""
        keys = self.uniform([count, 1], None, None, dtypes.int64)
        return [Generator(state=state) for state in ops.unstack(ops.pad(keys, [[0, 0], [2, 0]]))]


def _state_for(seed: Any) -> Any:
    key = seed if isinstance(seed, Tensor) else np.uint64(int(seed) % 2**64).view(np.int64)
    return ops.pad(ops.cast(ops.reshape(key, [1]), dtypes.int64), [[2, 0]])


_global: list[Generator] = []


def get_global_generator() -> Generator:
    """The generator that all may share. It starts by chance, unless one has been set."""
    if not _global:
        with init_scope():
            _global.append(Generator.from_non_deterministic_state())
    return _global[0]


def set_global_generator(generator: Generator) -> None:
    """Replace the global generator. A function that is traced already keeps the old one."""
    _global[:] = [generator]
