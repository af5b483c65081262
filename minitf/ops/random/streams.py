"""Random tensors that can be made again from a seed.

Each random op draws from a *stream*: a key, and a count of the numbers drawn so far. A session
keeps one stream for each op, so a new session with the same seeds draws the same numbers. The key
comes from two seeds, the global one of `set_seed` and the op's own. With neither, it is left to
chance.
"""

import contextlib
import os
from collections import OrderedDict
from collections.abc import Iterator
from typing import Any

import numpy as np

from minitf.core import EagerTensor, OpDef, Tensor, current_graph, define_op, dtypes
from minitf.ops.state.updates import update_atomically
from minitf_c.tensor import from_numpy, load, new_handle, store

_DEFAULT_GLOBAL_SEED = 87654321
MOST_EAGER_STREAMS = 1024  # A program may well give each of its steps another seed.


class _Seeds:
    """The global seed, and the streams of eager ops and of `tf.function`s."""

    seed: int | None = None
    streams: OrderedDict[int | None, EagerTensor] = OrderedDict()  # By own seed, in order of use.
    resets = 0  # Lets a function see that its streams must start again.
    traced = 0  # Random ops traced since the last reset; it tells them apart.
    salt = 0  # Tells the processes of a job apart.


def set_seed(seed: int | None) -> None:
    """Make the random ops that follow repeatable: those of the current graph, or the eager ones."""
    graph = current_graph()
    if graph is not None:
        graph.seed = seed
    else:
        _Seeds.seed, _Seeds.streams, _Seeds.traced = seed, OrderedDict(), 0
        _Seeds.resets += 1


@contextlib.contextmanager
def state_kept(streams: bool) -> Iterator[None]:
    """Undo what a `with` block traces, and with `streams` what it draws, to later random ops."""
    traced, before = _Seeds.traced, _Seeds.streams.copy()
    positions = [stream_position(stream) for stream in before.values()]
    try:
        yield
    finally:
        _Seeds.traced = traced
        if streams:
            _Seeds.streams = before
            for stream, position in zip(before.values(), positions):
                move_stream(stream, position)


@contextlib.contextmanager
def salted(salt: int) -> Iterator[None]:
    """Let the same seeds give other numbers in a `with` block, for each `salt` but 0."""
    before, _Seeds.salt = _Seeds.salt, salt * 1_000_003
    try:
        yield
    finally:
        _Seeds.salt = before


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
    streams = _Seeds.streams
    try:
        streams.move_to_end(seed)
        return streams[seed]
    except KeyError:
        stream = streams.setdefault(seed, new_stream(**_seeds(_Seeds.seed, seed, -1)))
    if len(streams) > MOST_EAGER_STREAMS:
        if None in streams:  # All ops without a seed share this one, so it always stays.
            streams.move_to_end(None)
        streams.popitem(last=False)
    return stream


def _leave_to_chance_again() -> None:
    """Or else all the children of a process would draw the same unseeded numbers."""
    if _Seeds.seed is None:
        _Seeds.streams.pop(None, None)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_to_chance_again)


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
    if _Seeds.salt and (seed is not None or (graph is None and _Seeds.seed is not None)):
        seed = (seed or 0) + _Seeds.salt
    if graph is None:
        return op(*inputs, eager_stream(seed), seed=0, seed2=0, **attrs)
    if graph.building_function and graph.seed is None:
        _Seeds.traced += 1
        return op(*inputs, **_seeds(_Seeds.seed, seed, _Seeds.traced + _Seeds.salt), **attrs)
    return op(*inputs, **_seeds(graph.seed, seed, graph.version), **attrs)


def next_bits(stream: EagerTensor, count: int) -> np.ndarray:
    """For references: the next `count` random 64-bit numbers of a stream."""
    step = np.array([0, count], np.uint64)
    ((key, first),) = update_atomically((stream,), lambda state: [state + step])
    return _bits_at(key, first + np.arange(count, dtype=np.uint64))


def define_random(type: str, inputs: str, **definition: Any) -> OpDef:
    """Define an op with `seed` and `seed2` attributes, which gets its stream as a last input."""
    return define_op(
        type,
        f"{inputs} *stream:resource",
        stateful=True,
        is_random=True,
        differentiable=False,
        **definition,
    )
