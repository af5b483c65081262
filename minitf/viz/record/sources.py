"""Make a `Program` of a graph's tensors, or of what a tape has recorded."""

from __future__ import annotations

import re
import sys
from typing import Any

from minitf.autodiff.tape import GradientTape
from minitf.control_flow.copying import copy_graph
from minitf.core import EagerTensor, Graph, GraphKeys, GraphTensor, Node, Operation, trapped, walk
from minitf.ops.state.ordering import NoOp
from minitf.ops.state.variable import Variable
from minitf.ops.state.variable_ops import ReadVariableOp
from minitf.runtime.default_session import get_default_session
from minitf.runtime.plan.feeds import fed_value
from minitf.runtime.plan.resources import Resources
from minitf.tracing.function_graph import FunctionGraph
from minitf.train.module import Module
from minitf.viz.record.events import Setup
from minitf.viz.record.program import Program, ancestors, as_array
from minitf.viz.record.whole_tape import whole_tape
from minitf_c.callers import users_line
from minitf_c.tape import Tape
from minitf_c.tensor import key_of


def callers_names() -> dict[int, str]:
    """What the user's code calls each tensor that it holds in a variable."""
    code, frame = users_line()[0], sys._getframe()
    while frame.f_code is not code and frame.f_back is not None:
        frame = frame.f_back
    names: dict[int, str] = {}
    for name, value in [*frame.f_locals.items(), *frame.f_globals.items()]:
        if isinstance(value, (EagerTensor, GraphTensor, Variable)) and not name.startswith("_"):
            names.setdefault(id(value._handle if isinstance(value, Variable) else value), name)
    for name, value in [*frame.f_locals.items(), *frame.f_globals.items()]:
        names = {**attribute_names(value, name), **names}
    return names


def attribute_names(holder: Any, path: str, levels: int = 6) -> dict[int, str]:
    """The variables in a module or a list, by the way to them: "net/hidden/w", or "w[0]"."""
    if type(holder) in (list, tuple):
        items = enumerate(holder[:1000])
        return {id(v._handle): f"{path}[{i}]" for i, v in items if isinstance(v, Variable)}
    if not isinstance(holder, Module) or not levels:
        return {}
    names = {}
    for attribute, value in vars(holder).items():
        is_list = isinstance(value, (list, tuple))
        for i, item in enumerate(value[:1000] if is_list else [value]):
            name = f"{path}/{attribute}_{i}" if is_list else f"{path}/{attribute}"
            if isinstance(item, Variable):
                names[id(item._handle)] = name
            elif not attribute.startswith("_"):
                names.update(attribute_names(item, name, levels - 1))
    return names


def _variable_name(variable: Variable) -> str | None:
    name = variable.name.removesuffix(":0")
    name = getattr(variable, "path", name).removesuffix(":0")
    return None if re.fullmatch(r"[Vv]ariable(_\d+)?", name.rpartition("/")[2]) else name


def from_graph(ys: list[Any], xs: list[Any], feed: Any, session: Any) -> Program:
    """The ops that `ys` need; for a `Graph`, all of them. Nothing is added to the graph."""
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
            op: Any = getattr(item, "op", item)
            raise ValueError(trapped(f"'{item.name}'", op, item.context, "drawn"))
    program = Program([], [y for y in last if isinstance(y, GraphTensor)], graph=graph)
    program.effects = [op for op in last if isinstance(op, Operation)]
    program.sources = [_in_graph(graph, x) for x in xs]
    ends = [x.op for x in program.targets + program.sources]
    program.ops = ancestors(ends + program.effects)
    program.setup, program.hints = _setup(graph, feed, session), callers_names()
    for variable in getattr(graph, "variables_read", {}).values():
        if (name := _variable_name(variable)) and id(variable._handle) in graph.captures:
            program.names[id(graph.captures[id(variable._handle)][1])] = name
    for value, placeholder in graph.captures.values():
        if id(value) in program.hints:
            program.hints[id(placeholder)] = program.hints[id(value)]
    return program


def _ends_of(graph: Graph) -> list[Any]:
    """What nothing else uses, less the ops that only set variables up."""
    if isinstance(graph, FunctionGraph) and (graph.outputs or graph.effects):
        return [*graph.outputs, *graph.effects]
    variables = graph.get_collection(GraphKeys.GLOBAL_VARIABLES)
    upkeep = {op for v in variables for op in (v.initializer, v._snapshot.op)}
    all_ops = graph.get_operations()
    used = {x.op for op in all_ops for x in op.inputs}
    used.update(other for op in all_ops for other in op.control_inputs)
    ends = [op for op in all_ops if op not in used and op not in upkeep and op.context is None]
    ends = [op for op in ends if not op.is_a(NoOp) or not upkeep.issuperset(op.control_inputs)]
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


def copied(program: Program) -> Program:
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


def _last_result(record: Tape) -> EagerTensor:
    if not record.producers:
        raise ValueError("There is nothing to draw: the tape is empty. Did it watch anything?")
    return list(record.producers.values())[-1].outputs[0]


def from_tape(tape: GradientTape, ys: list[Any] | None, xs: list[Any]) -> Program:
    """The entries that lead to `ys`, or if that is None, to the newest tensor."""
    record = whole_tape(tape.record)
    ys = ys or [_last_result(record)]
    sources = [x._handle if isinstance(x, Variable) else x for x in xs]
    for x in ys + sources:
        if not isinstance(x, EagerTensor):
            raise TypeError(f"A tape records eager tensors and variables, not {x!r:.80}.")
    program = Program([], ys, sources, tape=record, hints=callers_names())

    def producer(x: EagerTensor) -> Node:
        if id(x) not in program.entries:
            op = record.producers.get(key_of(x)) or unrecorded(x)
            program.entries.update({id(y): op for y in op.outputs})
        return program.entries[id(x)]

    walk(map(producer, ys + sources), lambda op: map(producer, op.inputs))
    age = {op: i for i, op in enumerate(record.producers.values())}
    recorded = sorted({op for op in program.entries.values() if op in age}, key=age.__getitem__)
    in_order = [one for op in recorded for one in (*map(program.producer, op.inputs), op)]
    program.ops = list(dict.fromkeys([*in_order, *program.entries.values()]))
    for op in reversed(program.ops):
        if op.is_a(ReadVariableOp):  # It may have changed since.
            program.runs[id(op.inputs[0])] = [as_array(op.outputs[0])]
    for variable in [*tape.watched_variables(), *(x for x in xs if isinstance(x, Variable))]:
        if name := _variable_name(variable):
            program.names[id(variable._handle)] = name
    return program


def unrecorded(tensor: EagerTensor) -> Node:
    """A stand-in for the maker of a tensor that is not on the tape."""
    op = Node()
    op.inputs, op.outputs, op.attrs = (), (tensor,), {}
    return op
