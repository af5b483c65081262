"""Apply an op of a graph once more, to other inputs."""

from typing import Any

from minitf.core import Node, nest
from minitf.ops.array.creation import Const, constant
from minitf.ops.random.streams import draw


def apply_like(op: Node, inputs: list[Any]) -> list[Any]:
    """The outputs of an op like `op` on `inputs`; for one without any, the operation or None."""
    if op.op_def is Const:
        return [constant(op.attrs["value"])]
    if not op.op_def.is_random:
        return nest.flatten(op.op_def(*inputs, **op.attrs))
    attrs = {key: value for key, value in op.attrs.items() if key not in ("seed", "seed2")}
    seed = op.attrs["seed2"] if op.attrs["seed"] or op.attrs["seed2"] else None
    return nest.flatten(draw(op.op_def, *inputs, seed=seed, **attrs))
