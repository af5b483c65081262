"""`tf.compat.v1.graph_util`: cut a GraphDef down to what a trained model needs to predict."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from minitf.core import dtypes, explain_missing, to_eager
from minitf.io.graph.attributes import write_attribute
from minitf.io.graph.importing import as_ours
from minitf.io.graph.nodes import ancestors, in_order, read_nodes
from minitf.io.proto import schema

__all__ = ["convert_variables_to_constants", "extract_sub_graph"]
__getattr__ = explain_missing(__name__)

_CARRIERS = ("Identity", "Enter", "Switch")


def extract_sub_graph(graph_def: schema.GraphDef, dest_nodes: Sequence[str]) -> schema.GraphDef:
    """A GraphDef of the nodes that `dest_nodes` need."""
    if isinstance(dest_nodes, str):
        raise TypeError(f"Give a list of names, such as [{dest_nodes!r}].")
    graph_def = as_ours(graph_def, schema.GraphDef)
    needed = ancestors(read_nodes(graph_def.node), dest_nodes)
    nodes = [node for node in graph_def.node if node.name in needed]
    return schema.GraphDef(node=nodes, versions=graph_def.versions, library=graph_def.library)


def convert_variables_to_constants(
    sess: Any, input_graph_def: schema.GraphDef, output_node_names: Sequence[str]
) -> schema.GraphDef:
    """A GraphDef that computes `output_node_names`, with the session's variables as constants."""
    frozen = extract_sub_graph(input_graph_def, output_node_names)
    messages = {message.name: message for message in frozen.node}
    held: dict[str, dtypes.DType] = {}  # The nodes that gave a handle, and now give its value.
    for node in in_order(read_nodes(frozen.node)):
        message, sources = messages[node.name], [name for name, _ in node.inputs if name in held]
        if node.op == "VarHandleOp":
            held[node.name] = dtype = node.attr("dtype")
            _retype(
                message, "Const", dtype=dtype, value=to_eager(sess.run(f"{node.name}:0"), dtype)
            )
        elif sources and node.op == "ReadVariableOp":
            _retype(message, "Identity", T=held[sources[0]])
        elif sources and node.op in _CARRIERS:
            held[node.name] = held[sources[0]]
            message.attr.pop("_output_shapes", None)
            write_attribute(message.attr, "T", held[node.name])
        elif sources:
            raise ValueError(
                f"{node.op} '{node.name}' needs the variable '{sources[0]}' itself, so it "
                "cannot be frozen.\nName only outputs that read variables and do not change them."
            )
    return frozen


def _retype(message: schema.NodeDef, op: str, **attrs: Any) -> None:
    message.op = op
    message.ClearField("attr")
    for name, value in attrs.items():
        write_attribute(message.attr, name, value)
