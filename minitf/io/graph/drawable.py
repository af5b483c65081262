"""Read any graph file into a `Graph` that can be drawn, also if minitf could not run it.

Nothing is translated: each node becomes one op. One that minitf cannot build gets a stand-in.
"""

from __future__ import annotations

import contextlib
import functools
from collections import Counter
from typing import Any, NoReturn

from minitf.core import OPS, Graph, OpDef, Spec, as_shape, dtypes, errors
from minitf.io.files import PathLike, read_bytes
from minitf.io.graph import limits
from minitf.io.graph.building import Builder, declared_shapes, op_def_for
from minitf.io.graph.decompositions import RENAMED
from minitf.io.graph.nodes import Node, in_order, is_back_edge, read_nodes
from minitf.io.proto import schema
from minitf.io.proto.messages import parse_message
from minitf_c.values import Kind

_MOST_OUTPUTS = 10_000
_UNKNOWN = dtypes.DType("unknown", Kind.STRING)


def read_graph_def(path: PathLike) -> schema.GraphDef:
    """The GraphDef in a file that holds one, or a MetaGraphDef, as binary or as text."""
    content = read_bytes(path)
    with contextlib.suppress(errors.DataLossError):
        nodes = (graph_def := parse_message(content, schema.MetaGraphDef, path).graph_def).node
        if nodes and all(node.name and node.op for node in nodes):
            return graph_def
    graph_def = parse_message(content, schema.GraphDef, path)
    if not graph_def.node or not all(node.name and node.op for node in graph_def.node):
        raise errors.DataLossError(None, None, f"'{path}' holds no graph.")
    return graph_def


def drawable_graph(graph_def: schema.GraphDef) -> Graph:
    """A graph with an op for each node of `graph_def`, with its name, type and edges."""
    nodes, graph = read_nodes(graph_def.node), Graph()
    limits.check_size(nodes.values(), {})  # Calls are drawn, not inlined.
    builder = _DrawableBuilder(graph, nodes)
    builder.build_all(in_order(nodes))
    for node in nodes.values():  # Now the back edges can be put in.
        builder.ops[node.name].inputs = tuple(map(builder.tensor, node.inputs))
    return graph


class _DrawableBuilder(Builder):
    def __init__(self, graph: Graph, nodes: dict[str, Node]) -> None:
        super().__init__(graph, {})
        self.nodes = nodes
        self.outputs_read: dict[str, int] = Counter()
        for name, index in (output for node in nodes.values() for output in node.inputs):
            self.outputs_read[name] = max(self.outputs_read[name], min(index + 1, _MOST_OUTPUTS))

    def build(self, node: Node) -> None:
        ahead = [x for x in node.inputs if not is_back_edge(node, self.nodes.get(x[0]))]
        inputs, name = [self.tensor(output) for output in ahead], self.names[node.name]
        op_def = None if node.op in RENAMED else op_def_for(node.op)
        op = None
        if op_def is not None:
            with contextlib.suppress(TypeError, ValueError, LookupError, AttributeError):
                op = self.graph.create_op(op_def, inputs, self.attributes(node, op_def), name)
        if op is None:
            specs = _guessed_outputs(node, self.outputs_read[node.name])
            # A picture relies on the inputs and attributes of the types that it knows.
            kind = node.op if op_def is None and node.op not in OPS else f"{node.op}?"
            if RENAMED.get(node.op) == "VarHandleOp":
                kind = "VarHandleOp"  # So that it is drawn as a variable, under its name.
            op = self.graph.create_op(_stand_in(kind, specs), inputs, {}, name)
        op.control_inputs = [self.ops[other] for other in node.controls]
        op.device = node.device
        self.ops[node.name], self.tensors[node.name] = op, list(op.outputs)


def _guessed_outputs(node: Node, count: int) -> list[Spec]:
    dtype, shapes = _UNKNOWN, []
    with contextlib.suppress(TypeError, ValueError):
        shapes = [as_shape(shape) for shape in declared_shapes(node)]
    with contextlib.suppress(TypeError, ValueError):
        dtype = dtypes.as_dtype(node.attr("dtype" if "dtype" in node.attrs else "T"))
    return [Spec(dtype, shape) for shape in shapes + [None] * (max(count, 1) - len(shapes))]


def _stand_in(kind: str, specs: list[Spec]) -> OpDef:
    refuse = functools.partial(_cannot_run, kind)
    return OpDef(
        kind,
        "*inputs:any",
        infer=lambda *inputs: specs,
        reference=refuse,
        stateful=True,
        is_source=kind == "VarHandleOp",
    )


def _cannot_run(kind: str, *inputs: Any) -> NoReturn:
    raise errors.UnimplementedError(None, None, f"this {kind} was read only to be drawn")
