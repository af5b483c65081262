"""The graph that a checkpoint holds beside its values: a node for each object, an edge for each
attribute. A restore walks it and the program's objects in step, so variables are matched by where
they are, and their names do not matter.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from minitf.core import errors
from minitf.io.checkpoint.bundle import BundleReader
from minitf.io.files import damaged
from minitf.io.proto import schema
from minitf.io.proto.messages import parse_binary
from minitf.ops.state.variable import Variable
from minitf.train.tracking import Trackable, saved_children

GRAPH_KEY = "_CHECKPOINTABLE_OBJECT_GRAPH"
OWNERS = "_trainable_variables"  # The variables for which a Keras optimizer has slots.
_VALUE = "VARIABLE_VALUE"


def _escaped(name: str) -> str:
    return name.replace(".", "..").replace("/", ".S")


def describe(
    root: Any, children_of: Callable[[Any], dict[str, Any]] = saved_children
) -> tuple[Any, dict[str, Variable]]:
    """The TrackableObjectGraph of all that `root` holds, and its variables by checkpoint key."""
    graph = schema.TrackableObjectGraph()
    objects: list[Any] = []
    paths: list[str] = []
    numbers: dict[int, int] = {}

    def number(item: Any, path: str) -> int:
        if id(item) not in numbers:
            numbers[id(item)] = len(objects)
            objects.append(item)
            paths.append(path)
            graph.nodes.add()
        return numbers[id(item)]

    number(root, "")
    for at, item in enumerate(objects):  # The list grows as we go: breadth first.
        for name, child in children_of(item).items():
            found = number(child, f"{paths[at]}{_escaped(name)}/")
            graph.nodes[at].children.add(node_id=found, local_name=name)
    for at, item in enumerate(objects[:]):
        for variable, name, slot in item._tracked_slots() if isinstance(item, Trackable) else ():
            if (owner := numbers.get(id(variable))) is not None and id(slot) not in numbers:
                found = number(slot, f"{paths[owner]}.OPTIMIZER_SLOT/{paths[at]}{_escaped(name)}/")
                graph.nodes[at].slot_variables.add(
                    original_variable_node_id=owner, slot_name=name, slot_variable_node_id=found
                )
    variables = {}
    for item, path, node in zip(objects, paths, graph.nodes):
        if isinstance(item, Variable):
            variables[key := f"{path}.ATTRIBUTES/{_VALUE}"] = item
            full_name = item.name.removesuffix(":0")
            node.attributes.add(name=_VALUE, full_name=full_name, checkpoint_key=key)
    return graph, variables


class SavedGraph:
    """The reverse of `describe`. Nodes go by number, and `keys` has those that are variables."""

    def __init__(self, reader: BundleReader) -> None:
        if GRAPH_KEY not in reader:
            message = f"'{reader.prefix}' holds variables by name. Restore it with tf.train.Saver."
            raise errors.NotFoundError(None, None, message)
        content = reader.read(GRAPH_KEY)[()]
        if not isinstance(content, bytes):
            raise damaged(reader.prefix, "its object graph is not a string")
        nodes: Any = parse_binary(content, schema.TrackableObjectGraph, reader.prefix).nodes
        edges = [edge.node_id for node in nodes for edge in node.children]
        edges += [slot.slot_variable_node_id for node in nodes for slot in node.slot_variables]
        if not all(0 <= number < len(nodes) for number in [0, *edges]):
            raise damaged(reader.prefix, "its object graph refers to objects that it lacks")
        self.keys: dict[int, str] = {
            number: attribute.checkpoint_key
            for number, node in enumerate(nodes)
            for attribute in node.attributes
            if attribute.name == _VALUE
        }
        self._nodes: Any = nodes
        useful = self._leading_to_values()
        self.children: list[dict[str, int]] = [
            {edge.local_name: edge.node_id for edge in node.children if edge.node_id in useful}
            for node in nodes
        ]

    def _leading_to_values(self) -> set[int]:
        parents = defaultdict(list)
        for number, node in enumerate(self._nodes):
            for edge in node.children:
                parents[edge.node_id].append(number)
        queue = [n for n, node in enumerate(self._nodes) if n in self.keys or node.slot_variables]
        found = set(queue)
        for number in queue:
            queue += (new := set(parents[number]) - found)
            found |= new
        return found

    def items(self, number: int, name: str) -> dict[str, int]:
        """The nodes in the list that node `number` holds under `name`, by their places."""
        return self.children[self.children[number][name]] if name in self.children[number] else {}

    def slots(self, optimizer: int, lists: dict[str, str]) -> dict[tuple[int, str], int]:
        """The node of each slot, by the node of its variable and its name.

        `tf.train`'s optimizers state just that. Keras's have a list of their variables, and beside
        it one of `lists` for each kind of slot.
        """
        found = {
            (slot.original_variable_node_id, slot.slot_name): slot.slot_variable_node_id
            for slot in self._nodes[optimizer].slot_variables
        }
        owners = self.items(optimizer, OWNERS)
        for name, list_name in lists.items():
            slots = self.items(optimizer, list_name)
            found |= {(owners[place], name): slots[place] for place in slots if place in owners}
        return found
