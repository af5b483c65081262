"""A MetaGraphDef: a GraphDef, its collections, and the ops with which TensorFlow would save it."""

from __future__ import annotations

import itertools
import numbers
import os
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from minitf.core import (
    Graph,
    GraphKeys,
    GraphTensor,
    Operation,
    TensorLike,
    dtypes,
    require_graph,
    to_eager,
)
from minitf.io.files import PathLike
from minitf.io.graph.attributes import write_attribute
from minitf.io.graph.exporting import to_graph_def
from minitf.io.graph.importing import GraphBuilder, as_ours, import_nodes
from minitf.io.graph.nodes import read_nodes
from minitf.io.proto import schema
from minitf.io.proto.messages import parse_binary, read_message
from minitf.ops.state.variable import Variable
from minitf.ops.state.variable_ops import VarHandleOp

# TensorFlow reads these collections as VariableDef messages.
_OF_VARIABLES = {
    GraphKeys.GLOBAL_VARIABLES,
    GraphKeys.TRAINABLE_VARIABLES,
    GraphKeys.LOCAL_VARIABLES,
    GraphKeys.MODEL_VARIABLES,
    GraphKeys.MOVING_AVERAGE_VARIABLES,
    GraphKeys.GLOBAL_STEP,
    "metric_variables",
}
# These hold TensorFlow's own objects. minitf finds loops and branches from the edges instead.
_NOT_IMPORTED = {"while_context", "cond_context", "queue_runners", GraphKeys.SAVERS}


def to_meta_graph(graph: Graph, keys: Sequence[str] | None) -> schema.MetaGraphDef:
    """The MetaGraphDef of `graph`, with the collections `keys`, or all."""
    message = schema.MetaGraphDef()
    to_graph_def(graph, add_shapes=True, into=message.graph_def)
    for key in graph.get_all_collection_keys() if keys is None else keys:
        if isinstance(key, str) and (items := graph.get_collection(key)):
            if (stored := _stored_collection(key, items)) is None:
                message_text = f"The collection '{key}' is left out: a file cannot hold its items."
                warnings.warn(message_text, stacklevel=3)
            else:
                getattr(message.collection_def[key], stored[0]).value.extend(stored[1])
    return message


def _stored_collection(key: str, items: list[Any]) -> tuple[str, list[Any]] | None:
    def all_are(*kinds: Any) -> bool:
        return all(isinstance(item, kinds) for item in items)

    if key in _OF_VARIABLES:
        is_plain = all_are(Variable) and all(item.initializer is not None for item in items)
        return ("bytes_list", [*map(_variable_def, items)]) if is_plain else None
    if all_are(GraphTensor, Operation, Variable):
        return "node_list", [item.name for item in items]
    if all_are(str, bytes):
        return "bytes_list", [item.encode() if isinstance(item, str) else item for item in items]
    if all_are(numbers.Integral):
        return "int64_list", [*map(int, items)]
    return ("float_list", [*map(float, items)]) if all_are(numbers.Real) else None


def _variable_def(variable: Any) -> bytes:
    return schema.VariableDef(
        variable_name=variable.name,
        initializer_name=variable.initializer.name,
        initial_value_name=getattr(variable.initial_value, "name", ""),
        snapshot_name=variable._snapshot.name,
        is_resource=True,
        trainable=variable.trainable,
    ).SerializeToString()


def add_saver(
    message: schema.MetaGraphDef, variables: Mapping[str, Variable], max_to_keep: int | None
) -> None:
    """Add the ops that TensorFlow's Saver runs to save and restore `variables`."""
    nodes, keys = message.graph_def.node, sorted(variables)
    taken = {node.name.partition("/")[0] for node in nodes}
    scope = next(s for n in itertools.count() if (s := f"save_{n}" if n else "save") not in taken)

    def add(name: str, op: str, inputs: Sequence[str], **attrs: Any) -> str:
        node = nodes.add(name=f"{scope}/{name}", op=op, input=inputs)
        for attribute, value in attrs.items():
            write_attribute(node.attr, attribute, value)
        return node.name

    def text(name: str, value: Any) -> str:
        return add(name, "Const", [], dtype=dtypes.string, value=to_eager(value, dtypes.string))

    path = text("Const", "model")
    table = [path, text("tensor_names", keys), text("shape_and_slices", [""] * len(keys))]
    chosen = [variables[key] for key in keys]
    types = [variable.dtype for variable in chosen]
    reads = [
        add(f"read_{i}", "ReadVariableOp", [v.op.name], dtype=v.dtype) for i, v in enumerate(chosen)
    ]
    save = add("SaveV2", "SaveV2", table + reads, dtypes=types)
    restore = add("RestoreV2", "RestoreV2", table, dtypes=types)
    assigns = [
        add(f"assign_{i}", "AssignVariableOp", [v.op.name, f"{restore}:{i}"], dtype=v.dtype)
        for i, v in enumerate(chosen)
    ]
    saver = message.saver_def
    saver.filename_tensor_name = f"{path}:0"
    saver.save_tensor_name = add("saved", "Identity", [path, f"^{save}"], T=dtypes.string) + ":0"
    saver.restore_op_name = add("restore_all", "NoOp", [f"^{name}" for name in assigns])
    saver.max_to_keep, saver.keep_checkpoint_every_n_hours = max_to_keep or 0, 10000.0
    saver.version = 2  # V2: the tensor bundle.


def from_meta_graph(
    source: PathLike | schema.MetaGraphDef,
    clear_devices: bool,
    scope: str | None,
    input_map: Mapping[str, TensorLike] | None,
) -> tuple[dict[str, Variable], int]:
    """Import a MetaGraphDef or its file. Returns the variables by key, and `max_to_keep`."""
    graph = require_graph("import_meta_graph", "Use tf.train.Checkpoint")
    is_file = isinstance(source, (str, os.PathLike))
    message = (read_message if is_file else as_ours)(source, schema.MetaGraphDef)
    if not message.graph_def.node:
        raise ValueError(f"{source if is_file else 'The MetaGraphDef'} holds no graph.")
    start = graph.version
    with graph.all_or_nothing():
        found = _Collector(import_nodes(graph, message.graph_def, input_map, scope or ""))
        stored = message.collection_def
        # Variables first, so that other collections can refer to them.
        keys = sorted(stored.keys() - _NOT_IMPORTED, key=lambda k: (k not in _OF_VARIABLES, k))
        collections = {key: found.collection(key, stored[key]) for key in keys}
        try:
            saved = found.saved_variables(message, collections.get(GraphKeys.GLOBAL_VARIABLES, []))
        except (LookupError, AttributeError, TypeError) as error:
            raise ValueError(f"The ops of the graph's Saver do not fit together: {error}") from None
    for op in graph.operations_since(start) if clear_devices else ():
        op.device = ""
    for key, items in collections.items():
        graph.get_collection_ref(key).extend(items)
    return saved, message.saver_def.max_to_keep if message.HasField("saver_def") else 5


class _Collector:
    """Turns the names in a file's collections into the things that were imported."""

    def __init__(self, built: GraphBuilder) -> None:
        self.built = built
        self.variables: dict[str, Variable] = {}  # By the name of the node in the file.

    def collection(self, key: str, stored: schema.CollectionDef) -> list[Any]:
        kind = stored.WhichOneof("kind")
        values = list(getattr(stored, kind).value) if kind else []
        if kind == "bytes_list" and key in _OF_VARIABLES:
            return [self._variable(parse_binary(x, schema.VariableDef, key)) for x in values]
        if kind != "node_list":
            return values
        named = {f"{name}:0": variable for name, variable in self.variables.items()}
        return [named[name] if name in named else self.built.element(name) for name in values]

    def _variable(self, stored: schema.VariableDef) -> Variable:
        name = stored.variable_name.removesuffix(":0")
        if name not in self.variables:
            if stored.HasField("save_slice_info_def"):
                raise ValueError(
                    f"'{name}' is a part of a partitioned variable, which minitf lacks."
                )
            handle = self.built.element(name)
            initializer = self.built.element(stored.initializer_name.removesuffix(":0"))
            if not handle.is_a(VarHandleOp) or not isinstance(initializer, Operation):
                raise ValueError(f"'{name}' is listed as a variable, but it is a {handle.type}.")
            start = stored.initial_value_name and self.built.element(stored.initial_value_name)
            self.variables[name] = Variable.around(handle, initializer, start, stored.trainable)
        return self.variables[name]

    def saved_variables(
        self, message: schema.MetaGraphDef, everything: list[Variable]
    ) -> dict[str, Variable]:
        """Follow the restore op back to see which key goes into which variable."""
        if not message.saver_def.restore_op_name:
            ids = set(map(id, everything))
            return {name: v for name, v in self.variables.items() if id(v) in ids}
        prefix = message.saver_def.restore_op_name.rpartition("/")[0] + "/"
        nodes = read_nodes(node for node in message.graph_def.node if node.name.startswith(prefix))
        saved = {}
        keys: dict[str, np.ndarray] = {}
        for node in nodes.values():
            if node.op in ("Assign", "AssignVariableOp") and node.inputs[0][0] in self.variables:
                source, index = node.inputs[1]
                if source in nodes and nodes[source].op == "Identity":
                    source, index = nodes[source].inputs[0]
                if source in nodes and nodes[source].op == "RestoreV2":
                    if source not in keys:
                        keys[source] = nodes[nodes[source].inputs[1][0]].attr("value").numpy()
                    saved[keys[source][index].decode()] = self.variables[node.inputs[0][0]]
        return saved
