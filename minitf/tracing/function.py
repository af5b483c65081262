"""`tf.function`: write eager code, and run it as a graph.

>>> import minitf as tf
>>> @tf.function
... def double(x):
...     print("tracing")
...     return x + x
>>> int(double(tf.constant(1))), int(double(tf.constant(5)))
tracing
(2, 10)

The first call with a new signature *traces* the Python code into a graph, which `cache.py` keeps.
Later calls skip Python and run that graph's plan, on the executor that `Session` uses.
"""

from __future__ import annotations

import copy
import functools
import inspect
import weakref
from collections.abc import Callable, Sequence
from typing import Any

from minitf.core import TensorSpec, current_graph, errors, graph_of, init_scope, nest
from minitf.tracing.cache import MOST_TRACES, TraceCache
from minitf.tracing.concrete import ConcreteFunction
from minitf.tracing.dict_order import with_noting_dicts
from minitf.tracing.function_graph import FunctionGraph, inline
from minitf.tracing.introspection import Trace
from minitf.tracing.nested import call_in_trace
from minitf.tracing.signatures import (
    Arguments,
    as_spec,
    fitted,
    inputs_of,
    is_input,
    map_inputs,
    with_arrays_as_tensors,
)
from minitf_c.tensor import forms_of

_run_eagerly = False


def run_functions_eagerly(run_eagerly: bool) -> None:
    """Switch tracing off, so that a `tf.function` can be debugged as plain Python; or on again."""
    global _run_eagerly
    _run_eagerly = bool(run_eagerly)


def functions_run_eagerly() -> bool:
    """Whether tracing is switched off."""
    return _run_eagerly


def function(
    func: Callable[..., Any] | None = None,
    input_signature: Sequence[Any] | None = None,
    autograph: bool = True,
    jit_compile: bool | None = None,
    reduce_retracing: bool = False,
    experimental_relax_shapes: bool | None = None,
    *,
    experimental_compile: bool | None = None,
) -> Any:
    """Make `func` run as a graph. Use it as `@tf.function`, or with arguments.

    With an `input_signature` of `TensorSpec`s there is one trace, and other arguments are refused.
    With `autograph`, Python's `if`, `while` and `for` on tensors become `cond` and `while_loop`.
    With `reduce_retracing`, or its old name `experimental_relax_shapes`, a size that has changed
    once is left open in later traces. `jit_compile` and `experimental_compile` are hints.
    """
    relax_after = 1 if reduce_retracing or experimental_relax_shapes else None
    if func is None:
        return lambda func: Function(func, input_signature, autograph, relax_after)
    return Function(func, input_signature, autograph, relax_after)


class UnfitArgumentError(errors.InvalidArgumentError, TypeError):
    """A trace cannot take an argument. TensorFlow raises one base or the other, by the case."""


class Function:
    """A Python function with its traces, one for each signature that it has been called with."""

    def __init__(
        self,
        python_function: Callable[..., Any],
        input_signature: Sequence[Any] | None,
        autograph: bool,
        relax_after: int | None = None,
    ) -> None:
        if not callable(python_function):
            raise TypeError(f"tf.function takes a function, not {python_function!r}.")
        if input_signature is not None and not all(
            isinstance(spec, TensorSpec) for spec in nest.flatten(input_signature)
        ):
            raise TypeError(
                f"An input_signature is a list of tf.TensorSpec, not {input_signature!r}."
            )
        functools.update_wrapper(self, python_function, updated=())
        self.python_function = python_function
        self.input_signature = input_signature
        self._autograph, self._relax_after = autograph, relax_after
        self._name = getattr(python_function, "__name__", type(python_function).__name__)
        self._parameters = inspect.signature(python_function)
        self._owner: Callable[[], Any] | None = None  # For a method, a weak reference to `self`.
        self._methods: dict[int, Function] = {}
        self._cache = TraceCache(self._name, relax_after)
        self._short_cuts: dict[Any, ConcreteFunction] = {}

    def __reduce__(self) -> Any:
        """A copy starts without traces, since those hold the original's variables."""
        settings = self.input_signature, self._autograph, self._relax_after
        return Function, (self.python_function, *settings)

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        """As a method, it has separate traces for each object, which go when the object goes."""
        if instance is None or self._owner is not None or inspect.ismethod(self.python_function):
            return self
        if id(instance) not in self._methods:
            method = self._methods[id(instance)] = copy.copy(self)
            method._parameters = inspect.signature(functools.partial(self.python_function, None))
            method._owner = weakref.ref(instance)
            weakref.finalize(instance, self._methods.pop, id(instance), None)
        return _BoundFunction(self, instance)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Run the trace for these arguments, making it first if there is none."""
        if _run_eagerly or current_graph() is not None:
            return self._call_in_python(args, kwargs)
        short_cut = None if kwargs else forms_of(args)
        if (concrete := self._short_cuts.get(short_cut)) is not None:
            return concrete.run(list(args))
        arguments = self._bind(args, kwargs)
        tensors = inputs_of(arguments)
        graph_of(tensors)  # Raises if one has leaked from a trace.
        concrete, later = self._trace_for(arguments)
        has_room = len(self._short_cuts) < MOST_TRACES
        if short_cut is not None and len(tensors) == len(args) and has_room:
            self._short_cuts[short_cut] = later
        return concrete.run(tensors)

    def get_concrete_function(self, *args: Any, **kwargs: Any) -> ConcreteFunction:
        """The trace for these arguments, of which any tensor may be a `TensorSpec`."""
        if self.input_signature is not None and not args and not kwargs:
            args = tuple(self.input_signature)
        with init_scope():
            concrete = self._trace_for(self._bind(args, kwargs))[1]
        # Whoever holds a trace may call it without these objects, so it keeps them alive.
        others = [x for x in nest.flatten([args, kwargs]) if not is_input(x)]
        vars(concrete).setdefault("_arguments", others)
        return concrete

    def experimental_get_tracing_count(self) -> int:
        """How many signatures it has been traced for."""
        return self._cache.trace_count

    def pretty_printed_concrete_signatures(self, verbose: bool = True) -> str:
        """What each of its traces takes and returns."""
        traces: list[Any] = self._cache.traces()
        return "\n\n".join(trace.pretty_printed_signature(verbose) for trace in traces)

    def _bind(self, args: Any, kwargs: Any) -> Arguments:
        """The arguments by name, with defaults filled in and checked against `input_signature`."""
        try:
            bound = self._parameters.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"'{self._name}': {error}.") from None
        bound.apply_defaults()
        if self.input_signature is not None:
            given = list(bound.args)
            for i, (spec, value) in enumerate(zip(self.input_signature, given)):
                if not any(isinstance(x, TensorSpec) for x in nest.flatten(value)):
                    given[i] = fitted(self._name, f"argument {i}", spec, value)
            bound = self._parameters.bind(*given, **bound.kwargs)
            bound.apply_defaults()
        return {name: with_arrays_as_tensors(value) for name, value in bound.arguments.items()}

    def _python_call(self, arguments: Arguments) -> Callable[[], Any]:
        target = self.python_function
        if self._autograph and current_graph() is not None:
            from minitf.tracing.autograph import convert  # On first use: it is slow to import.

            target = convert(target)
        bound = inspect.BoundArguments(self._parameters, arguments)  # type: ignore[arg-type]
        owner = () if self._owner is None else (self._owner(),)
        return lambda: target(*owner, *bound.args, **bound.kwargs)

    def _call_in_python(self, args: Any, kwargs: Any) -> Any:
        arguments, graph = self._bind(args, kwargs), current_graph()
        if graph is None:
            return self._python_call(arguments)()
        if isinstance(graph, FunctionGraph) and not _run_eagerly:
            return call_in_trace(self, arguments, lambda own: self._python_call(own)())
        return inline(self._python_call(arguments))

    def _trace_for(self, arguments: Arguments) -> tuple[ConcreteFunction, ConcreteFunction]:
        """The trace for this call and the one for later calls, which makes no variables."""
        if self.input_signature is not None:
            bound = inspect.BoundArguments(self._parameters, arguments)  # type: ignore[arg-type]
            specs = (*self.input_signature, *bound.args[len(self.input_signature) :])
            arguments = dict(self._parameters.bind(*specs, **bound.kwargs).arguments)
        return self._cache.find(arguments, self._trace)

    def _trace(self, arguments: Arguments) -> ConcreteFunction:
        graph = FunctionGraph(self._name)

        def placeholders(name: str, value: Any) -> Any:
            inputs = map_inputs(lambda x: graph.add_input(x, name), value)
            return with_noting_dicts(inputs, graph.uses_of_order)

        graph.trace(
            lambda: self._python_call({k: placeholders(k, v) for k, v in arguments.items()})()
        )
        specs = {k: nest.map_structure(as_spec, v) for k, v in arguments.items()}
        return Trace(graph, functools.partial(self._call_concrete, specs), self._parameters, specs)

    def _call_concrete(
        self, specs: Arguments, concrete: ConcreteFunction, args: Any, kwargs: Any
    ) -> Any:
        if not kwargs and len(args) == len(inputs_of(specs)) and all(map(is_input, args)):
            flat = iter(args)  # Just the tensors: the trace has all else built in.
            given = {name: map_inputs(lambda _: next(flat), spec) for name, spec in specs.items()}
        else:
            given = self._parameters.bind_partial(*args, **kwargs).arguments
        try:
            arguments = {
                name: fitted(self._name, name, spec, given.get(name, spec))
                for name, spec in specs.items()
            }
        except TypeError as error:
            raise UnfitArgumentError(None, None, str(error)) from None
        if current_graph() is not None:
            return inline(self._python_call(arguments))
        return concrete.run(inputs_of(arguments))


class _BoundFunction:
    """A method's `Function`, which keeps its object alive for as long as it is held."""

    def __init__(self, unbound: Function, instance: Any) -> None:
        self._unbound, self.__self__ = unbound, instance
        self._function = unbound._methods[id(instance)]
        self.__signature__ = self._function._parameters

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        return self._unbound.__get__(copy.deepcopy(self.__self__, memo))

    def __reduce__(self) -> Any:
        return getattr, (self.__self__, self._function._name)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._function(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._function, name)
