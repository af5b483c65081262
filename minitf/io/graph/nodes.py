"""The nodes of a GraphDef or of a function, with their edges read, and put in an order to build."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from minitf.core import walk
from minitf.io.graph.attributes import read_attribute
from minitf.io.graph.signatures import signatures
from minitf.io.proto import schema

Output = tuple[str, int]  # A node's name, and the number of one of its outputs.

_SAVING = {"SaveV2", "RestoreV2", "MergeV2Checkpoints"}
_NORMALIZED = "y batch_mean batch_variance reserve_space_1 reserve_space_2"
_BACKPROPS = "x_backprop scale_backprop offset_backprop"
# The outputs of the ops that have several, and no line in `signatures.txt`.
OUTPUT_LABELS = {
    "ListDiff": "out idx",
    "FusedBatchNorm": _NORMALIZED,
    "FusedBatchNormV2": _NORMALIZED,
    "FusedBatchNormV3": f"{_NORMALIZED} reserve_space_3",
    "FusedBatchNormGrad": f"{_BACKPROPS} reserve_space_3 reserve_space_4",
    "FusedBatchNormGradV2": f"{_BACKPROPS} reserve_space_3 reserve_space_4",
    "FusedBatchNormGradV3": f"{_BACKPROPS} reserve_space_4 reserve_space_5",
    "RefMerge": "output value_index",
    "RefSwitch": "output_false output_true",
}


@dataclass(slots=True)
class Node:
    """One op as a file describes it."""

    name: str
    op: str
    inputs: list[Output]
    controls: list[str]
    attrs: Mapping[str, schema.AttrValue]
    device: str

    def attr(self, name: str) -> Any:
        """The value of an attribute."""
        return read_attribute(self.attrs, name)

    def sources(self) -> list[str]:
        """The names of the nodes that it reads or waits for."""
        return [name for name, _ in self.inputs] + self.controls


def parse_output(text: str, types: dict[str, str] | None = None) -> Output:
    """Read "node" or "node:1"; or in a function, whose nodes have `types`, "node:output:0"."""
    if ":" not in text:
        return text, 0
    name, *label, index = text.split(":")
    if not index.isdecimal() or len(label) > (types is not None):
        raise ValueError(f"'{text}' is not the name of a tensor.")
    kind = (types or {}).get(name, "")
    known = signatures().get(kind)
    labels = known.outputs if known else OUTPUT_LABELS.get(kind, "").split()
    if not label or len(labels) < 2:
        return name, int(index)
    if label[0] not in labels:
        raise ValueError(f"'{text}' is not an output of {kind}, which has {', '.join(labels)}.")
    return name, labels.index(label[0]) + int(index)


def read_nodes(
    messages: Iterable[schema.NodeDef], types: dict[str, str] | None = None
) -> dict[str, Node]:
    """NodeDef messages as nodes, by name."""
    nodes: dict[str, Node] = {}
    for message in messages:
        node = Node(message.name, message.op, [], [], message.attr, message.device)
        for text in message.input:
            if text.startswith("^"):
                node.controls.append(text[1:])
            else:
                node.inputs.append(parse_output(text, types))
        if nodes.setdefault(node.name, node) is not node:
            raise ValueError(f"Two nodes of the graph are called '{node.name}'.")
    return nodes


def is_back_edge(node: Node, source: Node | None) -> bool:
    """Whether the edge from `source` to `node` closes a loop."""
    return node.op.endswith("Merge") and source is not None and source.op.endswith("NextIteration")


def in_order(nodes: dict[str, Node], given: Iterable[str] = ()) -> list[Node]:
    """The nodes in the file's order, except that each follows its inputs. `given` ones exist."""
    given = set(given)

    def inputs_of(name: str) -> list[str]:
        node = nodes[name]
        names = [
            x for x in node.sources() if x not in given and not is_back_edge(node, nodes.get(x))
        ]
        if absent := [x for x in names if x not in nodes]:
            raise ValueError(f"'{name}' reads '{absent[0]}', which is not in the graph.")
        return names

    def refuse(name: str) -> None:
        raise ValueError(f"'{name}' depends on itself, and not through a NextIteration.")

    return [nodes[name] for name in walk(nodes, inputs_of, refuse) if name not in given]


def ancestors(nodes: dict[str, Node], names: Iterable[str]) -> set[str]:
    """`names`, and all that they depend on."""

    def inputs_of(name: str) -> Iterable[str]:
        if name not in nodes:
            raise ValueError(f"The graph has no node called '{name}'.")
        return nodes[name].sources()

    return set(walk(names, inputs_of))


def without_saving(nodes: dict[str, Node]) -> dict[str, Node]:
    """Leave out the ops that TensorFlow's Saver adds. minitf's does its work outside the graph."""
    stack = [node.name for node in nodes.values() if node.op in _SAVING]
    if not stack:
        return nodes
    scopes = tuple({name.rpartition("/")[0] + "/" for name in stack})
    readers = defaultdict(set)
    for node in nodes.values():
        for name in node.sources():
            readers[name].add(node.name)
    dropped = set()
    while stack:
        if (name := stack.pop()) in nodes and name not in dropped:
            dropped.add(name)
            stack += readers[name]
            for source in nodes[name].sources():
                readers[source].discard(name)
                if not readers[source] and source.startswith(scopes):
                    stack.append(source)
    return {name: node for name, node in nodes.items() if name not in dropped}
