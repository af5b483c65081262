"""From what the user hands over to a `Program`: a graph's tensors, a tape, or a function."""

from __future__ import annotations

import inspect
import sys
from typing import Any

import numpy as np

from minitf import ops
from minitf.autodiff.tape import GradientTape
from minitf.control_flow.copying import copy_graph
from minitf.framework import (
    EagerTensor,
    Graph,
    GraphTensor,
    Node,
    Operation,
    TensorSpec,
    convert_to_tensor,
    errors,
    executing_eagerly,
    init_scope,
    nest,
)
from minitf.framework.collections import GraphKeys
from minitf.framework.context import trapped
from minitf.framework.conversion import to_eager
from minitf.ops.variables import Variable
from minitf.runtime.resources import Resources
from minitf.runtime.session import fed_value, get_default_session
from minitf.viz.record.program import Program, ancestors, as_array
from minitf.viz.record.run import Setup
from minitf_c.dispatch import thread_state
from minitf_c.node import users_line
from minitf_c.tape import Tape


def program_of(
    subject: Any, rest: tuple[Any, ...], feed: Any, session: Any, tape: Any, private: bool
) -> Program:
    """`rest` holds a function's arguments, or else the xs. A `private` graph may be added to."""
    if callable(subject) and not isinstance(subject, Variable):
        _refuse("A function takes its values as arguments", feed=feed, session=session, tape=tape)
        return _from_function(subject, rest)
    if isinstance(subject, GradientTape):
        subject, tape = _last_result(subject), subject
    ys, xs = nest.flatten(subject), nest.flatten(rest)
    if not ys:
        raise ValueError("There is nothing to draw: the list of tensors is empty.")
    if tape is not None and isinstance(ys[0], EagerTensor):
        _refuse("A tape has its values already", feed=feed, session=session)
        return _from_tape(tape, ys, xs)
    _refuse("A graph is its own record", tape=tape)
    program = _from_graph(ys, xs, feed, session)
    return _copied(program) if private else program


def _refuse(reason: str, **arguments: Any) -> None:
    for name, value in arguments.items():
        if value is not None:
            raise TypeError(f"{reason}, so {name}= has no meaning here.")


def _callers_names() -> dict[int, str]:
    """What the user's code calls each tensor that it holds in a variable."""
    code, frame = users_line()[0], sys._getframe()
    while frame.f_code is not code and frame.f_back is not None:
        frame = frame.f_back
    names: dict[int, str] = {}
    for name, value in {**frame.f_locals}.items():
        if isinstance(value, (EagerTensor, GraphTensor, Variable)) and not name.startswith("_"):
            names.setdefault(id(value._handle if isinstance(value, Variable) else value), name)
    return names


def _variable_name(variable: Variable) -> str | None:
    name = variable.name.removesuffix(":0")
    return None if name.rpartition("/")[2] == "Variable" else name


# Graphs


def _from_graph(ys: list[Any], xs: list[Any], feed: Any, session: Any) -> Program:
    if isinstance(ys[0], EagerTensor) or getattr(ys[0], "_reader", None) is not None:
        raise TypeError(
            "An eager tensor does not know how it was computed.\n"
            "Pass tape= with the GradientTape that recorded it, or pass a function and its "
            "arguments: viz.backprop(lambda x: x * x, 7)."
        )
    graph = ys[0] if isinstance(ys[0], Graph) else getattr(ys[0], "graph", None)
    if not isinstance(graph, Graph):
        raise TypeError(
            f"A picture is of tensors, a graph, a tape or a function, not {ys[0]!r:.80}."
        )
    last = _ends_of(graph) if ys[0] is graph else [graph.as_graph_element(y) for y in ys]
    for item in last:
        if item.context is not None:
            op = getattr(item, "op", item)
            raise ValueError(trapped(f"'{item.name}'", op, item.context, "drawn"))
    program = Program([], [y for y in last if isinstance(y, GraphTensor)], graph=graph)
    program.effects = [op for op in last if isinstance(op, Operation)]
    program.sources = [_in_graph(graph, x) for x in xs]
    ends = [x.op for x in program.targets + program.sources]
    program.ops = ancestors(ends + program.effects)
    program.setup, program.hints = _setup(graph, feed, session), _callers_names()
    for variable in getattr(graph, "variables_read", {}).values():
        if (name := _variable_name(variable)) and id(variable._handle) in graph.captures:
            program.names[id(graph.captures[id(variable._handle)][1])] = name
    for value, placeholder in graph.captures.values():
        if id(value) in program.hints:
            program.hints[id(placeholder)] = program.hints[id(value)]
    return program


def _ends_of(graph: Graph) -> list[Any]:
    """What nothing else uses, less the ops that only set variables up."""
    variables = graph.get_collection(GraphKeys.GLOBAL_VARIABLES)
    upkeep = {op for v in variables for op in (v.initializer, graph.as_graph_element(v).op)}
    all_ops = graph.get_operations()
    used = {x.op for op in all_ops for x in op.inputs}
    used.update(other for op in all_ops for other in op.control_inputs)
    ends = [op for op in all_ops if op not in used and op not in upkeep and op.context is None]
    ends = [op for op in ends if op.type != "NoOp" or not upkeep.issuperset(op.control_inputs)]
    if not ends and not variables:
        raise ValueError("There is nothing to draw: the graph has no ops.")
    return [op.outputs[0] if op.outputs else op for op in ends] or variables


def _in_graph(graph: Graph, x: Any) -> GraphTensor:
    value = x._handle if isinstance(x, Variable) else x
    if id(value) in graph.captures:
        return graph.captures[id(value)][1]
    tensor = graph.as_graph_element(value)
    if not isinstance(tensor, GraphTensor):
        raise TypeError(f"'{tensor.name}' is an op. Use its output, '{tensor.name}:0'.")
    return tensor


def _setup(graph: Graph, feed: Any, session: Any) -> Setup:
    if session is not None and session.graph is not graph:
        raise ValueError("The session belongs to another graph than the tensors to be drawn.")
    session = session or get_default_session()
    setup = Setup(insist=bool(feed))
    for key, value in (feed or {}).items():
        tensor = _in_graph(graph, key)
        setup.feeds[tensor] = fed_value(tensor, value)
    variables = graph.get_collection(GraphKeys.GLOBAL_VARIABLES)
    setup.initializers = {v.op: v.initializer for v in variables}
    if session is not None and session.graph is graph:
        handles = session.resources.handles
        if not variables or any(v.op in handles for v in variables):
            setup.resources = session.resources
    return setup


def _copied(program: Program) -> Program:
    """The same program in a graph of its own, to which the backward ops can be added."""
    old, setup = program.graph, program.setup
    assert old is not None and setup is not None
    graph, twin = copy_graph(old)
    by_id = {id(item): copy for item, copy in twin.items()}
    resources = None
    if setup.resources is not None:
        resources = Resources()
        resources.handles = {twin[op]: value for op, value in setup.resources.handles.items()}
    return Program(
        ops=[twin[op] for op in program.ops],
        targets=[twin[y] for y in program.targets],
        sources=[twin[x] for x in program.sources],
        effects=[twin[op] for op in program.effects],
        graph=graph,
        setup=Setup(
            {twin[x]: value for x, value in setup.feeds.items()},
            resources,
            {twin[op]: twin[initializer] for op, initializer in setup.initializers.items()},
            setup.insist,
        ),
        names={id(by_id[key]): name for key, name in program.names.items()},
        hints={id(by_id[key]): name for key, name in program.hints.items() if key in by_id},
    )


# Tapes


def _last_result(tape: GradientTape) -> EagerTensor:
    if not tape.record.producers:
        raise ValueError("There is nothing to draw: the tape is empty. Did it watch anything?")
    return list(tape.record.producers.values())[-1].outputs[0]


def _from_tape(tape: GradientTape, ys: list[Any], xs: list[Any]) -> Program:
    record: Tape = tape.record
    sources = [x._handle if isinstance(x, Variable) else x for x in xs]
    for x in ys + sources:
        if not isinstance(x, EagerTensor):
            raise TypeError(f"A tape records eager tensors and variables, not {x!r:.80}.")
    program = Program([], ys, sources, tape=record, hints=_callers_names())
    stack = ys + sources
    while stack:
        x = stack.pop()
        if id(x) not in program.entries:
            op = record.producers.get(id(x)) or _unrecorded(x)
            program.entries.update({id(y): op for y in op.outputs})
            stack += op.inputs
    age = {op: i for i, op in enumerate(record.producers.values())}
    program.ops = sorted(dict.fromkeys(program.entries.values()), key=lambda op: age.get(op, -1))
    for op in reversed(program.ops):
        if op.op_def is not None and op.type == "ReadVariableOp":  # It may have changed since.
            program.runs[id(op.inputs[0])] = [as_array(op.outputs[0])]
    for variable in [*tape.watched_variables(), *(x for x in xs if isinstance(x, Variable))]:
        if name := _variable_name(variable):
            program.names[id(variable._handle)] = name
    return program


def _unrecorded(tensor: EagerTensor) -> Node:
    op = Node()
    op.inputs, op.outputs, op.attrs = (), (tensor,), {}
    return op


# Functions


def _from_function(function: Any, arguments: tuple[Any, ...]) -> Program:
    """Trace it into a graph. If its Python needs the values of tensors, run it under a tape."""
    parameters = _parameters(function)
    wanted = [x for x in nest.flatten(arguments) if isinstance(x, Variable)]
    if not parameters and len(wanted) == len(nest.flatten(arguments)):
        arguments = ()  # A loss that closes over its variables.
    names = (parameters + [f"x{i + 1}" for i in range(len(arguments))])[: len(arguments)]
    values = [_as_tensor(argument) for argument in arguments or _declared_inputs(function)]
    names = names or parameters[: len(values)]
    try:
        program, variables = _traced(function, names, values)
    except (errors.OperatorNotAllowedInGraphError, AttributeError, TypeError):
        if not executing_eagerly() or any(isinstance(x, TensorSpec) for x in values):
            raise
        program, variables = _taped(function, names, values)
    chosen = wanted or [v for v in variables if v.trainable]
    if chosen:
        program.sources = [_handle_in(program, v) for v in chosen]
    return program


def _parameters(function: Any) -> list[str]:
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return ["x"]
    return ["x" if p.kind is p.VAR_POSITIONAL else p.name for p in found if p.kind < p.KEYWORD_ONLY]


def _declared_inputs(function: Any) -> list[TensorSpec]:
    """What a tf.function or a built model says that it takes."""
    if signature := getattr(function, "input_signature", None):
        return list(signature)
    shape = getattr(function, "input_shape", None)
    return [TensorSpec(shape)] if isinstance(shape, tuple) else []


def _as_tensor(argument: Any) -> Any:
    """Python's numbers become floats, since 7 has a gradient in a lesson. Arrays keep their dtype."""
    if isinstance(argument, (np.ndarray, np.generic)):
        return to_eager(argument, None)
    leaves = nest.flatten(argument)
    if leaves and not isinstance(argument, dict) and all(type(x) in (int, float) for x in leaves):
        return to_eager(np.asarray(argument, np.float32), None)
    return argument


class _Sketchpad(Graph):
    """A graph to trace into. As in a tf.function, variables stay outside it."""

    building_function = True

    def __init__(self, outer: Graph | None) -> None:
        super().__init__()
        self.outer, self.variables_made, self.variables_read = outer, [], {}

    def evaluate_now(self, tensor: GraphTensor) -> Any:
        """Refuse, so that the function is run under a tape instead."""
        raise TypeError(f"A variable cannot start from '{tensor.name}' while a picture is traced.")


def _traced(function: Any, names: list[str], values: list[Any]) -> tuple[Program, list[Variable]]:
    graph, feed, inputs = _Sketchpad(thread_state().graph), {}, []
    with init_scope(), graph.as_default():
        for name, value in zip(names, values):
            if isinstance(value, (EagerTensor, TensorSpec)):
                placeholder = ops.placeholder(value.dtype, value.shape, name=name)
                feed.update({placeholder: value} if isinstance(value, EagerTensor) else {})
                value = placeholder
            inputs.append(value)
        results = [y for y in nest.flatten(function(*inputs)) if y is not None]
        ys = [y if isinstance(y, Operation) else convert_to_tensor(y) for y in results]
    effects = [op for op in graph.get_operations() if not op.outputs and op.context is None]
    xs = [x for x in inputs if isinstance(x, GraphTensor) and x.dtype.is_differentiable]
    if not ys + effects:
        raise ValueError("There is nothing to draw: the function returned no tensor.")
    program = _from_graph(ys + effects, xs, feed, None)
    program.names.update({id(x): name for name, x in zip(names, inputs)})
    _name_closure(function, program)
    return program, list(graph.variables_read.values())


def _taped(function: Any, names: list[str], values: list[Any]) -> tuple[Program, list[Variable]]:
    xs = [x for x in values if isinstance(x, EagerTensor) and x.dtype.is_differentiable]
    with init_scope(), GradientTape() as tape:
        tape.watch(xs)
        ys = [convert_to_tensor(y) for y in nest.flatten(function(*values))]
    program = _from_tape(tape, ys, xs)
    program.names.update({id(x): name for name, x in zip(names, values)})
    return program, list(tape.watched_variables())


def _name_closure(function: Any, program: Program) -> None:
    """A tensor or variable that the function takes from around it has a name there."""
    if not inspect.isfunction(function) or program.graph is None:
        return
    around = inspect.getclosurevars(function)
    for name, value in {**around.globals, **around.nonlocals}.items():
        key = id(value._handle if isinstance(value, Variable) else value)
        if key in program.graph.captures:
            program.hints[id(program.graph.captures[key][1])] = name


def _handle_in(program: Program, variable: Variable) -> Any:
    """The variable's handle, which joins `program` if the function never read it."""
    if program.graph is None:
        handle = variable._handle
        op = program.entries.setdefault(id(handle), _unrecorded(handle))
    else:
        handle = program.graph.capture(variable._handle, variable.shape)
        op = handle.op
    if op not in program.ops:
        program.ops.insert(0, op)
    return handle
