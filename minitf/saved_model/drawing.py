"""Choose the graph of a SavedModel that `minitf show` draws."""

import contextlib

from minitf.core import Graph, errors
from minitf.io.files import PathLike
from minitf.io.graph.drawable import drawable_graph
from minitf.io.graph.functions import Function
from minitf.io.proto import schema
from minitf.saved_model.folder import DEFAULT_SERVING_SIGNATURE_DEF_KEY, read_meta_graph
from minitf.saved_model.loading import load


def main_graph(path: PathLike) -> Graph:
    """A signature, with its calls inlined. If none can be loaded, the largest function as it is."""
    with contextlib.suppress(errors.OpError, ValueError):
        if signatures := getattr(load(path), "signatures", None):
            default = signatures.get(DEFAULT_SERVING_SIGNATURE_DEF_KEY)
            return (default or next(iter(signatures.values()))).graph
    whole = read_meta_graph(path).graph_def
    functions = [f for f in whole.library.function if "__traced_" not in f.signature.name]
    if not functions:
        return drawable_graph(whole)
    largest, graph_def = max(functions, key=lambda f: len(f.node_def)), schema.GraphDef()
    for parameter in largest.signature.input_arg:
        graph_def.node.add(name=parameter.name, op="Placeholder").attr[
            "dtype"
        ].type = parameter.type
    for node in Function(largest).nodes.values():
        inputs = [f"{name}:{at}" for name, at in node.inputs] + [f"^{x}" for x in node.controls]
        graph_def.node.add(name=node.name, op=node.op, input=inputs, attr=node.attrs)
    return drawable_graph(graph_def)
