"""Trade time for memory: keep only a function's inputs, and run it again on the way back.

Of 49 layers in blocks of 7, that keeps 7 inputs and the inside of one block: 14 in place of 49.
The second run must be the first one over again. In eager mode each variable and random stream is
therefore wound back as it is touched, and put right afterwards. `loops/recomputation.py` has the
same for graphs.
"""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from minitf.autodiff.custom import with_gradient
from minitf.autodiff.loops.recomputation import recomputed_in_graph
from minitf.autodiff.tape import GradientTape
from minitf.control_flow import TensorArray, loops
from minitf.core import (
    EagerTensor,
    Node,
    Recorder,
    current_graph,
    listening,
    method_of,
    nest,
    paused,
    recording,
)
from minitf_c.tensor import key_of, load, store


class _FirstRun(Recorder):
    """Stands in for the `tapes`. It notes which of their tensors are used, and keeps no others."""

    def __init__(self, tapes: list[Recorder]) -> None:
        self.order, self._tapes = 1, tapes
        self.sources: dict[int, Any] = {}
        self.made: set[int] = set()  # The keys of what depends on them.
        self.states: dict[int, list[Any]] = defaultdict(list)  # For a handle: at each of its uses.

    def _is_watched(self, x: Any) -> bool:
        return x.dtype.is_differentiable and any(tape.follows((x,)) for tape in self._tapes)

    def follows(self, inputs: tuple[Any, ...]) -> bool:
        return any(key_of(x) in self.made or self._is_watched(x) for x in inputs)

    def record(self, op: Node) -> None:
        self.sources.update({key_of(x): x for x in op.inputs if self._is_watched(x)})
        self.made.update(map(key_of, op.outputs))

    def before_read(self, variable: Any, handle: Any) -> None:
        for tape in self._tapes:
            tape.before_read(variable, handle)
        self.before_effect((handle,))

    def before_effect(self, inputs: tuple[Any, ...]) -> None:
        for handle in _handles(inputs):
            self.states[key_of(handle)].append(load(handle))


class _SecondRun(Recorder):
    """Gives each use of a handle the state that it found in the first run."""

    def __init__(self, states: dict[int, list[Any]]) -> None:
        self.order, self._states = 1, {key: iter(values) for key, values in states.items()}
        self.present: dict[int, tuple[Any, Any]] = {}

    def before_read(self, variable: Any, handle: Any) -> None:
        self.before_effect((handle,))

    def before_effect(self, inputs: tuple[Any, ...]) -> None:
        for handle in _handles(inputs):
            self.present.setdefault(key_of(handle), (handle, load(handle)))
            if (state := next(self._states.get(key_of(handle), iter(())), None)) is not None:
                store(handle, state)


def _handles(inputs: tuple[Any, ...]) -> list[Any]:
    return [x for x in inputs if type(x) is EagerTensor and x.dtype.is_handle]


def _tensors_in(result: Any) -> list[Any]:
    """Its leaves, with the elements of each TensorArray."""
    return nest.flatten(
        nest.map_structure(lambda y: y.flow if isinstance(y, TensorArray) else y, result)
    )


def _recomputed_eagerly(call: Callable[[], Any]) -> Any:
    first = _FirstRun([recorder for recorder in listening() if recorder.order])
    with paused(), recording(first):
        result = call()
    leaves, sources, states = _tensors_in(result), list(first.sources.values()), first.states
    places = [i for i, y in enumerate(leaves) if key_of(y) in first.made and y.dtype.is_floating]

    def grad(*upstream: Any) -> list[Any]:
        second = _SecondRun(states)
        try:
            with recording(second), GradientTape(watch_accessed_variables=False) as tape:
                tape.watch(sources)
                again = _tensors_in(call())
        finally:
            for handle, state in second.present.values():
                store(handle, state)
        return tape.gradient([again[i] for i in places], sources, list(upstream))

    for i, y in zip(
        places, with_gradient([leaves[i] for i in places], sources, grad) if places else ()
    ):
        leaves[i] = y
    rest = iter(leaves)
    return nest.map_structure(
        lambda y: (
            y.with_flow([next(rest) for _ in y.flow]) if isinstance(y, TensorArray) else next(rest)
        ),
        result,
    )


@method_of(loops.Segments)
def recomputed(call: Callable[[], Any]) -> Any:
    """The result of `call()`, whose gradient makes the call again."""
    graph = current_graph()
    if graph is not None:
        return recomputed_in_graph(graph, call)
    return _recomputed_eagerly(call) if any(r.order for r in listening()) else call()


def recompute_grad(f: Callable[..., Any]) -> Callable[..., Any]:
    """`f`, which keeps only its inputs for the backward pass and then runs a second time.

    That run draws the same random numbers and leaves variables as they are. Gradients also reach
    the variables and tensors that `f` closes over.
    """

    @functools.wraps(f, updated=())
    def forgetful(*args: Any, **kwargs: Any) -> Any:
        return recomputed(lambda: f(*args, **kwargs))

    return forgetful
