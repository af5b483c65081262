"""Describe objects for a checkpoint, and match that description against other objects.

Beside the values, a checkpoint holds a graph: a node for each object, and an edge for each
attribute. A restore walks that graph and the program's objects in step, so variables are matched
by where they are, and their names do not matter.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from minitf.core import errors
from minitf.io.checkpoint.bundle import BundleReader
from minitf.io.files import damaged
from minitf.io.proto import schema
from minitf.io.proto.messages import parse_binary
from minitf.ops.state.variable import Variable
from minitf.train import storage
from minitf.train.tracking import Trackable, children_of, holds_state

GRAPH_KEY = "_CHECKPOINTABLE_OBJECT_GRAPH"
_VALUE = "VARIABLE_VALUE"


def _escaped(name: str) -> str:
    return name.replace(".", "..").replace("/", ".S")


def describe(root: Trackable) -> tuple[Any, dict[str, Variable]]:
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
            if holds_state(child):
                found = number(child, f"{paths[at]}{_escaped(name)}/")
                graph.nodes[at].children.add(node_id=found, local_name=name)
    for at, item in enumerate(objects[:]):
        for variable, name, slot in item._tracked_slots() if isinstance(item, Trackable) else ():
            if (owner := numbers.get(id(variable))) is not None:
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


class Matcher:
    """One restore. It goes on matching as the objects grow, until every value has its variable."""

    def __init__(self, reader: BundleReader) -> None:
        if GRAPH_KEY not in reader:
            message = f"'{reader.prefix}' holds variables by name. Restore it with tf.train.Saver."
            raise errors.NotFoundError(None, None, message)
        content = reader.read(GRAPH_KEY)[()]
        if not isinstance(content, bytes):
            raise damaged(reader.prefix, "its object graph is not a string")
        self.reader: BundleReader = reader
        self.nodes: Any = parse_binary(content, schema.TrackableObjectGraph, reader.prefix).nodes
        edges = [edge.node_id for node in self.nodes for edge in node.children]
        edges += [slot.slot_variable_node_id for node in self.nodes for slot in node.slot_variables]
        if not all(0 <= number < len(self.nodes) for number in [0, *edges]):
            raise damaged(reader.prefix, "its object graph refers to objects that it lacks")
        self.keys: dict[int, str] = {
            number: attribute.checkpoint_key
            for number, node in enumerate(self.nodes)
            for attribute in node.attributes
            if attribute.name == _VALUE
        }
        # All is read now: the file may be gone by the time that an optimizer makes its slots.
        self.unused: dict[int, Any] = {
            number: reader.read(key) for number, key in self.keys.items()
        }
        self.matched: dict[int, Any] = {}

    def match(self, start: Any, number: int) -> None:
        """Restore the variables that `start`, which stands for node `number`, has gained."""
        found = self._walk(start, number)
        found |= self._slots({**self.matched, **found})
        fresh = {n: v for n, v in found.items() if n in self.unused and isinstance(v, Variable)}
        for n, variable in fresh.items():
            if problem := storage.mismatch(self.reader, self.keys[n], variable):
                raise ValueError(problem)
        storage.assign_all([(variable, self.unused.pop(n)) for n, variable in fresh.items()], None)
        self.matched |= found
        for n, item in found.items():
            if isinstance(item, Trackable):
                self.follow(item, n)

    def _walk(self, start: Any, number: int) -> dict[int, Any]:
        found, queue = {number: start}, [number]
        for parent in queue:
            children = children_of(found[parent])
            for edge in self.nodes[parent].children:
                child = children.get(edge.local_name)
                is_done = isinstance(self.matched.get(edge.node_id), (Variable, Trackable))
                if child is not None and edge.node_id not in found and not is_done:
                    found[edge.node_id] = child
                    queue.append(edge.node_id)
        return found

    def _slots(self, objects: dict[int, Any]) -> dict[int, Variable]:
        found = {}
        for number, item in objects.items():
            if self.nodes[number].slot_variables and isinstance(item, Trackable):
                made = {(id(owner), name): slot for owner, name, slot in item._tracked_slots()}
                for saved in self.nodes[number].slot_variables:
                    key = id(objects.get(saved.original_variable_node_id)), saved.slot_name
                    if key in made:
                        found[saved.slot_variable_node_id] = made[key]
        return found

    def follow(self, item: Trackable, number: int) -> None:
        """Match `item` against node `number` again whenever it grows, if values are left."""
        attributes = vars(item)
        attributes.pop("_on_growth", None)
        if not self.unused:
            return
        attributes["_on_growth"] = functools.partial(self._match_if_needed, item, number)
        for edge in self.nodes[number].children:
            container: Any = attributes.get(edge.local_name)
            kind = _WATCHED.get(type(container))
            if kind and len(container) < len(self.nodes[edge.node_id].children):
                attributes[edge.local_name] = watched = kind(container)
                watched.on_growth = item._grew

    def _match_if_needed(self, item: Trackable, number: int) -> None:
        if self.unused:
            self.match(item, number)


def _watched(base: type, *methods: str) -> type:
    """A subclass of `list` or `dict` that calls its `on_growth` after each of `methods`."""

    def reporting(method: Callable[..., Any]) -> Callable[..., Any]:
        def call(self: Any, *args: Any, **kwargs: Any) -> Any:
            result = method(self, *args, **kwargs)
            self.on_growth()
            return result

        return call

    members = {name: reporting(getattr(base, name)) for name in methods}
    return type(base.__name__, (base,), {**members, "on_growth": lambda self: None})


_WATCHED: dict[type, Any] = {
    list: _watched(list, "append", "extend", "insert", "__setitem__"),
    dict: _watched(dict, "setdefault", "update", "__setitem__"),
}
