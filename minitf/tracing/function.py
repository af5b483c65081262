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

import functools
import inspect
import weakref
from collections.abc import Callable, Sequence
from typing import Any

from minitf.core import TensorSpec, current_graph, graph_of, init_scope, nest
from minitf.tracing.cache import MOST_TRACES, Arguments, TraceCache
from minitf.tracing.concrete import ConcreteFunction
from minitf.tracing.function_graph import FunctionGraph, inline
from minitf.tracing.signatures import fitted, is_input, map_inputs, with_arrays_as_tensors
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
) -> Any:
    """Make `func` run as a graph. Use it as `@tf.function`, or with arguments.

    With an `input_signature` of `TensorSpec`s there is one trace, and other arguments are refused.
    With `autograph`, Python's `if`, `while` and `for` on tensors become `cond` and `while_loop`.
    The other arguments are hints.
    """
    if func is None:
        return functools.partial(Function, input_signature=input_signature, autograph=autograph)
    return Function(func, input_signature, autograph)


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
        self._autograph = autograph
        self._name = getattr(python_function, "__name__", type(python_function).__name__)
        self._parameters = inspect.signature(python_function)
        self._owner: Callable[[], Any] | None = None  # For a method, a weak reference to `self`.
        self._methods: dict[int, Function] = {}
        self._cache = TraceCache(self._name, relax_after)
        self._short_cuts: dict[Any, ConcreteFunction] = {}

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        """As a method, it has separate traces for each object, which go when the object goes."""
        if instance is None or self._owner is not None or inspect.ismethod(self.python_function):
            return self
        if id(instance) not in self._methods:
            method = self._methods[id(instance)] = Function(
                self.python_function, self.input_signature, self._autograph
            )
            method._parameters = inspect.signature(functools.partial(self.python_function, None))
            method._owner = weakref.ref(instance)
            weakref.finalize(instance, self._methods.pop, id(instance), None)
        return _BoundFunction(self._methods[id(instance)], instance)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Run the trace for these arguments, making it first if there is none."""
        if _run_eagerly or current_graph() is not None:
            return self._call_in_python(args, kwargs)
        short_cut = None if kwargs else forms_of(args)
        if (concrete := self._short_cuts.get(short_cut)) is not None:
            return concrete.run(list(args))
        arguments = self._bind(args, kwargs)
        tensors = [x for x in nest.flatten(list(arguments.values())) if is_input(x)]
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
            return self._trace_for(self._bind(args, kwargs))[1]

    def experimental_get_tracing_count(self) -> int:
        """How many signatures it has been traced for."""
        return self._cache.trace_count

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
        call = self._python_call(self._bind(args, kwargs))
        return call() if current_graph() is None else inline(call)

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
            return map_inputs(lambda x: graph.add_input(x, name), value)

        graph.trace(
            lambda: self._python_call({k: placeholders(k, v) for k, v in arguments.items()})()
        )
        specs = {k: map_inputs(TensorSpec.from_tensor, v) for k, v in arguments.items()}
        return ConcreteFunction(graph, functools.partial(self._call_concrete, specs))

    def _call_concrete(
        self, specs: Arguments, concrete: ConcreteFunction, args: Any, kwargs: Any
    ) -> Any:
        given = self._parameters.bind_partial(*args, **kwargs).arguments
        arguments = {
            name: fitted(self._name, name, spec, given.get(name, spec))
            for name, spec in specs.items()
        }
        if current_graph() is not None:
            return inline(self._python_call(arguments))
        return concrete.run([x for x in nest.flatten(list(arguments.values())) if is_input(x)])


class _BoundFunction:
    """A method's `Function`, which keeps its object alive for as long as it is held."""

    def __init__(self, function: Function, instance: Any) -> None:
        self._function, self.__self__ = function, instance
        self.__signature__ = function._parameters

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._function(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._function, name)
