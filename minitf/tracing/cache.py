"""The traces of one function, by the signature of their arguments.

Known sizes make the fastest plans, so each shape gets a trace of its own. But shapes may keep
changing, as with sentences. A cache can then *relax* them: after (32, 7) and (32, 9) it traces for
(32, None), which serves all further lengths.
"""

import threading
import warnings
import weakref
from collections.abc import Callable, Hashable
from typing import Any

from minitf.core import TensorSpec, nest
from minitf.tracing.concrete import ConcreteFunction
from minitf.tracing.dict_order import with_sorted_dicts
from minitf.tracing.signatures import Arguments, Weak, is_input, map_inputs, signature

MOST_TRACES = 256
_TRACES_WORTH_A_WARNING = 10


class TraceCache:
    """Finds or makes traces. With `relax_after`, only that many shapes get one of their own."""

    def __init__(self, name: str, relax_after: int | None) -> None:
        self.trace_count = 0
        self._name, self._relax_after, self._lock = name, relax_after, threading.RLock()
        self._traces: dict[Hashable, ConcreteFunction] = {}
        # For calls that differ only in sizes: how many shapes they had, and what those share.
        self._shapes: dict[Hashable, tuple[int, list[Any]]] = {}
        self._watches: dict[Hashable, list[Any]] = {}

    def traces(self) -> list[ConcreteFunction]:
        """Each trace once, the oldest first."""
        return list(dict.fromkeys(self._traces.copy().values()))

    def find(
        self, arguments: Arguments, trace: Callable[[Arguments], ConcreteFunction]
    ) -> tuple[ConcreteFunction, ConcreteFunction]:
        """The trace for this call and the one for later calls, which makes no variables."""
        key = signature(arguments)
        with self._lock:
            if (known := self._traces.get(key)) is not None:
                return known, known
            relaxed = self._relaxed(arguments)
            known = self._traces.pop(signature(relaxed), None)  # It goes back in as the newest.
            in_order = with_sorted_dicts(relaxed)
            if known is None and (other := self._traces.get(signature(in_order))) is not None:
                known = None if other.graph.uses_of_order else other
            first, later = (known, known) if known else self._new(relaxed, trace)
            # The trace may have changed a mutable argument, so its signature is taken again.
            for served in [relaxed, arguments] + [in_order] * (not later.graph.uses_of_order):
                self._keep(signature(served), later)
            while len(self._traces) > MOST_TRACES:
                self._forget(next(iter(self._traces.copy())))
        return first, later

    def _keep(self, key: Hashable, concrete: ConcreteFunction) -> None:
        """Keep a trace for as long as the objects in its signature live."""
        self._traces[key] = concrete
        objects = [part() for part in nest.flatten(key) if isinstance(part, Weak)]
        self._watches[key] = [weakref.ref(x, lambda _: self._forget(key)) for x in objects]

    def _forget(self, key: Hashable) -> None:
        self._traces.pop(key, None)
        self._watches.pop(key, None)

    def _relaxed(self, arguments: Arguments) -> Arguments:
        """`arguments`; or after enough shapes, specs with None for the sizes that have differed."""
        shapes = [x.shape.sizes for x in nest.flatten(arguments) if is_input(x)]
        if self._relax_after is None or None in shapes:
            return arguments
        ranks = signature(
            map_inputs(lambda x: TensorSpec([None] * len(x.shape), x.dtype), arguments)
        )
        count, shared = self._shapes.get(ranks, (0, shapes))
        shared = [[m if m == n else None for m, n in zip(*pair)] for pair in zip(shared, shapes)]
        self._shapes[ranks] = count + 1, shared
        if count < self._relax_after:
            return arguments
        rest = iter(shared)
        return map_inputs(lambda x: TensorSpec(next(rest), x.dtype), arguments)

    def _new(
        self, arguments: Arguments, trace: Callable[[Arguments], ConcreteFunction]
    ) -> tuple[ConcreteFunction, ConcreteFunction]:
        first = trace(arguments)
        later = trace(arguments) if first.graph.variables_made else first
        if later.graph.variables_made:
            raise ValueError(
                f"'{self._name}' makes a new variable, '{later.graph.variables_made[0].name}',"
                " on every call, but a tf.function runs its Python only once.\nMake the"
                " variable outside, or only if it does not exist yet."
            )
        self.trace_count += 1
        if self.trace_count == _TRACES_WORTH_A_WARNING and self._relax_after is None:
            warnings.warn(
                f"'{self._name}' has been traced {self.trace_count} times, and tracing is slow."
                " Each new Python value or tensor shape among its arguments needs a new trace."
                " Pass tensors in place of numbers, or give an input_signature with None for sizes"
                " that change.",
                stacklevel=5,
            )
        return first, later
