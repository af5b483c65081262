"""A tape with all its values, for a picture. Those that it has dropped are computed again."""

from typing import Any

from minitf.core import Node
from minitf_c.dropped import Dropped
from minitf_c.eager import compute
from minitf_c.tape import Tape
from minitf_c.tensor import key_of


def whole_tape(tape: Tape) -> Tape:
    """`tape` itself if it has dropped nothing, and else a copy."""
    entries = list(dict.fromkeys(tape.producers.values()))
    tensors = [x for op in entries for x in op.inputs + op.outputs]
    if not any(type(x) is Dropped for x in tensors):
        return tape
    held = (x.original() if type(x) is Dropped else x for x in tensors)
    values: dict[int, Any] = {key_of(x): x for x in held if x is not None}
    whole = Tape()
    for entry in entries:
        op = Node()
        op.op_def, op.rules, op.attrs, op.origin = (
            entry.op_def,
            entry.rules,
            entry.attrs,
            entry.origin,
        )
        op.place = entry.place
        op.inputs = tuple(values[key_of(x)] for x in entry.inputs)
        if any(key_of(y) not in values for y in entry.outputs):
            again = compute(op.op_def.routine(op.attrs, len(op.inputs)), op.inputs)
            for y, value in zip(entry.outputs, again):
                values.setdefault(key_of(y), value)
        op.outputs = tuple(values[key_of(y)] for y in entry.outputs)
        whole.producers.update(dict.fromkeys(map(key_of, op.outputs), op))
    return whole
