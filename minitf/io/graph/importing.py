"""From a GraphDef to ops of the default graph: all of them, or none.

`building.py` builds single nodes. This file adds what only a whole graph has: inputs that are
replaced, and loops, whose back edges are closed last and whose contexts are found from the edges.
"""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

from minitf import ops
from minitf.control_flow import primitives
from minitf.control_flow.primitives import Enter
from minitf.control_flow.recovery import recover_contexts
from minitf.core import (
    OPS,
    Graph,
    OpDef,
    TensorLike,
    TensorShape,
    convert_to_tensor,
    errors,
    without_collections,
)
from minitf.io.files import check_version
from minitf.io.graph import limits
from minitf.io.graph.building import Builder, declared_shapes, op_def_for
from minitf.io.graph.decompositions import DECOMPOSITIONS, RENAMED
from minitf.io.graph.functions import LOWERINGS, Function, Library, functions_called_by
from minitf.io.graph.nodes import (
    Node,
    Output,
    in_order,
    is_back_edge,
    parse_output,
    read_nodes,
    without_saving,
)
from minitf.io.graph.tf1 import loops as old_loops
from minitf.io.proto import schema
from minitf.ops.array.creation import Placeholder

_ROUTING = {op.type for op in OPS.values() if op.is_control_flow}
_LAST_WITHOUT_SCALAR_PLACEHOLDERS = 21


def as_ours(message: Any, kind: Any) -> Any:
    """`message` in minitf's class `kind`. It may come in TensorFlow's class of that name."""
    if type(message).__name__ != kind.__name__:
        raise TypeError(f"Expected a {kind.__name__}, not {type(message).__name__}.")
    return message if isinstance(message, kind) else kind.FromString(message.SerializeToString())


@without_collections
def import_nodes(
    graph: Graph,
    graph_def: schema.GraphDef,
    input_map: Mapping[str, TensorLike] | None,
    name: str | None,
) -> GraphBuilder:
    """Build the nodes of `graph_def`, and return what tells their ops by their old names."""
    check_version("The graph", graph_def.versions.min_consumer, schema.GRAPH_VERSION)
    nodes = without_saving(read_nodes(graph_def.node))
    if graph_def.versions.producer <= _LAST_WITHOUT_SCALAR_PLACEHOLDERS:
        _forget_empty_shapes(nodes.values())
    library = {f.signature.name: Function(f) for f in graph_def.library.function}
    check_ops_are_known(nodes.values(), library)
    limits.check_size(nodes.values(), library)
    old_loops.prepare_old_loops(nodes)
    with graph.as_default():
        mapped = {parse_output(k): convert_to_tensor(x) for k, x in (input_map or {}).items()}
        if absent := [node for node, _ in mapped if node not in nodes]:
            raise ValueError(f"input_map names {absent}, which the imported graph does not have.")
        scope = "import" if name is None else name
        with graph.name_scope(scope or graph.scope.prefix):
            return _build(graph, library, nodes, mapped)


def _forget_empty_shapes(nodes: Iterable[Node]) -> None:
    """In early files, a Placeholder's empty shape stands for an unknown one."""
    for node in nodes:
        if node.op == "Placeholder" and "shape" in node.attrs and not node.attr("shape").rank:
            node.attrs = {name: node.attrs[name] for name in node.attrs if name != "shape"}


def _build(
    graph: Graph, library: Library, nodes: dict[str, Node], mapped: dict[Output, Any]
) -> GraphBuilder:
    """Build the nodes, and start again whenever a loop variable turns out to change its shape."""
    ordered, loosened = in_order(nodes), dict[str, TensorShape]()
    while True:
        with contextlib.suppress(_ShapeChanges), graph.all_or_nothing():
            builder = GraphBuilder(graph, library, nodes, mapped, loosened)
            builder.build_all(ordered)
            return builder


def check_ops_are_known(nodes: Iterable[Node], library: dict[str, Function]) -> None:
    """Raise one error for all that minitf lacks, in `nodes` and the functions that they call."""
    unknown: dict[str, str] = {}
    queue, called = list(nodes), set[str]()
    for node in queue:
        if node.op in LOWERINGS or node.op in library:
            for name in set(functions_called_by(node, library)) - called:
                called.add(name)
                queue += library[name].nodes.values()
        elif not (op_def_for(node.op) or node.op in DECOMPOSITIONS or node.op == "ControlTrigger"):
            unknown.setdefault(node.op, node.name)
    if unknown:
        listed = ", ".join(f"{kind} (as in '{name}')" for kind, name in sorted(unknown.items()))
        message = f"Nothing was imported, as minitf lacks these ops: {listed}.\n"
        raise errors.NotFoundError(
            None, None, message + "`minitf show FILE` still draws the graph."
        )


class _ShapeChanges(Exception):
    """A loop was built for the shapes of its first trip, and a later trip has others."""


class GraphBuilder(Builder):
    """Builds the top level of a GraphDef, where loops and branches are bare Switches and Merges."""

    def __init__(
        self,
        graph: Graph,
        library: Library,
        nodes: dict[str, Node],
        mapped: dict[Output, Any],
        loosened: dict[str, TensorShape],
    ) -> None:
        super().__init__(graph, library)
        self.nodes, self.mapped = nodes, mapped
        self.loosened = loosened  # The shapes of the loop variables that are known to change.
        self.trusts_shapes = not mapped  # Other inputs may have other shapes.
        self.is_routed = any(RENAMED.get(node.op, node.op) in _ROUTING for node in nodes.values())
        self.frames: dict[str, str] = {}
        self.back_edges: list[tuple[str, Output]] = []
        self.triggers: dict[str, Node] = {}

    def element(self, name: str) -> Any:
        """The tensor or op that was built for a name of the file."""
        if ":" in name:
            return self.tensor(parse_output(name))
        if name not in self.ops:
            raise ValueError(f"The imported graph has no operation called '{name}'.")
        return self.ops[name]

    def build_all(self, nodes: list[Node]) -> None:
        """Build `nodes`, close their loops, and make loops and branches ready for gradients."""
        if self.is_routed and self.graph.scope.context is not None:
            raise ValueError(
                "A graph with loops or branches cannot be imported inside another one."
            )
        start = self.graph.version
        super().build_all(nodes)
        for name, index in self.mapped:
            self.tensor((name, index))
        self._close_loops()
        made = self.graph.operations_since(start)
        if self.is_routed and not recover_contexts(made):
            recover_contexts(old_loops.forward_part(made))

    def build(self, node: Node) -> None:
        """Build one node, or the Merge of a loop with its first input in place of the back edge."""
        if node.op == "ControlTrigger":
            self.triggers[node.name] = node
            return
        if self.triggers and not self.triggers.keys().isdisjoint(node.controls):
            self._build_triggers(node)
        back = [x for x in node.inputs if is_back_edge(node, self.nodes.get(x[0]))]
        if back:
            ahead = [x for x in node.inputs if x not in back]
            if len(back) != 1 or len(ahead) != 1:
                raise ValueError("a loop's Merge has one Enter and one NextIteration")
            self.back_edges.append((node.name, back[0]))
            node = dataclasses.replace(node, inputs=ahead * 2)
        super().build(node)
        op, outputs = self.ops[node.name], self.tensors[node.name]
        if back and not outputs[0].dtype.is_handle:
            declared = declared_shapes(node) if self.trusts_shapes else ()
            outputs[0].shape = self.loosened.get(node.name, (*declared, outputs[0].shape)[0])
        elif op.is_a(Enter) and op.attrs["is_constant"]:
            outputs[0].outer = op.inputs[0]  # So that shape rules can see a constant through it.
        elif node.name.endswith(old_loops.GUARD):
            op.rules = old_loops.GUARD_RULES
        if self.mapped:
            outputs[:] = [self._replaced(y, (node.name, at)) for at, y in enumerate(outputs)]

    def _replaced(self, tensor: Any, output: Output) -> Any:
        new = self.mapped.get(output, tensor)
        wanted = tensor.dtype.element if tensor in self.references else tensor.dtype
        if new is not tensor and new.dtype != wanted:
            raise ValueError(f"it is {wanted.name}, and input_map replaces it by {new.dtype.name}")
        if new.graph is not self.graph:
            raise ValueError(f"input_map replaces it by '{new.name}', which is of another graph")
        if new is not tensor and tensor.op.is_a(Placeholder):
            self.ops[output[0]] = new.op
        return new

    def attributes(self, node: Node, op_def: OpDef) -> dict[str, Any]:
        """The node's attributes. Each import gets frames of its own."""
        attrs = super().attributes(node, op_def)
        if op_def is primitives.Enter:
            if (frame := attrs["frame_name"]) not in self.frames:
                self.frames[frame] = self.graph.unique_name(frame)
            attrs["frame_name"] = self.frames[frame]
        return attrs

    def keep_in_place(self, start: int, inputs: list[Any]) -> None:
        """Make new constants wait for the first input, as nothing else says where they belong."""
        made = self.graph.operations_since(start) if self.is_routed and inputs else []
        if adrift := [op for op in made if not op.inputs and op.context is None]:
            anchor = ops.identity(inputs[0], "anchor").op
            for op in adrift:
                op.control_inputs.append(anchor)

    def _build_triggers(self, node: Node) -> None:
        """Wait for a trigger's ops even if they are dead: a Merge needs only one live input."""
        for trigger in filter(None, map(self.triggers.get, node.controls)):
            tokens = []
            with self.graph.name_scope(self.names[trigger.name] + "/"):
                live = ops.identity(self.tensor(node.inputs[0]))
                for source in [live, *(self.ops[name] for name in trigger.controls)]:
                    with self.graph.control_dependencies([source]):
                        tokens.append(ops.constant(True))
                self.ops[trigger.name] = primitives.Merge(*tokens)[0].op

    def _close_loops(self) -> None:
        has_changed = False
        for name, source in self.back_edges:
            merged, following = self.ops[name].outputs[0], self.tensor(source)
            try:
                primitives.close_loop(merged.op, following)
            except TypeError as error:
                raise ValueError(f"Cannot import the loop of '{name}': {error}") from None
            is_declared = self.trusts_shapes and "_output_shapes" in self.nodes[name].attrs
            fits = TensorShape.is_compatible_with if is_declared else TensorShape.is_subtype_of
            if not merged.dtype.is_handle and not fits(following.shape, merged.shape):
                self.loosened[name] = merged.shape.most_specific_compatible_shape(following.shape)
                has_changed = True
        if has_changed:
            raise _ShapeChanges
