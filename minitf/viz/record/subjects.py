"""From what the user hands over to a `Program`. A function is traced, or run under a tape."""

import contextlib
import inspect
from typing import Any

import numpy as np

from minitf.autodiff.tape import GradientTape
from minitf.core import (
    EagerTensor,
    GraphTensor,
    Operation,
    TensorSpec,
    convert_to_tensor,
    init_scope,
    nest,
    recording,
    to_eager,
)
from minitf.ops.random.streams import state_kept
from minitf.ops.state.variable import Variable
from minitf.tracing.concrete import ConcreteFunction
from minitf.tracing.function_graph import effects_among
from minitf.train.module import Module
from minitf.viz.record.program import Program
from minitf.viz.record.sandbox import ExampleGraph, NeedsEagerMode, Undo
from minitf.viz.record.sources import attribute_names, copied, from_graph, from_tape, unrecorded


def program_of(
    subject: Any,
    rest: tuple[Any, ...],
    feed: Any,
    session: Any,
    tape: Any,
    private: bool,
    eagerly: bool = False,
) -> Program:
    """`rest` holds a function's arguments, or else the xs. A `private` graph may be added to.

    `eagerly` runs a function under a tape, where its loops and branches leave no ops of their own.
    """
    if isinstance(subject, ConcreteFunction) and not rest:
        subject = subject.graph
    if callable(subject) and not isinstance(subject, Variable):
        _refuse("A function takes its values as arguments", feed=feed, session=session, tape=tape)
        return from_function(subject, rest, eagerly)
    if isinstance(subject, GradientTape):
        _refuse("A tape has its values already", feed=feed, session=session)
        return from_tape(subject, None, nest.flatten(rest))
    ys, xs = nest.flatten(subject), nest.flatten(rest)
    if not ys:
        raise ValueError("There is nothing to draw: the list of tensors is empty.")
    if tape is not None and isinstance(ys[0], EagerTensor):
        _refuse("A tape has its values already", feed=feed, session=session)
        return from_tape(tape, ys, xs)
    _refuse("A graph is its own record", tape=tape)
    program = from_graph(ys, xs, feed, session)
    return copied(program) if private else program


def _refuse(reason: str, **arguments: Any) -> None:
    for name, value in arguments.items():
        if value is not None:
            raise TypeError(f"{reason}, so {name}= has no meaning here.")


def from_function(function: Any, arguments: tuple[Any, ...], eagerly: bool = False) -> Program:
    """Trace it into a graph. If it needs values inside a loop or a cond, run it under a tape."""
    function = getattr(function, "python_function", function) if eagerly else function
    parameters = _parameters(function)
    wanted = [x for x in nest.flatten(arguments) if isinstance(x, Variable)]
    if not parameters and len(wanted) == len(nest.flatten(arguments)):
        arguments = ()  # A loss that closes over its variables.
    names = (parameters + [f"x{i + 1}" for i in range(len(arguments))])[: len(arguments)]
    values = [as_tensor(argument) for argument in arguments or _declared_inputs(function)]
    names = names or (parameters + [f"x{i + 1}" for i in range(len(values))])[: len(values)]
    try:
        program, variables = (_taped if eagerly else _traced)(function, names, values)
    except NeedsEagerMode:
        program, variables = _taped(function, names, values)
    program.arguments = program.sources
    chosen = wanted or [v for v in variables if v.trainable]
    if chosen:
        program.sources = [_handle_in(program, v) for v in chosen]
    return program


def _parameters(function: Any) -> list[str]:
    try:
        is_layer = isinstance(function, Module) and hasattr(function, "call")
        found = inspect.signature(function.call if is_layer else function).parameters.values()
    except (TypeError, ValueError):
        return ["x"]
    names = [
        "x" if p.kind is p.VAR_POSITIONAL else p.name for p in found if p.kind < p.KEYWORD_ONLY
    ]
    return ["x" if name == "inputs" and is_layer else name for name in names]


def _declared_inputs(function: Any) -> list[TensorSpec]:
    """What a tf.function or a built model says that it takes."""
    if signature := getattr(function, "input_signature", None):
        return list(signature)
    first_call = getattr(function, "_first_call", None)
    return [first_call[0]] if first_call else []


def as_tensor(argument: Any) -> Any:
    """Python's numbers become floats, so that 7 has a gradient. Arrays keep their dtype."""
    if isinstance(argument, (np.ndarray, np.generic)):
        return to_eager(argument, None)
    leaves = nest.flatten(argument)
    if isinstance(argument, dict):
        return {key: as_tensor(value) for key, value in argument.items()}
    if leaves and all(type(x) in (int, float) for x in leaves):
        return to_eager(np.asarray(argument, np.float32), None)
    if type(argument) in (list, tuple):
        return type(argument)(as_tensor(x) if hasattr(x, "shape") else x for x in argument)
    return argument


def _named_leaves(names: list[str], values: list[Any]) -> list[tuple[str, Any]]:
    """Each argument; for a dict or a list, each thing in it, by its key or its number."""
    found: list[tuple[str, Any]] = []
    for name, value in zip(names, values):
        leaves = nest.flatten(value)
        keys = [f"{name}{i + 1}" for i in range(len(leaves))] if nest.is_nested(value) else [name]
        if isinstance(value, dict) and len(value) == len(leaves):
            keys = nest.flatten({key: str(key) for key in value})
        found += zip(keys, leaves)
    return found


def _traced(function: Any, names: list[str], values: list[Any]) -> tuple[Program, list[Variable]]:
    graph, feed, leaves = ExampleGraph(), {}, []
    with init_scope(), graph.as_default(), state_kept(streams=False):
        for name, value in _named_leaves(names, values):
            is_input = isinstance(value, (EagerTensor, TensorSpec))
            leaves.append((name, graph.add_input(value, name) if is_input else value))
            feed.update({leaves[-1][1]: value} if isinstance(value, EagerTensor) else {})
        inputs = nest.pack_sequence_as(values, [x for _, x in leaves])
        graph.values.update(feed)
        results = [y for y in nest.flatten(function(*inputs)) if y is not None]
        ys = [y if isinstance(y, Operation) else convert_to_tensor(y) for y in results]
    effects = [op for op in effects_among(graph.get_operations()) if op.context is None]
    xs = [x for _, x in leaves if isinstance(x, GraphTensor) and x.dtype.is_differentiable]
    if not ys + effects:
        raise ValueError("There is nothing to draw: the function returned no tensor.")
    program = from_graph(ys + effects, xs, feed | graph.random_values(), None)
    program.names.update({id(x): name for name, x in leaves if isinstance(x, GraphTensor)})
    _name_closure(function, program)
    return program, list(graph.variables_read.values())


def _taped(function: Any, names: list[str], values: list[Any]) -> tuple[Program, list[Variable]]:
    leaves = [(name, x) for name, x in _named_leaves(names, values) if isinstance(x, EagerTensor)]
    xs = [x for _, x in leaves if x.dtype.is_differentiable]
    with (
        init_scope(),
        contextlib.closing(Undo()) as undo,
        recording(undo),
        state_kept(streams=True),
        GradientTape() as tape,
    ):
        tape.watch(xs)
        ys = [convert_to_tensor(y) for y in nest.flatten(function(*values))]
    for op in dict.fromkeys(tape.record.producers.values()):
        op.place = op.place and op.place[:-1]  # The outermost caller only asked for the picture.
    program = from_tape(tape, ys, xs)
    program.names.update({id(x): name for name, x in leaves})
    _name_closure(function, program)
    return program, list(tape.watched_variables())


def _name_closure(function: Any, program: Program) -> None:
    """A tensor or variable that the function takes from around it has a name there."""
    names = attribute_names(function, "model")
    if inspect.isfunction(function):
        around = inspect.getclosurevars(function)
        for name, value in {**around.globals, **around.nonlocals}.items():
            names.update(attribute_names(value, name))
            names[id(value._handle if isinstance(value, Variable) else value)] = name
    for key, name in names.items():
        if program.graph is None:
            program.hints[key] = name
        elif key in program.graph.captures:
            program.hints[id(program.graph.captures[key][1])] = name


def _handle_in(program: Program, variable: Variable) -> Any:
    """The variable's handle, which joins `program` if the function never read it."""
    if program.graph is None:
        handle = variable._handle
        op = program.entries.setdefault(id(handle), unrecorded(handle))
    else:
        handle = program.graph.capture(variable._handle, variable.shape)
        op = handle.op
    if op not in program.ops:
        program.ops.insert(0, op)
    return handle
