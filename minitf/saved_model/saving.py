"""From objects to a SavedModel: a node for each object, and a function for each trace."""

import functools
import inspect
import itertools
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from minitf.core import TensorSpec, current_graph, nest
from minitf.io.checkpoint.bundle import write_bundle
from minitf.io.files import PathLike, reporting
from minitf.io.graph.attributes import type_number
from minitf.io.graph.function_def import write_function
from minitf.io.proto import schema, tensors
from minitf.io.proto.messages import write_message
from minitf.ops.state.variable import Variable
from minitf.saved_model import folder, serving
from minitf.saved_model.functions import RestoredFunction
from minitf.saved_model.gradients import write_gradient
from minitf.saved_model.structures import encode, encode_parameters
from minitf.tracing.concrete import ConcreteFunction
from minitf.tracing.function import Function, _BoundFunction
from minitf.tracing.signatures import is_input, map_inputs
from minitf.train import storage
from minitf.train.object_graph import GRAPH_KEY, describe
from minitf.train.tracking import Trackable, holds_state, restorable_children

_FUNCTIONS = (Function, _BoundFunction, ConcreteFunction)
DEFAULT_SIGNATURE = "_default_save_signature"


def save(
    obj: Any,
    export_dir: PathLike,
    signatures: Any = None,
    options: folder.SaveOptions | None = None,
) -> None:
    """Write `obj` to a folder: its variables, the traces of its `tf.function`s, and its parts.

    `signatures` is a function for servers to call, or a dict of them by name. Each is a concrete
    function, or has an `input_signature`. If `obj` has just one such, that is the default.
    """
    if not isinstance(obj, (Trackable, Variable)):
        raise ValueError(f"A SavedModel holds a tf.Module or the like, not {obj!r:.60}.")
    if current_graph() is not None:
        raise AssertionError("Call tf.saved_model.save eagerly, outside any graph or tf.function.")
    served = _signatures(obj, signatures)
    model = schema.SavedModel(saved_model_schema_version=1)
    meta_graph = model.meta_graphs.add(meta_info_def={"tags": [folder.SERVING]})
    writer = _Writer(obj, served, meta_graph, options or folder.SaveOptions())
    graph, variables = describe(writer.objects[0], writer.children_of)
    serving.add_graph(writer.meta_graph, variables, writer.numbers)
    values = [(GRAPH_KEY, graph.SerializeToString())]
    with reporting(f"write '{export_dir}'"):  # Only now: all that can be refused has been.
        Path(export_dir, folder.CHECKPOINT).parent.mkdir(parents=True, exist_ok=True)
    write_bundle(
        Path(export_dir, folder.CHECKPOINT),
        itertools.chain(storage.values_of(variables, None), values),
    )
    write_message(Path(export_dir, folder.GRAPH_FILE), model)


def _served_children(root: Any) -> dict[str, Any]:
    return root._served_children() if hasattr(root, "_served_children") else {}


def _functions_of(item: Any) -> dict[str, Any]:
    """The functions among an object's attributes, its methods included."""
    names = [x for x in dir(item) if isinstance(inspect.getattr_static(item, x, None), _FUNCTIONS)]
    return {name: getattr(item, name) for name in names}


def _traces_of(function: Any) -> list[Any]:
    if isinstance(function, ConcreteFunction):
        return [function]
    if isinstance(function, RestoredFunction):
        return function.concrete_functions
    if function.input_signature is not None:
        function.get_concrete_function()
    return function._cache.traces()


def _signatures(root: Any, given: Any) -> dict[str, serving.Signature]:
    if given is None:
        given = _served_children(root).get(DEFAULT_SIGNATURE)
    if given is None:
        fixed = [f for f in _functions_of(root).values() if getattr(f, "input_signature", 1)]
        usable = len(fixed) == 1 and serving.can_serve(_traces_of(fixed[0])[0])
        given = fixed[0] if usable else {}
    if not isinstance(given, Mapping):
        given = {folder.DEFAULT_SERVING_SIGNATURE_DEF_KEY: given}
    signatures = {}
    for key, function in given.items():
        if isinstance(function, RestoredFunction) or getattr(function, "input_signature", None):
            function = function.get_concrete_function()
        if not isinstance(function, ConcreteFunction):
            raise ValueError(
                f"The signature '{key}' must be a tf.function with an input_signature, or come"
                f" from get_concrete_function. It is {function!r:.60}."
            )
        signatures[key] = serving.signature_of(function)
    return signatures


class _Signatures(dict[str, Any]):
    """The root's attribute `signatures`."""


def _children(item: Any) -> dict[str, Any]:
    """What `item` holds that is worth saving."""
    if isinstance(item, Trackable):
        slots = [slot for _, _, slot in item._tracked_slots()]
        held = {**item._saved_children(), "_slot_values": slots, **_functions_of(item)}
    elif isinstance(item, dict):
        held = {str(key): child for key, child in item.items()}
    elif isinstance(item, (list, tuple)):
        held = restorable_children(item) | {
            str(at): x for at, x in enumerate(item) if isinstance(x, _FUNCTIONS)
        }
    else:
        held = {}
    is_layer = hasattr(item, "compute_mask")  # Keras's own traces are no part of a model.
    return {
        name: child
        for name, child in held.items()
        if holds_state(child)
        or isinstance(child, (*_FUNCTIONS, serving.Signature))
        or (not (is_layer and name.startswith("_")) and _holds_functions(child))
    }


def _holds_functions(value: Any) -> bool:
    items = value.values() if isinstance(value, dict) else value
    return isinstance(value, (list, tuple, dict)) and any(isinstance(x, _FUNCTIONS) for x in items)


class _Writer:
    """Fills a MetaGraphDef with the graph of objects under `root`, and with their functions."""

    def __init__(
        self, root: Any, signatures: dict[str, Any], meta_graph: Any, options: Any
    ) -> None:
        keeps = options.experimental_custom_gradients
        self._write_gradient = functools.partial(write_gradient, meta_graph) if keeps else None
        self.meta_graph, self.graph = meta_graph, meta_graph.object_graph_def
        self.traces: dict[int, str] = {}
        own = {} if isinstance(root, Variable) else {"signatures": _Signatures(signatures)}
        own |= _served_children(root)
        own.pop(DEFAULT_SIGNATURE, None)
        self._find_objects(root, own)
        for function in [item for item in self.objects if isinstance(item, _FUNCTIONS)]:
            _traces_of(function)  # A first trace may make variables, so look once more.
        self._find_objects(root, own)
        self.handles = {
            id(item._handle): at
            for at, item in enumerate(self.objects)
            if isinstance(item, Variable)
        }
        for item, node in [(item, self.graph.nodes.add()) for item in self.objects]:
            for name, child in self.children_of(item).items():
                node.children.add(node_id=self.numbers[id(child)], local_name=name)
            self._describe(item, node)

    def children_of(self, item: Any) -> dict[str, Any]:
        """The edges from one of `objects`."""
        return self._edges[self.numbers[id(item)]]

    def _find_objects(self, root: Any, own: dict[str, Any]) -> None:
        self.objects, self.numbers = [root], {id(root): 0}
        self._edges: list[dict[str, Any]] = []
        for item in self.objects:  # The list grows as we go: breadth first.
            self._edges.append(_children(item) | (own if item is root else {}))
            for child in self._edges[-1].values():
                if self.numbers.setdefault(id(child), len(self.objects)) == len(self.objects):
                    self.objects.append(child)

    def _describe(self, item: Any, node: Any) -> None:
        if isinstance(item, Variable):
            node.variable.name, node.variable.trainable = serving.name_of(item), item.trainable
            node.variable.dtype = type_number(item.dtype)
            node.variable.shape.CopyFrom(tensors.from_shape(item.shape.dims))
        elif isinstance(item, serving.Signature):
            name = self._write(item.trace, ((), item.inputs), item.outputs)
            kind = inspect.Parameter.KEYWORD_ONLY
            parameters = inspect.Signature([inspect.Parameter(key, kind) for key in item.inputs])
            _describe_trace(node, name, sorted(item.inputs), parameters)
        elif isinstance(item, ConcreteFunction):
            trace: Any = item
            keywords = [serving.keyword_of(x) for x in _flat(serving.placeholders_of(trace))]
            _describe_trace(node, self._trace_name(trace), keywords, trace._parameters)
        elif isinstance(item, _FUNCTIONS):
            self._describe_function(item, node.function)
        else:
            kinds = [name for kind, name in folder.CONTAINERS.items() if isinstance(item, kind)]
            is_plain = not kinds or hasattr(item, "_fields")
            name = "_generic_user_object" if is_plain else kinds[0]
            node.user_object.identifier = (
                folder.SIGNATURE_MAP if type(item) is _Signatures else name
            )
            node.user_object.version.producer = node.user_object.version.min_consumer = 1

    def _describe_function(self, function: Any, message: Any) -> None:
        parameters = encode_parameters(function._parameters, function.input_signature)
        message.function_spec.CopyFrom(parameters)
        for trace in _traces_of(function):
            try:
                encode(trace.structured_input_signature)
            except TypeError as error:
                warnings.warn(f"A trace of '{trace.name}' is left out: {error}.", stacklevel=1)
            else:
                message.concrete_functions.append(self._trace_name(trace))

    def _trace_name(self, trace: Any) -> str:
        if id(trace) not in self.traces:
            arguments = serving.placeholders_of(trace)
            self.traces[id(trace)] = self._write(trace, arguments, trace.structured_outputs)
        return self.traces[id(trace)]

    def _write(self, trace: Any, arguments: Any, results: Any) -> str:
        """Write a trace as a function of these nests of its tensors, and then of its variables."""
        captured = [pair for pair in trace.graph.captures.values() if pair[0].dtype.is_handle]
        if lost := [handle for handle, _ in captured if id(handle) not in self.handles]:
            names = [v.name for v in trace.variables if any(v._handle is x for x in lost)]
            raise AssertionError(
                f"'{trace.name}' uses variables that the saved object does not hold: {names}.\n"
                "Make each an attribute of it, or of something that it holds."
            )
        inputs = _flat(arguments) + [placeholder for _, placeholder in captured]
        library = self.meta_graph.graph_def.library
        name = write_function(
            library,
            trace.graph,
            inputs,
            _flat(results),
            trace.graph.effects,
            write_gradient=self._write_gradient,
        )
        saved = self.graph.concrete_functions[name]
        saved.bound_inputs.extend(self.handles[id(handle)] for handle, _ in captured)
        named = map_inputs(lambda x: TensorSpec.from_tensor(x, serving.keyword_of(x)), arguments)
        saved.canonicalized_input_signature.CopyFrom(encode(named))
        saved.output_signature.CopyFrom(encode(map_inputs(TensorSpec.from_tensor, results)))
        return name


def _flat(structure: Any) -> list[Any]:
    return [x for x in nest.flatten(structure) if is_input(x)]


def _describe_trace(node: Any, name: str, keywords: list[str], parameters: Any) -> None:
    bare = node.bare_concrete_function
    bare.concrete_function_name, bare.allowed_positional_arguments = name, len(keywords)
    bare.argument_keywords.extend(keywords)
    bare.function_spec.CopyFrom(encode_parameters(parameters))
