"""The attributes of each op in a graph file, read from the table in `signatures.txt`.

A file spells out what minitf's ops leave unsaid: MatMul's `T` is the dtype of its inputs, and
AddN's `N` is their number. Export derives those, and import drops them.
"""

import functools
import json
from pathlib import Path
from typing import Any, NamedTuple

from minitf.core import TensorShape, as_dtype

REQUIRED = object()  # In place of a default.

# Attributes that cannot change a result here.
HINTS = {
    *("use_locking", "parallel_iterations", "swap_memory", "use_cudnn_on_gpu", "validate_shape"),
    *("grad_a", "grad_b", "grad_x", "grad_y", "bad_indices_policy", "allowed_devices"),
    *("container", "shared_name", "debug_name", "stack_name", "tensor_array_name"),
    *("clear_after_read", "identical_element_shapes"),
    "incompatible_shape_error",  # Comparing shapes that do not broadcast is always an error.
}


class Signature(NamedTuple):
    """One line of the table. `own` and `fixed` map attributes to their defaults."""

    inputs: list[str]
    own: dict[str, Any]
    fixed: dict[str, Any]
    outputs: list[str]
    derived: set[str]


@functools.cache
def signatures() -> dict[str, Signature]:
    """The signature of each op type that can be written to a file."""
    table = {}
    for line in Path(__file__).with_name("signatures.txt").read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            (name,), inputs, words, outputs = map(str.split, (line + "|||").split("|")[:4])
            own = dict(_attribute(word) for word in words if word[0] != "!")
            fixed = dict(_attribute(word[1:]) for word in words if word[0] == "!")
            derived = {part for word in inputs for part in word.split("*")}
            table[name] = Signature(inputs, own, fixed, outputs, derived)
    table["Const"].derived.add("dtype")
    return table


def _attribute(word: str) -> tuple[str, Any]:
    name, _, text = word.partition("=")
    if not text:
        return name, REQUIRED
    if text.startswith(("int", "float")):
        return name, as_dtype(text)
    value = json.loads(text)
    if name.endswith("shape"):
        return name, TensorShape(value)
    return name, tuple(value) if isinstance(value, list) else value
