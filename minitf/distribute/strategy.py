"""TensorFlow's strategies, with one replica in each process.

>>> strategy = MirroredStrategy()
>>> with strategy.scope():
...     w = ops.Variable(3.0)
>>> float(strategy.reduce("SUM", strategy.run(lambda: w * 2), axis=None))
6.0
"""

from __future__ import annotations

import contextlib
import contextvars
import enum
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from minitf import ops
from minitf.core import Nest, Tensor, TensorLike, TensorSpec, convert_to_tensor, nest
from minitf.distribute.all_reduce import AllReduce, sum_in_buckets
from minitf.distribute.replicas import IN_REPLICA, as_replica, dealt_out, mirroring
from minitf.distribute.world import World, world


class ReduceOp(enum.Enum):
    """How the values of the replicas become one. Its name in any case serves as well."""

    SUM = "SUM"
    MEAN = "MEAN"


def _is_mean(reduce_op: ReduceOp | str) -> bool:
    return ReduceOp(reduce_op.upper() if isinstance(reduce_op, str) else reduce_op) is ReduceOp.MEAN


class Strategy:
    """The default strategy, under which a process is on its own."""

    _job = World()

    @property
    def num_replicas_in_sync(self) -> int:
        """The number of processes."""
        return self._job.size

    @contextlib.contextmanager
    def _current(self, block: contextlib.AbstractContextManager[Any]) -> Iterator[Strategy]:
        before = _CURRENT.set(self)
        try:
            with block if self._job.size > 1 else contextlib.nullcontext():
                yield self
        finally:
            _CURRENT.reset(before)

    def scope(self) -> contextlib.AbstractContextManager[Strategy]:
        """The variables, models and metrics that a `with` block makes are shared by all."""
        return self._current(mirroring() if self._job.size > 1 else contextlib.nullcontext())

    def run(
        self,
        fn: Callable[..., Any],
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        """This process's result of `fn`. An optimizer in it adds up the gradients of all."""
        with self._current(as_replica()):
            return fn(*args, **kwargs or {})

    def _sum(self, x: TensorLike) -> Tensor:
        return AllReduce(x) if self._job.size > 1 else convert_to_tensor(x)

    def reduce(self, reduce_op: ReduceOp | str, value: Nest[TensorLike], axis: int | None) -> Any:
        """The sum or the mean over all processes, and over `axis` too unless that is None."""

        def reduced(x: TensorLike) -> Tensor:
            total = self._sum(x if axis is None else ops.reduce_sum(x, axis))
            if not _is_mean(reduce_op):
                return total
            count = self._job.size if axis is None else self._sum(ops.shape(x)[axis])
            return total / ops.cast(count, total.dtype)

        return nest.map_structure(reduced, value)

    def gather(self, value: Nest[TensorLike], axis: int) -> Any:
        """The numbers of all processes, joined along `axis`."""

        def gathered(x: TensorLike) -> Tensor:
            # Each process puts zeros in the others' places, and the sum has everything.
            x, job = convert_to_tensor(x), self._job
            sizes = self._sum(ops.one_hot(job.rank, job.size, dtype="int32") * ops.shape(x)[axis])
            around = [ops.reduce_sum(sizes[: job.rank]), ops.reduce_sum(sizes[job.rank + 1 :])]
            along = ops.one_hot(range(x.ndim)[axis], x.ndim, dtype="int32")
            padded = ops.pad(x, along[:, None] * ops.stack(around))
            return (
                self._sum(ops.cast(padded, "int32")) > 0 if x.dtype.is_bool else self._sum(padded)
            )

        return nest.map_structure(gathered, value)

    def experimental_local_results(self, value: Any) -> tuple[Any]:
        """The values of this process's replicas, of which there is one."""
        return (value,)

    def experimental_distribute_dataset(self, dataset: Any) -> Any:
        """This process's rows of each batch, perhaps none. The first process reads the data."""
        if self._job.size == 1:
            return dataset
        specs = nest.map_structure(
            lambda spec: TensorSpec([None] + spec.shape[1:], spec.dtype), dataset.element_spec
        )
        return dataset.from_generator(
            lambda: (part for part, _ in dealt_out(dataset)), output_signature=specs
        )


class MultiWorkerMirroredStrategy(Strategy):
    """One replica in each process that `mpiexec` has started, on any number of machines."""

    def __init__(self) -> None:
        self._job = world()


class MirroredStrategy(MultiWorkerMirroredStrategy):
    """The same as `MultiWorkerMirroredStrategy`: the launcher decides where the processes are."""

    def __init__(self, devices: Sequence[Any] | None = None) -> None:
        super().__init__()
        if devices and len(devices) != self._job.size:
            warnings.warn(
                f"minitf has a replica for each process, here {self._job.size}, and not for each"
                f" device. For {len(devices)}, start the program with mpiexec -n {len(devices)}.",
                stacklevel=2,
            )


class ReplicaContext:
    """What a function in `strategy.run` can ask about its replica."""

    def __init__(self, strategy: Strategy) -> None:
        self.strategy, self.num_replicas_in_sync = strategy, strategy.num_replicas_in_sync
        self.replica_id_in_sync_group = ops.constant(strategy._job.rank)

    def all_reduce(self, reduce_op: ReduceOp | str, value: Nest[TensorLike]) -> Any:
        """The sum or the mean over all processes. It has a gradient."""
        count, leaves = self.num_replicas_in_sync, list(map(convert_to_tensor, nest.flatten(value)))
        totals = sum_in_buckets(leaves) if count > 1 else leaves
        return nest.refill(value, (x / count if _is_mean(reduce_op) else x for x in totals))

    def all_gather(self, value: Nest[TensorLike], axis: int) -> Any:
        """The strategy's `gather`. It has a gradient."""
        return self.strategy.gather(value, axis)


_ALONE = Strategy()
_CURRENT = contextvars.ContextVar("strategy", default=_ALONE)


def get_strategy() -> Strategy:
    """The strategy whose `scope` or `run` this is in, or else the default one."""
    return _CURRENT.get()


def has_strategy() -> bool:
    """Whether this is in a strategy's `scope` or `run`."""
    return get_strategy() is not _ALONE


def get_replica_context() -> ReplicaContext | None:
    """This replica's context. In the `scope` of several processes, outside `run`, it is None."""
    strategy = get_strategy()
    is_replica = IN_REPLICA.get() or strategy.num_replicas_in_sync == 1
    return ReplicaContext(strategy) if is_replica else None


def compute_average_loss(
    per_example_loss: TensorLike,
    sample_weight: TensorLike | None = None,
    global_batch_size: TensorLike | None = None,
) -> Tensor:
    """This process's part of the mean loss. By default, the rows of all processes are counted."""
    losses = convert_to_tensor(per_example_loss)
    if losses.ndim == 0:
        raise ValueError("compute_average_loss needs a loss for each example: reduction='none'.")
    if global_batch_size is None:
        global_batch_size = get_strategy()._sum(ops.shape(losses)[0])
    if sample_weight is not None:
        weights = ops.cast(sample_weight, losses.dtype)
        if weights.ndim == losses.ndim + 1:
            weights = ops.squeeze(weights, -1)
        losses *= weights[(..., *[None] * (losses.ndim - weights.ndim))]
    return ops.divide_no_nan(ops.reduce_sum(losses), ops.cast(global_batch_size, losses.dtype))


def scale_regularization_loss(regularization_loss: TensorLike) -> Tensor:
    """This process's part of a penalty that every process computes."""
    return ops.reduce_sum(regularization_loss) / get_strategy().num_replicas_in_sync
