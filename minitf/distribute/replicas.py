"""What makes the processes replicas of one another.

A *mirrored* variable starts with the first process's value. It stays equal everywhere because each
process takes the same step, with the summed gradient. The first process also reads the data and
deals out the rows, so no two have to agree on how to shuffle.
"""

from __future__ import annotations

import contextlib
import contextvars
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import Recorder, Tensor, init_scope, listening, nest, recording
from minitf.distribute.all_reduce import sum_in_buckets
from minitf.distribute.world import world
from minitf.ops.random.streams import salted

IN_REPLICA = contextvars.ContextVar("in_replica", default=False)


def is_mirrored(variable: ops.Variable) -> bool:
    """Whether other processes have a copy of it."""
    return "_mirrored" in vars(variable)


def mirror(variable: ops.Variable) -> None:
    """Give it the first process's value."""
    if variable.initializer is not None:
        raise RuntimeError("tf.distribute needs eager variables, not those of a Session's graph.")
    with init_scope():
        what = f"make a variable of {variable.dtype.name} and shape {variable.shape}"
        variable.assign(world().broadcast(what, variable.numpy()))
    vars(variable)["_mirrored"] = True


class _Mirroring(Recorder):
    def after_creation(self, variable: ops.Variable) -> None:
        mirror(variable)


def mirroring() -> contextlib.AbstractContextManager[Any]:
    """Mirror the variables that a `with` block makes."""
    is_needed = world().size > 1 and not any(type(r) is _Mirroring for r in listening())
    return recording(_Mirroring()) if is_needed else contextlib.nullcontext()


@contextlib.contextmanager
def as_replica() -> Iterator[None]:
    """In a `with` block, work on this process's own rows, with its own random numbers."""
    before = IN_REPLICA.set(True)
    try:
        with mirroring(), salted(world().rank + 1):
            yield
    finally:
        IN_REPLICA.reset(before)


def summed_gradients(pairs: Sequence[tuple[Tensor, ops.Variable]]) -> Any:
    """For an optimizer: the pairs, with the gradients of all processes if they share a model."""
    if not (IN_REPLICA.get() or is_mirrored(pairs[0][1])):
        return pairs
    if alone := [variable.name for _, variable in pairs if not is_mirrored(variable)]:
        raise ValueError(f"Make {alone} inside strategy.scope(), so that all processes share them.")
    return list(zip(sum_in_buckets([g for g, _ in pairs]), [variable for _, variable in pairs]))


def _parts(batch: Any, pad: bool) -> list[tuple[Any, float]]:
    arrays = [x if x is None else np.asarray(x) for x in nest.flatten(batch)]
    shapes = [x.shape for x in arrays if x is not None]
    if () in shapes or len({shape[0] for shape in shapes}) != 1:
        raise ValueError(f"Only batches can be split among processes, not the shapes {shapes}.")
    count, parts = shapes[0][0], []
    for rows in np.array_split(np.arange(count), world().size):
        picks = rows if len(rows) or not pad else [0]
        part = nest.refill(batch, (x if x is None else x[picks] for x in arrays))
        parts.append((part, len(rows) / max(count, 1)))
    return parts


def dealt_out(batches: Iterable[Any], pad: bool = False) -> Iterator[tuple[Any, float]]:
    """This process's rows of each of the first one's batches, and their share of that batch.

    With `pad`, a process that is left with nothing gets one row, and the share 0.
    """
    job = world()
    parts = (_parts(batch, pad) for batch in (batches if job.rank == 0 else ()))
    while (own := job.scatter("take a batch", next(parts, [None] * job.size))) is not None:
        yield own
