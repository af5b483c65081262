"""A function's parameters, arguments and results as messages: nests of specs and plain values.

>>> decode(encode({"x": (TensorSpec([2]), 3, None)}))
{'x': (TensorSpec(shape=(2,), dtype=tf.float32, name=None), 3, None)}
"""

import collections
import inspect
from inspect import Parameter
from typing import Any

from minitf.core import DType, TensorShape, TensorSpec, convert_to_tensor
from minitf.io.graph.attributes import dtype_of, type_number
from minitf.io.proto import schema, tensors

_PLAIN = {bool: "bool_value", int: "int64_value", float: "float64_value", str: "string_value"}


def encode(value: Any) -> schema.StructuredValue:
    """`value` as a message. It raises TypeError for what only Python could bring back."""
    return schema.StructuredValue(**_fields(value))


def _fields(value: Any) -> dict[str, Any]:
    if value is None:
        return {"none_value": {}}
    if type(value) in _PLAIN:
        return {_PLAIN[type(value)]: value}
    if isinstance(value, TensorSpec) and not value.dtype.is_list:
        shape, dtype = tensors.from_shape(value.shape.dims), type_number(value.dtype)
        return {"tensor_spec_value": {"name": value.name, "shape": shape, "dtype": dtype}}
    if isinstance(value, TensorShape):
        return {"tensor_shape_value": tensors.from_shape(value.dims)}
    if isinstance(value, DType):
        return {"tensor_dtype_value": type_number(value)}
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {"dict_value": {"fields": {key: encode(item) for key, item in value.items()}}}
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        pairs = [{"key": key, "value": encode(item)} for key, item in zip(value._fields, value)]
        return {"named_tuple_value": {"name": type(value).__name__, "values": pairs}}
    if isinstance(value, (list, tuple)):
        kind = "list_value" if isinstance(value, list) else "tuple_value"
        return {kind: {"values": [encode(item) for item in value]}}
    raise TypeError(f"a SavedModel cannot hold {value!r:.60}")


def decode(message: schema.StructuredValue) -> Any:
    """The reverse of `encode`."""
    if (kind := message.WhichOneof("kind")) is None:
        raise ValueError("it takes or gives what minitf lacks, such as a ragged or sparse tensor")
    value = getattr(message, kind)
    match kind:
        case "none_value":
            return None
        case "tensor_spec_value":
            shape = tensors.to_shape(value.shape)
            return TensorSpec(shape, dtype_of(value.dtype), value.name or None)
        case "tensor_shape_value":
            return TensorShape(tensors.to_shape(value))
        case "tensor_dtype_value":
            return dtype_of(value)
        case "tensor_value" | "numpy_value":
            return convert_to_tensor(tensors.to_array(value))
        case "dict_value":
            return {key: decode(value.fields[key]) for key in sorted(value.fields)}
        case "named_tuple_value":
            record: Any = collections.namedtuple(value.name, [pair.key for pair in value.values])  # type: ignore[misc]
            return record(*[decode(pair.value) for pair in value.values])
        case "list_value" | "tuple_value":
            return (list if kind == "list_value" else tuple)(map(decode, value.values))
    return value


def encode_parameters(signature: inspect.Signature, specs: Any = None) -> schema.FunctionSpec:
    """A function's parameters, and the `specs` of its `input_signature`, as a message."""

    def of_kind(*kinds: Any) -> list[Parameter]:
        return [p for p in signature.parameters.values() if p.kind in kinds]

    ordered = of_kind(Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
    named = of_kind(Parameter.KEYWORD_ONLY)
    described = inspect.FullArgSpec(
        args=[p.name for p in ordered],
        varargs=next((p.name for p in of_kind(Parameter.VAR_POSITIONAL)), None),
        varkw=next((p.name for p in of_kind(Parameter.VAR_KEYWORD)), None),
        defaults=tuple(p.default for p in ordered if p.default is not p.empty) or None,
        kwonlyargs=[p.name for p in named],
        kwonlydefaults={p.name: p.default for p in named if p.default is not p.empty} or None,
        annotations={},
    )
    specs = None if specs is None else tuple(specs)
    return schema.FunctionSpec(fullargspec=encode(described), input_signature=encode(specs))


def decode_parameters(message: schema.FunctionSpec) -> inspect.Signature:
    """The parameters in such a message, without a method's `self`."""
    described = decode(message.fullargspec)
    names = described.args[message.is_method or described.args[:1] == ["self"] :]
    defaults = dict(zip(names[::-1], (described.defaults or ())[::-1]))
    defaults |= described.kwonlydefaults or {}
    kinds = [
        (Parameter.POSITIONAL_OR_KEYWORD, names),
        (Parameter.VAR_POSITIONAL, [described.varargs]),
        (Parameter.KEYWORD_ONLY, described.kwonlyargs),
        (Parameter.VAR_KEYWORD, [described.varkw]),
    ]
    return inspect.Signature(
        [
            Parameter(name, kind, default=defaults.get(name, Parameter.empty))
            for kind, group in kinds
            for name in filter(None, group)
        ]
    )
