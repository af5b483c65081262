"""Signatures: functions from named tensors to named tensors, for callers that are not Python.

A server reads no objects. It runs a plain graph in a session, so beside them a SavedModel has a
graph that restores the variables and calls each signature.
"""

import functools
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf.core import GraphTensor, TensorShape, dtypes, nest, to_eager
from minitf.io.graph.attributes import dtype_of
from minitf.io.graph.exporting import add_node
from minitf.io.proto import schema
from minitf.ops.state.variable import Variable
from minitf.saved_model.structures import decode
from minitf.tracing.signatures import map_inputs


@dataclass
class Signature:
    """A trace, with its placeholders and its results by name."""

    trace: Any
    inputs: dict[str, Any]
    outputs: dict[str, Any]


def placeholders_of(trace: Any) -> Any:
    """A trace's arguments by position and by keyword, with the placeholder of each tensor."""
    by_name = {x.op.name: x for x in trace.graph.inputs}
    return map_inputs(lambda spec: by_name[spec.name], trace.structured_input_signature)


def keyword_of(placeholder: Any) -> str:
    """The keyword for an input."""
    return re.sub(r"\W", "_", placeholder.op.name)


def _named_outputs(trace: Any) -> dict[str, Any]:
    results = trace.structured_outputs
    if isinstance(results, dict):
        return dict(results)
    if hasattr(results, "_asdict"):
        return results._asdict()
    return {
        f"output_{i}": y for i, y in enumerate(results if nest.is_nested(results) else [results])
    }


def can_serve(trace: Any) -> bool:
    """Whether a trace returns a tensor, or a flat list or dict of tensors."""
    return all(isinstance(y, GraphTensor) for y in _named_outputs(trace).values())


def signature_of(trace: Any) -> Signature:
    """The signature that runs a trace."""
    if not can_serve(trace):
        raise ValueError(
            "A signature returns a tensor, or a flat list or dict of tensors, and"
            f" '{trace.name}' returns {trace.structured_outputs!r:.200}."
        )
    inputs = {keyword_of(x): x for x in trace.graph.inputs}
    if len(inputs) < len(trace.graph.inputs):
        raise ValueError(f"The inputs of '{trace.name}' differ only in punctuation. Rename them.")
    return Signature(trace, inputs, _named_outputs(trace))


def name_of(variable: Variable) -> str:
    """A variable's name in a file."""
    name = getattr(variable, "path", "") or variable.name.removesuffix(":0")
    return re.sub(r"^(?=[^A-Za-z0-9.])", "v", re.sub(r"[^A-Za-z0-9_./-]", "_", name))


def add_graph(meta_graph: Any, variables: dict[str, Variable], numbers: dict[int, int]) -> None:
    """Add the plain graph. `variables` go by checkpoint key, and `numbers` has their nodes."""
    meta_graph.graph_def.versions.producer = schema.GRAPH_VERSION

    add = functools.partial(add_node, meta_graph.graph_def.node)

    def texts(name: str, values: Any) -> str:
        value = to_eager(np.array(values, object), dtypes.string)
        return add("Const", name, value=value, dtype=dtypes.string).name

    path, done, values = texts("saver/filename", ""), [], []
    for key, variable in variables.items():
        name, dtype = f"variable_{numbers[id(variable)]}", variable.dtype
        add("VarHandleOp", name, dtype=dtype, shape=variable.shape, shared_name=name)
        sought = [path, texts(f"{name}/key", [key]), texts(f"{name}/slice", [""])]
        value = add("RestoreV2", f"{name}/saved", sought, dtypes=[dtype]).name
        done.append(
            "^" + add("AssignVariableOp", f"{name}/assign", [name, value], dtype=dtype).name
        )
        values.append(add("ReadVariableOp", f"{name}/read", [name], dtype=dtype).name)
    keys = [texts("saver/keys", list(variables)), texts("saver/slices", [""] * len(values))]
    if values:
        add(
            "SaveV2",
            "saver/save",
            [path, *keys, *values],
            dtypes=[v.dtype for v in variables.values()],
        )
    saver = meta_graph.saver_def
    saved = add("Identity", "saver/saved", [path, *["^saver/save"] * bool(values)], T=dtypes.string)
    saver.save_tensor_name = f"{saved.name}:0"
    saver.filename_tensor_name, saver.version = f"{path}:0", 2
    saver.restore_op_name = add("NoOp", "saver/restore", done).name
    objects = meta_graph.object_graph_def
    for edge in objects.nodes[0].children:
        if edge.local_name == "signatures":
            for at, served in enumerate(objects.nodes[edge.node_id].children):
                name = objects.nodes[served.node_id].bare_concrete_function.concrete_function_name
                described = meta_graph.signature_def[served.local_name]
                _add_call(add, f"signature_{at}", name, objects.concrete_functions[name], described)


def _add_call(add: Any, scope: str, function: str, saved: Any, described: Any) -> None:
    def note(info: Any, name: str, spec: Any) -> None:
        info.name, info.dtype = name, spec.tensor_spec_value.dtype
        info.tensor_shape.CopyFrom(spec.tensor_spec_value.shape)

    given = saved.canonicalized_input_signature.tuple_value.values[1].dict_value.fields
    inputs, types = list[str](), []
    for key in sorted(given):
        spec = decode(given[key])
        shape = TensorShape(spec.shape)
        inputs.append(
            add("Placeholder", f"{scope}/{len(inputs)}", dtype=spec.dtype, shape=shape).name
        )
        types.append(spec.dtype)
        note(described.inputs[key], f"{inputs[-1]}:0", given[key])
    inputs += [f"variable_{number}" for number in saved.bound_inputs]
    types += [dtypes.resource] * len(saved.bound_inputs)
    results = saved.output_signature.dict_value.fields
    for at, key in enumerate(sorted(results)):
        note(described.outputs[key], f"{scope}:{at}", results[key])
    out = [dtype_of(described.outputs[key].dtype) for key in sorted(results)]
    add("StatefulPartitionedCall", scope, inputs, Tin=types, Tout=out).attr[
        "f"
    ].func.name = function
    described.method_name = "tensorflow/serving/predict"
