"""A `tf.function` whose Python is gone. In place of running it, a trace imports a saved graph."""

import inspect
from collections.abc import Sequence
from typing import Any, NamedTuple

from minitf.core import TensorSpec, convert_to_tensor, current_graph, nest
from minitf.io.graph.building import Builder
from minitf.io.graph.functions import Library
from minitf.ops.state.variable import Variable
from minitf.tracing.concrete import ConcreteFunction
from minitf.tracing.function import Function
from minitf.tracing.signatures import Arguments, fitted, inputs_of, is_input, map_inputs, signature


class SavedTrace(NamedTuple):
    """A function of the library, with specs for what it takes and gives, and what it captured."""

    name: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    results: Any
    captured: list[Any]


class RestoredFunction(Function):
    """Runs the saved trace that fits its arguments. It cannot make others."""

    def __init__(
        self,
        name: str,
        parameters: inspect.Signature,
        saved: list[SavedTrace],
        library: Library,
        input_signature: Any = None,
    ) -> None:
        def restored(*args: Any, **kwargs: Any) -> Any:
            return self._import(args, kwargs)

        restored.__name__, vars(restored)["__signature__"] = name, parameters
        super().__init__(restored, input_signature, autograph=False)
        self._library = library
        # Of two that fit, the one that leaves less open comes first.
        self._saved = sorted(saved, key=lambda trace: _openness([trace.args, trace.kwargs]))

    @property
    def concrete_functions(self) -> list[ConcreteFunction]:
        """All of its traces."""
        return [self.get_concrete_function(*saved.args, **saved.kwargs) for saved in self._saved]

    def get_concrete_function(self, *args: Any, **kwargs: Any) -> ConcreteFunction:
        """The trace for these arguments; without any, its only one."""
        if not args and not kwargs and len(self._saved) == 1:
            args, kwargs = self._saved[0].args, self._saved[0].kwargs
        return super().get_concrete_function(*args, **kwargs)

    def _specs(self, saved: SavedTrace) -> Arguments:
        return super()._bind(saved.args, saved.kwargs)

    def _match(self, arguments: Arguments) -> tuple[SavedTrace, Arguments]:
        """The trace that takes `arguments` as they are, or else once they are converted."""
        for saved in self._saved:
            if _covers(self._specs(saved), arguments):
                return saved, arguments
        reasons = []
        for saved in self._saved:
            try:
                specs = self._specs(saved).items()
                return saved, {k: fitted(self._name, k, spec, arguments[k]) for k, spec in specs}
            except TypeError as error:
                reasons.append(f"\n  {error}")
        raise ValueError(
            f"None of the {len(reasons)} saved traces of '{self._name}' fits.{''.join(reasons)}\n"
            "Before saving, call it with such arguments, or give it an input_signature."
        )

    def _bind(self, args: Any, kwargs: Any) -> Arguments:
        return self._match(super()._bind(args, kwargs))[1]

    def _trace_for(self, arguments: Arguments) -> tuple[ConcreteFunction, ConcreteFunction]:
        return super()._trace_for(self._specs(self._match(arguments)[0]))

    def _import(self, args: Sequence[Any], kwargs: Any) -> Any:
        saved, arguments = self._match(super()._bind(args, kwargs))
        if (graph := current_graph()) is None:  # Tracing is off, but there is no Python to run.
            return self.get_concrete_function(*args, **kwargs).run(inputs_of(arguments))
        inputs = [x for x in nest.flatten([args, kwargs]) if is_input(x)]
        for x in saved.captured:
            if isinstance(x, Variable):
                x.read_value()  # So that tapes watch it, and the trace lists it.
            inputs.append(x.handle if isinstance(x, Variable) else x)
        inputs = [convert_to_tensor(x) for x in inputs]
        outputs = iter(Builder(graph, self._library).inline(saved.name, inputs))
        return map_inputs(lambda _: next(outputs), saved.results)


def _openness(specs: Any) -> tuple[int, int]:
    sizes = [x.shape.dims for x in nest.flatten(specs) if isinstance(x, TensorSpec)]
    return sizes.count(None), sum(list(dims or ()).count(None) for dims in sizes)


def _covers(specs: Arguments, arguments: Arguments) -> bool:
    """Whether the two have the same structure and plain values, and each tensor fits its spec."""
    wanted, given = nest.flatten_with_paths(specs), nest.flatten_with_paths(arguments)
    return [path for path, _ in wanted] == [path for path, _ in given] and all(
        is_input(x) and x.dtype == spec.dtype and x.shape.is_subtype_of(spec.shape)
        if is_input(spec)
        else signature(x) == signature(spec)
        for (_, spec), (_, x) in zip(wanted, given)
    )
