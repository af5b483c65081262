"""A trace as a FunctionDef message, to be looked at: its arguments, its nodes and its results."""

from typing import Any

from minitf.io.graph.exporting import to_graph_def
from minitf.io.graph.signatures import signatures
from minitf.io.proto import schema
from minitf.io.proto.tensors import type_number


def to_function_def(trace: Any) -> schema.FunctionDef:
    """The message for a `ConcreteFunction`."""
    message, nodes = schema.FunctionDef(), to_graph_def(trace.graph, portable=False).node
    arguments, types = {x.op.name for x in trace.inputs}, {node.name: node.op for node in nodes}

    def reference(tensor: str) -> str:
        """Inside a function, an output is called "node:label:number"."""
        node, _, number = tensor.partition(":")
        if node in arguments or node.startswith("^"):
            return node
        labels = getattr(signatures().get(types[node]), "outputs", None)
        return f"{node}:{labels[int(number or 0)]}:0" if labels else f"{node}:output:{number or 0}"

    message.signature.name = f"__inference_{trace.name}"
    for x in trace.inputs:
        message.signature.input_arg.add(name=x.op.name, type=_type_of(x))
    for y in trace.outputs:
        message.signature.output_arg.add(name=y.op.name.lower(), type=_type_of(y))
        message.ret[y.op.name.lower()] = reference(y.name)
    for node in nodes:
        if node.name not in arguments:
            node.input[:] = [reference(tensor) for tensor in node.input]
            message.node_def.append(node)
    message.control_ret.update({op.name: op.name for op in trace.graph.effects})
    return message


def _type_of(tensor: Any) -> int:
    if tensor.dtype.is_list or tensor.dtype.is_handle:
        return schema.DATA_TYPES["DT_VARIANT" if tensor.dtype.is_list else "DT_RESOURCE"]
    return type_number(tensor.dtype.numpy)
