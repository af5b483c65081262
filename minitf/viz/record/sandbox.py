"""Call a user's function for a picture, once, and leave its variables as they were."""

from typing import Any

from minitf.core import EagerTensor, GraphTensor, Operation, Recorder
from minitf.runtime.plan.compiler import Plan
from minitf.runtime.plan.resources import Resources, copy_handle
from minitf.tracing.function_graph import FunctionGraph, effects_among
from minitf_c.callers import users_frame, users_place
from minitf_c.tensor import load, store


class NeedsEagerMode(BaseException):
    """Python asked for a value inside a loop or a branch. No `except Exception` may swallow it."""


class ExampleGraph(FunctionGraph):
    """A trace for one example. If Python asks for a value, the graph so far runs on copies."""

    shows_every_layer = True  # Keras then makes an op for a layer that only passes its input on.

    def __init__(self) -> None:
        super().__init__("picture")
        self.values: dict[GraphTensor, EagerTensor] = {}
        self.resources, self._has_run = Resources(), 0
        self._opened_in = users_frame()

    def register(self, op: Operation) -> None:
        """Note the calls that are under way, as a tape does."""
        op.place = ("", *users_place(self._opened_in)[1:-1])
        super().register(op)

    def value_of(self, tensor: GraphTensor, use: str) -> EagerTensor:
        """Run what was added since the last such question."""
        if any(x not in self.values for x in self.inputs):
            return super().value_of(tensor, use)
        if self.scope.context is not None or tensor.context is not None:
            raise NeedsEagerMode
        for value, x in self.captures.values():
            if x not in self.values:
                self.values[x] = copy_handle(value) if value.dtype.is_handle else value
        new, self._has_run = self.operations_since(self._has_run), self.version
        feeds = [*{x: None for op in new for x in op.inputs if x in self.values}]
        ys = [y for op in new for y in op.outputs if y.context is None and y not in self.values]
        effects = [op for op in effects_among(new) if op.context is None]
        results = Plan(feeds, ys, effects, self.resources).run([self.values[x] for x in feeds])
        self.values.update(zip(ys, results))
        return self.values[tensor]

    def random_values(self) -> dict[GraphTensor, EagerTensor]:
        """What has been drawn already. The picture must show the numbers that Python saw."""
        return {y: value for y, value in self.values.items() if y.op.op_def.is_random}


class Undo(Recorder):
    """Keeps the value of each variable that eager code changes. Keeping one copies nothing."""

    def __init__(self) -> None:
        self._before: dict[int, tuple[Any, Any]] = {}

    def before_effect(self, inputs: tuple[Any, ...]) -> None:
        """Note the values, the first time."""
        for x in inputs:
            if x.dtype.is_handle:
                self._before.setdefault(id(x), (x, load(x)))

    def handles(self) -> list[EagerTensor]:
        """The variables that were changed."""
        return [handle for handle, _ in self._before.values()]

    def close(self) -> None:
        """Put them back."""
        for handle, value in self._before.values():
            store(handle, value)
