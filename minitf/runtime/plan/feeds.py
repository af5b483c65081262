"""The two ends of a plan: what may be fed and fetched, and how a fed value becomes a tensor."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from minitf.core import (
    EagerTensor,
    Graph,
    GraphTensor,
    Operand,
    Operation,
    errors,
    messages,
    nest,
    to_eager,
    trapped,
)
from minitf.core.support.dtypes import string
from minitf.ops.state.variable import Variable
from minitf_c.tensor import from_numpy, new_handle, store


def flat_feeds(feed_dict: Any) -> dict[Any, Any]:
    """A key may be a nest of tensors, such as the state of an LSTM, with a nest of values."""
    if not isinstance(feed_dict, Mapping):
        raise TypeError(
            f"feed_dict must be a dict like {{placeholder: value}}, not {feed_dict!r:.80}."
        )
    flat = {}
    for key, value in feed_dict.items():
        if nest.is_nested(key) and len(key) != len(value):
            raise ValueError(f"{len(value)} values cannot be fed to the {len(key)} tensors {key}.")
        flat.update(flat_feeds(dict(zip(key, value))) if nest.is_nested(key) else {key: value})
    return flat


def feedable(graph: Graph, key: Any) -> GraphTensor:
    """The tensor that `key` names, which must be one that a run can be given."""
    try:
        tensor = graph.as_graph_element(key.handle if isinstance(key, Variable) else key)
    except (KeyError, ValueError) as error:
        raise TypeError(f"{key!r} cannot be fed. {error.args[0]}") from None
    if not isinstance(tensor, GraphTensor):
        raise TypeError(f"'{tensor.name}' is an op. Feed its output, '{tensor.name}:0'.")
    if tensor.context is not None:
        raise ValueError(trapped(f"'{tensor.name}'", tensor.op, tensor.context, "fed from"))
    if tensor in graph.relied_on:
        raise ValueError(
            f"'{tensor.name}' cannot be fed, because static shapes were worked out from its"
            " value.\nMake it a tf.placeholder_with_default."
        )
    return tensor


def fed_value(tensor: GraphTensor, value: Any) -> EagerTensor:
    """`value` in the dtype of `tensor`, checked against its shape."""
    dtype = tensor.dtype.element or tensor.dtype
    if type(value) is np.ndarray and value.dtype is dtype.numpy and dtype is not string:
        result = from_numpy(value, dtype.kind)
    else:
        result = _converted(tensor, value)
    if result.dims != tensor.shape.sizes and not tensor.shape.is_compatible_with(result.dims):
        raise ValueError(
            f"'{tensor.name}' has shape {tensor.shape}, so it cannot be fed shape {result.dims}.\n"
            f"  created at {messages.describe_origin(tensor.op.origin)}"
        )
    if dtype is tensor.dtype:
        return result
    handle = new_handle(dtype.kind)  # A fed variable is a stand-in, for this run only.
    store(handle, result)
    return handle


def _converted(tensor: GraphTensor, value: Any) -> EagerTensor:
    if isinstance(value, Operand) and not isinstance(value, EagerTensor):
        raise TypeError(
            f"The value fed to '{tensor.name}' is a tensor of the graph: {value!r}.\n"
            "Feed NumPy arrays, lists or numbers. session.run(tensor) gives its value."
        )
    dtype = tensor.dtype.element or tensor.dtype
    try:
        if dtype.is_integer and (array := np.asarray(value)).dtype.kind == "f":
            if (array != np.round(array)).any():
                raise TypeError(f"It is {dtype.name}, so the fractions would be lost.")
            value = array
        return to_eager(value, dtype)
    except (TypeError, ValueError) as error:
        raise type(error)(f"'{tensor.name}' cannot be fed this value. {error}") from None


def fetchable(graph: Graph, item: Any) -> GraphTensor | Operation:
    """The tensor or op that `item` names, which must be one that a run can give."""
    try:
        element = graph.as_graph_element(item)
    except KeyError as error:
        raise ValueError(error.args[0]) from None
    except TypeError:
        hint = "Did its name get reused for a result, as in `loss = session.run(loss)`?"
        if callable(item):
            hint = "It is a function: call it, and fetch what it returns."
        elif isinstance(item, EagerTensor):
            hint = "It was computed eagerly. Build it inside `with graph.as_default():`."
        raise TypeError(
            f"{item!r:.100} cannot be fetched: it is no part of the graph.\n{hint}"
        ) from None
    if element.context is not None:
        op = element if isinstance(element, Operation) else element.op
        raise ValueError(trapped(f"'{element.name}'", op, element.context, "fetched"))
    return element


def dead_fetch(tensor: GraphTensor) -> errors.OpError:
    """The error for a fetch that got no value."""
    cause = ValueError(
        "it has no value in this run, because it lies on the side of a Switch that was not taken.\n"
        "Fetch the Merge of both sides."
    )
    op = tensor.op
    return messages.run_time_error(
        cause, messages.explain(cause, f"'{tensor.name}'", (), op.origin), op
    )
