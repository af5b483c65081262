"""One trace of a `tf.function`: a graph, its plan, and the way to call it."""

from collections.abc import Callable
from typing import Any

from minitf.control_flow import TensorArray
from minitf.core import EagerTensor, Recorder, nest, thread_state
from minitf.ops.random.streams import seed_resets
from minitf.ops.state.variable import Variable
from minitf.runtime.plan.resources import Resources
from minitf.tracing.computation import Computation
from minitf.tracing.function_graph import FunctionGraph
from minitf_c.tensor import list_items


class ConcreteFunction:
    """A function for one signature. `graph` is what the trace built."""

    def __init__(self, graph: FunctionGraph, call: Callable[..., Any]) -> None:
        self.graph, self.resources = graph, Resources()
        self._call = call
        self._captured = [value for value, _ in graph.captures.values()]
        self._feeds = graph.inputs + [placeholder for _, placeholder in graph.captures.values()]
        self._leaves = nest.flatten(graph.structured_outputs)
        self._all_tensors = len(self._leaves) == sum(
            not isinstance(y, (TensorArray, type(None))) for y in self._leaves
        )
        self._computation = Computation(graph, self._feeds, graph.outputs, self.resources)
        self._streams: tuple[EagerTensor, ...] | None = None
        self._seed_resets = seed_resets()

    @property
    def name(self) -> str:
        """The name of the Python function."""
        return self.graph.name

    @property
    def inputs(self) -> list[Any]:
        """The placeholders for the arguments, then those for what was captured."""
        return list(self._feeds)

    @property
    def outputs(self) -> list[Any]:
        """The tensors that it returns, flat."""
        return self.graph.outputs

    @property
    def structured_outputs(self) -> Any:
        """The tensors that it returns, nested as it returns them."""
        return self.graph.structured_outputs

    @property
    def variables(self) -> tuple[Variable, ...]:
        """The variables that it reads."""
        return tuple(self.graph.variables_read.values())

    @property
    def trainable_variables(self) -> tuple[Variable, ...]:
        """The trainable variables that it reads."""
        return tuple(variable for variable in self.variables if variable.trainable)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Run it, on arguments that fit the signature that it was traced for."""
        return self._call(self, args, kwargs)

    def run(self, tensors: list[EagerTensor]) -> Any:
        """Run it on one eager tensor for each of `graph.inputs`."""
        state = thread_state()
        if state.observer is not None:
            state.observer("call", self.graph)
        if self._seed_resets != seed_resets():
            self._seed_resets = seed_resets()
            self.resources.restart_streams()
        values = tensors + self._captured
        if state.recorders:
            self._announce(values, state.recorders)
            results = self._computation.run(values)
        else:
            results = self._computation.plan.run(values)
        leaves = iter(results)
        if not self._all_tensors:
            leaves = iter(
                [None if y is None else _as_result(y, next(leaves)) for y in self._leaves]
            )
        return nest.refill(self.graph.structured_outputs, leaves)

    def _announce(self, values: list[EagerTensor], recorders: tuple[Recorder, ...]) -> None:
        """Tell the recorders which variables and random streams the call is about to use."""
        if self._streams is None:
            draws = [op for op in self.graph.get_operations() if op.op_def.is_random]
            self._streams = tuple(map(self.resources.handle, draws))
        changed = (*values, *self._streams) if self.graph.effects else self._streams
        for recorder in recorders:
            for variable in self.variables:
                recorder.before_read(variable, variable.handle)
            recorder.before_effect(changed)

    def __repr__(self) -> str:
        arguments = ", ".join(f"{x.op.name}: {x.dtype.name} {x.shape}" for x in self.graph.inputs)
        return f"<ConcreteFunction {self.name}({arguments})>"


def _as_result(traced: Any, value: EagerTensor) -> Any:
    return traced.with_flow(list_items(value)) if isinstance(traced, TensorArray) else value
