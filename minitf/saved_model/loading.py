"""From a SavedModel to objects. Nothing in the file is run, and no class is looked up by name."""

import inspect
from pathlib import Path
from typing import Any

from minitf.core import errors, init_scope, name_scope, to_eager
from minitf.io.checkpoint.bundle import BundleReader
from minitf.io.files import PathLike, damaged
from minitf.io.graph import limits
from minitf.io.graph.attributes import dtype_of, read_attribute
from minitf.io.graph.functions import Function
from minitf.io.graph.importing import check_ops_are_known
from minitf.io.graph.nodes import Node
from minitf.io.proto import tensors
from minitf.ops.state.variable import Variable
from minitf.saved_model import folder
from minitf.saved_model.functions import RestoredFunction, SavedTrace
from minitf.saved_model.gradients import restore_gradients
from minitf.saved_model.structures import decode, decode_parameters
from minitf.train.object_graph import SavedGraph
from minitf.train.tracking import Trackable

_MOST_ITEMS = 1_000_000  # In a list.
_FUNCTIONS = ("function", "bare_concrete_function")


class Restored(Trackable):
    """An object of a SavedModel. Its attributes are its variables, functions and parts."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Call the `__call__` that was saved with it."""
        if "__call__" not in vars(self):
            names = [name for name in vars(self) if not name.startswith("_")]
            raise TypeError(
                f"No tf.function `__call__` was saved with this object. It has {names}."
            )
        return vars(self)["__call__"](*args, **kwargs)


def load(export_dir: PathLike, tags: Any = None, options: folder.LoadOptions | None = None) -> Any:
    """The object that was saved in a folder, with a dict of its `signatures`."""
    meta_graph = folder.read_meta_graph(export_dir, tags)
    if not meta_graph.object_graph_def.nodes:
        message = (
            f"'{export_dir}' is a SavedModel of TensorFlow 1, which holds no objects.\n"
            "Load it in TensorFlow 2, and save it again."
        )
        raise errors.UnimplementedError(None, None, message)
    try:
        with init_scope(), name_scope(""):
            return _Loader(Path(export_dir), meta_graph).root()
    except (LookupError, AttributeError, TypeError, StopIteration) as error:
        raise damaged(export_dir, f"its parts do not fit together: {error!r}") from error


def _trace_names(node: Any) -> list[str]:
    if node.HasField("bare_concrete_function"):
        return [node.bare_concrete_function.concrete_function_name]
    return list(node.function.concrete_functions)


class _Loader:
    def __init__(self, path: Path, meta_graph: Any) -> None:
        self.path, self.meta_graph = path, meta_graph
        self.nodes = meta_graph.object_graph_def.nodes
        self.library = {
            f.signature.name: Function(f) for f in meta_graph.graph_def.library.function
        }
        self.objects: dict[int, Any] = {}
        traces = dict.fromkeys(name for node in self.nodes for name in _trace_names(node))
        rules = [x.gradient_func for x in meta_graph.graph_def.library.registered_gradients]
        calls = [Node(name, name, [], [], {}, "") for name in [*traces, *rules]]
        check_ops_are_known(calls, self.library)
        for call in calls:
            limits.check_size([call], self.library)
        restore_gradients(meta_graph, self.library, self._value)

    def root(self) -> Any:
        """Make the variables, and then whatever the first node leads to."""
        self._make_variables()
        self.objects[0], queue = self._new(0, "root"), [0]
        for number in queue:  # The list grows as we go.
            parent = self.objects[number]
            for edge in self.nodes[number].children:
                if edge.node_id not in self.objects:
                    self.objects[edge.node_id] = self._new(edge.node_id, edge.local_name)
                    if self.nodes[edge.node_id].WhichOneof("kind") not in _FUNCTIONS:
                        queue.append(edge.node_id)
                _attach(parent, edge.local_name, self.objects[edge.node_id])
        return self.objects[0]

    def _make_variables(self) -> None:
        """The checkpoint has a graph of its own, with the same edges."""
        reader = BundleReader(self.path / folder.CHECKPOINT)
        saved, twins, queue = SavedGraph(reader), {0: 0}, [0]
        for number in queue:
            for edge in self.nodes[number].children:
                twin = saved.children[twins[number]].get(edge.local_name)
                if twin is not None and edge.node_id not in twins:
                    twins[edge.node_id] = twin
                    queue.append(edge.node_id)
        for number in queue:
            for slot in self.nodes[number].slot_variables:
                key = twins[slot.original_variable_node_id], slot.slot_name
                twins[slot.slot_variable_node_id] = saved.slots(twins[number], {})[key]
        for number, node in enumerate(self.nodes):
            if node.HasField("variable"):
                described = node.variable
                self.objects[number] = Variable(
                    reader.read(saved.keys[twins[number]]),
                    described.trainable,
                    name=described.name or None,
                    dtype=dtype_of(described.dtype),
                    shape=tensors.to_shape(described.shape),
                    validate_shape=not described.shape.unknown_rank,
                )

    def _new(self, number: int, name: str) -> Any:
        node = self.nodes[number]
        if (kind := node.WhichOneof("kind")) in _FUNCTIONS:
            return self._function(node, name)
        if kind in ("variable", "constant", "asset"):
            return self._value(number)
        identifier = node.user_object.identifier
        if identifier in (folder.SIGNATURE_MAP, folder.CONTAINERS[dict]):
            return {}
        return [] if identifier in folder.CONTAINERS.values() else Restored()

    def _value(self, number: int) -> Any:
        """What a function can capture: a variable, a constant, or the path of an asset."""
        node = self.nodes[number]
        if node.HasField("constant"):
            nodes = self.meta_graph.graph_def.node
            return read_attribute(
                next(x for x in nodes if x.name == node.constant.operation).attr, "value"
            )
        if node.HasField("asset"):
            asset = self.meta_graph.asset_file_def[node.asset.asset_file_def_index]
            return to_eager(str(self.path / "assets" / Path(asset.filename).name), None)
        return self.objects[number]

    def _function(self, node: Any, name: str) -> Any:
        traces = []
        for key in _trace_names(node):
            saved = self.meta_graph.object_graph_def.concrete_functions[key]
            try:
                args, kwargs = decode(saved.canonicalized_input_signature)
                results = decode(saved.output_signature)
            except ValueError as error:
                raise ValueError(f"Cannot load '{name}' of '{self.path}': {error}.") from None
            captured = [self._value(number) for number in saved.bound_inputs]
            traces.append(SavedTrace(key, args, kwargs, results, captured))
        if node.HasField("function"):
            parameters = decode_parameters(node.function.function_spec)
            specs = decode(node.function.function_spec.input_signature)
            return RestoredFunction(name, parameters, traces, self.library, specs)
        bare = node.bare_concrete_function
        if traces[0].args and bare.HasField("function_spec"):
            parameters = decode_parameters(bare.function_spec)
        else:  # A signature takes keywords, which need not be Python's identifiers.
            parameters = inspect.signature(lambda *args, **kwargs: None)
            if not traces[0].args and all(key.isidentifier() for key in traces[0].kwargs):
                kind = inspect.Parameter.KEYWORD_ONLY
                parameters = inspect.Signature(
                    [inspect.Parameter(k, kind) for k in traces[0].kwargs]
                )
        return RestoredFunction(name, parameters, traces, self.library).get_concrete_function()


def _attach(parent: Any, name: str, child: Any) -> None:
    if isinstance(parent, Restored):
        vars(parent)[name] = child
    elif isinstance(parent, dict):
        parent[name] = child
    elif isinstance(parent, list) and name.isdecimal():
        if int(name) > _MOST_ITEMS:
            raise IndexError(f"a list has an item number {name}")
        parent += [None] * (int(name) + 1 - len(parent))  # Plain values were not saved.
        parent[int(name)] = child
