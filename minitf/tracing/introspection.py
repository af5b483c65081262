"""What a trace says of itself: the arguments that it takes, and the results that it gives."""

import importlib
import inspect
from collections.abc import Callable
from typing import Any

from minitf.core import TensorSpec, nest
from minitf.tracing.concrete import ConcreteFunction
from minitf.tracing.function_graph import FunctionGraph
from minitf.tracing.signatures import Arguments, Weak, map_inputs


class _Text(str):
    """Text that a signature shows without quotes."""

    __repr__ = str.__str__


class Trace(ConcreteFunction):
    """A `ConcreteFunction` that knows the Python signature, and the arguments, it was made for."""

    def __init__(
        self,
        graph: FunctionGraph,
        call: Callable[..., Any],
        parameters: inspect.Signature,
        specs: Arguments,
    ) -> None:
        super().__init__(graph, call)
        self._parameters, self._specs = parameters, specs

    def _traced_arguments(self, with_names: bool = True) -> Arguments:
        inputs = iter(self.graph.inputs)

        def shown(leaf: Any) -> Any:
            if isinstance(leaf, TensorSpec) and with_names:
                return TensorSpec(leaf.shape, leaf.dtype, next(inputs).op.name)
            return leaf() if isinstance(leaf, Weak) else leaf

        return {name: nest.map_structure(shown, spec) for name, spec in self._specs.items()}

    @property
    def structured_input_signature(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """Its arguments by position and by keyword, with a `TensorSpec` for each tensor."""
        bound = inspect.BoundArguments(self._parameters, self._traced_arguments())  # type: ignore[arg-type]
        return bound.args, bound.kwargs

    @property
    def function_type(self) -> inspect.Signature:
        """Its Python signature, annotated with what it was traced for and what it returns."""
        given = self._traced_arguments(with_names=False)
        parameters = [
            p.replace(annotation=_Text(_type_of(given.get(p.name, p.default))), default=p.empty)
            for p in self._parameters.parameters.values()
        ]
        results = map_inputs(TensorSpec.from_tensor, self.structured_outputs)
        return inspect.Signature(parameters, return_annotation=_Text(results))

    @property
    def function_def(self) -> Any:
        """Its graph as a FunctionDef message."""
        # Files lie in a higher layer, and are slow to import.
        return importlib.import_module("minitf.io.graph.function_def").to_function_def(self)

    def pretty_printed_signature(self, verbose: bool = True) -> str:
        """Its parameters, its results and what it has captured; unless `verbose`, on one line."""
        described = self.function_type
        if not verbose:
            return f"{self.name}{described}"
        inputs = [
            f"{p.name} ({p.kind.name}): {p.annotation}" for p in described.parameters.values()
        ]
        captures = [str(TensorSpec.from_tensor(x)) for _, x in self.graph.captures.values()]
        parts = {
            "Input Parameters": inputs,
            "Output Type": [described.return_annotation],
            "Captures": captures,
        }
        return "\n".join(
            "\n  ".join([f"{title}:", *(lines or ["None"])]) for title, lines in parts.items()
        )

    def __str__(self) -> str:
        return f"ConcreteFunction {self.pretty_printed_signature()}"


def _type_of(value: Any) -> str:
    is_literal = isinstance(value, (int, float, str, type(None)))
    return f"Literal[{value!r}]" if is_literal else repr(value)
