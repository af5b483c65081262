"""From a graph to a GraphDef. Every op is one of TensorFlow's, so this is nearly a copy."""

from __future__ import annotations

import os
import re
from typing import Any

from minitf.control_flow.primitives import Merge
from minitf.core import (
    DType,
    EagerTensor,
    Graph,
    OpDef,
    Operation,
    as_shape,
    dtypes,
    errors,
    messages,
)
from minitf.io.files import PathLike
from minitf.io.graph.attributes import write_attribute
from minitf.io.graph.signatures import HINTS, Signature, signatures
from minitf.io.proto import schema
from minitf.io.proto.messages import write_message
from minitf.ops.array.creation import Const
from minitf.ops.state.variable_ops import VarHandleOp
from minitf_c.tensor import view

_PORTABLE_NAME = re.compile(r"[A-Za-z0-9.][A-Za-z0-9_./>-]*")


def to_graph_def(
    graph: Graph,
    add_shapes: bool = False,
    *,
    portable: bool = True,
    into: schema.GraphDef | None = None,
) -> schema.GraphDef:
    """The GraphDef of `graph`. It raises UnimplementedError if TensorFlow could not read it.

    A graph that is only to be looked at need not be `portable`. `into` is a GraphDef to fill.
    """
    message = schema.GraphDef() if into is None else into
    message.versions.producer = schema.GRAPH_VERSION
    writer = NodeWriter(graph, message.node, add_shapes, portable)
    for op in graph.get_operations():
        writer.write(op, op.name, _input_names(op))
        if portable and not _PORTABLE_NAME.fullmatch(op.name):
            raise refusal(op, "TensorFlow allows only A-Z, a-z, 0-9 and _ . / - in a name")
    return message


def write_graph(
    graph_or_graph_def: Graph | schema.GraphDef, logdir: PathLike, name: str, as_text: bool = True
) -> str:
    """Write a graph or a GraphDef to the file `name` in `logdir`, and return its path."""
    source, path = graph_or_graph_def, os.path.join(logdir, name)
    write_message(path, to_graph_def(source) if isinstance(source, Graph) else source, as_text)
    return path


def add_node(nodes: Any, kind: str, name: str, inputs: Any = (), **attrs: Any) -> schema.NodeDef:
    """Add a node that stands for no op to a list of NodeDef messages."""
    node = nodes.add(name=name, op=kind, input=inputs)
    for key, value in attrs.items():
        write_attribute(node.attr, key, value)
    return node


def refusal(op: Operation, reason: str) -> errors.OpError:
    """The error for an op that cannot be written to a file."""
    cause = ValueError(f"it cannot be exported, because {reason}")
    message = messages.explain(cause, f"{op.type} '{op.name}'", (), op.origin)
    return errors.UnimplementedError(None, op, message)


def _input_names(op: Operation) -> list[str]:
    names = [x.name if x.value_index else x.op.name for x in op.inputs]
    return names + [f"^{other.name}" for other in op.control_inputs]


class NodeWriter:
    """Adds the ops of `graph` to `nodes`, a list of NodeDef messages."""

    def __init__(self, graph: Graph, nodes: Any, add_shapes: bool, portable: bool) -> None:
        self.nodes, self.add_shapes, self.portable = nodes, add_shapes, portable
        # Eager tensors that the graph has captured are constants in a file.
        self.captured = {x.op: value for value, x in graph.captures.values() if not x.dtype.element}
        # Writing attributes is the slow part, and most ops have the same ones as an earlier op.
        self.templates: dict[Any, tuple[schema.NodeDef, list[int]]] = {}

    def write(self, op: Operation, name: str, inputs: list[str]) -> None:
        """Add `op` as a node with this name and these inputs."""
        if op.type not in signatures():
            if self.portable:
                raise refusal(op, "it runs Python code, or is an op that TensorFlow does not have")
            self.nodes.add(name=name, op=op.type, input=inputs, device=op.device)
            return
        value = op.attrs["value"] if op.is_a(Const) else self.captured.get(op)
        kind, attrs = (op.op_def, op.attrs) if value is None else (Const, {})
        if value is not None and not value.dims and value.dtype.is_numeric:
            attrs, value = {"value": value}, None  # Scalars repeat, so they go in the template.
        template, too_wide = self._template(op, kind, attrs)
        for at in too_wide:
            inputs[at] = self._narrowed(inputs[at], f"{name}/input_{at}_as_int32")
        node = self.nodes.add(name=name, op=kind.type, input=inputs, device=op.device)
        node.MergeFromString(template)
        if value is not None:
            write_attribute(node.attr, "value", value)
        elif kind is VarHandleOp:  # TensorFlow tells variables apart by this, not by their ops.
            write_attribute(node.attr, "shared_name", op.name)

    def _template(
        self, op: Operation, kind: OpDef, attrs: dict[str, Any]
    ) -> tuple[schema.NodeDef, list[int]]:
        """The bytes of the attributes of `op`, and which of its inputs must be made int32."""
        shapes = None
        if self.add_shapes or kind is Merge:  # A loop variable's shape cannot be inferred.
            shapes = tuple([() if y.dtype.is_handle else y.dims for y in op.outputs])
        types = [x.dtype for x in op.inputs] if op.inputs else [y.dtype for y in op.outputs]
        key = kind, shapes, *attrs, *map(_identity_of, attrs.values()), *map(id, types)
        if key not in self.templates:
            node, signature = schema.NodeDef(), signatures()[kind.type]
            derived, too_wide = _derive(signature, [x.dtype for x in op.inputs])
            if kind is Const:
                derived["dtype"] = op.outputs[0].dtype
            if shapes:
                derived["_output_shapes"] = [as_shape(dims) for dims in shapes]
            for name, value in {**derived, **_checked(op, signature, attrs)}.items():
                write_attribute(node.attr, name, value)
            self.templates[key] = node.SerializeToString(), too_wide
        return self.templates[key]

    def _narrowed(self, source: str, name: str) -> str:
        return add_node(
            self.nodes, "Cast", name, [source], SrcT=dtypes.int64, DstT=dtypes.int32
        ).name


def _identity_of(value: Any) -> Any:
    """What tells an attribute's value from any other."""
    if isinstance(value, EagerTensor):
        return view(value).tobytes()
    return id(value) if isinstance(value, DType) else repr(value)


def _checked(op: Operation, signature: Signature, attrs: dict[str, Any]) -> dict[str, Any]:
    """`attrs` in the types that the file's reader expects."""
    result = {}
    for name, value in attrs.items():
        if name not in signature.own and name not in signature.fixed and name not in HINTS:
            raise refusal(op, f"TensorFlow's {op.type} has no attribute '{name}'")
        if name.endswith("shape") and name not in HINTS:
            value = as_shape(value)
        result[name] = bool(value) if isinstance(signature.own.get(name), bool) else value
    return result


def _derive(signature: Signature, types: list[DType]) -> tuple[dict[str, Any], list[int]]:
    """The attributes that record the inputs' dtypes, and the int64 inputs that must be int32."""
    attrs: dict[str, Any] = {}
    too_wide, at = [], 0
    for word in signature.inputs:
        count = len(types) - len(signature.inputs) + 1 if "*" in word else 1
        group = [dtypes.as_dtype(dtype.name) for dtype in types[at : at + count]]
        first, star, second = word.partition("*")
        if star:
            attrs |= {first: count, second: group[0]} if second else {first: group}
        elif word not in _DTYPE_NAMES:
            if attrs.setdefault(word, group[0]) is dtypes.int32 and group[0] is dtypes.int64:
                too_wide.append(at)
        elif word == "int32" and group[0] is dtypes.int64:
            too_wide.append(at)
        at += count
    return attrs, too_wide


_DTYPE_NAMES = {dtype.name for dtype in (*dtypes.ALL, dtypes.resource, dtypes.variant)}
