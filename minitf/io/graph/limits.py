"""Refuse a graph that would grow enormously on import, before any of it is built.

A few bytes of a file can stand for a lot. A constant may be one value and a shape. And calls are
inlined, so forty functions that each call the next one twice are 2 ** 40 ops.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from minitf.io.files import too_large
from minitf.io.graph.functions import Function, functions_called_by
from minitf.io.graph.nodes import Node
from minitf.io.proto.tensors import declared_bytes

MOST_CONSTANT_BYTES = 2**31  # What a file could hold if it spelled every value out.
MOST_INLINED_OPS = 1_000_000
MOST_SPLIT_OUTPUTS = 1_000_000
MOST_CALL_DEPTH = 32

_ACTION = "read the graph"
_COUNT_OF_OUTPUTS = {"Unpack": "num", "Split": "num_split", "SplitV": "num_split"}


class _Size(NamedTuple):
    inlined_ops: int
    constant_bytes: int
    split_outputs: int
    call_depth: int


def check_size(nodes: Iterable[Node], library: Mapping[str, Function]) -> None:
    """Raise if `nodes`, with the functions that they call, are beyond one of the limits."""
    size = _measure(nodes, library, {}, ())
    if size.constant_bytes > MOST_CONSTANT_BYTES:
        raise too_large(_ACTION, "bytes of constants", size.constant_bytes, MOST_CONSTANT_BYTES)
    if size.inlined_ops > MOST_INLINED_OPS:
        raise too_large(_ACTION, "ops in function calls", size.inlined_ops, MOST_INLINED_OPS)
    if size.split_outputs > MOST_SPLIT_OUTPUTS:
        raise too_large(_ACTION, "outputs of splits", size.split_outputs, MOST_SPLIT_OUTPUTS)


def _measure(
    nodes: Iterable[Node],
    library: Mapping[str, Function],
    measured: dict[str, _Size],
    callers: tuple[str, ...],
) -> _Size:
    """The size of `nodes`. Each function is `measured` once, however often it is called."""
    ops = constant_bytes = outputs = depth = 0
    for node in nodes:
        if node.op == "Const" and "value" in node.attrs:
            constant_bytes += declared_bytes(node.attrs["value"].tensor)
        elif (count := _COUNT_OF_OUTPUTS.get(node.op)) and count in node.attrs:
            outputs += max(node.attrs[count].i, 0)
        for name in functions_called_by(node, library):
            if name in callers:
                raise ValueError(f"The function '{name}' calls itself, so it cannot be inlined.")
            if name not in measured:
                _check_depth(len(callers) + 1)
                body = library[name].nodes.values()
                measured[name] = _measure(body, library, measured, (*callers, name))
            ops += len(library[name].nodes) + measured[name].inlined_ops
            constant_bytes += measured[name].constant_bytes
            outputs += measured[name].split_outputs
            depth = max(depth, 1 + measured[name].call_depth)
    _check_depth(len(callers) + depth)
    return _Size(ops, constant_bytes, outputs, depth)


def _check_depth(depth: int) -> None:
    if depth > MOST_CALL_DEPTH:
        raise too_large(_ACTION, "levels of function calls", depth, MOST_CALL_DEPTH)
