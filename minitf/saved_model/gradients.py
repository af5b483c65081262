"""Custom gradients in a SavedModel.

A custom gradient is the rule of an IdentityN op. In a file the rule is traced, as one more
function. It takes a gradient for each output of the op, and then the forward tensors that it needs.
"""

import functools
import warnings
from collections.abc import Callable
from typing import Any

from minitf import ops
from minitf.autodiff.custom import IdentityN
from minitf.core import Rules, TensorSpec, convert_to_tensor, current_graph, nest, paused
from minitf.io.graph.building import Builder
from minitf.io.graph.exporting import refusal
from minitf.io.graph.function_def import GRADIENT, write_function
from minitf.io.graph.nodes import parse_output
from minitf.ops.state.variable import Variable
from minitf.saved_model.structures import decode, encode
from minitf.tracing.function_graph import effects_among
from minitf.tracing.signatures import map_inputs


def write_gradient(meta_graph: Any, op: Any, owner: str, name_of: Callable[[Any], str]) -> Any:
    """Add the rule of `op`, which is in the function `owner`. Returns its name, if it has one."""
    if op.context is not None or not op.is_a(IdentityN):
        warnings.warn(f"'{op.name}' is saved without its custom gradient.", stacklevel=1)
        return None
    graph, library, objects = op.graph, meta_graph.graph_def.library, meta_graph.object_graph_def
    with graph.growing, graph.as_default(), paused():
        start = graph.version
        upstream = [ops.placeholder(y.dtype.element or y.dtype, y.shape) for y in op.outputs]
        found = op.rules.joint(op, upstream)
        results = [None if g is None else ops.identity(convert_to_tensor(g)) for g in found]
        added = graph.operations_since(start)
    own = set(added)
    forward = list(dict.fromkeys(x for new in added for x in new.inputs if x.op not in own))
    if any(x.dtype.is_handle and x.op in own for _, x in graph.captures.values()):
        raise refusal(op, "its custom gradient reads a variable that its function does not")
    outputs = [g for g in results if g is not None]
    name = write_function(library, graph, upstream + forward, outputs, effects_among(added))
    saved = objects.concrete_functions[name]
    for x in forward:
        saved.bound_inputs.append(len(objects.nodes))
        tensor = "{}:{}".format(*parse_output(name_of(x)))
        objects.nodes.add(captured_tensor={"name": tensor, "concrete_function": owner})
    specs = map_inputs(TensorSpec.from_tensor, (((None, *upstream), {}), results))
    saved.canonicalized_input_signature.CopyFrom(encode(specs[0]))
    saved.output_signature.CopyFrom(encode(specs[1]))
    kind = f"CustomGradient-{len(library.registered_gradients)}"
    library.registered_gradients.add(gradient_func=name, registered_op_type=kind)
    return kind


def restore_gradients(meta_graph: Any, library: Any, value_of: Callable[[int], Any]) -> None:
    """Make the library's IdentityN ops get their rules. `value_of` gives a node's variable."""
    objects, listed = meta_graph.object_graph_def, meta_graph.graph_def.library.registered_gradients
    functions = {entry.registered_op_type: entry.gradient_func for entry in listed}

    def captured(number: int, owner: str, body: Builder) -> Any:
        if not objects.nodes[number].HasField("captured_tensor"):
            value = value_of(number)
            return convert_to_tensor(value.handle if isinstance(value, Variable) else value)
        place = objects.nodes[number].captured_tensor
        if place.concrete_function != owner:
            raise LookupError(f"A custom gradient in '{owner}' needs a tensor of another function.")
        return body.tensor(parse_output(place.name))

    def attach(owner: str, node: str, name: str, body: Builder) -> None:
        saved = objects.concrete_functions[name]

        def rule(op: Any, g: Any) -> list[Any]:
            upstream = [convert_to_tensor(u) for u in nest.flatten(g)]
            forward = [captured(number, owner, body) for number in saved.bound_inputs]
            outputs = iter(Builder(current_graph(), library).inline(name, upstream + forward))
            return nest.flatten(map_inputs(lambda _: next(outputs), decode(saved.output_signature)))

        body.ops[node].rules = rules = Rules()
        rules.joint = rule

    for owner, function in library.items():
        for node in function.nodes.values():
            if GRADIENT in node.attrs and (name := functions.get(node.attr(GRADIENT))):
                function.once_built.append(functools.partial(attach, owner, node.name, name))
