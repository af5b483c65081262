"""A model's step as a `tf.function`, traced for each shape of batch."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from minitf.core import TensorSpec, nest
from minitf.keras.engine.layer import converted
from minitf.tracing.function import function, functions_run_eagerly

_MOST_EXACT_TRACES = 4


class CompiledStep:
    """Calls `step(batch)` as a graph.

    Known sizes make the fastest plans, so the first few shapes get a trace each. If shapes keep
    changing, as with sentences, the sizes that have differed are left open.
    """

    def __init__(self, step: Callable[[Any], Any]) -> None:
        self._step = step
        self._traces: dict[Any, Any] = {}  # By the dtypes and shapes of a batch.
        self._open_traces: dict[Any, Any] = {}

    def __call__(self, batch: Any) -> Any:
        """The step's result for a batch of eager tensors."""
        if functions_run_eagerly():
            return self._step(batch)
        leaves = nest.flatten_with_paths(batch)
        key = tuple([(path, x.dtype, x.dims) for path, x in leaves if x is not None])
        if key not in self._traces:
            self._traces[key] = self._trace(batch, self._widened(key))
        return self._traces[key](*[x for _, x in leaves if x is not None])

    def _widened(self, key: Any) -> Any:
        def outline(key: Any) -> list[Any]:
            return [(path, dtype, len(dims)) for path, dtype, dims in key]

        alike = [other for other in self._traces if outline(other) == outline(key)]
        if len(alike) < _MOST_EXACT_TRACES:
            return key
        widened = []
        for i, (path, dtype, dims) in enumerate(key):
            same = [all(other[i][2][axis] == n for other in alike) for axis, n in enumerate(dims)]
            widened.append((path, dtype, tuple(n if s else None for n, s in zip(dims, same))))
        return tuple(widened)

    def _trace(self, batch: Any, key: Any) -> Any:
        present = nest.map_structure(lambda x: x is not None, batch)

        def step(*tensors: Any) -> Any:
            rest = iter(tensors)
            data = nest.map_structure(lambda there: next(rest) if there else None, present)
            return converted(self._step)(data)

        if key not in self._open_traces:
            specs = [TensorSpec(dims, dtype) for _, dtype, dims in key]
            self._open_traces[key] = function(step, specs, autograph=False)
        return self._open_traces[key]
